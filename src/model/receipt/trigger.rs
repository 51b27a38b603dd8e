//! What set a run or an agent's turn off.

use serde::Deserialize;

/// A receipt holds the name as a string, so that a trigger of a later release can still be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    Manual,
    Scheduled,
    Webhook,
    Hook,
}

impl Trigger {
    pub const ALL: [Self; 4] = [Self::Manual, Self::Scheduled, Self::Webhook, Self::Hook];

    pub fn name(self) -> &'static str {
        match self {
            Self::Manual => "manual",
            Self::Scheduled => "scheduled",
            Self::Webhook => "webhook",
            Self::Hook => "hook",
        }
    }
}
