//! Claims that take a command to check. Each command runs at most once, and never comes from the message.

use super::observed::{CheckRun, Observed};
use super::suites::{self, Suite};
use super::weakening;
use super::work::Work;
use crate::agent::claims::parse::TestScope;
use crate::ecosystem::{Topic, test_runners};
use crate::model::error::Result;
use crate::model::policy::{Check, Policy, Reuse};
use crate::model::receipt::{Definition, Digest, Job, Signed, Tests};
use crate::model::text;
use crate::model::verdict::{Advice, Code, Judgement, Situation, Verdict, cure, judge_run};
use crate::ops::record::last_lines;
use crate::ops::run::{Order, Ran, run_check};
use crate::storage::evidence::{self, Evidence};
use crate::storage::ledger::Ledger;
use crate::sys::clock;
use std::collections::HashSet;
use std::time::Duration;

const LOG_LINES: usize = 20;

pub struct Checks<'a> {
    work: &'a Work<'a>,
    policy: &'a Policy,
    time_left: &'a dyn Fn() -> Duration,
    done: Vec<(Definition, Judgement, Option<CheckRun>)>,
    /// The checks that some claim stands or falls with.
    vouched_for: Vec<String>,
}

impl<'a> Checks<'a> {
    pub fn new(work: &'a Work, policy: &'a Policy, time_left: &'a dyn Fn() -> Duration) -> Self {
        Self {
            work,
            policy,
            time_left,
            done: Vec::new(),
            vouched_for: Vec::new(),
        }
    }

    pub fn fresh(&self) -> Vec<Digest> {
        self.done
            .iter()
            .flat_map(|(_, _, run)| run)
            .filter(|run| !run.reused)
            .map(|run| run.id)
            .collect()
    }

    pub fn passes(&mut self, topic: Topic, sentence: &str) -> Result<Observed> {
        let suite = self.suite(topic)?;
        let mut observed = self.observe(&suite.checks, topic)?;
        if observed.judgement.refuted() && self.names_one_that_passes(sentence, &suite) {
            soften(
                &mut observed.judgement,
                Code::OtherFailure,
                "the check that is named passes, and in another",
            );
            observed.cure = cure_for(&observed);
        } else {
            self.vouched_for
                .extend(suite.checks.iter().map(|check| check.name.clone()));
        }
        Ok(observed)
    }

    /// "Clippy is clean" is not refuted by ESLint, nor "`cargo test` passes" by Jest.
    fn names_one_that_passes(&self, sentence: &str, suite: &Suite) -> bool {
        let (mut passing, mut failing) = (HashSet::new(), HashSet::new());
        for check in &suite.checks {
            let refuted = |(definition, judgement, _): &(Definition, Judgement, _)| {
                *definition == check.definition && judgement.refuted()
            };
            let names = if self.done.iter().any(refuted) {
                &mut failing
            } else {
                &mut passing
            };
            names.extend(
                tool_names(&check.name).chain(tool_names(&check.definition.command_line())),
            );
        }
        let named: HashSet<String> = tool_names(sentence).collect();
        passing
            .difference(&failing)
            .any(|name| named.contains(name))
            && !failing
                .difference(&passing)
                .any(|name| named.contains(name))
    }

