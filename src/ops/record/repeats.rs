//! Runs some tests of an experiment again, by themselves and in the same checkout. That shows whether they fail by
//! chance, for much less than the whole check would cost each time.

use super::execute::{Execution, Executor};
use super::leftovers::UntrackedFiles;
use super::test_results::{by_steady_name, failed_tests};
use crate::ecosystem::CheckRun;
use crate::model::receipt::{Job, Repeats, TestOutcome, Tests, steady_name};
use crate::model::verdict::quarantine;
use crate::storage::evidence::{Outcomes, REPEATS, RepeatedOutcomes};
use crate::sys::git::Repo;
use std::collections::HashSet;
use std::time::{Duration, Instant};

/// More would not fit on a command line.
const MAX_TESTS: usize = 500;
/// A host does no more than this, whatever it is asked.
const MAX_TIMES: usize = 10;
/// A smaller suite may run whole, though only some of its tests were asked for, and still cost little.
const SMALL_SUITE: u64 = 20;
/// A repeat may take twice as long as the whole command did, and this much more.
const GRACE: Duration = Duration::from_secs(10);

pub struct Repeater<'a> {
    job: &'a Job,
    request: &'a Repeats,
    before: UntrackedFiles,
}

impl<'a> Repeater<'a> {
    /// Call it between `setup` and the command. Nothing if the job asks for no repeats, or cannot have any.
    pub fn before_command(repo: &Repo, job: &'a Job) -> Option<Self> {
        // Only `teardown` can clear away what such a check leaves outside the checkout.
        let request = job
            .repeats
            .as_ref()
            .filter(|_| job.definition.teardown.is_empty())?;
        Some(Self {
            job,
            request,
            before: UntrackedFiles::look(repo)?,
        })
    }

    /// Adds the outcomes of the repeats to the evidence of `execution`.
    pub fn repeat(&self, executor: &Executor, run: &CheckRun, execution: &mut Execution) {
        let Execution {
            receipt, bundle, ..
        } = execution;
        let Some(whole) = &receipt.tests else {
            return;
        };
        let named = bundle.outcomes();
        let names = self.tests_to_repeat(whole, named.as_ref());
        let is_spoiled = receipt.workspace_changed || receipt.exit_code.is_none();
        if is_spoiled || !(1..=MAX_TESTS).contains(&names.len()) {
            return;
        }

        let took = Duration::from_millis(receipt.duration_ms);
        // The command and its repeats share one time limit.
        let end = executor
            .launch
            .timeout
            .map(|limit| Instant::now() + limit.saturating_sub(took));
        let mut found = RepeatedOutcomes::new();
        for _ in 0..self.request.times.min(MAX_TIMES) {
            let left = end.map_or(Duration::MAX, |end| {
                end.saturating_duration_since(Instant::now())
            });
            if left.is_zero() || !self.before.restore(executor.repo) {
                break;
            }
            let limit = left.min(2 * took + GRACE);
            let Some((report, outcomes)) = executor.run_single_tests(run, whole, &names, limit)
            else {
                break;
            };
            let outcomes = outcomes_of(&names, &report, outcomes);
            let has_run_all = report.ran() >= whole.ran().max(SMALL_SUITE);
            let is_of_no_use = outcomes.is_empty() || has_run_all;
            for (name, outcome) in outcomes {
                found.entry(name).or_default().push(outcome);
            }
            if is_of_no_use {
                break;
            }
        }
        if !found.is_empty() {
            bundle.add_json(REPEATS, &found);
        }
    }

    fn tests_to_repeat(&self, whole: &Tests, outcomes: Option<&Outcomes>) -> Vec<String> {
        if let Some(tests) = &self.request.tests {
            return tests.clone();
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
