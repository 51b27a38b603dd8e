//! tox and nox, as they run.

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::invocation::Invocation;
use crate::ecosystem::output::Cache;
use crate::sys::process::Launch;
pub const OVERRIDES_VARIABLE: &str = "TOX_OVERRIDE";
/// The same setting, as `tox.ini` and as the TOML files name it.
const SHOW_OUTPUT: &str =
    "testenv.parallel_show_output=true;env_run_base.parallel_show_output=true";

/// When it runs environments side by side, tox shows the output of those that fail and no other.
pub fn show_parallel_output(run: &CheckRun, launch: &mut Launch) {
    let is_parallel = |invocation: &Invocation| {
        let mut arguments = invocation.arguments_of("tox").into_iter().flatten();
        arguments.any(|word| {
            word == "p"
                || word == "run-parallel"
                || word.starts_with("--parallel")
                || word.starts_with("-p")
        })
    };
    if !run.invocations.iter().any(is_parallel) {
        return;
    }

    let overrides = match &*launch.variable(OVERRIDES_VARIABLE) {
        "" => SHOW_OUTPUT.to_owned(),
        theirs => format!("{SHOW_OUTPUT};{theirs}"),
    };
    launch
        .variables
        .insert(OVERRIDES_VARIABLE.into(), overrides.into());
}

/// Told not to install, they test the copy of the package that an earlier run installed.
pub fn reused_installation(finished: &FinishedRun) -> Option<Cache> {
    let run = finished.check;
    let skips = finished
        .launch
        .variable("TOX_SKIP_PKG_INSTALL")
        .to_lowercase();
    if run.may_start("tox") && matches!(&*skips, "1" | "true" | "yes" | "on") {
        return Some(Cache {
            tool: "tox",
            cure: "unset TOX_SKIP_PKG_INSTALL",
        });
    }
    if run.option_of("tox", &["--skip-pkg-install"]).is_some()
        && run.option_of("tox", &["--notest"]).is_none()
    {
        return Some(Cache {
            tool: "tox",
            cure: "run it without --skip-pkg-install",
        });
    }
    if run.option_of("nox", &["-R", "--no-install"]).is_some()
        && run.option_of("nox", &["--install-only"]).is_none()
    {
        return Some(Cache {
            tool: "nox",
            cure: "run it without -R and --no-install",
        });
    }
    None
}
