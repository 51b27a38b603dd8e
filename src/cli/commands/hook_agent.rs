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
