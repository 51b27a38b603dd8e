//! The seven things that "done" can mean. Each has its own evidence, and none implies another.

mod checked;
mod planned;
mod pushed;

pub use planned::Task;

use crate::model::error::Result;
use crate::model::policy::Rung as CheckRung;
use crate::model::receipt::Digest;
use crate::model::text::{self, short};
use crate::model::verdict::{Code, Reason, Situation, Verdict, cure};
use crate::ops::check::Judge;
use crate::storage::receipts::Store;
use crate::sys::git::{ObjectId, Repo};
use crate::trust::{Authority, config};
use crate::worktree::Target;
use serde::Serialize;

#[derive(Clone, Debug, Default)]
pub struct Question {
    pub task: Option<String>,
    /// What the work is a change to, in place of the default branch.
    pub base: Option<ObjectId>,
    /// Ask the remote now, and do not go by the last fetch.
    pub ask_remote: bool,
}

#[derive(Debug, Serialize)]
pub struct Status {
    /// Null for uncommitted files.
    pub commit: Option<String>,
    pub tree: String,
    /// Null where the work is the first commit.
    pub base: Option<String>,
    pub policy: String,
    pub tasks: Vec<Task>,
    pub rungs: Vec<Rung>,
}

#[derive(Debug, Serialize)]
pub struct Rung {
    pub name: &'static str,
    pub verdict: Verdict,
    pub reasons: Vec<Reason>,
    /// What was seen, in words.
    pub evidence: Vec<String>,
    pub limitations: Vec<String>,
    pub receipts: Vec<Digest>,
    pub cure: Option<String>,
}

impl Rung {
    fn new(name: &'static str, evidence: Vec<String>, reasons: Vec<Reason>) -> Self {
        let (verdict, cure) = (Verdict::of(&reasons), cure(&reasons, &Situation::default()));
        Self {
            name,
            verdict,
            reasons,
            evidence,
            limitations: Vec::new(),
            receipts: Vec::new(),
            cure,
        }
    }

    fn reached(name: &'static str, evidence: String) -> Self {
        Self::new(name, vec![evidence], Vec::new())
    }

    fn missed(name: &'static str, reason: Reason) -> Self {
        Self::new(name, Vec::new(), vec![reason])
    }

    fn with_cure(self, cure: impl Into<String>) -> Self {
        Self {
            cure: Some(cure.into()),
            ..self
        }
    }
}

/// Runs nothing, and uses the network only if `question` asks for it.
pub fn status(repo: &Repo, store: &Store, target: &Target, question: &Question) -> Result<Status> {
    let authority = Authority::resolve(repo, None)?;
    let (ruling, judge) = (authority.over(target)?, Judge::new(repo, store, &authority));
    let base = question.base.or_else(|| base_of(repo, target));
    let (planned, tasks) =
        planned::planned(repo, store, target, &ruling, base, question.task.as_deref())?;
    let checked = checked::Checked {
        store,
        judge: &judge,
        ruling: &ruling,
        target,
    };
    let rungs = vec![
        planned,
        implemented(repo, target, base)?,
        checked.rung("validated", CheckRung::Validated)?,
        committed(repo, target)?,
        pushed::pushed(repo, target, question.ask_remote)?,
        checked.rung("deployed", CheckRung::Deployed)?,
        checked.accepted()?,
    ];
    Ok(Status {
        commit: target.commit.map(|commit| commit.to_string()),
        tree: target.tree.to_string(),
        base: base.map(|commit| commit.to_string()),
        policy: authority.name.clone(),
        tasks,
        rungs,
    })
}

/// Where the work left the default branch. For a commit of that branch itself, the commit before.
fn base_of(repo: &Repo, target: &Target) -> Option<ObjectId> {
    let local = || {
        ["main", "master"]
            .into_iter()
            .find_map(|name| Some((name.to_owned(), repo.tip(&format!("refs/heads/{name}"))?)))
    };
    let default = config::default_remote(repo)
        .and_then(|remote| config::default_branch(repo, &remote))
        .or_else(local);
    let Some((fork, branch)) =
        default.and_then(|(branch, tip)| Some((repo.merge_base(target.base()?, tip)?, branch)))
    else {
        return target.parent(repo);
    };
    // A new branch with no commit of its own must not take the credit for the one that it starts from.
    let is_on_other_branch =
        target.base() == repo.tip("HEAD") && repo.head().branch.is_some_and(|here| here != branch);
    if Some(fork) == target.commit && !is_on_other_branch {
        target.parent(repo)
    } else {
        Some(fork)
    }
}

fn implemented(repo: &Repo, target: &Target, base: Option<ObjectId>) -> Result<Rung> {
    const NAME: &str = "implemented";
    let against = base.map_or_else(
        || "an empty repository".to_owned(),
        |base| short(&base.to_string()).to_owned(),
    );
    if base.is_some_and(|base| !repo.has(base)) {
        let reason =
            Code::NotFetched.because(format!("the base, {against}, is not in this shallow clone"));
        return Ok(Rung::missed(NAME, reason).with_cure("git fetch --unshallow"));
    }
    let paths: Vec<String> = repo
        .diff(repo.tree_of(base)?, target.tree)?
        .iter()
        .map(|change| text::path_name(&change.path))
        .collect();
    Ok(match paths.len() {
        0 => Rung::missed(
            NAME,
            Code::NoChange.because(format!("no file differs from {against}")),
        ),
        files => Rung::reached(
            NAME,
            format!(
                "{} changed since {against}: {}",
                text::count(files, "file"),
                text::list(&paths)
            ),
        ),
    })
}

fn committed(repo: &Repo, target: &Target) -> Result<Rung> {
    const NAME: &str = "committed";
    if let Some(commit) = target.commit {
        return Ok(Rung::reached(
            NAME,
            format!("commit {}", short(&commit.to_string())),
        ));
    }
    let changes = repo.diff(repo.tree_of(target.base())?, target.tree)?;
    let paths: Vec<String> = changes
        .iter()
        .map(|change| text::path_name(&change.path))
        .collect();
    let detail = if paths.is_empty() {
        "there is no commit yet".to_owned()
    } else {
        format!("not in any commit: {}", text::list(&paths))
    };
    Ok(Rung::missed(NAME, Code::Uncommitted.because(detail)))
}
