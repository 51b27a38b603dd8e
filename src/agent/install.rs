//! Puts `hook agent` into a coding agent's settings, and takes it out again. Everything else in the
//! file is kept as it is written.

use crate::agent::protocols::{Settings, all_settings};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::policy;
use crate::ops::context::Context;
use crate::ops::init::{self, Outcome, SharedHooks};
use crate::sys::files;
use crate::sys::git::Repo;
use crate::trust::config;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;
use std::fmt::Display;

/// How long the agent waits for the hook, beyond the gate's own budget.
const TIMEOUT_MARGIN_SECONDS: u64 = 300;

/// `init`, which also puts the gate into the settings of `agents`.
pub fn init(
    context: &Context,
    checks: init::Checks,
    shared_hooks: SharedHooks,
    agents: &[&Settings],
) -> Result<Outcome> {
    let mut outcome = init::init(context, checks, shared_hooks)?;
    for settings in agents {
        install(&context.repo, settings, &mut outcome)?;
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

fn install(repo: &Repo, settings: &Settings, outcome: &mut Outcome) -> Result<()> {
    let document = read(repo, settings)?;
    let policy = config::definitions(repo, None)?.unwrap_or_default();
    let timeout = policy
        .agent
        .budget
        .as_secs()
        .saturating_add(TIMEOUT_MARGIN_SECONDS);

    let mut added = Vec::new();
    for event in settings.events {
        let is_new = settings
            .layout
            .add(&document, event, settings.command, timeout)
            .map_err(|cause| unusable(settings, cause))?;
        if is_new {
            added.push(*event);
        }
    }
    if added.is_empty() {
        return Ok(());
    }

    write(repo, settings, &document)?;
    outcome.done.push(format!(
        "added the agent gate to {} ({})",
        settings.file,
        added.join(", ")
    ));
    if let Some(advice) = settings.advice {
        outcome.advice.push(advice.to_owned());
    }
    Ok(())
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
        "mend that file, then run this again",
    )
}
