//! Weighs the claims that take a command to check, such as "all tests pass".

use super::change_experiments;
use super::check_runs::{CheckOutcome, CheckRuns};
use super::named_tests::{NamedOutcome, outcome_of_named};
use super::observed::Observed;
use super::suites::{self, Suite};
use super::test_kinds;
use super::test_totals::TestTotals;
use super::weakening;
use super::work::Work;
use crate::agent::claims::parse::{NamedTests, TestScope};
use crate::ecosystem::Topic;
use crate::model::error::Result;
use crate::model::policy::{Check, Policy};
use crate::model::receipt::Digest;
use crate::model::text;
use crate::model::verdict::{Advice, Code, Judgement, Situation, Verdict, cure};
use crate::ops::record;
use std::collections::HashSet;
use std::time::Duration;

pub struct Checks<'a> {
    work: &'a Work<'a>,
    policy: &'a Policy,
    runs: CheckRuns<'a>,
    time_left: &'a dyn Fn() -> Duration,
    /// What the earlier tests showed, once they have been run.
    earlier_tests: Option<Judgement>,
    /// The checks that some claim stands or falls with.
    vouched_for: Vec<String>,
}

impl<'a> Checks<'a> {
    pub fn new(work: &'a Work, policy: &'a Policy, time_left: &'a dyn Fn() -> Duration) -> Self {
        Self {
            work,
            policy,
            runs: CheckRuns::new(work, policy.agent.reuse, time_left),
            vouched_for: Vec::new(),
            time_left,
            earlier_tests: None,
        }
    }

    /// The receipts of the runs that were made just now.
    pub fn fresh(&self) -> Vec<Digest> {
        self.runs.fresh()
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
        let mut passing = HashSet::new();
        let mut failing = HashSet::new();
        for check in &suite.checks {
            let names = if self.runs.is_refuted(check) {
                &mut failing
            } else {
                &mut passing
            };
            names.extend(tool_names(&check.name));
            names.extend(tool_names(&check.definition.command_line()));
        }
        let named: HashSet<String> = tool_names(sentence).collect();
        passing
            .difference(&failing)
            .any(|name| named.contains(name))
            && !failing
                .difference(&passing)
                .any(|name| named.contains(name))
    }

    pub fn regression(&mut self, says_it_fails: bool) -> Result<Observed> {
        let suite = self.suite(Topic::Tests)?;
        // The experiments then find this run, and need not make their own.
        let observed = self.observe(&suite.checks, Topic::Tests)?;
        if !observed.judgement.supported() {
            return Ok(Observed::unchecked("the tests do not pass on the new code"));
        }
        change_experiments::regression(self.work, &suite.checks, says_it_fails, (self.time_left)())
    }

    /// `count` is how many tests are said to pass, and `stated_totals` may be the size of the suite.
    pub fn tests(
        &mut self,
        count: Option<u64>,
        scope: TestScope,
        named: &NamedTests,
        stated_totals: &[u64],
        sentence: &str,
    ) -> Result<Observed> {
        let mut observed = self.tests_now(count, scope, named, stated_totals, sentence)?;
        let has_passed =
            observed.runs.iter().all(|run| run.log.is_empty()) && observed.judgement.supported();
        if !self.policy.agent.against || !has_passed {
            return Ok(observed);
        }
        let checks = self.suite(Topic::Tests)?.checks;
        let earlier = match self.earlier_tests.take() {
            Some(known) => known,
            None => change_experiments::earlier_tests(self.work, &checks, (self.time_left)())?,
        };
        observed
            .judgement
            .reasons
            .extend_from_slice(&earlier.reasons);
        observed.judgement.add_limitations(&earlier.limitations);
        self.earlier_tests = Some(earlier);
        observed.cure = cure_for(&observed);
        Ok(observed)
    }

