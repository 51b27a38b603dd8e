//! Chooses the pager that git would use, and shows long text in it.

use super::command::{Git, RepositoryVariables};
use crate::model::error::OrLog;
use crate::sys::process::Cancellation;
use std::env;
use std::io::{self, Write};
use std::process::{Command, Stdio};

/// What git sets for pagers, where the user has not.
const PAGER_DEFAULTS: [(&str, &str); 2] = [("LESS", "FRX"), ("LV", "-c")];
/// The exit code of `sh` for a program that it cannot find.
const NOT_FOUND: i32 = 127;

/// Says whether the text was shown. It is not if git has no pager, or one that cannot be run.
pub fn page(text: &[u8]) -> bool {
    chosen_pager().is_some_and(|pager| run(&pager, text).or_log("run the pager").is_some())
}

fn chosen_pager() -> Option<String> {
    Git::new(&[], "var GIT_PAGER", RepositoryVariables::Inherit)
        .text()
        .or_log("ask git for its pager")
        .filter(|pager| !pager.is_empty() && pager != "cat")
}

fn run(pager: &str, text: &[u8]) -> io::Result<()> {
    let mut command = Command::new("sh");
    command.args(["-c", pager]).stdin(Stdio::piped());
    for (name, default) in PAGER_DEFAULTS {
        if env::var_os(name).is_none() {
            command.env(name, default);
        }
    }

    // Ctrl-C is for the pager, which must not be left alone with the terminal.
    Cancellation::new().catch_signals();
    let mut child = command.spawn()?;
    if let Some(mut input) = child.stdin.take() {
        // The user may quit before the end of the text.
        input.write_all(text).or_log("write to the pager");
    }

    if child.wait()?.code() == Some(NOT_FOUND) {
        Err(io::ErrorKind::NotFound.into())
    } else {
        Ok(())
    }
}
