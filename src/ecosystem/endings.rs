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
        return summaries > 0 || started > 0;
    }
    // With no summary at all, the project may have chosen a reporter that cannot be read.
    (1..started).contains(&summaries)
}
