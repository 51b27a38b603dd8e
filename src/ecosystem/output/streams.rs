//! Merges the runs found on stdout with those found on stderr.
//!
//! What a test prints can land on the stream that its runner does not use. No run encloses it
//! there, so it has to be recognised in other ways.

use super::found_runs::{ReportKind, ReportedRun};

pub(super) fn merge(
    mut stdout: Vec<ReportedRun>,
    mut stderr: Vec<ReportedRun>,
    report_on_stderr: &[&str],
) -> Vec<ReportedRun> {
    drop_relayed(&mut stdout, &stderr);
    drop_answered_headers(&mut stdout, &stderr, report_on_stderr);
    drop_notices_inside_runs(&mut stderr, &stdout);
    drop_runs_on_wrong_stream(&mut stdout, &mut stderr, report_on_stderr);

    let mut runs = stdout;
    runs.append(&mut stderr);
    count_crashes(&mut runs);
    runs
}

/// Drops the reports that single tests wrote to stdout while their runner counted them on stderr.
fn drop_relayed(stdout: &mut Vec<ReportedRun>, stderr: &[ReportedRun]) {
    let relaying = stderr.iter().filter(|run| run.kind == ReportKind::Relaying);
    let mut remaining: u64 = relaying.map(|run| run.report.counts().total()).sum();

    stdout.retain(|run| {
        let tests = run.report.counts().total();
        // Such a report is of one test, unless there were too many runs to keep them apart. Then
        // the last run holds all the tests that remain.
        let is_relayed =
            run.report.runners == ["cargo"] && remaining > 0 && (tests == 1 || tests == remaining);
        if is_relayed {
            remaining -= tests;
        }
        !is_relayed
    });
}

/// bun prints its header on stdout and the rest on stderr. The header stands as a notice of an
/// unfinished run, which each run on stderr answers.
fn drop_answered_headers(
    stdout: &mut Vec<ReportedRun>,
    stderr: &[ReportedRun],
    report_on_stderr: &[&str],
) {
    for runner in report_on_stderr {
        let is_of = |run: &ReportedRun, kind| run.kind == kind && run.report.runners == [*runner];
        let answers = stderr.iter().filter(|run| is_of(run, ReportKind::Finished));
        let is_header =
            |run: &mut ReportedRun| is_of(run, ReportKind::Notice) && run.report.unfinished;
        stdout
            .extract_if(.., is_header)
            .take(answers.count())
            .for_each(drop);
    }
}

/// A build error that is printed during a run comes from a compiler that a test started. This is
/// the only rule that relies on the order of lines between the two streams.
fn drop_notices_inside_runs(stderr: &mut Vec<ReportedRun>, stdout: &[ReportedRun]) {
    let is_inside_run = |position: u64| {
        stdout
            .iter()
            .any(|run| (run.start..run.end).contains(&position))
    };
    stderr.retain(|run| {
        run.kind != ReportKind::Notice || run.report.unfinished || !is_inside_run(run.start)
    });
}

/// If a runner finished on the stream that it reports on, its runs on the other stream were
/// printed by tests.
fn drop_runs_on_wrong_stream(
    stdout: &mut Vec<ReportedRun>,
    stderr: &mut Vec<ReportedRun>,
    report_on_stderr: &[&str],
) {
    let mut on_stdout = finished_runners(stdout);
    on_stdout.retain(|runner| !report_on_stderr.contains(runner));
    let mut on_stderr = finished_runners(stderr);
    on_stderr.retain(|runner| report_on_stderr.contains(runner));

    drop_runs_of(stdout, &on_stderr);
    drop_runs_of(stderr, &on_stdout);
}

fn finished_runners(runs: &[ReportedRun]) -> Vec<&'static str> {
    let mut runners = Vec::new();
    for run in runs {
        if run.kind == ReportKind::Finished {
            runners.extend(&run.report.runners);
        }
    }
    runners.sort_unstable();
    runners.dedup();
    runners
}

/// Notices and crashes stay, since a runner may announce those on either stream.
fn drop_runs_of(runs: &mut Vec<ReportedRun>, runners: &[&str]) {
    runs.retain(|run| {
        matches!(run.kind, ReportKind::Notice | ReportKind::Crash)
            || !run.report.runners.iter().any(|name| runners.contains(name))
    });
}

/// A test binary that died names no failure, and only its parent says that it failed.
fn count_crashes(runs: &mut Vec<ReportedRun>) {
    let crashes: Vec<_> = runs
        .extract_if(.., |run| run.kind == ReportKind::Crash)
        .collect();
    for crash in crashes {
        let died = runs.iter_mut().find(|run| {
            run.kind == ReportKind::Uncounted && run.report.runners == crash.report.runners
        });
        if let Some(run) = died {
            run.report.failed = run.report.failed.max(1);
        }
    }
}
