//! tox and nox, as they run.

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::invocation::Invocation;
use crate::ecosystem::output::Cache;
use crate::sys::process::Launch;

pub const OVERRIDES_VARIABLE: &str = "TOX_OVERRIDE";
const SKIP_INSTALL_VARIABLE: &str = "TOX_SKIP_PKG_INSTALL";
/// The settings that all environments start from, as `tox.ini`, `tox.toml` and `pyproject.toml` name them.
const BASE_SECTIONS: [&str; 3] = ["testenv", "env_run_base", "tool.tox.env_run_base"];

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

    add_override(launch, "parallel_show_output=true");
}

/// tox keeps from its commands each variable that it is not told to pass on.
pub fn pass_through_tox(launch: &mut Launch, variable: &str) {
    add_override(launch, &format!("pass_env+={variable}"));
}

/// For a run that follows another on the same files, in which tox has built and installed the package.
pub fn skip_reinstalling(launch: &mut Launch) {
    launch
        .variables
        .insert(SKIP_INSTALL_VARIABLE.into(), "1".into());
}

fn add_override(launch: &mut Launch, setting: &str) {
    let ours = BASE_SECTIONS
        .map(|section| format!("{section}.{setting}"))
        .join(";");
    let overrides = match &*launch.variable(OVERRIDES_VARIABLE) {
        "" => ours,
        theirs => format!("{ours};{theirs}"),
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
        .variable(SKIP_INSTALL_VARIABLE)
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
