//! The verdict on one run, whoever signed it.

use super::{Code, Judgement, Reason};
use crate::model::receipt::{Definition, Expectation, Receipt, Signed, Tests, Timestamp};
use crate::model::text;
use std::time::Duration;

/// What a policy asks of a check beyond its definition.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub min_tests: Option<u64>,
    pub max_skipped: Option<u64>,
    pub max_age: Option<Duration>,
    /// Only a run in a fresh checkout will do.
    pub clean: bool,
    pub replicas: usize,
    pub reproducible: bool,
    /// Gaps that are printed as limitations, each with who allowed that.
    pub excused: Vec<(Code, String)>,
}

impl Rules {
    pub fn excuse_for(&self, code: Code) -> Option<&str> {
        self.excused
            .iter()
            .find(|(excused, _)| *excused == code)
            .map(|(_, why)| why.as_str())
    }

    /// Adds `reason` to `judgement`, as a limitation if it is excused.
    pub fn add(&self, judgement: &mut Judgement, reason: Reason) {
        match self.excuse_for(reason.code) {
            Some(why) => judgement.limitations.push(format!(
                "{} ({why}): {}",
                reason.code.name(),
                reason.detail
            )),
            None => judgement.reasons.push(reason),
        }
    }
}

pub fn judge_run(signed: &Signed, rules: &Rules, now: Timestamp) -> Judgement {
    if let Some(unknown) = signed.unknown_format() {
        return Code::UnknownFormat
            .because(format!(
                "the receipt has {unknown}, which needs a newer git-receipt"
            ))
            .into();
    }
    let receipt = &signed.receipt;
    let mut judgement = Judgement {
        reasons: Vec::new(),
        limitations: receipt.limitations.clone(),
    };
    let Some(definition) = receipt.executed() else {
        if matches!(
            receipt.kind,
            crate::model::receipt::Kind::Run | crate::model::receipt::Kind::Replay
        ) {
            judgement
                .reasons
                .push(Code::NotObserved.because("the receipt does not say what ran"));
        } else if receipt.kind == crate::model::receipt::Kind::Session {
            judgement.reasons = super::session::reasons(receipt);
        }
        return judgement;
    };
    judgement.reasons = result(receipt, definition);
    if judgement.supported() {
        for gap in gaps(receipt, definition, rules, now) {
            rules.add(&mut judgement, gap);
        }
    }
    for gap in other_files(receipt, definition) {
        rules.add(&mut judgement, gap);
    }
    judgement
}

/// The ways in which the command saw files other than the tree's, whether it passed or not.
fn other_files(receipt: &Receipt, definition: &Definition) -> Vec<Reason> {
    let mut gaps = Vec::new();
    let lists = [
        (
            Code::FilesAbsent,
            "absent",
            &receipt.absent,
            "not on disk during the run",
        ),
        (
            Code::DirtySubmodule,
            "dirty_submodules",
            &receipt.dirty_submodules,
            "edits that no fingerprint covers, in",
        ),
        (
            Code::Foreign,
            "foreign_code",
            &receipt.foreign_code,
            "code came from outside the tree",
        ),
    ];
    for (code, field, names, what) in lists.into_iter().filter(|list| !list.2.is_empty()) {
        gaps.push(code.because(format!("{what}: {}", receipt.some_of(field, names))));
    }
    if receipt.workspace_changed && !definition.expects_change() {
        let detail = format!(
            "files changed while the command ran: {}",
            receipt.some_of("touched", &receipt.touched)
        );
        gaps.push(Code::WorkspaceChanged.because(detail));
    }
    gaps
}

/// Everything that stops this run from being a pass.
fn result(receipt: &Receipt, definition: &Definition) -> Vec<Reason> {
    let abnormal = abnormal_ending(receipt, definition);
    if receipt.setup_failed {
        let unavailable = abnormal.filter(|reason| !reason.code.refutes());
        let failed = || {
            Code::SetupFailed.because(format!(
                "setup ended with {}, so the command never ran",
                receipt.ending()
            ))
        };
        return vec![unavailable.unwrap_or_else(failed)];
    }
    let mut reasons: Vec<Reason> = receipt.tests.iter().filter_map(test_failures).collect();
    if let Some(reason) = abnormal {
        reasons.push(reason);
        return reasons;
    }
    match (&receipt.tests, receipt.exit_code) {
        (Some(tests), code) if tests.ran_nothing() && (code == Some(0) || !tests.unfinished) => {
            reasons.push(Code::NoTests.because(format!(
                "{} ran no test ({})",
                tests.runner,
                tests.counts()
            )));
        }
        (_, None) => reasons
            .push(Code::NotObserved.because("the receipt does not say how the command ended")),
        (Some(tests), Some(0)) if tests.build_errors > 0 => {
            reasons.push(Code::BuildFailed.because(format!(
                "{} reported {}",
                tests.runner,
                tests.counts()
            )));
        }
        (_, Some(0)) => reasons.extend(unmet_expectations(receipt, definition)),
        (_, Some(code)) => {
            reasons.push(Code::ExitNonzero.because(format!("the command exited with {code}")))
        }
    }
    reasons
}

