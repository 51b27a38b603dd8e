//! The agent gate: `claims`, `hook agent`, `init --agent` and `demo`.

mod bounces;
mod clients;
mod commands;
mod endpoints;
mod files;
mod setup;
mod stop;
mod worktrees;

use crate::support::helpers::agent::{
    allowed, assert_has, blocked, broken_project, claims, commit_long_ago, judged, send, set_rules,
    stop_event,
};
use crate::support::{Place, World};
use serde_json::{Value, json};
