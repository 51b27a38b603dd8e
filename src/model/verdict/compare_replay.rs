//! Compares a replay with its original, at the finest level that both share.

use super::{Code, Judgement, Reason, Rules, Verdict, judge_run, quarantine};
use crate::model::receipt::{Receipt, Signed, Tests, Timestamp};
use crate::model::text;
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReplayOutcome {
    Match,
    SameFailure,
    Diverged,
    Unavailable,
}

impl ReplayOutcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Match => "match",
            Self::SameFailure => "same-failure",
            Self::Diverged => "diverged",
            Self::Unavailable => "unavailable",
        }
    }
}

/// How closely two runs could be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Names,
    Counts,
    Exit,
}

#[derive(Clone, Debug)]
pub struct Comparison {
    pub outcome: ReplayOutcome,
    pub level: Level,
    pub judgement: Judgement,
}

#[derive(Clone, Copy, PartialEq)]
enum Failures {
    MustAgree,
    MayDiffer,
}

pub fn compare(original: &Signed, replay: &Signed, rules: &Rules, now: Timestamp) -> Comparison {
    let before = judge_run(original, rules, now);
    let mut judgement = judge_run(replay, rules, now);
    // Whatever failed in two runs that both count as passes is in quarantine.
    let failures = if before.supported() && judgement.supported() {
        Failures::MayDiffer
    } else {
        Failures::MustAgree
    };
    let differences = differences(&original.receipt, &replay.receipt, rules, failures);
    let host = &replay.receipt.environment.host;
    let failed = |judgement: &Judgement| judgement.verdict() == Verdict::Unproven;

    // A pass that ran code from the original workspace says nothing about the tree.
    let outcome = if judgement.verdict() == Verdict::Unavailable
        || (judgement.supported() && judgement.has(Code::Foreign))
    {
        ReplayOutcome::Unavailable
    } else if before.supported()
        && failed(&judgement)
        && let Some(reason) = lack_of_filters(&original.receipt, &replay.receipt)
    {
        // No policy can tolerate this into a pass, since the replay failed.
        judgement.reasons = vec![reason];
        ReplayOutcome::Unavailable
    } else if before.supported() && failed(&judgement) {
        let reason = failure_after_pass(&original.receipt, &replay.receipt, &judgement, rules);
        judgement.reasons.clear();
        rules.add(&mut judgement, reason);
        ReplayOutcome::Diverged
    } else if failed(&judgement) {
        if failed(&before) && differences.is_empty() {
            ReplayOutcome::SameFailure
        } else {
            ReplayOutcome::Diverged
        }
    } else if !before.supported() {
        let detail = format!(
            "it passed on {host}, and the original did not ({})",
            original.receipt.ending()
        );
        rules.add(&mut judgement, Code::ReplayDiffers.because(detail));
        ReplayOutcome::Diverged
    } else if differences.is_empty() {
        ReplayOutcome::Match
    } else {
        let detail = format!("both passed, but on {host} {}", differences.join("; "));
        if rules.is_one_platform(&original.receipt.environment, &replay.receipt.environment) {
            rules.add(&mut judgement, Code::ReplayDiffers.because(detail));
        } else {
            // Platforms that the check tells apart are expected to have different tests.
            judgement.limitations.push(detail);
        }
        ReplayOutcome::Diverged
    };
    Comparison {
        outcome,
        level: shared_level(&original.receipt, &replay.receipt),
        judgement,
    }
}

/// A replay that failed on ciphertext has checked nothing. A host of the first release does not
/// know that it did, so this goes by what the original had.
fn lack_of_filters(original: &Receipt, replay: &Receipt) -> Option<Reason> {
    let lacking = replay
        .environment
        .filters_lacking_from(&original.environment);
    if lacking.is_empty() {
        return None;
    }
    Some(Code::FilesAbsent.because(format!(
        "it failed on {}, where the files under a required filter were not restored: {}",
        replay.environment.host,
        text::list(&lacking)
    )))
}

