//! `doctor`: looks at each part of the set-up, and gives the cure for what is wrong.

use crate::model::error::{Error, OrLog, Result};
use crate::model::policy::{FILE_NAME, Policy};
use crate::model::receipt::{Definition, Environment};
use crate::model::text;
use crate::model::verdict::{Situation, Standing, cure};
use crate::ops::context::Context;
use crate::ops::init::{hooks, misdirected_refspecs};
use crate::ops::record;
use crate::ops::verify::Host;
use crate::storage::receipts::{Catalog, fetch_refspec};
use crate::sys::git::{self, Repo};
use crate::sys::platform;
use crate::trust::config;
use serde::Serialize;
use std::ops::ControlFlow;
use std::slice;

const OLDEST_GIT: [u32; 2] = [2, 39];
/// The permission bits of a file's group and of everyone else.
const OTHERS_ACCESS: u32 = 0o077;

/// The state of one part of the set-up.
#[derive(Serialize)]
pub struct PartStatus {
    pub name: String,
    pub ok: bool,
    pub detail: String,
    pub cure: Option<String>,
}

impl PartStatus {
    /// `result` describes a part that works, or is the problem with its cure as the hint.
    fn of(name: impl Into<String>, result: Result<String>) -> Self {
        let name = name.into();
        match result {
            Ok(detail) => Self {
                name,
                ok: true,
                detail,
                cure: None,
            },
            Err(cause) => Self {
                name,
                ok: false,
                detail: cause.message,
                cure: Some(cause.hint),
            },
        }
    }
}

/// Examines these replay hosts, or this clone if there is none.
pub fn doctor(context: &Context, hosts: &[String]) -> Vec<PartStatus> {
    if !hosts.is_empty() {
        return hosts
            .iter()
            .flat_map(|host| examine_host(context, host))
            .collect();
    }
    let mut parts = vec![PartStatus::of("git", git_version())];
    if !context.repo.is_bare() {
        parts.extend([
            PartStatus::of("key", key(context)),
            PartStatus::of("policy", policy(context)),
            PartStatus::of("hook", pre_push(context)),
            PartStatus::of("refspec", refspec(&context.repo)),
        ]);
    }
    parts.push(PartStatus::of("store", store(context)));
    parts
}

fn git_version() -> Result<String> {
    let version = git::version()?;
    let numbers: Vec<u32> = version
        .split('.')
        .map_while(|number| number.parse().ok())
        .collect();
    if numbers[..] < OLDEST_GIT[..] {
        let [major, minor] = OLDEST_GIT;
        return Err(Error::usage(
            format!("git {version} is older than {major}.{minor}"),
            "upgrade git",
        ));
    }
    Ok(version)
}

fn key(context: &Context) -> Result<String> {
    let file = context.key_file()?;
    if file.path.symlink_metadata().is_err() {
        return Err(Error::usage(
            format!("there is no key at {}", file.path.display()),
            "git receipt init, or mend git config receipt.key",
        ));
    }

    let key = context.key()?;
    let is_secret = file
        .path
        .extension()
        .is_none_or(|extension| extension != "pub");
    let mode = platform::mode_of(&file.path).or_log("read the key's permissions");
    if is_secret && mode.is_some_and(|mode| mode & OTHERS_ACCESS != 0) {
        return Err(Error::usage(
            "other users can read your key",
            format!("chmod 600 {}", file.path.display()),
        ));
    }

    match listed(context, key.public(), "NAME") {
        Ok(listed) => Ok(format!("usable, and {listed}")),
        Err(_) => Ok("usable, and trusted only here".to_owned()),
    }
}

fn current_policy(context: &Context) -> Result<Policy> {
    match context.authority()?.current()? {
        Ok(trust) => Ok(trust.policy.clone()),
        Err(reason) => {
            let advice = cure(slice::from_ref(&reason), &Situation::default());
            let hint = advice.map(|advice| advice.to_string()).unwrap_or_default();
            Err(Error::usage(reason.detail, hint))
        }
    }
}

/// Under which name the policy lists `key`. `name` is the one to suggest if it does not.
fn listed(context: &Context, key: &str, name: &str) -> Result<String> {
    match current_policy(context)?.standing(key, Some(context.now()), None) {
        Standing::Listed { name, .. } => Ok(format!("listed as {name}")),
        _ => Err(Error::usage(
            "the policy does not list it, so its replays do not count",
            shell_words::join(["git", "receipt", "key", "trust", name, key]),
        )),
    }
}

fn policy(context: &Context) -> Result<String> {
    config::definitions(&context.repo, None)?;
    let policy = current_policy(context)?;
    let name = &context.authority()?.name;
    match policy.select(&[])?.len() {
        0 => Err(Error::usage(
            format!("{name} has no required check"),
            format!("git receipt init, then commit {FILE_NAME}"),
        )),
        checks => Ok(format!(
            "{name}: {}, {}",
            text::count(checks, "required check"),
            text::count(policy.signers.len(), "signer")
        )),
    }
}

