//! One execution of a check on one tree, as the comparison reads it.

use crate::ecosystem::change_parts;
use crate::model::receipt::{
    Body, COVERAGE_THRESHOLD, Repeats, Signed, TestOutcome, Tests, Timestamp, WholeRun, is_fixture,
    steady_name,
};
use crate::model::text;
use crate::model::verdict::{Code, Judgement, Reason, Rules, Verdict, judge_command, quarantine};
use crate::ops::record::{by_steady_name, failed_tests};
use crate::storage::evidence::{Bundle, LOG, REPEATS, RepeatedOutcomes};
use std::collections::{BTreeSet, HashMap, HashSet};

/// Stands for the failures of a runner that only counts them.
const UNNAMED: &str = "a test with no name";

pub struct Trial {
    pub signed: Signed,
    pub judgement: Judgement,
    pub tests: Tests,
    /// Empty if its evidence is not here.
    pub log: String,
    /// By steady name. Present if every test is named.
    outcomes: Option<HashMap<String, TestOutcome>>,
    /// The steady names of those that passed, though another test of that name may have failed.
    passed: HashSet<String>,
    /// The same for those that were skipped.
    skipped: HashSet<String>,
    /// The tests that failed. Fixtures and files that did not load are not among them.
    failed: BTreeSet<String>,
    /// By steady name: what became of the tests that were run by themselves.
    alone: RepeatedOutcomes,
}

impl Trial {
    /// Nothing for a receipt that records no command.
    pub fn of(signed: Signed, bundle: &Bundle, rules: &Rules, now: Timestamp) -> Option<Self> {
        let (Body::Command(run) | Body::Experiment(run)) = signed.receipt.body() else {
            return None;
        };
        let judgement = judge_command(&signed.receipt, run, rules, now);
        let tests = run.tests.cloned().unwrap_or_default();
        let outcomes = bundle.outcomes();
        let mut failed = failed_tests(&tests, outcomes.as_ref());
        if outcomes.is_none() && tests.failed > 0 && tests.failing.is_empty() {
            failed.insert(UNNAMED.to_owned());
        }
        let repeats: RepeatedOutcomes = bundle.json(REPEATS).unwrap_or_default();
        let log = bundle
            .parts
            .get(LOG)
            .map(|log| anstream::adapter::strip_bytes(log).into_vec())
            .unwrap_or_default();
        let log = text::decode_output(&log).into_owned();
        if let Some(outcomes) = &outcomes {
            failed.extend(change_parts::failed_scripts(&tests, outcomes, &log));
        }
        let names_with = |outcome| {
            let tests = outcomes.iter().flatten().filter(|it| it.1 == outcome);
            tests.map(|it| steady_name(&it.0).into_owned()).collect()
        };
        Some(Self {
            judgement,
            tests,
            log,
            passed: names_with(TestOutcome::Passed),
            skipped: names_with(TestOutcome::Skipped),
            outcomes: outcomes.map(by_steady_name),
            failed,
            alone: repeats
                .into_iter()
                .map(|(name, outcomes)| (steady_name(&name).into_owned(), outcomes))
                .collect(),
            signed,
        })
    }

    /// Why it shows nothing about its files, if it does not.
    pub fn obstacle(&self) -> Option<&Reason> {
        const OTHER_CODE: [Code; 4] = [
            Code::CachedResult,
            Code::Foreign,
            Code::FilesAbsent,
            Code::DirtySubmodule,
        ];
        let mut reasons = self.judgement.reasons.iter();
        reasons
            .find(|it| it.code.verdict() == Verdict::Unavailable || OTHER_CODE.contains(&it.code))
    }

    /// Whether it ran in a checkout, with none of the ignored files and variables of a workspace.
    pub fn is_isolated(&self) -> bool {
        !self.signed.receipt.ran_in_place()
    }

    /// Whether it ran the check as it is. Otherwise the command had a filter for some tests.
    pub fn is_whole(&self) -> bool {
        !self.signed.receipt.only_chosen_tests
    }

    /// Asks for `tries` of some of its tests, with no others.
    pub fn request_only(&self, tests: Vec<String>, tries: usize) -> Repeats {
        Repeats {
            tests: Some(tests),
            times: tries.saturating_sub(1),
            chosen_from: Some(WholeRun {
                tests: self.tests.clone(),
                duration_ms: self.signed.receipt.duration_ms,
            }),
        }
    }

    /// The tests that failed, but for those in `quarantine`.
    pub fn failures(&self, quarantine: &[String]) -> Vec<String> {
        // The patterns are written for the names in a receipt, which can be longer than these.
        let in_receipt =
            |name: &str| Vec::from_iter(self.tests.failing.iter().filter(|it| it.ends_with(name)));
        let is_excused = |name: &str| {
            let longer = in_receipt(name);
            quarantine::is_quarantined(quarantine, name)
                || (!longer.is_empty()
                    && longer
                        .iter()
                        .all(|it| quarantine::is_quarantined(quarantine, it)))
        };
        self.failed
            .iter()
            .filter(|name| !is_excused(name))
            .cloned()
            .collect()
    }

