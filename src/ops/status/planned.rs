//! Planned: the work names a task, and the repository's tracker, if it has one, knows that task.

use super::RungResult;
use super::tracker::Tracker;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::text;
use crate::model::verdict::Code;
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::trust::Ruling;
use crate::worktree::Target;
use serde::Serialize;

const NAME: &str = "planned";
const TRAILERS: &[&str] = &["Task", "Task-Id", "Issue", "Bead", "Beads"];
const RECENT_COMMITS: usize = 20;
const MAX_CRITERIA_LINES: usize = 20;
const MAX_CRITERION_CHARS: usize = 200;

#[derive(Clone, Debug, Serialize)]
pub struct Task {
    pub id: String,
    /// Where the id was found.
    pub source: String,
    pub title: Option<String>,
    pub acceptance_criteria: Option<String>,
}

impl Task {
    fn new(id: &str, source: String) -> Self {
        Self {
            id: id.to_owned(),
            source,
            title: None,
            acceptance_criteria: None,
        }
    }
}

/// Where to look for the ids of tasks.
pub struct TaskSources<'a> {
    /// From `--task`. If it is set, nothing else is looked at.
    pub given: Option<&'a str>,
    pub store: &'a Store,
    pub ruling: &'a Ruling,
    /// The trailers of the commits since this one are read.
    pub base: Option<ObjectId>,
}

pub fn planned(
    repo: &Repo,
    target: &Target,
    sources: &TaskSources,
) -> Result<(RungResult, Vec<Task>)> {
    let mut tasks = named_tasks(repo, target, sources)?;
    if tasks.is_empty() {
        let reason =
            Code::NoTask.because("no receipt for these files and no commit trailer names a task");
        let mut rung = RungResult::missed(NAME, reason);
        if !is_planned_with_tasks(repo, target)? {
            rung.unused_until = Some("a commit has a `Task: ID` trailer");
        }
        return Ok((rung, tasks));
    }

    let mut reasons = Vec::new();
    if let Some(tracker) = Tracker::read(repo, target)? {
        for task in &mut tasks {
            if let Some(issue) = tracker.find(&task.id) {
                task.title = issue.title;
                task.acceptance_criteria = issue.acceptance_criteria;
            } else {
                let detail = format!("{} has no task {}", tracker.file, task.id);
                reasons.push(Code::UnknownTask.because(detail));
            }
        }
    }

    let evidence = tasks.iter().flat_map(describe).collect();
    Ok((RungResult::new(NAME, evidence, reasons), tasks))
}

/// Whether the project has a tracker, or its latest commits name tasks.
fn is_planned_with_tasks(repo: &Repo, target: &Target) -> Result<bool> {
    if Tracker::read(repo, target)?.is_some() {
        return Ok(true);
    }
    let Some(tip) = target.base() else {
        return Ok(false);
    };
    let earlier = repo.resolve(&format!("{tip}~{RECENT_COMMITS}")).ok();
    Ok(!repo.trailers(earlier, tip, TRAILERS)?.is_empty())
}

fn describe(task: &Task) -> Vec<String> {
    let Task { id, source, .. } = task;
    let mut lines = vec![match &task.title {
        Some(title) => format!("task {id}: {title} (from {source})"),
        None => format!("task {id} (from {source})"),
    }];

    if let Some(criteria) = &task.acceptance_criteria {
        let criteria = criteria
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty());
        for criterion in criteria.take(MAX_CRITERIA_LINES) {
            let criterion = text::clip(criterion, MAX_CRITERION_CHARS);
            lines.push(format!("to be accepted: {criterion}"));
        }
    }
    lines
}

/// The task that was given, or else those of the trusted receipts for these files and of the
/// commits since the base. Each is listed once, with the first source that names it.
fn named_tasks(repo: &Repo, target: &Target, sources: &TaskSources) -> Result<Vec<Task>> {
    let mut tasks = Vec::new();
    if let Some(id) = sources.given
        && !id.trim().is_empty()
    {
        tasks.push(Task::new(id, "--task".to_owned()));
        return Ok(tasks);
    }

    for signed in sources.store.covering(target.tree)?.iter() {
        if let Some(id) = &signed.receipt.task
            && is_new(&tasks, id)
            && let Ok(trust) = sources.ruling
            && trust.standing(signed).trusted()
        {
            tasks.push(Task::new(id, format!("receipt {}", signed.id().short())));
        }
    }

    if let Some(tip) = target.base()
        && Some(tip) != sources.base
    {
        let base = sources.base.filter(|base| repo.has(*base));
        for (commit, value) in repo.trailers(base, tip, TRAILERS)? {
            for id in value
                .split(',')
                .filter_map(|part| part.split_whitespace().next())
            {
                if is_new(&tasks, id) {
                    tasks.push(Task::new(id, format!("commit {}", commit.short())));
                }
            }
        }
    }
    Ok(tasks)
}

fn is_new(tasks: &[Task], id: &str) -> bool {
    !id.is_empty() && tasks.iter().all(|task| task.id != id)
}