fn pre_push(context: &Context) -> Result<String> {
    let repo = &context.repo;
    if !hooks::is_active(repo) {
        return Err(Error::usage(
            "`git push` does not call git-receipt",
            hooks::cure(repo),
        ));
    }
    match context.launch_in(repo.root()?).locate("git-receipt") {
        Some(_) => Ok("`git push` is checked".to_owned()),
        None => Err(Error::usage(
            "the hook is there, and git-receipt is not on PATH",
            "add its folder to PATH",
        )),
    }
}

fn refspec(repo: &Repo) -> Result<String> {
    let needs_init = |problem: String| Err(Error::usage(problem, "git receipt init"));
    if let Some(misdirected) = misdirected_refspecs(repo).first() {
        let remote = &misdirected.remote;
        return needs_init(format!(
            "{remote} was renamed, and gets no receipts any more"
        ));
    }

    let existing = repo.remotes();
    if existing.is_empty() {
        return Ok("there is no remote to share receipts with".to_owned());
    }
    let remotes = config::receipt_remotes(repo);
    if remotes.is_empty() {
        return needs_init("git config receipt.remote names no remote that exists".to_owned());
    }

    for remote in &remotes {
        let refspecs = repo.settings(&format!("remote.{remote}.fetch"));
        if existing.contains(remote) && !refspecs.contains(&fetch_refspec(remote)) {
            return needs_init(format!("`git fetch` brings no receipts from {remote}"));
        }
    }
    Ok(format!(
        "receipts travel to and from {}",
        text::list(&remotes)
    ))
}

fn store(context: &Context) -> Result<String> {
    let store = context.store()?;
    let mut receipts = 0;
    Catalog::open(&store)?.newest_first(&mut |_| {
        receipts += 1;
        Ok(ControlFlow::Continue(()))
    })?;
    match store.take_problems().as_slice() {
        [] => Ok(text::count(receipts, "receipt")),
        problems => Err(Error::usage(text::list(problems), "git receipt audit")),
    }
}

/// Reachability, version, key and tools of a replay host.
fn examine_host(context: &Context, name: &str) -> Vec<PartStatus> {
    let about = |part: &str, result| PartStatus::of(format!("{name}: {part}"), result);
    let host = match Host::connect(context, name) {
        Ok(host) => host,
        Err(reason) => {
            let hint = format!("make `ssh {name} git-receipt --version` work without a prompt");
            return vec![about("connection", Err(Error::usage(reason.detail, hint)))];
        }
    };

    let hello = &host.hello;
    let mut parts = vec![
        about("connection", Ok(describe_machine(&hello.environment))),
        about("version", host_version(context, &host)),
        about("key", listed(context, &hello.key, name)),
    ];
    match host.tool_versions(tool_commands(context)) {
        Ok(versions) => {
            for (command, version) in versions {
                parts.push(about("tool", tool(&command, version)));
            }
        }
        Err(cause) => parts.push(about("tool", Err(cause))),
    }
    host.close();
    parts
}

/// It fails if that version cannot run one of the replayed checks.
fn host_version(context: &Context, host: &Host) -> Result<String> {
    let policy = current_policy(context).or_log("read the policy");
    let checks = policy.iter().flat_map(|policy| &policy.checks);
    for check in checks.filter(|check| check.replay) {
        host.ensure_supports(&check.definition).map_err(|reason| {
            let message = format!("{}: {}", check.name, reason.detail);
            Error::usage(message, "install the same git-receipt on both sides")
        })?;
    }
    let hello = &host.hello;
    Ok(format!(
        "git-receipt {}, protocol {}",
        hello.version, hello.protocol
    ))
}

fn describe_machine(machine: &Environment) -> String {
    let mut description = format!("{}, {} {}", machine.host, machine.os, machine.arch);
    if machine.same_machine(&record::this_machine()) {
        description += "; it is this machine, so its replays are echoes";
    }
    description
}

/// The commands that show whether a host has what the replayed checks need.
fn tool_commands(context: &Context) -> Vec<String> {
    let mut commands = vec!["git --version".to_owned()];
    let Some(policy) = current_policy(context).or_log("read the policy") else {
        return commands;
    };
    for check in policy.checks.iter().filter(|check| check.replay) {
        if !check.tools.is_empty() {
            commands.extend(check.tools.clone());
        } else if let Some(program) = program_on_path(&check.definition) {
            commands.push(format!("command -v {}", shell_words::quote(&program)));
        }
    }
    commands
}

/// The first word of the command after any `NAME=value`, unless that is a path.
fn program_on_path(definition: &Definition) -> Option<String> {
    let words = shell_words::split(&definition.command_line()).ok()?;
    words
        .into_iter()
        .find(|word| !word.contains('='))
        .filter(|program| !program.contains('/'))
}

fn tool(command: &str, version: String) -> Result<String> {
    if version == record::UNAVAILABLE_TOOL {
        return Err(Error::usage(
            format!("`{command}` fails there"),
            "install it, on the PATH of a non-interactive login",
        ));
    }
    Ok(version)
}
