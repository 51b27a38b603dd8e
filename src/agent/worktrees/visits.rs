//! Which worktrees each agent has worked in. All worktrees share the file, so that it outlives one
//! that is removed.

use crate::agent::session::{SESSION_LIFETIME_MS, key_of};
use crate::model::error::{During, OrLog, Result};
use crate::model::receipt::{Actor, Timestamp};
use crate::ops::context::Context;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::sys::lock;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

/// What a call does in a worktree, besides any edit.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Use {
    /// The agent stands there, or only names a path there.
    #[default]
    Entered,
    Ran,
    /// It runs what looks like tests.
    Tested,
}

/// What an agent did in one worktree.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    /// The most. Tests count only until the agent's next edit in another worktree.
    pub used: Use,
    pub edited: bool,
}

#[derive(Serialize, Deserialize)]
pub struct AgentVisits {
    pub actor: Actor,
    updated: Timestamp,
    /// Since its session's last stop, by their roots.
    pub in_turn: BTreeMap<PathBuf, Visit>,
    /// The linked worktrees that have its earlier edits, and that its last stop was about.
    pub earlier: BTreeSet<PathBuf>,
}

impl AgentVisits {
    pub fn has_edited(&self, root: &Path) -> bool {
        self.in_turn.get(root).is_some_and(|visit| visit.edited)
    }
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

    /// `call` is what one call did in each worktree.
    pub fn note(context: &Context, actor: &Actor, call: &[(PathBuf, Visit)]) -> Result<()> {
        let known = Self::read(&context.repo)
            .0
            .remove(&key_of(actor))
            .map(|agent| agent.in_turn)
            .unwrap_or_default();
        let mut updated = known.clone();
        add_call(&mut updated, call);
        // Most calls tell nothing new, and are spared the lock and the write.
        if updated == known {
            return Ok(());
        }
        Self::update(context, |visits| {
            add_call(&mut visits.of(actor, context.now()).in_turn, call)
        })
    }

    pub fn update(context: &Context, change: impl FnOnce(&mut Self)) -> Result<()> {
        let path = path(&context.repo);
        let _lock = lock::take(
            &path.with_extension("lock"),
            "another event of an agent",
            lock::LOCAL_WAIT,
        )?;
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

fn add_call(in_turn: &mut BTreeMap<PathBuf, Visit>, call: &[(PathBuf, Visit)]) {
    for (edited, _) in call.iter().filter(|(_, visit)| visit.edited) {
        for (_, other) in in_turn.iter_mut().filter(|(root, _)| *root != edited) {
            other.used = other.used.min(Use::Ran);
        }
    }
    for (root, visit) in call {
        let known = in_turn.entry(root.clone()).or_default();
        known.used = known.used.max(visit.used);
        known.edited |= visit.edited;
    }
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("agents/worktrees.json")
}
