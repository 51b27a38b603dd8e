//! Whether a command in which tests failed still did all that it does when they pass. Only then can
//! a quarantine excuse those failures, since otherwise they could hide others.

use super::check_run::FinishedRun;
use super::invocation::{Invocation, calls, starts_program};
use super::output::{Console, Meaning};
use super::toolchain::{StopRule, shared_name};
use super::topic::Topic;
use super::{early_exits, folders, scripts, toolchains};
use crate::model::receipt::{Tests, name_digest, steady_name};

/// Many runners take one of these, on the command line or in their settings.
const STOP_OPTION: &str = r"(?i)^--?(?:bail|fail-?fast|maxfail|max-fail|exitfirst|stop-on-\w+|abort)(?:=(?:true|[1-9]\d*))?$";
const STOP_SETTING: &str = r#"(?im)^[^#/]*(?:\bbail["']?\s*[:=]\s*(?:true|[1-9])|--bail\b|--fail-fast\b|\bfail_fast\s*=\s*(?:true|[1-9])|\bstopOn\w+="true")"#;

/// Nothing if it did. The words fit after "since".
pub fn why(run: &FinishedRun, console: &Console, tests: &Tests) -> Option<String> {
    // The causes that can be cured come first.
    later_program(run)
        .or_else(|| earlier_failure(run))
        .or_else(|| stop_option(run))
        .or_else(|| stop_setting(run))
        .or_else(|| by_rules(run))
        .or_else(|| {
            toolchains::all()
                .find_map(|toolchain| toolchain.stopped_at_failure(run, console, tests))
        })
        .or_else(|| unclear_failure(tests))
        .or_else(|| other_trouble(run, console))
}

fn other_trouble(run: &FinishedRun, console: &Console) -> Option<String> {
    for sign in &console.signs {
        if let Meaning::Failed(what) = sign {
            return Some(format!("{what} failed too"));
        }
    }
    if console.has_uncounted_run || early_exits::is_unfinished(run, console) {
        return Some("a part of the command stopped early, or could not start".to_owned());
    }
    if !run.is_log_whole {
        return Some("the output is too long to be kept whole".to_owned());
    }
    None
}

fn later_program(run: &FinishedRun) -> Option<String> {
    let is_runner = |it: &&Invocation| !it.calls_script && scripts::calls_runner(&it.words);
    let runners: Vec<&Invocation> = run.check.invocations.iter().filter(is_runner).collect();
    let is_followed = if runners.is_empty() {
        // Any program of the command may be the one that reported.
        let programs = Invocation::all_in(run.check.definition);
        programs
            .iter()
            .any(|it| it.is_followed && starts_program(&it.words))
    } else {
        runners.iter().any(|it| it.is_followed)
    };
    if !is_followed {
        return None;
    }
    Some("the command may have more to do after those tests; run them last, or as a check of their own".to_owned())
}

/// As in `lint || failed=1; pytest || failed=1; exit $failed`, where the exit code stands for both.
fn earlier_failure(run: &FinishedRun) -> Option<String> {
    let invocations = &run.check.invocations;
    let is_runner = |it: &Invocation| scripts::calls_runner(&it.words);
    let passes_code_on = |it: &Invocation| matches!(&it.words[..], [exit, code, ..] if exit == "exit" && code.starts_with('$'));
    let is_other_program = |it: &Invocation| {
        it.can_fail_unseen && !it.calls_script && !is_runner(it) && starts_program(&it.words)
    };
    if invocations.iter().any(is_runner)
        && invocations.iter().any(passes_code_on)
        && invocations.iter().any(is_other_program)
    {
        return Some("the exit code may stand for another program's failure too; run the tests as a check of their own".to_owned());
    }
    None
}

/// A quarantine goes by names, so each must stand for one test.
fn unclear_failure(tests: &Tests) -> Option<String> {
    if tests.failed_fixtures() > 0 {
        return Some("a fixture failed, which keeps other tests from running".to_owned());
    }
    let namesakes = &tests.name_digests.as_ref()?.failed;
    let is_shared = |name: &&String| {
        let without_package = name
            .split_once(": ")
            .map_or(name.as_str(), |(_, name)| name);
        steady_name(name) == **name
            && [name, without_package]
                .iter()
                .any(|name| namesakes.get(&name_digest(name)) > Some(&1))
    };
    Some(shared_name(tests.failing.iter().find(is_shared)?))
}

fn stop_option(run: &FinishedRun) -> Option<String> {
    let pattern = scripts::regex(STOP_OPTION);
    let in_command = run
        .check
        .invocations
        .iter()
        .flat_map(|it| it.words.iter().cloned());
    let variables = toolchains::all().flat_map(|toolchain| toolchain.filter_variables());
    let in_variables = variables.flat_map(|variable| {
        let options = run.launch.variable(variable.name);
        Vec::from_iter(options.split_whitespace().map(str::to_owned))
    });
    let option = in_command
        .chain(in_variables)
        .find(|word| pattern.is_match(word))?;
    Some(format!(
        "`{option}` stops the tests at a failure; take it out"
    ))
}

fn stop_setting(run: &FinishedRun) -> Option<String> {
    let pattern = scripts::regex(STOP_SETTING);
    let names: Vec<&str> = toolchains::all()
        .flat_map(|toolchain| {
            [
                toolchain.settings_files(Topic::Tests),
                toolchain.other_test_settings(),
            ]
        })
        .flatten()
        .copied()
        .collect();
    let mut paths = run.check.files().iter().filter_map(|path| path.to_str());
    let path = paths.find(|path| {
        names
            .iter()
            .any(|name| folders::file_name(path).starts_with(name))
            && run
                .check
                .read(path)
                .is_some_and(|text| pattern.is_match(&text))
    })?;
    Some(format!(
        "{path} stops the tests at a failure; take that setting out"
    ))
}

fn by_rules(run: &FinishedRun) -> Option<String> {
    let commands = || run.check.invocations.iter().map(|it| it.words.as_slice());
    let has = |words: &[String], option: &str| {
        words
            .iter()
            .any(|word| word.split('=').next() == Some(option))
    };

    let mut rules = toolchains::all().flat_map(|toolchain| toolchain.stop_rules());
    rules.find_map(|rule| {
        let (applies, why) = match rule {
            StopRule::Command { words, why } => (commands().any(|it| calls(it, words)), why),
            StopRule::CommandWithout { words, option, why } => (
                commands().any(|it| calls(it, words) && !has(it, option)),
                why,
            ),
            StopRule::Line { pattern, why } => {
                (scripts::regex(pattern).is_match(run.log_text()), why)
            }
        };
        if applies {
            Some((*why).to_owned())
        } else {
            None
        }
    })
}
