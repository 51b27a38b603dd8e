//! Runs some tests of an experiment again, by themselves and in the same checkout. That shows whether they fail by
//! chance, for much less than the whole check would cost each time.

use super::execute::{Execution, Executor};
use super::leftovers::UntrackedFiles;
use super::narrowed::{fit_in_one_filter, time_limit_after};
use super::test_results::{by_steady_name, failed_tests};
use crate::ecosystem::CheckRun;
use crate::model::receipt::{Job, Receipt, Repeats, TestOutcome, Tests, steady_name};
use crate::model::verdict::quarantine;
use crate::storage::evidence::{Outcomes, REPEATS, RepeatedOutcomes};
use crate::sys::git::Repo;
use std::collections::HashSet;
use std::time::{Duration, Instant};

/// A host does no more than this, whatever it is asked.
const MAX_TIMES: usize = 10;
/// A smaller suite may run whole, though only some of its tests were asked for, and still cost little.
const SMALL_SUITE: u64 = 20;

pub struct Repeater<'a> {
    job: &'a Job,
    request: &'a Repeats,
    /// Nothing if the checkout cannot be made ready for the tests again.
    before: Option<UntrackedFiles>,
}

impl<'a> Repeater<'a> {
    /// Call it between `setup` and the command. Nothing if the job asks for no repeats.
    pub fn before_command(repo: &Repo, job: &'a Job) -> Option<Self> {
        let request = job.repeats.as_ref()?;
        // Only `teardown` can clear away what such a check leaves outside the checkout.
        let may_repeat = request.times > 0 && job.definition.teardown.is_empty();
        Some(Self {
            job,
            request,
            before: may_repeat.then(|| UntrackedFiles::look(repo)).flatten(),
        })
    }

    /// Adds to the evidence of `execution` the outcomes that tests have had by themselves.
    pub fn repeat(&self, executor: &Executor, run: &CheckRun, execution: &mut Execution) {
        let Execution {
            receipt, bundle, ..
        } = execution;
        let (Some(report), Some(_)) = (&receipt.tests, receipt.exit_code) else {
            return;
        };
        let named = bundle.outcomes();
        let names = self.tests_to_repeat(report, named.as_ref());
        let mut outcomes = Outcomes::new();
        if receipt.only_chosen_tests {
            outcomes = outcomes_of(&names, report, named);
        }
        if fit_in_one_filter(&names) && !receipt.workspace_changed {
            let whole = self
                .request
                .chosen_from
                .as_ref()
                .map_or(report, |it| &it.tests);
            outcomes.extend(self.run_again(executor, run, whole, &names, receipt));
        }

        let mut found = RepeatedOutcomes::new();
        for (name, outcome) in outcomes {
            found.entry(name).or_default().push(outcome);
        }
        if !found.is_empty() {
            bundle.add_json(REPEATS, &found);
        }
    }

    /// `receipt` is that of the command.
    fn run_again(
        &self,
        executor: &Executor,
        run: &CheckRun,
        whole: &Tests,
        names: &[String],
        receipt: &Receipt,
    ) -> Outcomes {
        let mut found = Outcomes::new();
        let Some(before) = &self.before else {
            return found;
        };
        let took = Duration::from_millis(receipt.duration_ms);
        // The command and its repeats share one time limit.
        let end = executor
            .launch
            .timeout
            .map(|limit| Instant::now() + limit.saturating_sub(took));
        for _ in 0..self.request.times.min(MAX_TIMES) {
            let left = end.map_or(Duration::MAX, |end| {
                end.saturating_duration_since(Instant::now())
            });
            if left.is_zero() || !before.restore(executor.repo) {
                break;
            }
            let limit = left.min(time_limit_after(took));
            let Some((report, outcomes)) = executor.run_single_tests(run, whole, names, limit)
            else {
                break;
            };
            let outcomes = outcomes_of(names, &report, outcomes);
            let has_run_all = report.ran() >= whole.ran().max(SMALL_SUITE);
            let is_of_no_use = outcomes.is_empty() || has_run_all;
            found.extend(outcomes);
            if is_of_no_use {
                break;
            }
        }
        found
    }

    fn tests_to_repeat(&self, whole: &Tests, outcomes: Option<&Outcomes>) -> Vec<String> {
        if let Some(tests) = &self.request.tests {
            // They may have been seen on another tree. Our filter must not start one that the check leaves out here.
            let here = outcomes.map(|it| by_steady_name(it.clone()));
            let is_here = |name: &&String| {
                here.as_ref()
                    .is_none_or(|it| it.contains_key(&*steady_name(name)))
            };
            return tests.iter().filter(is_here).cloned().collect();
        }
        let failed = failed_tests(whole, outcomes).into_iter();
        failed
            .filter(|name| !quarantine::is_quarantined(&self.job.quarantine, name))
            .collect()
    }
}

/// Those of `names` that one repeat shows to have passed or failed.
fn outcomes_of(names: &[String], report: &Tests, outcomes: Option<Outcomes>) -> Outcomes {
    let steady = |name: &String| steady_name(name).into_owned();
    let known = match outcomes {
        Some(outcomes) => by_steady_name(outcomes),
        None => {
            let asked: HashSet<String> = names.iter().map(steady).collect();
            let failing = report.steady_failing();
            // Many runners name only their failures. The rest have passed, if nothing else went wrong.
            let have_others_passed = report.passed > 0
                && report.names_every_failure()
                && report.build_errors == 0
                && !report.unfinished
                && failing.iter().all(|name| asked.contains(name));
            let passed = asked
                .into_iter()
                .filter(|_| have_others_passed)
                .map(|name| (name, TestOutcome::Passed));
            let failed = failing.into_iter().map(|name| (name, TestOutcome::Failed));
            by_steady_name(passed.chain(failed).collect())
        }
    };
    let with_outcome = |name: &String| Some((name.clone(), *known.get(&steady(name))?));
    names
        .iter()
        .filter_map(with_outcome)
        .filter(|(_, it)| *it != TestOutcome::Skipped)
        .collect()
}
