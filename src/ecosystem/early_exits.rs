//! Notices a test runner that never gave its summary, beside one that did.

use super::check_run::{CheckRun, FinishedRun};
use super::invocation::Invocation;
use super::output::{Console, Meaning};
use super::{scripts, toolchains};
use crate::model::receipt::Tests;

/// With these a runner prints no summary, or one that may not be readable.
const OTHER_OUTPUT_OPTIONS: &[&str] = &[
    "--version",
    "-V",
    "--help",
    "-h",
    "--listTests",
    "--showConfig",
    "--clearCache",
    "--json",
    "--reporter",
    "--reporters",
    "-R",
    "--config",
    "-c",
    "--format",
    "-f",
    "--out",
    "-o",
];

/// A sentence on what ended early, if a toolchain can tell that from more than the output.
pub fn early_exit(run: &FinishedRun, tests: &Tests) -> Option<String> {
    toolchains::all().find_map(|toolchain| toolchain.early_exit(run, tests))
}

pub fn is_unfinished(run: &FinishedRun, console: &Console) -> bool {
    console.signs.contains(&Meaning::Stopped)
        || toolchains::names(|toolchain| toolchain.headerless_runners())
            .any(|runner| stopped_silently(runner, run, console))
}

/// The line with which a program of the command said that it failed, where the exit code can hide
/// that. Anywhere else, a command that passed has only quoted such a line.
pub fn hidden_failure<'c>(run: &CheckRun, console: &'c Console) -> Option<&'c str> {
    let can_fail_unseen = |program: &&str| {
        run.invocations.iter().any(|invocation| {
            invocation.can_fail_unseen
                && invocation.starts(program)
                && invocation
                    .option_of(program, &["--version", "version"])
                    .is_none()
        })
    };
    let (_, line) = console
        .complaints
        .iter()
        .find(|(meaning, line)| match meaning {
            Meaning::GaveUp(programs) => programs.iter().any(can_fail_unseen),
            Meaning::NotFound(programs) => programs
                .iter()
                .filter(|program| line.contains(&format!("{program}: ")))
                .any(can_fail_unseen),
            _ => false,
        })?;
    Some(line)
}

/// A runner that prints nothing until its first test ends can leave no trace at all. Only the
/// command then shows that it was started.
fn stopped_silently(runner: &str, finished: &FinishedRun, console: &Console) -> bool {
    let run = finished.check;
    let must_summarise = |it: &&Invocation| {
        it.is_shown
            && !it.calls_script
            && it.starts(runner)
            && it.option_of(runner, OTHER_OUTPUT_OPTIONS).is_none()
    };
    let (sure, possible): (Vec<&Invocation>, Vec<&Invocation>) = run
        .invocations
        .iter()
        .filter(must_summarise)
        .partition(|it| it.always_runs);
    let started = sure.len().max(times_announced(&possible, finished));
    let summaries = console.summaries.iter().filter(|it| **it == runner).count();

    if console.loose_marks.contains(&runner) {
        let mut starts = run
            .invocations
            .iter()
            .filter(|it| it.starts(runner))
            .peekable();
        // If the command plainly shows each run, and each has its summary, the marks are another
        // program's.
        let is_plain = starts.peek().is_some() && starts.all(|it| it.always_runs);
        if (summaries > 0 && !is_plain) || started > summaries {
            return true;
        }
    }
    // With no summary at all, the project may have chosen a reporter that cannot be read.
    (1..started).contains(&summaries)
}

/// Package managers print each script before they run it. So the output shows how
/// often a loop or a workspace started one of `invocations`.
fn times_announced(invocations: &[&Invocation], run: &FinishedRun) -> usize {
    if invocations.is_empty() {
        return 0;
    }
    let announcement = scripts::regex(r"(?mR)^(?:\S+: |\S+ \S+)?[>$] (.+)$");
    let scripts = announcement.captures_iter(run.log_text());
    scripts
        .flat_map(|found| scripts::invocations_in(&found[1]))
        .filter(|shown| {
            shown.always_runs
                && invocations
                    .iter()
                    .any(|it| it.words.starts_with(&shown.words))
        })
        .count()
}
