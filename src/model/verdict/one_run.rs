//! The verdict on one run, whoever signed it.

use super::rules::Rules;
use super::{Code, Judgement, Reason, judge_change, quarantine};
use crate::model::receipt::{
    Body, CommandRun, Definition, Ending, Expectation, Kind, Receipt, Signed, Tests, Timestamp,
    command_line, needs_newer_version,
};
use crate::model::text;

pub fn judge_run(signed: &Signed, rules: &Rules, now: Timestamp) -> Judgement {
    if let Some(unknown) = signed.unknown_format() {
        let detail = needs_newer_version("the receipt", &unknown);
        return Code::UnknownFormat.because(detail).into();
    }
    let receipt = &signed.receipt;
    let reasons = match receipt.body() {
        Body::Command(run) => return judge_command(receipt, run, rules, now),
        Body::Change(report) => return judge_change(report),
        Body::Experiment(_) => vec![Code::NotCheckable.because(
            "an experiment of `verify --against` counts neither for nor against its files",
        )],
        Body::Session(session) => super::session::reasons(session),
        Body::Missing(Kind::Run | Kind::Replay) => {
            vec![Code::NotObserved.because("the receipt does not say what ran")]
        }
        Body::Missing(Kind::Retraction) => {
            vec![Code::NotObserved.because("the receipt does not say what it retracts")]
        }
        Body::Missing(Kind::Session | Kind::Experiment | Kind::Change) => {
            vec![Code::NotObserved.because("the receipt does not say what was done")]
        }
        Body::Acceptance
        | Body::Waiver(_)
        | Body::Lesson(_)
        | Body::Retraction(_)
        | Body::Missing(_) => Vec::new(),
    };
    Judgement {
        reasons,
        limitations: receipt.limitations.clone(),
    }
}

/// `run` is the command that `receipt` records.
pub fn judge_command(
    receipt: &Receipt,
    run: CommandRun,
    rules: &Rules,
    now: Timestamp,
) -> Judgement {
    let mut judgement = Judgement {
        reasons: why_no_pass(receipt, run, rules),
        limitations: receipt.limitations.clone(),
    };
    judgement
        .limitations
        .extend(quarantine_note(receipt, run, rules));
    if judgement.supported() {
        for gap in gaps(receipt, run, rules, now) {
            rules.add(&mut judgement, gap);
        }
    }
    for gap in other_files(receipt, run.definition) {
        rules.add(&mut judgement, gap);
    }
    judgement
}

/// The ways in which the command saw files other than the tree's, whether it passed or not.
fn other_files(receipt: &Receipt, definition: &Definition) -> Vec<Reason> {
    let mut gaps = Vec::new();
    if !receipt.absent.is_empty() {
        let files = receipt.some_of("absent", &receipt.absent);
        gaps.push(Code::FilesAbsent.because(format!("not on disk during the run: {files}")));
    }
    if !receipt.dirty_submodules.is_empty() {
        let submodules = receipt.some_of("dirty_submodules", &receipt.dirty_submodules);
        let detail = format!("edits that no fingerprint covers, in: {submodules}");
        gaps.push(Code::DirtySubmodule.because(detail));
    }
    if !receipt.foreign_code.is_empty() {
        let places = receipt.some_of("foreign_code", &receipt.foreign_code);
        gaps.push(Code::Foreign.because(format!("code came from outside the tree: {places}")));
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
fn why_no_pass(receipt: &Receipt, run: CommandRun, rules: &Rules) -> Vec<Reason> {
    let abnormal = abnormal_ending(receipt, run);
    if receipt.setup_failed {
        return vec![match abnormal {
            Some(reason) if !reason.code.refutes() => reason,
            _ => Code::SetupFailed.because(format!(
                "setup ended with {}, so the command never ran",
                run.ending
            )),
        }];
    }

    if let Some(last_line) = &receipt.precondition_failed {
        return vec![match abnormal {
            Some(reason) if reason.code == Code::Interrupted => reason,
            _ => unmet_precondition(run, last_line),
        }];
    }
    if let Some(tests) = excused_failures(receipt, run, rules) {
        if tests.passed == 0 {
            return vec![Code::NoTests.because(format!("no test passed ({})", tests.counts()))];
        }
        return unmet_expectations(receipt, run.definition);
    }

    let mut reasons = Vec::from_iter(run.tests.and_then(test_failures));
    if let Some(reason) = abnormal {
        reasons.push(reason);
        return reasons;
    }
    match (run.tests, run.ending) {
        (Some(tests), ending)
            if tests.ran_nothing() && (ending == Ending::Exited(0) || !tests.unfinished) =>
        {
            reasons.push(Code::NoTests.because(format!(
                "{} ran no test ({})",
                tests.runner,
                tests.counts()
            )))
        }
        (Some(tests), Ending::Exited(0)) if tests.build_errors > 0 => reasons.push(
            Code::BuildFailed.because(format!("{} reported {}", tests.runner, tests.counts())),
        ),
        (_, Ending::Exited(0)) => reasons.extend(unmet_expectations(receipt, run.definition)),
        (_, Ending::Exited(code)) => {
            reasons.push(Code::ExitNonzero.because(format!("the command exited with {code}")))
        }
        _ => reasons
            .push(Code::NotObserved.because("the receipt does not say how the command ended")),
    }
    reasons
}

fn unmet_precondition(run: CommandRun, last_line: &str) -> Reason {
    let mut detail = format!(
        "`{}` ended with {}, so the command never ran",
        command_line(&run.definition.requires),
        run.ending
    );
    if !last_line.is_empty() {
        detail += &format!(": {last_line}");
    }
    Code::PreconditionFailed.because(detail)
}

/// The report of a run that came to its own end, and that failed only in quarantined tests.
fn excused_failures<'r>(
    receipt: &Receipt,
    run: CommandRun<'r>,
    rules: &Rules,
) -> Option<&'r Tests> {
    let tests = run.tests?;
    let has_exited =
        matches!(run.ending, Ending::Exited(_)) && abnormal_ending(receipt, run).is_none();
    if has_exited && quarantine::excuses(&rules.quarantine, tests) {
        Some(tests)
    } else {
        None
    }
}

