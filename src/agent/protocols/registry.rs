//! The list of clients, and the choice of the one that reads an input.

use super::claude::Claude;
use super::client::Client;
use super::codex::Codex;
use super::event::Event;
use super::plain::Plain;
use super::refusal;
use super::settings::Settings;
use super::tools::ToolKind;
use crate::model::error::Result;
use crate::model::text;
use serde_json::Value;

/// The last one that recognises an input reads it, so a client comes after any whose form it
/// extends.
const CLIENTS: &[&dyn Client] = &[&Claude, &Codex, &Plain];

/// Reads and answers an input that no client recognises.
pub const DEFAULT_CLIENT: &dyn Client = &Claude;

/// The settings of each client that `init --agent` can set up.
pub fn all_settings() -> impl Iterator<Item = &'static Settings> {
    CLIENTS.iter().filter_map(|client| client.settings())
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

    /// `agent` is the agent's name, unless the input gives one.
    pub fn event(&self, agent: Option<String>) -> Result<Event> {
        let mut event = self.client.read(&self.json, &|name| self.tool(name))?;
        if event.actor.agent.is_none() {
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
