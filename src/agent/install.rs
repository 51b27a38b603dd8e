//! Puts `hook agent` into a coding agent's settings, and takes it out again. Everything else in the
//! file is kept as it is written.

use crate::agent::protocols::{Settings, all_settings, is_our_command};
use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::model::{policy, text};
use crate::ops::context::Context;
use crate::ops::init::{self, Outcome, SharedHooks};
use crate::sys::files;
use crate::sys::git::{Item, Repo};
use crate::trust::config;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;
use std::fmt::Display;

/// How long the agent waits for the hook, beyond the gate's own budget.
const TIMEOUT_MARGIN_SECONDS: u64 = 300;

/// The two ways to write the hook's command.
const DIRECT_CALL: &str = "git-receipt hook agent";
const CALL_THROUGH_GIT: &str = "git receipt hook agent";

/// `init`, which also puts the gate into the settings of `agents`.
pub fn init(
    context: &Context,
    checks: init::Checks,
    shared_hooks: SharedHooks,
    agents: &[&Settings],
) -> Result<Outcome> {
    let mut outcome = init::init(context, checks, shared_hooks)?;
    for settings in agents {
        install(context, settings, &mut outcome)?;
    }
    Ok(outcome)
}

/// Takes the gate out of the settings of `only`. If that names no agent, undoes all of `init`.
pub fn undo(context: &Context, only: &[&Settings]) -> Result<Outcome> {
    let mut outcome = if only.is_empty() {
        init::undo(context)?
    } else {
        Outcome::default()
    };
    if context.repo.is_bare() {
        return Ok(outcome);
    }

    for settings in all_settings() {
        if only.iter().any(|named| named.agent == settings.agent) {
            remove(&context.repo, settings, &mut outcome)?;
        } else if only.is_empty()
            && let Err(cause) = remove(&context.repo, settings, &mut outcome)
        {
            outcome.advice.push(cause.message);
        }
    }
    Ok(outcome)
}

pub fn is_installed(repo: &Repo, settings: &Settings) -> bool {
    let document = read(repo, settings).or_log("read a client's settings");
    document.is_some_and(|document| settings.layout.remove(&document))
}

/// Whether the settings look for git-receipt on PATH, where it is only for now in this clone.
pub fn cannot_start(context: &Context, settings: &Settings) -> bool {
    let document = read(&context.repo, settings).or_log("read a client's settings");
    document.is_some_and(|it| it.to_string().contains(&format!("\"{DIRECT_CALL}")))
        && !init::is_always_on_path(context)
}

/// The events that `init --agent` would add the hook to.
pub fn missing_events(repo: &Repo, settings: &Settings) -> Result<Vec<&'static str>> {
    add_hooks(&read(repo, settings)?, settings, settings.command, 0)
}

/// A worktree has only what is committed, so an agent that starts in a new one would have no gate.
pub fn advice_to_commit(repo: &Repo, settings: &Settings) -> Option<String> {
    let committed = repo
        .tree_of(repo.head().commit)
        .and_then(|tree| repo.item_at(tree, settings.file));
    let blob = committed
        .or_log("look for a client's settings")
        .flatten()
        .and_then(Item::as_blob);
    let content = blob.and_then(|blob| repo.blob(blob).or_log("read a client's settings"));
    if content.is_some_and(|bytes| is_our_command(&text::decode(&bytes))) {
        return None;
    }
    Some(format!(
        "commit {}, or an agent that starts in a new worktree has no gate",
        settings.file
    ))
}

fn install(context: &Context, settings: &Settings, outcome: &mut Outcome) -> Result<()> {
    let repo = &context.repo;
    if cannot_start(context, settings) {
        // The quote leaves a command alone that has the program's whole path.
        let (direct, through_git) = (format!("\"{DIRECT_CALL}"), format!("\"{CALL_THROUGH_GIT}"));
        let text = read(repo, settings)?
            .to_string()
            .replace(&direct, &through_git);
        files::replace(&repo.root()?.join(settings.file), text.as_bytes())?;
        outcome.done.push(format!(
            "{} now starts the agent gate through git, which finds git-receipt outside PATH too; commit that file",
            settings.file
        ));
    }

    let document = read(repo, settings)?;
    let policy = config::definitions(repo, None)?.unwrap_or_default();
    let timeout = policy
        .agent
        .budget
        .as_secs()
        .saturating_add(TIMEOUT_MARGIN_SECONDS);

    // Through git, the alias that `init` makes can find the program. That costs a process at each event.
    let command = if init::is_always_on_path(context) {
        settings.command.to_owned()
    } else {
        settings.command.replace(DIRECT_CALL, CALL_THROUGH_GIT)
    };
    let added = add_hooks(&document, settings, &command, timeout)?;
    if !added.is_empty() {
        write(repo, settings, &document)?;
        outcome.done.push(format!(
            "added the agent gate to {} ({})",
            settings.file,
            added.join(", ")
        ));
        outcome
            .advice
            .extend(settings.needs_trust.map(str::to_owned));
    }
    outcome.advice.extend(advice_to_commit(repo, settings));
    Ok(())
}

/// Gives the events that did not have the hook.
fn add_hooks(
    document: &CstRootNode,
    settings: &Settings,
    command: &str,
    timeout_seconds: u64,
) -> Result<Vec<&'static str>> {
    let mut added = Vec::new();
    for event in settings.events {
        let is_new = settings
            .layout
            .add(document, event, command, timeout_seconds)
            .map_err(|cause| unusable(settings, cause))?;
        if is_new {
            added.push(*event);
        }
    }
    Ok(added)
}

fn remove(repo: &Repo, settings: &Settings, outcome: &mut Outcome) -> Result<()> {
    let document = read(repo, settings)?;
    if settings.layout.remove(&document) {
        write(repo, settings, &document)?;
        outcome
            .done
            .push(format!("removed the agent gate from {}", settings.file));
    }
    Ok(())
}

/// A file that is absent or blank reads as an empty object.
fn read(repo: &Repo, settings: &Settings) -> Result<CstRootNode> {
    let bytes = files::read(&repo.root()?.join(settings.file))?.unwrap_or_default();
    let mut text = policy::decode_text(&bytes, settings.file)?;
    if text.trim().is_empty() {
        text = "{}\n".to_owned();
    }

    // The editor also takes comments and much of JSON5. serde_json takes only strict JSON, and
    // bounds the depth.
    serde_json::from_str::<Value>(&text).map_err(|cause| unusable(settings, cause))?;
    CstRootNode::parse(&text, &ParseOptions::default()).map_err(|cause| unusable(settings, cause))
}

fn write(repo: &Repo, settings: &Settings, document: &CstRootNode) -> Result<()> {
    let path = repo.root()?.join(settings.file);
    files::replace(&path, document.to_string().as_bytes())
}

fn unusable(settings: &Settings, cause: impl Display) -> Error {
    Error::new(
        ErrorCode::BadConfig,
        format!(
            "{} cannot be used, and was left as it is: {cause}",
            settings.file
        ),
        "fix that file, then run this again",
    )
}
