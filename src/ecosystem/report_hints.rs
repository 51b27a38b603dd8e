//! How to get a report from a tool, when none was recognised.

use super::check_run::CheckRun;
use super::invocation::Invocation;
use super::output::{Console, Meaning};
use super::toolchain::ReportHint;
use super::toolchains;

/// What the output asks for, or else a hint for each tool that the command may have started.
pub fn find(run: &CheckRun, console: &Console) -> Vec<&'static str> {
    for sign in &console.signs {
        if let Meaning::NeedsReport(hint) = sign {
            return vec![hint];
        }
    }
    toolchains::all()
        .flat_map(|toolchain| toolchain.report_hints())
        .filter(|hint| run.invocations.iter().any(|it| applies(hint, it)))
        .map(|hint| hint.text)
        .collect()
}

fn applies(hint: &ReportHint, invocation: &Invocation) -> bool {
    match hint.command.split_once(' ') {
        Some((program, word)) => invocation.option_of(program, &[word]).is_some(),
        None => invocation.starts(hint.command),
    }
}
