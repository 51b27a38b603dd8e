//! Whether each client has the gate, and when it last fired: the agents' part of `doctor`.

use super::install;
use super::protocols::{Settings, all_settings};
use crate::model::error::{Error, OrLog, Result};
use crate::model::receipt::{Actor, Timestamp};
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::doctor::PartStatus;
use crate::sys::files;
use crate::sys::git::Repo;
use std::path::PathBuf;

/// Notes that a hook has fired for `actor`, if that is a client which `init` sets up.
pub fn note_firing(repo: &Repo, actor: &Actor) {
    if let Some(settings) = all_settings().find(|it| actor.agent.as_deref() == Some(it.agent)) {
        files::replace(&firing_file(repo, settings), b"").or_log("note that the hook fired");
    }
}

pub fn examine_clients(context: &Context) -> Vec<PartStatus> {
    let mut parts = Vec::new();
    let mut absent = Vec::new();
    for settings in all_settings() {
        let last_fired = last_fired(&context.repo, settings);
        let status = match last_fired {
            _ if install::is_installed(&context.repo, settings) => {
                examine_installed(context, settings, last_fired)
            }
            // The hook may be in the user's own settings, or in another client's.
            Some(at) => Ok(format!(
                "the gate is not in {}; it last fired {}",
                settings.file,
                at.brief()
            )),
            None => {
                absent.push(settings.agent);
                continue;
            }
        };
        parts.push(PartStatus::of(settings.agent, status));
    }
    if !absent.is_empty() {
        let detail = format!("the gate is not installed for {}", absent.join(", "));
        parts.push(PartStatus::of("agents", Ok(detail)));
    }
    parts
}

fn examine_installed(
    context: &Context,
    settings: &Settings,
    last_fired: Option<Timestamp>,
) -> Result<String> {
    let file = settings.file;
    let mut state = match last_fired {
        Some(at) => format!("the gate is in {file}, and last fired {}", at.brief()),
        None => format!("the gate is in {file}, and has never fired here"),
    };
    let mut faults = Vec::new();
    if let Some(trust) = settings.needs_trust.filter(|_| last_fired.is_none()) {
        // A teammate who does not use this client has nothing to fix.
        if context
            .launch_in(&context.directory)
            .locate(settings.program)
            .is_some()
        {
            faults.push(trust.to_owned());
        } else {
            state += &format!("; {trust}");
        }
    }
    let missing = install::missing_events(&context.repo, settings)?;
    if !missing.is_empty() {
        state += &format!(
            "; `git receipt init --agent {}` adds {}",
            settings.agent,
            text::list(&missing)
        );
    }
    if install::cannot_start(context, settings) {
        faults.push(format!(
            "it cannot start while git-receipt is not on PATH: git receipt init --agent {}",
            settings.agent
        ));
    }
    faults.extend(install::advice_to_commit(&context.repo, settings));

    if faults.is_empty() {
        Ok(state)
    } else {
        Err(Error::usage(state, faults.join("; ")))
    }
}

fn last_fired(repo: &Repo, settings: &Settings) -> Option<Timestamp> {
    let written = firing_file(repo, settings)
        .metadata()
        .and_then(|file| file.modified());
    Some(Timestamp(
        written.or_log("read when the hook fired")?.into(),
    ))
}

/// Its date is all that it holds.
fn firing_file(repo: &Repo, settings: &Settings) -> PathBuf {
    repo.state_dir().join("agents/fired").join(settings.agent)
}
