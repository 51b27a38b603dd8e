//! `hook agent` speaks its caller's protocol: a JSON object or nothing on standard output, and never exit 2.

use super::claims::Hushed;
use crate::agent::protocols::Input;
use crate::agent::{self, Stop, session};
use crate::cli::{Terminal, render};
use crate::model::error::{During, ErrorCode, Result};
use crate::model::text;
use crate::storage::ledger::Decision;
use crate::sys::git::Repo;
use serde_json::{Value, json};
use std::process::ExitCode;

/// Whether this process is `hook agent`, however wrong its other arguments are. Its callers take exit 2 for a block.
pub fn is_running() -> bool {
    std::env::args_os()
        .take_while(|word| word != "--")
        .skip_while(|word| word != "hook")
        .any(|word| word == "agent")
}

pub fn run(agent: Option<String>, terminal: &Terminal) -> ExitCode {
    let reply = match handle(agent, terminal) {
        Ok(stop) => stop.and_then(|stop| reply(&stop)),
        // A hook in the user's own settings also fires outside repositories.
        Err(cause)
            if cause.code == ErrorCode::NotARepository
                && cause.message.ends_with("not in a git repository") =>
        {
            None
        }
        Err(cause) => {
            let message = format!(
                "git-receipt checked nothing: {}; {}",
                cause.message, cause.hint
            );
            Some(json!({ "systemMessage": text::printable(&text::clip(&message, 2000)) }))
        }
    };
    reply
        .iter()
        .for_each(|reply| terminal.write(format!("{reply}\n").as_bytes()));
    ExitCode::SUCCESS
}

fn handle(agent: Option<String>, terminal: &Terminal) -> Result<Option<Stop>> {
    let input = Input::parse(&super::hook::read_input()?, agent)?;
    if input.is_idle() {
        return Ok(None);
    }
    if let Some(folder) = input
        .cwd
        .as_ref()
        .filter(|folder| !folder.as_os_str().is_empty())
    {
        std::env::set_current_dir(folder).during(format_args!("enter {}", folder.display()))?;
    }
    let here = Repo::discover()?;
    agent::handle(
        &enclosing_project(&here, &input).unwrap_or(here),
        &input,
        &Hushed(terminal),
    )
}

/// The repository in which the session began, if the agent has since gone into one inside it.
fn enclosing_project(here: &Repo, input: &Input) -> Option<Repo> {
    let above = here
        .root()
        .ok()?
        .ancestors()
        .skip(1)
        .filter(|folder| folder.join(".git").exists());
    // An agent that moves to a linked worktree does its work there.
    let is_project = |repo: &Repo| {
        repo.common_dir() != here.common_dir() && session::is_followed(repo, &input.actor())
    };
    above
        .filter_map(|folder| Repo::open(folder).ok())
        .find(is_project)
}

fn reply(stop: &Stop) -> Option<Value> {
    match stop.decision {
        Decision::Block => Some(json!({ "decision": "block", "reason": render::stop_reply(stop) })),
        _ => {
            let claims = (!stop.findings.claims.is_empty()).then(|| render::stop_reply(stop));
            let parts = Vec::from_iter(
                claims
                    .into_iter()
                    .chain(stop.session.as_ref().and_then(render::session_notice)),
            );
            (!parts.is_empty()).then(|| json!({ "systemMessage": parts.join("\n") }))
        }
    }
}
