//! The list of clients, and the choice of the one that reads an input.

use super::claude::Claude;
use super::client::Client;
use super::codex::Codex;
use super::copilot::Copilot;
use super::cursor::Cursor;
use super::event::Event;
use super::gemini::Gemini;
use super::plain::Plain;
use super::refusal;
use super::settings::Settings;
use super::tools::{self, ToolKind};
use crate::model::error::Result;
use crate::model::text;
use serde_json::Value;

/// The last one that recognises an input reads it, so a client comes after any whose form it
/// extends.
const CLIENTS: &[&dyn Client] = &[&Claude, &Copilot, &Codex, &Gemini, &Cursor, &Plain];

/// Reads and answers an input that no client recognises.
pub const DEFAULT_CLIENT: &dyn Client = &Claude;

/// The settings of each client that `init --agent` can set up.
pub fn all_settings() -> impl Iterator<Item = &'static Settings> {
    CLIENTS.iter().filter_map(|client| client.settings())
}

/// Whether a call of the tool of this name, of any client, leaves nothing behind.
pub fn tool_only_reads(name: &str) -> bool {
    tools::only_reads(name, CLIENTS.iter().find_map(|client| client.tool(name)))
}

/// What was sent to the hook, and by which client.
pub struct Received {
    pub client: &'static dyn Client,
    json: Value,
}

impl Received {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        // A script can add a byte order mark to text that has one already.
        let text = text::decode(bytes);
        let json = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(refusal::not_an_event)?;

        let recognised = CLIENTS.iter().rfind(|client| client.recognises(&json));
        let client = recognised.copied().unwrap_or(DEFAULT_CLIENT);
        Ok(Self { client, json })
    }

    /// The client's own settings, if it sent this through Claude Code's, whose hook names `agent`.
    pub fn bypassed_settings(&self, agent: Option<&str>) -> Option<&'static Settings> {
        let is_borrowed =
            self.client.borrows_settings() && agent == Claude.settings().map(|it| it.agent);
        self.client.settings().filter(|_| is_borrowed)
    }

    /// `agent` is the agent's name, unless the input gives one.
    pub fn event(&self, agent: Option<String>) -> Result<Event> {
        let mut event = self.client.read(&self.json, &|name| self.tool(name))?;
        if let Some(own) = self.bypassed_settings(agent.as_deref()) {
            event.actor.agent = Some(own.agent.to_owned());
        } else if event.actor.agent.is_none() {
            event.actor.agent = agent;
        }
        Ok(event)
    }

    /// Clients adopt each other's tool names, and a script may send any of them.
    fn tool(&self, name: &str) -> Option<ToolKind> {
        let own = self.client.tool(name);
        own.or_else(|| CLIENTS.iter().find_map(|client| client.tool(name)))
    }
}
