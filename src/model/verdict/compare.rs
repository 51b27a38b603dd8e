//! Holds a replay against its original, at the finest level that both share.

use super::{Code, Judgement, Reason, Rules, Verdict, judge_run};
use crate::model::receipt::{Receipt, Signed, Timestamp};
use crate::model::text;
use serde::Serialize;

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

pub fn compare(original: &Signed, replay: &Signed, rules: &Rules, now: Timestamp) -> Comparison {
    let before = judge_run(original, rules, now);
    let mut judgement = judge_run(replay, rules, now);
    let (level, differences) = differences(&original.receipt, &replay.receipt, rules);
    let host = &replay.receipt.environment.host;
    let failed = |judgement: &Judgement| judgement.verdict() == Verdict::Unproven;

    // A pass with the original's code says nothing about the tree.
    let outcome = if judgement.verdict() == Verdict::Unavailable
        || (judgement.supported() && judgement.has(Code::Foreign))
    {
        ReplayOutcome::Unavailable
    } else if before.supported() && failed(&judgement) {
        let reason = failure_after_pass(&original.receipt, &replay.receipt, &judgement);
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
        rules.add(
            &mut judgement,
            Code::ReplayDiffers.because(format!(
                "both passed, but on {host} {}",
                differences.join("; ")
            )),
        );
        ReplayOutcome::Diverged
    };
    Comparison {
        outcome,
        level,
        judgement,
    }
}

/// Only a named test that passed and now fails refutes: anything else may be the host's fault.
fn failure_after_pass(original: &Receipt, replay: &Receipt, judgement: &Judgement) -> Reason {
    let host = &replay.environment.host;
    match replay
        .tests
        .as_ref()
        .filter(|tests| !tests.failing.is_empty())
    {
        Some(_) if judgement.is_about_other_files() => {
            let why = judgement.reasons.last().map_or("", |reason| &reason.detail);
            Code::NotReproduced.because(format!(
                "it failed on {host}, on files that were not quite these: {why}"
            ))
        }
        Some(tests) => {
            let names = text::some_of(&tests.failing, tests.failed as usize);
            // Without the original's names, the counts must rule out a test that is new or was skipped.
            let ran_no_other = || {
                original.tests.as_ref().is_some_and(|before| {
                    tests.total() <= before.total() && tests.skipped >= before.skipped
                })
            };
            if !tests
                .regressed
                .map_or_else(ran_no_other, |regressed| regressed > 0)
            {
                Code::NotReproduced
                    .because(format!("tests that are not known to have passed in the original fail on {host}: {names}"))
            } else {
                Code::ReplayFailed
                    .because(format!("passed in the original, failed on {host}: {names}"))
            }
        }
        None => {
            let how = judgement
                .reasons
                .first()
                .map_or("", |reason| &reason.detail);
            Code::NotReproduced.because(format!(
                "it did not pass on {host}, with no test named: {how}"
            ))
        }
    }
}

fn differences(original: &Receipt, replay: &Receipt, rules: &Rules) -> (Level, Vec<String>) {
    let mut found = Vec::new();
    let level = match (&original.tests, &replay.tests) {
        (Some(before), Some(after)) => {
            let names = before.outcomes_digest.zip(after.outcomes_digest);
            if before.counts() != after.counts() {
                found.push(format!("{}, not {}", after.counts(), before.counts()));
            } else if names.is_some_and(|(before, after)| before != after) {
                found.push("other tests gave the same counts".to_owned());
            } else if before.failing != after.failing
                && !before.failing.is_empty()
                && !after.failing.is_empty()
            {
                found.push("other tests failed".to_owned());
            }
            if names.is_some() {
                Level::Names
            } else {
                Level::Counts
            }
        }
        _ => Level::Exit,
    };
    if original.ending() != replay.ending() {
        found.push(format!(
            "it ended with {}, not {}",
            replay.ending(),
            original.ending()
        ));
    }
    // Mere leftovers are not compared: the original may have had them already, or ignored them by a rule of its own.
    let changes_matter =
        original.expects_change() || original.workspace_changed || replay.workspace_changed;
    if changes_matter && original.workspace_after != replay.workspace_after {
        found.push(format!(
            "it changed the tree differently ({})",
            touched(replay)
        ));
    }
    if rules.reproducible
        && (original.artifacts != replay.artifacts
            || original.artifacts_digest != replay.artifacts_digest)
    {
        let differs = |path: &&String| original.artifacts.get(*path) != replay.artifacts.get(*path);
        let paths: std::collections::BTreeSet<_> = original
            .artifacts
            .keys()
            .chain(replay.artifacts.keys())
            .filter(differs)
            .collect();
        found.push(format!(
            "artifacts differ ({})",
            text::list(&Vec::from_iter(paths))
        ));
    }
    (level, found)
}

fn touched(receipt: &Receipt) -> String {
    if receipt.touched.is_empty() {
        "no file touched".to_owned()
    } else {
        receipt.some_of("touched", &receipt.touched)
    }
}
