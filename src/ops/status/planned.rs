//! Planned: the work names a task, and the repository's tracker, if it has one, knows that task.

use super::Rung;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::text;
use crate::model::verdict::Code;
use crate::storage::receipts::Store;
use crate::sys::git::{ByteSlice, Repo};
use crate::trust::Ruling;
use crate::worktree::Target;
use serde::{Deserialize, Serialize};

const NAME: &str = "planned";
const TRAILERS: &[&str] = &["Task", "Task-Id", "Issue", "Bead", "Beads"];
/// Where Beads exports its issues, one JSON object a line. The second is its older name.
const TRACKER_FILES: [&str; 2] = [".beads/issues.jsonl", ".beads/beads.jsonl"];

#[derive(Clone, Debug, Serialize)]
pub struct Task {
    pub id: String,
    /// Where the id was found.
    pub source: String,
    pub title: Option<String>,
    pub acceptance_criteria: Option<String>,
}

#[derive(Deserialize)]
struct Bead {
    id: String,
    title: Option<String>,
    acceptance_criteria: Option<String>,
    status: Option<String>,
}

pub fn planned(
    repo: &Repo,
    store: &Store,
    target: &Target,
    ruling: &Ruling,
    base: Option<ObjectId>,
    given: Option<&str>,
) -> Result<(Rung, Vec<Task>)> {
    let named = match given.filter(|id| !id.trim().is_empty()) {
        Some(id) => vec![(id.to_owned(), "--task".to_owned())],
        None => named_by_work(repo, store, target, ruling, base)?,
    };
    if named.is_empty() {
        let reason =
            Code::NoTask.because("no receipt for these files and no commit trailer names a task");
        return Ok((Rung::missed(NAME, reason), Vec::new()));
    }
    let tracker = tracker(repo, target)?;
    let (mut tasks, mut evidence, mut reasons) = (Vec::<Task>::new(), Vec::new(), Vec::new());
    for (id, source) in named {
        if tasks.iter().any(|task| task.id == id) {
            continue;
        }
        let bead = tracker
            .as_ref()
            .and_then(|(_, issues)| find_bead(issues, &id));
        if let Some((file, _)) = tracker.as_ref().filter(|_| bead.is_none()) {
            reasons.push(Code::UnknownTask.because(format!("{file} has no task {id}")));
        }
        let (title, acceptance_criteria) =
            bead.map_or((None, None), |bead| (bead.title, bead.acceptance_criteria));
        let titled = title
            .as_ref()
            .map(|title| format!(": {title}"))
            .unwrap_or_default();
        evidence.push(format!("task {id}{titled} (from {source})"));
        let criteria = acceptance_criteria
            .iter()
            .flat_map(|text| text.lines())
            .filter(|line| !line.trim().is_empty());
        evidence.extend(
            criteria
                .take(20)
                .map(|line| format!("to be accepted: {}", text::clip(line.trim(), 200))),
        );
        tasks.push(Task {
            id,
            source,
            title,
            acceptance_criteria,
        });
    }
    Ok((Rung::new(NAME, evidence, reasons), tasks))
}

/// Task ids with their sources: trusted receipts for these files, then the commits since the base.
fn named_by_work(
    repo: &Repo,
    store: &Store,
    target: &Target,
    ruling: &Ruling,
    base: Option<ObjectId>,
) -> Result<Vec<(String, String)>> {
    let mut named: Vec<(String, String)> = Vec::new();
    for signed in store.covering(target.tree)?.iter() {
        if let Some(id) = signed
            .receipt
            .task
            .as_ref()
            .filter(|id| !id.is_empty() && named.iter().all(|(known, _)| known != *id))
            && ruling
                .as_ref()
                .is_ok_and(|trust| trust.standing(signed).trusted())
        {
            named.push((id.clone(), format!("receipt {}", signed.id().short())));
        }
    }
    if let Some(tip) = target.base().filter(|tip| Some(*tip) != base) {
        for (commit, value) in repo.trailers(base.filter(|base| repo.has(*base)), tip, TRAILERS)? {
            let ids = value
                .split(',')
                .filter_map(|part| part.split_whitespace().next());
            named.extend(ids.map(|id| (id.to_owned(), format!("commit {}", commit.short()))));
        }
    }
    Ok(named)
}

/// The tracker's file and its content: as the judged tree has it, or else as it is on disk, where it may be ignored.
fn tracker(repo: &Repo, target: &Target) -> Result<Option<(&'static str, Vec<u8>)>> {
    for file in TRACKER_FILES {
        let on_disk = || {
            repo.root().ok().and_then(|root| {
                let mut bytes = Vec::new();
                std::io::Read::read_to_end(
                    &mut crate::sys::platform::open_regular(&root.join(file)).ok()?,
                    &mut bytes,
                )
                .ok()?;
                Some(bytes)
            })
        };
        let blob = repo
            .item_at(target.tree, file)?
            .and_then(|item| item.as_blob())
            .filter(|blob| repo.has(*blob));
        if let Some(issues) = blob
            .map(|blob| repo.blob(blob))
            .transpose()?
            .or_else(on_disk)
        {
            return Ok(Some((file, issues)));
        }
    }
    Ok(None)
}

fn find_bead(issues: &[u8], id: &str) -> Option<Bead> {
    let mut beads = issues
        .lines()
        .rev()
        .filter(|line| line.contains_str(id))
        .filter_map(|line| serde_json::from_slice::<Bead>(line).ok());
    beads
        .find(|bead| bead.id == id)
        .filter(|bead| bead.status.as_deref() != Some("tombstone"))
}