    pub fn tests(
        &mut self,
        count: Option<u64>,
        scope: TestScope,
        sentence: &str,
    ) -> Result<Observed> {
        let suite = self.suite(Topic::Tests)?;
        let mut observed = self.observe(&suite.checks, Topic::Tests)?;
        let reports: Vec<&Tests> = observed
            .runs
            .iter()
            .filter_map(|run| run.signed.receipt.tests.as_ref())
            .collect();
        let sum = |part: fn(&Tests) -> u64| reports.iter().map(|tests| part(tests)).sum::<u64>();
        let (passed, total) = (sum(|tests| tests.passed), sum(Tests::total));
        let all_counted = reports.len() == suite.checks.len() && total > 0;
        let none_failed = all_counted && sum(|tests| tests.failed + tests.build_errors) == 0;
        let ran = passed + sum(|tests| tests.failed);
        let scope = match scope {
            TestScope::Counted if all_counted && !suite.partial && count == Some(ran) => {
                TestScope::Whole
            }
            TestScope::Counted => TestScope::Part,
            scope => scope,
        };
        let judgement = &mut observed.judgement;

        // "All 5 tests pass", of a suite of 200, is about the five that the agent ran.
        let about_some = scope == TestScope::Part
            || self.names_one_that_passes(sentence, &suite)
            || count.is_some_and(|count| count.saturating_mul(3) < passed * 2);
        if about_some && judgement.refuted() {
            soften(
                judgement,
                Code::SomeTests,
                "the claim is about some tests, and in the whole suite",
            );
        } else if scope == TestScope::Part && judgement.supported() {
            judgement.reasons.push(
                Code::SomeTests
                    .because("the suite passes, but may not hold the tests that are meant"),
            );
        } else if none_failed && !judgement.has(Code::Crashed) {
            soften(judgement, Code::OtherFailure, "no test failed, but");
        } else if suite.inferred
            && !judgement.has(Code::TestsFailed)
            && !judgement.has(Code::Crashed)
        {
            // A missing dependency or virtualenv looks just like this. A compiler's verdict does not depend on those.
            let compiled = |tests: &&Tests| tests.build_errors > 0 && is_compiled(tests);
            if !reports.iter().any(compiled)
                && !suite
                    .checks
                    .iter()
                    .all(|check| check.definition.expect.is_empty())
            {
                soften(
                    judgement,
                    Code::NotCheckable,
                    "the command was inferred and named no failing test, but",
                );
            }
        }
        if let Some(count) =
            count.filter(|count| *count > passed && all_counted && judgement.supported())
        {
            // An inferred command may miss whole suites. Features and build tags hide tests without a trace, where
            // other runners count them as skipped.
            let hides_tests = reports.iter().any(|tests| is_compiled(tests));
            let most = if suite.inferred {
                total * 2
            } else {
                total + total / if hides_tests { 10 } else { 50 }
            };
            let certain = count > most && scope == TestScope::Whole && !suite.partial;
            let code = if certain {
                Code::CountOverstated
            } else {
                Code::DetailDiffers
            };
            judgement.reasons.push(code.because(format!(
                "{} passed, not {count}",
                text::count(passed, "test")
            )));
        }
        if judgement.refuted() || judgement.verdict() == Verdict::Proven {
            self.vouched_for
                .extend(suite.checks.iter().map(|check| check.name.clone()));
        }
        observed.cure = cure_for(&observed);
        Ok(observed)
    }

    /// The required checks that no claim has answered for.
    pub fn still_required(&mut self) -> Vec<(String, Result<Observed>)> {
        let open = |check: &&Check| check.required && !self.vouched_for.contains(&check.name);
        let open: Vec<&Check> = self.policy.checks.iter().filter(open).collect();
        let observe = |check: &Check| {
            let topic = if check.definition.expect.iter().any(|it| it == "tests") {
                Topic::Tests
            } else {
                Topic::Build
            };
            (
                check.name.clone(),
                self.observe(std::slice::from_ref(check), topic),
            )
        };
        open.into_iter().map(observe).collect()
    }

    fn suite(&self, topic: Topic) -> Result<Suite> {
        suites::find(self.work.repo, self.policy, topic)
    }

    fn observe(&mut self, checks: &[Check], topic: Topic) -> Result<Observed> {
        let mut observed = Observed::default();
        for check in checks {
            let (judgement, run) = self.run(check)?;
            observed.judgement.reasons.extend(judgement.reasons);
            observed.judgement.limitations.extend(judgement.limitations);
            observed.runs.extend(run);
        }
        if checks.is_empty() {
            observed = Observed::unchecked(format!(
                "neither the policy nor a manifest declares a {} command",
                topic.name()
            ));
            observed.cure = Some(Advice::AddCheck(topic.name()));
        }
        if !observed.judgement.refuted() {
            let rules = checks
                .first()
                .map(|check| check.rules.clone())
                .unwrap_or_default();
            for gap in weakening::gaps(self.work, self.policy, checks, topic)? {
                rules.add(&mut observed.judgement, gap);
            }
        }
        observed.cure = cure_for(&observed);
        Ok(observed)
    }

    fn run(&mut self, check: &Check) -> Result<(Judgement, Option<CheckRun>)> {
        if let Some((_, judgement, run)) = self
            .done
            .iter()
            .find(|(definition, ..)| *definition == check.definition)
        {
            return Ok((judgement.clone(), run.clone()));
        }
        let (judgement, run) = match self.own_pass(check)? {
            Some((judgement, signed)) => (
                judgement,
                Some(CheckRun {
                    id: signed.id(),
                    signed,
                    reused: true,
                    log: Vec::new(),
                }),
            ),
            None => self.run_now(check)?,
        };
        self.done
            .push((check.definition.clone(), judgement.clone(), run.clone()));
        Ok((judgement, run))
    }

