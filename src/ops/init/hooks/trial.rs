//! Has git run the hook on a made-up push, to see whether the gate hears of it and can refuse it.
//!
//! The user's own steps may be slow or may deploy something. So the push only deletes branches that
//! do not exist, git may reach no remote meanwhile, and each step that can be left out is.

use super::install::cure;
use super::route::{Route, find_route};
use super::script::{chained, contains, hook_name, our_script};
use crate::model::error::{During, Error, Result};
use crate::model::text;
use crate::ops::context::Context;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::sys::process::{Finished, Launch};
use std::env;
use std::path::Path;

/// Names the file in which the gate writes what it was told. Our scripts know it too.
const VARIABLE: &str = "GIT_RECEIPT_HOOK_TRIAL";
const REMOTE: &str = "git-receipt-trial";
/// Two, since a hook may pass on only the first.
const REFS: [&str; 2] = [
    "refs/heads/git-receipt-trial-1",
    "refs/heads/git-receipt-trial-2",
];
const MAX_QUOTED_CHARS: usize = 200;

/// The gate's side: says whether this is a trial, which it must then refuse. So the variable lets
/// no push through.
pub fn answer<'a>(remote: Option<&str>, refs: impl Iterator<Item = &'a str>) -> Result<bool> {
    let Some(file) = env::var_os(VARIABLE).filter(|file| !file.is_empty()) else {
        return Ok(false);
    };
    let mut heard: Vec<&str> = refs.collect();
    heard.extend(remote);
    files::replace(Path::new(&file), heard.join("\n").as_bytes())?;
    Ok(true)
}

/// Fails, with the cure as the hint, unless a push gets to the gate and is stopped by it.
/// Otherwise says how far that holds.
pub fn try_hook(context: &Context) -> Result<String> {
    let repo = &context.repo;
    let route = route_to_try(repo)?;
    let scratch = tempfile::tempdir().during("make a folder to try the hook in")?;
    let (input, answer) = (scratch.path().join("input"), scratch.path().join("answer"));
    files::replace(&input, made_up_push(repo).as_bytes())?;

    let mut launch = context.launch_in(repo.root().unwrap_or(repo.git_dir()));
    launch
        .variables
        .insert(VARIABLE.into(), answer.clone().into());
    launch
        .variables
        .insert("GIT_ALLOW_PROTOCOL".into(), "none".into());
    let (finished, output) = launch.ask(&command(repo, &launch, &route, &input));

    let heard = files::read(&answer)?;
    let heard = heard.as_deref().map(text::decode);
    match fault(repo, &route, heard.as_deref(), &finished, &output) {
        Some(fault) => Err(Error::usage(fault, cure_for(repo, &route))),
        None => Ok(describe(repo, &route)),
    }
}

fn describe(repo: &Repo, route: &Route) -> String {
    let mut said = "`git push` is checked".to_owned();
    if let Some(file) = route.checked_out_file(repo) {
        said += &format!(", but only from a checkout that has {}", file.display());
    }
    if matches!(route, Route::Ours(hook) if chained(hook).exists()) {
        said += "; the earlier hook runs first, from a twin of its folder";
    }
    said
}

/// A hook that does not mention the gate is never run.
fn route_to_try(repo: &Repo) -> Result<Route> {
    let needs_init = |problem: &str| Err(Error::usage(problem, cure(repo)));
    let Some(route) = find_route(repo) else {
        return needs_init("`git push` does not call git-receipt");
    };
    if let Some(gap) = route.gap() {
        return needs_init(gap);
    }
    if let Route::Ours(hook) = &route
        && chained(hook).exists()
        && !contains(hook, &our_script(repo))
    {
        return needs_init(
            "the hook is not this release's, and may not run the earlier hook as git did",
        );
    }
    Ok(route)
}

fn made_up_push(repo: &Repo) -> String {
    let none = "0".repeat(repo.format().empty_tree().to_string().len());
    let line = |name| {
        if repo.is_bare() {
            format!("{none} {none} {name}\n")
        } else {
            format!("(delete) {none} {name} {none}\n")
        }
    };
    REFS.map(line).concat()
}

fn command(repo: &Repo, launch: &Launch, route: &Route, input: &Path) -> Vec<String> {
    let name = hook_name(repo);
    let input = input.to_string_lossy();
    let mut words = Vec::new();
    let mut add = |more: &[&str]| words.extend(more.iter().map(|word| (*word).to_owned()));

    if can_feed_hooks(launch) {
        add(&["git"]);
        for hook in repo.configured_hooks(name) {
            add(&["-c", &format!("hook.{}.enabled=false", hook.name)]);
        }
        add(&["hook", "run", "--to-stdin", &input, name, "--"]);
    } else {
        let hook = repo.hooks_dir().join(name);
        add(&["sh", "-c", r#""$@" <"$0""#, &input, &hook.to_string_lossy()]);
    }

    if !repo.is_bare() {
        add(&[REMOTE, REMOTE]);
    }
    if let Route::LefthookScript(script) = route {
        // Its hook hands these to `lefthook run`. An entry under `scripts` goes by its file's name.
        add(&["--no-auto-install", "--colors=off"]);
        add(&["--job", "git-receipt", "--job", script]);
    }
    words
}

/// `git hook run` takes an input from git 2.40 on.
fn can_feed_hooks(launch: &Launch) -> bool {
    let (_, usage) = launch.ask(&["git", "hook", "run", "-h"].map(str::to_owned));
    usage.contains("--to-stdin")
}

/// `heard` is what the gate wrote, if it was called.
fn fault(
    repo: &Repo,
    route: &Route,
    heard: Option<&str>,
    finished: &Finished,
    output: &str,
) -> Option<String> {
    let Some(heard) = heard else {
        return Some(not_reached(route, finished, output));
    };
    let was_told = |word: &str| heard.lines().any(|line| line == word);
    let fault = if !REFS.into_iter().all(was_told) {
        "the hook does not pass its whole input on, so git-receipt misses what is pushed"
    } else if finished.succeeded() {
        "the hook lets a push through that git-receipt refuses"
    } else if !repo.is_bare() && !was_told(REMOTE) {
        "the hook does not pass its arguments on, so no receipts are sent"
    } else {
        return None;
    };
    Some(fault.to_owned())
}

fn not_reached(route: &Route, finished: &Finished, output: &str) -> String {
    let mut fault = "a trial push did not get to git-receipt".to_owned();
    if matches!(route, Route::LefthookScript(_)) {
        fault += " through a lefthook job of that name";
    }
    let said = Vec::from_iter(output.split_whitespace()).join(" ");
    if finished.stopped_by.is_some() {
        fault += " in time";
    } else if !said.is_empty() {
        fault += &format!("; the hook said: {}", text::clip(&said, MAX_QUOTED_CHARS));
    }
    fault
}

fn cure_for(repo: &Repo, route: &Route) -> String {
    let call = format!("git receipt hook {}", hook_name(repo));
    match route {
        Route::Script(path) => format!(
            "see that nothing such as HUSKY=0 switches the hook off; have {} run `{call} \"$@\" || exit` with its whole input, \
             or take the call out and run: {}",
            path.display(),
            cure(repo)
        ),
        Route::LefthookScript(script) => format!(
            "give the job of {script} `name: git-receipt`, `use_stdin: true` and no `skip` or `only`, \
             and have it run `exec {call} \"$@\"`"
        ),
        Route::Ours(_) | Route::LefthookCommand | Route::PreCommitHook => {
            format!("put this git-receipt first on PATH, then: {}", cure(repo))
        }
    }
}
