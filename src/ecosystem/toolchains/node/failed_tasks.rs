//! After tests failed: whether every package of a workspace still had its turn, and whether the
//! tasks that failed are just those whose tests did.

use super::commands::reaches_packages;
use super::package_json::packages_in;
use crate::ecosystem::check_run::FinishedRun;
use crate::ecosystem::invocation::calls;
use crate::ecosystem::output::Console;
use crate::ecosystem::scripts;

pub fn stopped_at_failure(run: &FinishedRun, console: &Console) -> Option<String> {
    if let Some(hook) = post_script(run) {
        return Some(format!("the script `{hook}` does not run after a failure"));
    }
    let invocations = run.check.invocations.iter();
    let fan_outs: Vec<_> = invocations
        .filter(|it| reaches_packages(&it.words))
        .collect();
    // A script's own commands come before it, so this is the innermost.
    let words = &fan_outs.first()?.words;
    match count_failed_tasks(words, run.log_text()) {
        Err(why) => Some(why.to_owned()),
        Ok(tasks) if tasks != console.failed_runs => {
            Some("a task failed in which no test did".to_owned())
        }
        Ok(_) => None,
    }
}

fn post_script(run: &FinishedRun) -> Option<String> {
    let callers = run.check.invocations.iter().filter(|it| it.calls_script);
    let hooks: Vec<String> = callers
        .flat_map(|it| &it.words)
        .map(|name| format!("post{name}"))
        .collect();
    if hooks.is_empty() {
        return None;
    }
    let packages = packages_in(run.check);
    hooks.into_iter().find(|hook| {
        packages
            .iter()
            .any(|package| package.manifest.script(hook).is_some())
    })
}

/// As the tool that `words` start has printed it, or why that cannot be relied on.
fn count_failed_tasks(words: &[String], log: &str) -> Result<usize, &'static str> {
    let has = |option: &str| words.iter().any(|word| word == option);
    let summary = |pattern: &str| {
        let found = scripts::regex(pattern).captures_iter(log).last();
        found
            .map(|found| found[1].to_owned())
            .ok_or("the output does not say which tasks failed")
    };
    if calls(words, &["turbo"]) {
        if !has("--continue") && !has("--continue=always") {
            return Err("turbo stops at a task that fails; add --continue");
        }
        Ok(summary(r"(?m)^ *Failed: +(.+)")?.split(',').count())
    } else if calls(words, &["nx"]) {
        if log.contains("Tasks not run because") {
            return Err("nx left out tasks that depend on one that failed");
        }
        Ok(summary(r"Failed tasks:\s+((?:- .+\s)+)")?.lines().count())
    } else if calls(words, &["pnpm"]) {
        if !has("--no-bail") {
            return Err("pnpm stops at a package that fails; add --no-bail");
        }
        Ok(summary(r"Summary: (\d+) fails")?
            .parse()
            .unwrap_or_default())
    } else if calls(words, &["npm"]) {
        Ok(
            scripts::regex(r"(?m)^npm (?:error|ERR!) (?:workspace | +in workspace: )")
                .find_iter(log)
                .count(),
        )
    } else {
        Err("this tool may stop at a package that fails; give that package a check of its own")
    }
}
