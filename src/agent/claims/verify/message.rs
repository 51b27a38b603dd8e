//! A message to check, with what is known of the work that it is about.

use crate::model::ids::ObjectId;
use crate::model::receipt::{Action, Actor, Timestamp};
use crate::storage::ledger::ClaimNote;
use std::time::Duration;

#[derive(Default)]
pub struct MessageToCheck<'a> {
    pub message: &'a str,
    pub actor: Actor,
    /// The commit that the work began from, where the caller knows it for sure.
    pub since: Option<ObjectId>,
    pub started: Option<Timestamp>,
    /// Trees that the workspace had earlier in this session. A file that differs from one has
    /// changed.
    pub earlier_trees: Vec<ObjectId>,
    /// Run the required checks too, if files changed.
    pub strict: bool,
    /// The claims of the stop before, if that was sent back.
    pub sent_back: &'a [ClaimNote],
    /// What the agent did in this turn, oldest first.
    pub actions: &'a [Action],
    /// How much of the budget other worktrees have taken.
    pub time_used: Duration,
}
