//! `git receipt hook agent`. It answers in its caller's protocol, and never exits 2.

use crate::agent::Stop;
use crate::agent::hook::{self, Answer};
use crate::agent::protocols::{DEFAULT_CLIENT, Received, Reply};
use crate::cli::input::read_input;
use crate::cli::render;
use crate::cli::terminal::{ProgressOnly, Terminal};
use crate::model::error::{Error, OrLog, Result};
use crate::model::failure_kind::FailureKind;
use crate::model::text;
use crate::storage::ledger::Decision;
use clap::Command;
use std::process::ExitCode;

/// In characters.
const MAX_ERROR_LENGTH: usize = 2000;

const NO_MESSAGE: &str = "git-receipt was not given the agent's last message, so it checked no claim; \
     `git receipt doctor` says whether this client's hook is complete";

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
    let input = read_input().and_then(|bytes| Received::parse(&bytes));
    let client = input.as_ref().map_or(DEFAULT_CLIENT, |input| input.client);

    let reply = match input.and_then(|input| handle(&input, agent, terminal)) {
        Ok(Some(Answer::Stop(stop))) => reply_to_stop(&stop),
        Ok(Some(Answer::Briefing(briefing))) => Some(Reply::Briefing(render::briefing(&briefing))),
        Ok(None) => None,
        // A hook in the user's own settings also fires outside repositories.
        Err(cause) if cause.is(FailureKind::OutsideRepository) => None,
        Err(cause) => Some(reply_to_error(&cause)),
    };
    if let Some(reply) = reply {
        terminal.write(format!("{}\n", client.word(&reply)).as_bytes());
    }
    ExitCode::SUCCESS
}

fn handle(input: &Received, agent: Option<String>, terminal: &Terminal) -> Result<Option<Answer>> {
    let bypassed = input.bypassed_settings(agent.as_deref());
    let event = input.event(agent)?;
    // The event may name a folder, even where the one that the hook was started in has gone.
    let directory = std::env::current_dir()
        .or_log("read the current directory")
        .unwrap_or_default();
    hook::handle(event, bypassed, &directory, &ProgressOnly(terminal))
}

fn reply_to_stop(stop: &Stop) -> Option<Reply> {
    if stop.decision == Decision::Block {
        return Some(Reply::Block(render::stop_reply(stop)));
    }

    let mut parts = Vec::new();
    if stop.lacks_message {
        parts.push(NO_MESSAGE.to_owned());
    }
    if !stop.findings.claims.is_empty() {
        parts.push(render::stop_reply(stop));
    }
    parts.extend(stop.receipts.iter().filter_map(render::session_notice));
    if parts.is_empty() {
        return None;
    }
    Some(Reply::Notice(parts.join("\n")))
}

fn reply_to_error(cause: &Error) -> Reply {
    let message = format!(
        "git-receipt checked nothing: {}; {}",
        cause.message, cause.hint
    );
    Reply::Notice(text::printable(&text::clip(&message, MAX_ERROR_LENGTH)).into_owned())
}