fn test_failures(tests: &Tests) -> Option<Reason> {
    let failed = text::count(tests.failed, "test");
    (tests.failed > 0).then(|| match tests.failing.as_slice() {
        [] => Code::TestsFailed.because(format!("{failed} failed")),
        names => Code::TestsFailed.because(format!(
            "{failed} failed: {}",
            text::some_of(names, tests.failed as usize)
        )),
    })
}

fn abnormal_ending(receipt: &Receipt, definition: &Definition) -> Option<Reason> {
    if receipt.timed_out {
        return Some(Code::Timeout.because("the time limit ended it"));
    }
    if receipt.interrupted {
        return Some(Code::Interrupted.because("it was interrupted before it finished"));
    }
    if let Some(missing) = &receipt.not_found {
        return Some(Code::CommandNotFound.because(missing));
    }
    let shell_status = receipt.exit_code.filter(|_| definition.runs_under_shell());
    if let Some(status @ (126 | 127)) = shell_status
        && receipt.tests.is_none()
    {
        return Some(Code::CommandNotFound.because(format!(
            "the shell could not find or start a command (exit {status})"
        )));
    }
    let signal = receipt.signal.or(shell_status
        .filter(|status| (129..=192).contains(status))
        .map(|status| status - 128))?;
    let bus_error = if receipt.environment.os == "linux" {
        7
    } else {
        10
    };
    let crashes = [
        (4, "SIGILL"),
        (6, "SIGABRT"),
        (8, "SIGFPE"),
        (11, "SIGSEGV"),
        (bus_error, "SIGBUS"),
    ];
    Some(match crashes.iter().find(|(number, _)| *number == signal) {
        Some((_, name)) => Code::Crashed.because(format!("the command crashed with {name}")),
        None if signal == 2 => Code::Interrupted.because("the command was ended by SIGINT"),
        None => Code::Killed.because(format!("the command was ended by signal {signal}")),
    })
}

fn unmet_expectations(receipt: &Receipt, definition: &Definition) -> Vec<Reason> {
    if let Some(cause) = &receipt.report_error {
        return vec![Code::ReportUnreadable.because(cause)];
    }
    let unmet = |text: &String| {
        let code = match Expectation::parse(text)? {
            Expectation::Exit => return None,
            Expectation::Tests => {
                let detail = "tests were expected, and no test runner's report was recognised";
                return receipt
                    .tests
                    .is_none()
                    .then(|| Code::NoTests.because(detail));
            }
            Expectation::Change(_) => Code::NoByteChange,
            Expectation::File(_) => Code::FileMissing,
            Expectation::Output(_) => Code::OutputMismatch,
            Expectation::Probe(_) => Code::ProbeFailed,
        };
        let Some(observation) = receipt
            .observations
            .iter()
            .find(|observation| observation.expect == *text)
        else {
            return Some(Code::NotObserved.because(format!("`{text}` was not checked")));
        };
        match observation.held {
            Some(true) => None,
            Some(false) => Some(code.because(&observation.detail)),
            None => Some(Code::NotObserved.because(&observation.detail)),
        }
    };
    definition.expect.iter().filter_map(unmet).collect()
}

/// What keeps a pass from being PROVEN.
fn gaps(receipt: &Receipt, definition: &Definition, rules: &Rules, now: Timestamp) -> Vec<Reason> {
    let mut gaps = Vec::new();
    let tests = receipt.tests.as_ref();
    if tests.is_none() && definition.expect.is_empty() {
        gaps.push(
            Code::ExitOnly.because("it exited 0, and no test runner's report was recognised"),
        );
    }
    if tests.is_some_and(|tests| tests.cached) {
        gaps.push(Code::CachedResult.because("the runner reported results from its cache"));
    }
    if tests.is_some_and(|tests| tests.unfinished) {
        gaps.push(Code::Unfinished.because("a test runner stopped before the end of its tests"));
    }
    if let Some(names) = tests
        .map(|tests| &tests.filtered_by)
        .filter(|names| !names.is_empty())
    {
        gaps.push(
            Code::TestsFiltered.because(format!("{} chose which tests ran", text::list(names))),
        );
    }
    let (passed, skipped) = tests.map_or((0, 0), |tests| (tests.passed, tests.skipped));
    if let Some(least) = rules.min_tests.filter(|least| passed < *least) {
        gaps.push(Code::TooFewTests.because(format!("{passed} passed, and min_tests is {least}")));
    }
    if let Some(most) = rules.max_skipped.filter(|most| skipped > *most) {
        gaps.push(
            Code::TooManySkips.because(format!("{skipped} skipped, and max_skipped is {most}")),
        );
    }
    if rules.clean && !receipt.clean {
        gaps.push(Code::NotClean.because("the policy asks for a run in a fresh checkout"));
    }
    if let Some(limit) = rules.max_age {
        // A date far ahead is as doubtful as one far behind, and would never expire.
        if receipt
            .finished_at
            .is_none_or(|finished| (now.0 - finished.0).unsigned_abs() > limit)
        {
            let dated = receipt.finished_at.map_or_else(
                || "undated".to_owned(),
                |at| format!("dated {}", at.brief()),
            );
            gaps.push(Code::Expired.because(format!(
                "the run is {dated}, and max_age is {}",
                humantime::format_duration(limit)
            )));
        }
    }
    gaps
}
