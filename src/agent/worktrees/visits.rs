//! Which worktrees each agent has worked in. All worktrees share the file, so that it outlives one
//! that is removed.

use crate::agent::session::{SESSION_LIFETIME_MS, key_of};
use crate::model::error::{During, OrLog, Result};
use crate::model::receipt::{Actor, Timestamp};
use crate::ops::context::Context;
use crate::sys::files;
use crate::sys::git::Repo;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

/// The most that an agent did in a worktree.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Use {
    /// It has a turn there, and did nothing that a claim could be about.
    Entered,
    Ran,
    Edited,
}

#[derive(Serialize, Deserialize)]
pub struct AgentVisits {
    pub actor: Actor,
    updated: Timestamp,
    /// Since its session's last stop, by their roots.
    pub in_turn: BTreeMap<PathBuf, Use>,
    /// Those that its last stop was about.
    pub earlier: BTreeSet<PathBuf>,
}

/// By `key_of` their actor.
#[derive(Default, Serialize, Deserialize)]
pub struct Visits(pub BTreeMap<String, AgentVisits>);

impl Visits {
    /// An empty one if the file is missing or damaged.
    pub fn read(repo: &Repo) -> Self {
        let json = files::read(&path(repo))
            .or_log("read the agents' worktrees")
            .flatten();
        json.and_then(|json| serde_json::from_slice(&json).or_log("parse the agents' worktrees"))
            .unwrap_or_default()
    }

    pub fn note(context: &Context, actor: &Actor, root: &Path, used: Use) -> Result<()> {
        let known = Self::read(&context.repo)
            .0
            .get(&key_of(actor))
            .and_then(|agent| agent.in_turn.get(root).copied());
        if known >= Some(used) {
            return Ok(());
        }
        Self::update(context, |visits| {
            let known = visits
                .of(actor, context.now())
                .in_turn
                .entry(root.to_owned())
                .or_insert(used);
            *known = used.max(*known);
        })
    }

    pub fn update(context: &Context, change: impl FnOnce(&mut Self)) -> Result<()> {
        let path = path(&context.repo);
        let _lock = files::lock(&path.with_extension("lock"))?;
        let mut visits = Self::read(&context.repo);
        change(&mut visits);

        let oldest = context.now().unix_millis() - SESSION_LIFETIME_MS;
        visits
            .0
            .retain(|_, agent| agent.updated.unix_millis() > oldest);
        let json = serde_json::to_vec(&visits)
            .map_err(io::Error::from)
            .during("note the agent's worktrees")?;
        files::replace(&path, &json)
    }

    pub fn of(&mut self, actor: &Actor, now: Timestamp) -> &mut AgentVisits {
        let agent = self.0.entry(key_of(actor)).or_insert_with(|| AgentVisits {
            actor: actor.clone(),
            updated: now,
            in_turn: BTreeMap::new(),
            earlier: BTreeSet::new(),
        });
        agent.updated = now;
        agent
    }
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("agents/worktrees.json")
}
