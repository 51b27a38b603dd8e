//! Decides which worktrees the message at a stop is about.

use super::visits::{AgentVisits, Use, Visit, Visits};
use crate::agent::protocols::StopRequest;
use crate::agent::session::{is_same_session, key_of};
use crate::model::error::{OrLog, Result};
use crate::model::receipt::Actor;
use crate::ops::context::Context;
use crate::sys::git::Repo;
use crate::worktree::location::worktree_name;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub struct Places<'c> {
    /// The claims are checked in each of these. There is at least one.
    pub judged: Vec<Context<'c>>,
    /// The agent was in these too.
    pub others: Vec<Context<'c>>,
    /// The work was in this worktree alone, which has since been removed.
    pub removed: Option<PathBuf>,
}

impl<'c> Places<'c> {
    pub fn at_stop(context: &Context<'c>, actor: &Actor, stop: &StopRequest) -> Result<Self> {
        let here = context.repo.root()?;
        let visits = Visits::read(&context.repo);
        let own = visits.0.get(&key_of(actor));
        let workers = workers(&visits, actor, stop);

        let worked_in = worked_in(&workers, own, here);
        let mut judged: Vec<_> = worked_in
            .iter()
            .filter_map(|root| open(context, root))
            .collect();
        let mut removed = None;
        if judged.is_empty() {
            // Only work that was done in this turn is missed. A later turn starts afresh.
            let was_edited = |root: &PathBuf| workers.iter().any(|agent| agent.has_edited(root));
            removed = worked_in.iter().find(|root| was_edited(root)).cloned();
            judged.push(context.clone());
        }

        let mut others = BTreeSet::from([here]);
        others.extend(
            own.iter()
                .flat_map(|own| own.in_turn.keys())
                .map(PathBuf::as_path),
        );
        for place in &judged {
            others.remove(place.repo.root()?);
        }
        let others = others
            .iter()
            .filter_map(|root| open(context, root))
            .collect();
        Ok(Self {
            judged,
            others,
            removed,
        })
    }

    /// For a stop that was not sent back. A subagent's work still counts at its main agent's stop.
    pub fn end_turn(&self, actor: &Actor, stop: &StopRequest) -> Result<()> {
        if actor.subagent.is_some() {
            return Ok(());
        }
        let context = &self.judged[0];
        let linked = self
            .judged
            .iter()
            .filter(|place| worktree_name(&place.repo).is_some());
        let roots = linked.map(|place| Ok(place.repo.root()?.to_owned()));
        let mut roots: BTreeSet<PathBuf> = roots.collect::<Result<_>>()?;
        Visits::update(context, |visits| {
            let workers = workers(visits, actor, stop);
            roots.retain(|root| {
                workers
                    .iter()
                    .any(|agent| agent.has_edited(root) || agent.earlier.contains(root))
            });

            visits
                .0
                .retain(|_, agent| !answers_for(actor, stop, &agent.actor));
            visits.of(actor, context.now()).earlier = roots;
        })
    }
}

/// This worktree, and each that an agent of `actor`'s session has been in since the last stop.
pub fn every_visited<'c>(context: &Context<'c>, actor: &Actor) -> Result<Vec<Context<'c>>> {
    let visits = Visits::read(&context.repo);
    let mut roots = BTreeSet::from([context.repo.root()?]);
    for agent in visits
        .0
        .values()
        .filter(|agent| is_same_session(&agent.actor, actor))
    {
        roots.extend(agent.in_turn.keys().map(PathBuf::as_path));
    }
    Ok(roots
        .iter()
        .filter_map(|root| open(context, root))
        .collect())
}

/// The agents whose work `actor`'s message may be about.
fn workers<'v>(visits: &'v Visits, actor: &Actor, stop: &StopRequest) -> Vec<&'v AgentVisits> {
    let agents = visits.0.values();
    agents
        .filter(|agent| answers_for(actor, stop, &agent.actor))
        .collect()
}

/// A main agent also speaks for its subagents, but not for those that are still at work.
fn answers_for(actor: &Actor, stop: &StopRequest, worker: &Actor) -> bool {
    is_same_session(actor, worker)
        && (actor.subagent == worker.subagent
            || (actor.subagent.is_none() && stop.is_finished_subagent(worker)))
}

/// The worktrees that were edited or tested, or else those where anything ran. An earlier turn's work
/// in a linked worktree may be meant too, unless this turn has tested its own edits.
fn worked_in(
    workers: &[&AgentVisits],
    own: Option<&AgentVisits>,
    here: &Path,
) -> BTreeSet<PathBuf> {
    let roots = |is_wanted: fn(&Visit) -> bool| -> BTreeSet<PathBuf> {
        let visits = workers.iter().flat_map(|agent| &agent.in_turn);
        visits
            .filter(|(_, visit)| is_wanted(visit))
            .map(|(root, _)| root.clone())
            .collect()
    };
    let mut worked_in = roots(|visit| visit.edited || visit.used == Use::Tested);
    if worked_in.is_empty() {
        worked_in = roots(|visit| visit.used == Use::Ran);
        // A look into another worktree does not make the agent's own any less likely.
        if !worked_in.is_empty() {
            worked_in.insert(here.to_owned());
        }
    }
    if roots(|visit| visit.edited && visit.used == Use::Tested).is_empty() {
        worked_in.extend(own.iter().flat_map(|own| own.earlier.clone()));
    }
    worked_in
}

/// Nothing if `root` is no longer a worktree of this repository.
fn open<'c>(context: &Context<'c>, root: &Path) -> Option<Context<'c>> {
    if context.repo.root().is_ok_and(|here| here == root) {
        return Some(context.clone());
    }
    let repo = Repo::open(root).or_log("open a worktree")?;
    if repo.common_dir() != context.repo.common_dir() {
        return None;
    }
    let mut there = Context::new(repo, root.to_owned(), context.sink);
    there.cancellation = context.cancellation.clone();
    Some(there)
}