/// Only a named test that passed and now fails refutes: anything else may be the host's fault.
fn failure_after_pass(
    original: &Receipt,
    replay: &Receipt,
    judgement: &Judgement,
    rules: &Rules,
) -> Reason {
    let host = &replay.environment.host;
    let with_names = replay
        .tests
        .as_ref()
        .filter(|tests| !tests.failing.is_empty());
    let Some(tests) = with_names else {
        let how = judgement
            .reasons
            .first()
            .map_or("", |reason| &reason.detail);
        let detail = format!("it did not pass on {host}, with no test named: {how}");
        return Code::NotReproduced.because(detail);
    };
    if judgement.is_about_other_files() {
        let why = judgement.reasons.last().map_or("", |reason| &reason.detail);
        let detail = format!("it failed on {host}, on files that were not quite these: {why}");
        return Code::NotReproduced.because(detail);
    }

    let names = text::some_of(&tests.failing, tests.failed as usize);
    if replay
        .environment
        .has_other_history_than(&original.environment)
    {
        Code::NotReproduced.because(format!(
            "tests fail on {host}, with other git history than the original had: {names}"
        ))
    } else if quarantine::holds_every_failure(&rules.quarantine, tests) {
        Code::NotReproduced.because(format!("only tests in quarantine fail on {host}, but the report is not known to be whole: {names}"))
    } else if has_regressed(original, tests) {
        Code::ReplayFailed.because(format!("passed in the original, failed on {host}: {names}"))
    } else {
        Code::NotReproduced.because(format!(
            "tests that are not known to have passed in the original fail on {host}: {names}"
        ))
    }
}

/// Whether a test that failed in the replay is known to have passed in the original.
fn has_regressed(original: &Receipt, replayed: &Tests) -> bool {
    if let Some(regressed) = replayed.regressed {
        return regressed > 0;
    }
    // Without the original's names, the counts must rule out a test that is new or was skipped.
    original.tests.as_ref().is_some_and(|before| {
        replayed.total() <= before.total() && replayed.skipped >= before.skipped
    })
}

fn shared_level(original: &Receipt, replay: &Receipt) -> Level {
    let (Some(before), Some(after)) = (&original.tests, &replay.tests) else {
        return Level::Exit;
    };
    if before.outcomes_digest.is_some() && after.outcomes_digest.is_some() {
        Level::Names
    } else {
        Level::Counts
    }
}

fn differences(
    original: &Receipt,
    replay: &Receipt,
    rules: &Rules,
    failures: Failures,
) -> Vec<String> {
    let mut found = Vec::new();
    if let (Some(before), Some(after)) = (&original.tests, &replay.tests) {
        found.extend(difference_in_tests(before, after, failures));
    }
    if failures == Failures::MustAgree && original.ending() != replay.ending() {
        found.push(format!(
            "it ended with {}, not {}",
            replay.ending(),
            original.ending()
        ));
    }

    // Files that were merely left behind are not compared: the original may have had them already,
    // or have ignored them by a rule of its own.
    let changes_matter =
        original.expects_change() || original.workspace_changed || replay.workspace_changed;
    if changes_matter && original.workspace_after != replay.workspace_after {
        found.push(format!(
            "it changed the tree differently ({})",
            touched(replay)
        ));
    }

    if rules.reproducible {
        found.extend(difference_in_artifacts(original, replay));
    }
    found
}

fn difference_in_tests(before: &Tests, after: &Tests, failures: Failures) -> Option<String> {
    let have_same_counts = match failures {
        Failures::MustAgree => before.counts() == after.counts(),
        Failures::MayDiffer => (before.ran(), before.skipped) == (after.ran(), after.skipped),
    };
    let both_name_failures = !before.failing.is_empty() && !after.failing.is_empty();
    if !have_same_counts {
        Some(format!("{}, not {}", after.counts(), before.counts()))
    } else if have_other_outcomes(before, after, failures) {
        Some("other tests gave the same counts".to_owned())
    } else if failures == Failures::MustAgree
        && both_name_failures
        && before.steady_failing() != after.steady_failing()
    {
        Some("other tests failed".to_owned())
    } else {
        None
    }
}

fn have_other_outcomes(before: &Tests, after: &Tests, failures: Failures) -> bool {
    if let (Some(before), Some(after)) = (&before.name_digests, &after.name_digests) {
        let other_failures = failures == Failures::MustAgree && before.failed != after.failed;
        return before.all != after.all || before.skipped != after.skipped || other_failures;
    }
    // The first release has only a digest of the exact names together with their outcomes.
    let is_comparable = failures == Failures::MustAgree || before.failed + after.failed == 0;
    let digests = before.outcomes_digest.zip(after.outcomes_digest);
    is_comparable && digests.is_some_and(|(before, after)| before != after)
}

fn difference_in_artifacts(original: &Receipt, replay: &Receipt) -> Option<String> {
    if original.artifacts == replay.artifacts
        && original.artifacts_digest == replay.artifacts_digest
    {
        return None;
    }
    let all: BTreeSet<&String> = original
        .artifacts
        .keys()
        .chain(replay.artifacts.keys())
        .collect();
    let differing: Vec<&String> = all
        .into_iter()
        .filter(|path| original.artifacts.get(*path) != replay.artifacts.get(*path))
        .collect();
    Some(format!("artifacts differ ({})", text::list(&differing)))
}

fn touched(receipt: &Receipt) -> String {
    if receipt.touched.is_empty() {
        "no file touched".to_owned()
    } else {
        receipt.some_of("touched", &receipt.touched)
    }
}