fn quarantine_note(receipt: &Receipt, run: CommandRun, rules: &Rules) -> Option<String> {
    match excused_failures(receipt, run, rules) {
        Some(tests) => Some(format!(
            "failed in quarantine: {}",
            text::list(&tests.failing)
        )),
        None => quarantine::why_no_excuse(&rules.quarantine, run.tests?),
    }
}

fn test_failures(tests: &Tests) -> Option<Reason> {
    if tests.failed == 0 {
        return None;
    }
    let mut detail = format!("{} failed", text::count(tests.failed, "test"));
    if !tests.failing.is_empty() {
        detail += &format!(": {}", text::some_of(&tests.failing, tests.failed as usize));
    }
    Some(Code::TestsFailed.because(detail))
}

pub(super) fn has_crashed(receipt: &Receipt) -> bool {
    let Body::Command(run) = receipt.body() else {
        return false;
    };
    abnormal_ending(receipt, run).is_some_and(|reason| reason.code == Code::Crashed)
}

/// Why the command did not come to its own end, if it did not.
fn abnormal_ending(receipt: &Receipt, run: CommandRun) -> Option<Reason> {
    let under_shell = run.definition.runs_under_shell();
    let os = &receipt.environment.os;
    Some(match (run.ending, &receipt.not_found) {
        (Ending::TimedOut, _) => Code::Timeout.because("the time limit ended it"),
        (Ending::Interrupted, _) => {
            Code::Interrupted.because("it was interrupted before it finished")
        }
        (_, Some(missing)) => Code::CommandNotFound.because(missing),
        (Ending::Exited(status @ (126 | 127)), _) if under_shell && run.tests.is_none() => {
            Code::CommandNotFound.because(format!(
                "the shell could not find or start a command (exit {status})"
            ))
        }
        // Mocha exits with its number of failures.
        (Ending::Exited(status), _)
            if run
                .tests
                .is_some_and(|tests| Ok(tests.failed) == status.try_into()) =>
        {
            return None;
        }
        (Ending::Exited(status @ 129..=192), _) if under_shell => ended_by_signal(status - 128, os),
        (Ending::Signalled(signal), _) => ended_by_signal(signal, os),
        (Ending::Exited(_) | Ending::NotStarted, _) => return None,
    })
}

/// The numbers are those of `os`, where the command ran.
fn ended_by_signal(signal: i32, os: &str) -> Reason {
    const SIGINT: i32 = 2;
    let bus_error = if os == "linux" { 7 } else { 10 };
    let crashes = [
        (4, "SIGILL"),
        (6, "SIGABRT"),
        (8, "SIGFPE"),
        (11, "SIGSEGV"),
        (bus_error, "SIGBUS"),
    ];
    match crashes.iter().find(|(number, _)| *number == signal) {
        Some((_, name)) => Code::Crashed.because(format!("the command crashed with {name}")),
        None if signal == SIGINT => Code::Interrupted.because("the command was ended by SIGINT"),
        None => Code::Killed.because(format!("the command was ended by signal {signal}")),
    }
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
                return match receipt.tests {
                    Some(_) => None,
                    None => Some(Code::NoTests.because(detail)),
                };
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
fn gaps(receipt: &Receipt, run: CommandRun, rules: &Rules, now: Timestamp) -> Vec<Reason> {
    let mut gaps = Vec::new();
    let CommandRun {
        definition, tests, ..
    } = run;
    if tests.is_none() && definition.expect.is_empty() {
        gaps.push(
            Code::ExitOnly.because("it exited 0, and no test runner's report was recognised"),
        );
    }
    if !receipt.cached_by.is_empty() {
        let caches = receipt
            .cached_by
            .iter()
            .map(|cache| format!("{} used earlier results ({})", cache.tool, cache.cure));
        gaps.push(Code::CachedResult.because(caches.collect::<Vec<_>>().join("; ")));
    } else if tests.is_some_and(|tests| tests.cached) {
        gaps.push(Code::CachedResult.because("the runner reported results from its cache"));
    }
    if tests.is_some_and(|tests| tests.unfinished) {
        gaps.push(Code::Unfinished.because(
            "a part of the command stopped before the end of its tests, or could not start",
        ));
    }
    if let Some(names) = tests
        .map(|tests| &tests.filtered_by)
        .filter(|names| !names.is_empty())
    {
        gaps.push(
            Code::TestsFiltered.because(format!("{} chose which tests ran", text::list(names))),
        );
    }
    let passed = tests.map_or(0, |tests| tests.passed);
    let skipped = tests.map_or(0, |tests| tests.skipped);
    if let Some(least) = rules.min_tests
        && passed < least
    {
        gaps.push(Code::TooFewTests.because(format!("{passed} passed, and min_tests is {least}")));
    }
    if let Some(most) = rules.max_skipped
        && skipped > most
    {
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