    pub fn names_every_failure(&self) -> bool {
        self.outcomes.is_some() || self.tests.names_every_failure()
    }

    pub fn has_failed_hook(&self) -> bool {
        let mut failing = self.tests.failing.iter();
        failing.any(|it| is_fixture(it) && it != COVERAGE_THRESHOLD && !self.failed.contains(it))
    }

    /// Whether some tests could not be built or loaded, or took their runner down.
    pub fn is_broken(&self) -> bool {
        let stopped_at_build = self.judgement.has(Code::ExitNonzero)
            && self.tests.failed == 0
            && change_parts::shows_build_error(&self.log);
        self.tests.build_errors > 0
            || self.has_failed_hook()
            || stopped_at_build
            || self.judgement.has(Code::Crashed)
    }

    /// Whether it got as far as its tests, if it has any.
    pub fn builds(&self) -> bool {
        let stopped_before_tests =
            self.signed.receipt.tests.is_none() && self.judgement.has(Code::ExitNonzero);
        self.obstacle().is_none() && !self.is_broken() && !stopped_before_tests
    }

    /// Whether every test was started. A linter or a coverage threshold may still have failed.
    pub fn ran_every_test(&self) -> bool {
        let tests = &self.tests;
        tests.ran() > 0
            && self.is_whole()
            && !tests.unfinished
            && tests.filtered_by.is_empty()
            && !self.is_broken()
            && (self.failed.is_empty() || tests.ran_to_end)
    }

    /// What became here of the test that `other` calls `name`. Nothing if that is not known, or if
    /// there is no such test here.
    pub fn outcome_of(&self, name: &str, other: &Self) -> Option<TestOutcome> {
        let steady = steady_name(name);
        if let (Some(outcomes), Some(_)) = (&self.outcomes, &other.outcomes) {
            return outcomes.get(&*steady).copied();
        }
        let mut failed = self.failed.iter().chain(&self.tests.failing);
        if failed.any(|it| steady_name(it) == steady) {
            return Some(TestOutcome::Failed);
        }
        let is_none_hidden =
            self.failed.is_empty() || (self.tests.names_every_failure() && name != UNNAMED);
        (self.ran_every_test() && is_none_hidden).then_some(TestOutcome::Passed)
    }

    /// What became of this test each time that it was run by itself.
    pub fn outcomes_alone(&self, name: &str) -> &[TestOutcome] {
        self.alone
            .get(&*steady_name(name))
            .map_or(&[], Vec::as_slice)
    }

    pub fn has_passed_alone(&self, name: &str) -> bool {
        self.outcomes_alone(name).contains(&TestOutcome::Passed)
    }

    /// Whether one test of this name passed, whatever became of the others.
    pub fn also_passed_as(&self, name: &str) -> bool {
        self.passed.contains(&*steady_name(name))
    }

    /// The names of the tests that passed, if every test is named.
    pub fn passed_names(&self) -> Option<&HashSet<String>> {
        self.outcomes.is_some().then_some(&self.passed)
    }

    pub fn skipped_names(&self) -> &HashSet<String> {
        &self.skipped
    }

    /// The tests that passed here, and that did not run in `other`. None if they have no names.
    pub fn passes_missing_from(&self, other: &Self) -> Option<Vec<String>> {
        let (ours, theirs) = (self.outcomes.as_ref()?, other.outcomes.as_ref()?);
        let is_missing = |name: &String| {
            theirs
                .get(name)
                .is_none_or(|it| *it == TestOutcome::Skipped)
        };
        let missing = ours
            .iter()
            .filter(|(name, outcome)| **outcome == TestOutcome::Passed && is_missing(name));
        Some(
            BTreeSet::from_iter(missing.map(|(name, _)| name.clone()))
                .into_iter()
                .collect(),
        )
    }

    /// `name` has no module before it. False if the names are not known.
    pub fn lacks_test_called(&self, name: &str) -> bool {
        let mut names = self.outcomes.iter().flat_map(HashMap::keys);
        self.outcomes.is_some() && names.all(|it| it.rsplit("::").next() != Some(name))
    }

    /// How it ended, and where to read on.
    pub fn summary(&self) -> String {
        let receipt = &self.signed.receipt;
        let ending = match self.obstacle() {
            Some(reason) => reason.detail.clone(),
            None if receipt.tests.is_some() => {
                format!("{}, {}", receipt.ending_in_words(), self.tests.counts())
            }
            None => format!("{}, with no report of tests", receipt.ending_in_words()),
        };
        format!(
            "{ending}; see `git receipt show --output {}`",
            self.signed.id().short()
        )
    }
}
