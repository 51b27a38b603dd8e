//! Notices a test runner that never gave its summary, beside one that did.

use super::check_run::CheckRun;
use super::invocation::Invocation;
use super::output::{Console, Meaning};
use super::toolchains;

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

pub fn is_unfinished(run: &CheckRun, console: &Console) -> bool {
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
fn stopped_silently(runner: &str, run: &CheckRun, console: &Console) -> bool {
    let must_summarise = |invocation: &&Invocation| {
        invocation.always_runs
            && invocation.is_shown
            && !invocation.calls_script
            && invocation.starts(runner)
            && invocation.option_of(runner, OTHER_OUTPUT_OPTIONS).is_none()
    };
    let started = run.invocations.iter().filter(must_summarise).count();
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