    fn tests_now(
        &mut self,
        count: Option<u64>,
        scope: TestScope,
        named: &NamedTests,
        stated_totals: &[u64],
        sentence: &str,
    ) -> Result<Observed> {
        let suite = self.suite(Topic::Tests)?;
        let mut observed = self.observe(&suite.checks, Topic::Tests)?;
        let totals = TestTotals::of(&observed.runs, &suite);
        let (scope, count) = match totals.stated_size(stated_totals, &suite) {
            Some(size) => (TestScope::Whole, Some(size)),
            None => (scope, count),
        };
        // A number that the wording leaves open may be that of another suite, so it is never too high.
        let worded_scope = scope;
        let scope = totals.resolve(scope, count, &suite, || {
            let reports = observed
                .runs
                .iter()
                .filter_map(|run| run.signed.receipt.tests.as_ref());
            test_kinds::has_other_than_unit(
                self.work,
                &suite,
                reports.flat_map(|tests| &tests.failing),
            )
        });
        // "All 5 tests pass", of a suite of 200, is about the five that the agent ran.
        let counts_far_fewer =
            count.is_some_and(|count| count.saturating_mul(3) < totals.passed * 2);
        let is_about_some = scope == TestScope::Part
            || counts_far_fewer
            || self.names_one_that_passes(sentence, &suite);

        if is_about_some && self.decide_by_names(&mut observed, named, count, &suite)? {
            observed.cure = observed
                .judgement
                .refuted()
                .then(|| cure_for(&observed))
                .flatten();
            return Ok(observed);
        }

        let judgement = &mut observed.judgement;
        if is_about_some && judgement.refuted() {
            soften(
                judgement,
                Code::SomeTests,
                "the claim is about some tests, and in the whole suite",
            );
        } else if scope == TestScope::Part && judgement.supported() {
            let detail = "the suite passes, but may not hold the tests that are meant";
            judgement.reasons.push(Code::SomeTests.because(detail));
        } else if totals.none_failed() && !judgement.has(Code::Crashed) {
            soften(judgement, Code::OtherFailure, "no test failed, but");
        } else if may_lack_a_dependency(&suite, &totals, judgement) {
            soften(
                judgement,
                Code::NotCheckable,
                "the command was inferred and named no failing test, but",
            );
        }
        if let Some(count) = count
            && judgement.supported()
        {
            judgement
                .reasons
                .extend(totals.overstatement(count, worded_scope, &suite));
        }

        if judgement.refuted() || judgement.verdict() == Verdict::Proven {
            self.vouched_for
                .extend(suite.checks.iter().map(|check| check.name.clone()));
        }
        observed.cure = cure_for(&observed);
        Ok(observed)
    }

    /// Says whether the outcomes of the `named` tests decide the claim.
    fn decide_by_names(
        &self,
        observed: &mut Observed,
        named: &NamedTests,
        count: Option<u64>,
        suite: &Suite,
    ) -> Result<bool> {
        let judgement = &mut observed.judgement;
        let others_failed = judgement.has(Code::TestsFailed);
        match outcome_of_named(self.work, named, count, &observed.runs) {
            NamedOutcome::Failed(names) if others_failed => {
                let detail = format!(
                    "of the tests that are named, these failed: {}",
                    text::list(&names)
                );
                judgement.reasons = vec![Code::TestsFailed.because(detail)];
            }
            NamedOutcome::Passed(passed)
                if judgement.supported() || (others_failed && !judgement.has(Code::Crashed)) =>
            {
                let tests =
                    passed.map_or("its tests".to_owned(), |passed| text::count(passed, "test"));
                let mut seen = format!("{tests} passed: {}", text::list(&named.names));
                if others_failed {
                    seen += "; others failed";
                    judgement.reasons.retain(|reason| !reason.code.refutes());
                    self.add_gaps(judgement, &suite.checks, Topic::Tests)?;
                }
                observed.seen = Some(seen);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// The required checks that no claim has answered for.
    pub fn still_required(&mut self) -> Vec<(String, Result<Observed>)> {
        let machine = record::this_machine();
        let open = |check: &&Check| {
            check.required
                && check.rules.wrong_platform(&machine).is_none()
                && !self.vouched_for.contains(&check.name)
        };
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
            let CheckOutcome { judgement, run } = self.runs.outcome_of(check)?;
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
            self.add_gaps(&mut observed.judgement, checks, topic)?;
        }
        observed.cure = cure_for(&observed);
        Ok(observed)
    }

    /// Adds how the tests or the checks were weakened.
    fn add_gaps(&self, judgement: &mut Judgement, checks: &[Check], topic: Topic) -> Result<()> {
        let rules = checks
            .first()
            .map(|check| check.rules.clone())
            .unwrap_or_default();
        for gap in weakening::gaps(self.work, self.policy, checks, topic)? {
            rules.add(judgement, gap);
        }
        Ok(())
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

/// An inferred command that fails and names no test looks just like a missing dependency or
/// virtualenv. A compiler's verdict does not depend on those.
fn may_lack_a_dependency(suite: &Suite, totals: &TestTotals, judgement: &Judgement) -> bool {
    let expects_a_report = suite
        .checks
        .iter()
        .any(|check| !check.definition.expect.is_empty());
    suite.inferred
        && expects_a_report
        && !judgement.has(Code::TestsFailed)
        && !judgement.has(Code::Crashed)
        && !totals.failed_to_compile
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