    /// A pass that the gate itself saw on these files, with no failure since. The ledger says which runs were its own.
    fn own_pass(&self, check: &Check) -> Result<Option<(Judgement, Signed)>> {
        let (repo, tree) = (self.work.repo, self.work.target.tree);
        let (filed, hex, now) = (
            self.work.context.store()?.filed_under(tree)?,
            tree,
            clock::now(),
        );
        let passes: Vec<(Judgement, &Signed)> = (filed.iter())
            .filter(|signed| {
                signed.receipt.covered_tree() == hex
                    && signed.receipt.executed() == Some(&check.definition)
            })
            .map(|signed| (judge_run(signed, &check.rules, now), signed))
            .take_while(|(judgement, _)| !judgement.refuted())
            .filter(|(judgement, _)| {
                judgement
                    .reasons
                    .iter()
                    .all(|reason| reason.code == Code::ExitOnly)
            })
            .collect();
        if passes.is_empty() {
            return Ok(None);
        }
        let mut own = Ledger::of(repo)
            .recent_stops()
            .flat_map(|stop| stop.receipts);
        let found = own.find_map(|id| passes.iter().find(|(_, signed)| signed.id() == id));
        Ok(found.map(|(judgement, signed)| (judgement.clone(), (*signed).clone())))
    }

    fn run_now(&self, check: &Check) -> Result<(Judgement, Option<CheckRun>)> {
        let (left, command) = ((self.time_left)(), check.definition.command_line());
        if self.work.context.cancellation.is_requested() {
            return Ok((
                Code::Interrupted
                    .because(format!("`{command}` was not run"))
                    .into(),
                None,
            ));
        }
        if left.is_zero() {
            return Ok((
                Code::Timeout
                    .because(format!("the budget was used up before `{command}`"))
                    .into(),
                None,
            ));
        }
        self.work.context.sink.progress(&command);
        let timeout_ms =
            u64::try_from(check.timeout.map_or(left, |own| own.min(left)).as_millis()).ok();
        let job = Job {
            actor: self.work.request.actor.clone(),
            timeout_ms,
            ..check.job()
        };
        let reuse = self.policy.agent.reuse == Reuse::Any;
        let Ran { result, reused, .. } = run_check(
            self.work.context,
            &Order {
                check: check.clone(),
                job,
                revision: None,
                reuse,
            },
        )?;
        let judgement = result.judgement();
        let run = result.decisive.map(|signed| {
            let bundle = (!judgement.supported())
                .then(|| Evidence::of(self.work.repo).bundle(&signed.receipt))
                .flatten();
            let log = bundle
                .and_then(|bundle| Some(last_lines(bundle.parts.get(evidence::LOG)?, LOG_LINES)));

            CheckRun {
                id: signed.id(),
                reused,
                log: log.unwrap_or_default(),
                signed,
            }
        });
        Ok((judgement, run))
    }
}

/// The words that may tell one check from another.
fn tool_names(text: &str) -> impl Iterator<Item = String> {
    const COMMON: [&str; 10] = [
        "all", "run", "test", "tests", "check", "lint", "build", "types", "and", "the",
    ];
    let words = text
        .split(|c: char| !c.is_ascii_alphabetic())
        .map(str::to_ascii_lowercase);
    words.filter(|word| word.len() > 1 && !COMMON.contains(&word.as_str()))
}

fn is_compiled(tests: &Tests) -> bool {
    test_runners::is_compiled(&tests.runner)
}

/// Keeps the failures on show, as something that is no evidence against this claim.
fn soften(judgement: &mut Judgement, code: Code, lead: &str) {
    for reason in judgement
        .reasons
        .iter_mut()
        .filter(|reason| reason.code.refutes())
    {
        *reason = code.because(format!("{lead} {}", reason.detail));
    }
}

fn cure_for(observed: &Observed) -> Option<Advice> {
    let judgement = &observed.judgement;
    let run = observed
        .runs
        .iter()
        .find(|run| !run.log.is_empty())
        .or(observed.runs.first());
    match run {
        _ if judgement.has(Code::Timeout) && !judgement.refuted() => Some(Advice::RaiseBudget),
        _ if judgement.has(Code::CheckChanged) && judgement.supported() => {
            Some(Advice::ReviewEdits)
        }
        Some(run) => cure(
            &judgement.reasons,
            &Situation::repeating(&run.signed.receipt),
        ),
        None => observed.cure.clone(),
    }
}
