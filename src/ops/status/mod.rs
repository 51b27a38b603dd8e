//! `status`: the seven things that "done" can mean. Each has its own evidence, and none implies
//! another.

mod accepted;
mod checks;
mod committed;
mod implemented;
mod planned;
mod pushed;
mod rung;
mod tracker;

pub use implemented::base_of;
pub use planned::Task;
pub use rung::RungResult;

use crate::model::error::{Error, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::Rung;
use crate::ops::check::Judge;
use crate::ops::context::Context;
use crate::ops::verify::against::JudgedChange;
use crate::worktree::Target;
use planned::TaskSources;
use pushed::RemoteState;
use serde::Serialize;

#[derive(Clone, Debug, Default)]
pub struct Question {
    /// None means the working tree.
    pub revision: Option<String>,
    pub task: Option<String>,
    /// What the work is a change to, in place of the default branch.
    pub base: Option<String>,
    /// Ask the remote now, and do not go by the last fetch.
    pub ask_remote: bool,
}

#[derive(Debug, Serialize)]
pub struct Status {
    /// Null for uncommitted files.
    pub commit: Option<ObjectId>,
    pub tree: ObjectId,
    /// Null where the work is the first commit.
    pub base: Option<ObjectId>,
    pub policy: String,
    pub tasks: Vec<Task>,
    pub rungs: Vec<RungResult>,
    /// What `verify --against` found for these files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<JudgedChange>,
}

/// Runs nothing, and uses the network only if `question` asks for it.
pub fn status(context: &Context, question: &Question) -> Result<Status> {
    let repo = &context.repo;
    if question.ask_remote
        && let Some(name) = &question.revision
        && repo.remotes().contains(name)
    {
        return Err(Error::usage(
            format!("--remote takes no name, and `{name}` would be a revision"),
            "leave it out: the remote that `git push` would use is asked",
        ));
    }
    let given_base = question
        .base
        .as_deref()
        .map(|base| repo.resolve(base))
        .transpose()?;
    let target = &Target::named(repo, question.revision.as_deref())?;
    let judge = Judge::new(context)?;
    let ruling = judge.authority.over(target)?;
    let base = given_base.or_else(|| base_of(repo, target));

    let task_sources = TaskSources {
        given: question.task.as_deref(),
        store: &judge.store,
        ruling: &ruling,
        base,
    };
    let (planned, tasks) = planned::planned(repo, target, &task_sources)?;
    let remote_state = if question.ask_remote {
        RemoteState::AskedNow
    } else {
        RemoteState::LastFetched
    };
    let rungs = vec![
        planned,
        implemented::implemented(repo, target, base)?,
        checks::judge_rung(&judge, &ruling, target, Rung::Validated)?,
        committed::committed(repo, target)?,
        pushed::pushed(repo, target, remote_state)?,
        checks::judge_rung(&judge, &ruling, target, Rung::Deployed)?,
        accepted::accepted(&judge.store, &ruling, target)?,
    ];
    let change = match &ruling {
        Ok(trust) => JudgedChange::find(&judge.store, trust, target.tree, base)?,
        Err(_) => None,
    };
    context.warn_of_store_gaps();
    Ok(Status {
        commit: target.commit,
        tree: target.tree,
        base,
        policy: judge.authority.name.clone(),
        tasks,
        rungs,
        change,
    })
}
