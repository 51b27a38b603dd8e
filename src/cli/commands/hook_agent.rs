//! `hook agent` speaks its caller's protocol: a JSON object or nothing on standard output, and never exit 2.

use crate::agent::Stop;
use crate::agent::protocols::Input;
use crate::cli::input::read_input;
use crate::cli::render;
use crate::cli::terminal::{Hushed, Terminal};
use crate::model::error::{OrLog, Result};
use crate::model::failure_kind::FailureKind;
use crate::model::text;
use crate::storage::ledger::Decision;
use clap::Command;
use serde_json::{Value, json};
use std::process::ExitCode;

/// Whether these arguments ask for `hook agent`, however wrong they are otherwise. Its callers
/// take exit 2 for a block.
pub fn is_running(parser: &Command, mut arguments: impl Iterator<Item = String>) -> bool {
    let mut command = parser;
    for expected in ["hook", "agent"] {
        match next_subcommand(command, &mut arguments) {
            Some(found) if found.get_name() == expected => command = found,
            _ => return false,
        }
    }
    true
}

/// Reads up to the name of a subcommand of `parent`, past options, known or not, and their values.
fn next_subcommand(parent: &Command, arguments: impl Iterator<Item = String>) -> Option<&Command> {
    let mut may_be_value = false;
    for word in arguments {
        if let Some(subcommand) = parent.find_subcommand(&word) {
            return Some(subcommand);
        }
        let is_option = word.starts_with('-');
        if !is_option && !may_be_value {
            return None;
        }
        may_be_value = is_option && word != "--json" && !word.contains('=');
    }
    None
}

pub fn run(agent: Option<String>, terminal: &Terminal) -> ExitCode {
    let reply = match handle(agent, terminal) {
        Ok(stop) => stop.and_then(|stop| reply(&stop)),
        // A hook in the user's own settings also fires outside repositories.
        Err(cause) if cause.is(FailureKind::OutsideRepository) => None,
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
    let input = Input::parse(&read_input()?, agent)?;
    // The event may name a folder, even where the one that the hook was started in has gone.
    let directory = std::env::current_dir()
        .or_log("read the current directory")
        .unwrap_or_default();
    crate::agent::hook::handle(&input, &directory, &Hushed(terminal))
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
