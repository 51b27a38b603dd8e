//! Removes the objects of our own unpushed commits once later ones have replaced them.
//!
//! Each write replaces the ref's last commit, and with it a whole note. Git would keep the old ones for
//! two weeks, so the disk that a busy tree takes would grow with the square of its receipts. An object
//! is removed only if we made it, nothing was fetched or pushed since, and git finds no use for it.

use super::catalog_cache::CatalogCache;
use super::refs::{NotesRef, transfer_lock};
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::git::{Place, Repo};
use crate::sys::{files, lock};
use serde::{Deserialize, Serialize};
use std::time::{Duration, SystemTime};

/// Another command may be reading one of the latest commits.
const KEPT_COMMITS: usize = 3;
/// Asking git takes a while, so it waits until there are this many commits, or this many bytes.
const MAX_COMMITS: usize = 32;
const MAX_BYTES: u64 = 4 << 20;
/// A smaller object that is still in use is not looked at again, and is left to `git gc`.
const WATCHED_BYTES: u64 = 32 << 10;

/// The latest commits of one ref, oldest first.
#[derive(Default, Serialize, Deserialize)]
struct Journal {
    /// What had been fetched or pushed when they were made.
    remote_tips: Vec<ObjectId>,
    commits: Vec<WrittenCommit>,
}

#[derive(Serialize, Deserialize)]
struct WrittenCommit {
    id: ObjectId,
    created: Vec<LooseObject>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct LooseObject {
    id: ObjectId,
    size: u64,
    /// Git renews this date when it would have written the same object.
    modified: SystemTime,
}

impl LooseObject {
    fn find(repo: &Repo, id: ObjectId) -> Option<Self> {
        let file = repo.loose_path(id, Place::Repository).metadata().ok()?;
        Some(Self {
            id,
            size: file.len(),
            modified: file.modified().ok()?,
        })
    }
}

/// Notes that `notes_ref` has moved to `tip`, for which these objects were `created`. The caller holds
/// the write lock.
pub fn note_commit(
    repo: &Repo,
    notes_ref: NotesRef,
    tip: ObjectId,
    created: &[ObjectId],
) -> Result<()> {
    let path = repo
        .state_dir()
        .join(format!("cache/written-{}", notes_ref.leaf()));
    let remote_tips: Vec<ObjectId> = notes_ref.fetched(repo)?.map(|it| it.tip).collect();
    let mut journal: Journal = files::read(&path)?
        .and_then(|json| serde_json::from_slice(&json).or_log("read the latest writes"))
        .unwrap_or_default();
    if journal.remote_tips != remote_tips || !created.contains(&tip) {
        journal = Journal {
            remote_tips,
            commits: Vec::new(),
        };
    }
    journal.commits.push(WrittenCommit {
        id: tip,
        created: created
            .iter()
            .filter_map(|id| LooseObject::find(repo, *id))
            .collect(),
    });

    if journal.is_due() {
        let replaced = journal
            .commits
            .drain(..journal.commits.len() - KEPT_COMMITS)
            .collect();
        let in_use =
            remove_unused(repo, replaced, &journal.commits).or_log("remove replaced notes");
        journal.commits[0]
            .created
            .extend(in_use.into_iter().flatten());
    }
    let json = serde_json::to_vec(&journal).or_log("encode the latest writes");
    files::replace(&path, &json.unwrap_or_default())
}

impl Journal {
    fn is_due(&self) -> bool {
        let replaced = &self.commits[..self.commits.len().saturating_sub(KEPT_COMMITS)];
        let objects = replaced.iter().flat_map(|commit| &commit.created);
        replaced.len() >= MAX_COMMITS || objects.map(|it| it.size).sum::<u64>() > MAX_BYTES
    }
}

/// Gives the large objects of `replaced` that only the `kept` commits still use.
fn remove_unused(
    repo: &Repo,
    replaced: Vec<WrittenCommit>,
    kept: &[WrittenCommit],
) -> Result<Vec<LooseObject>> {
    // A push or a `git gc` that began a while ago may still be reading them.
    let _no_transfer = lock::take(&transfer_lock(repo), "a push", Duration::ZERO)?;
    if repo.common_dir().join("gc.pid").exists() {
        return Ok(Vec::new());
    }

    let mut kept_trees = CatalogCache::open(repo)
        .map(|it| it.roots)
        .unwrap_or_default();
    kept_trees.retain(|tree| repo.has(*tree));
    for commit in kept {
        kept_trees.push(repo.commit(commit.id)?.tree);
    }
    let commits: Vec<ObjectId> = replaced.iter().map(|commit| commit.id).collect();
    let unused = repo.objects_only_in(&commits, &kept_trees)?;
    // Someone has given one of them a ref, and it shares objects with the others.
    if !commits.iter().all(|commit| unused.contains(commit)) {
        return Ok(Vec::new());
    }

    let mut in_use = Vec::new();
    for object in replaced.into_iter().flat_map(|commit| commit.created) {
        if !unused.contains(&object.id) {
            in_use.push(object);
        } else if LooseObject::find(repo, object.id).as_ref() == Some(&object) {
            files::remove_file(&repo.loose_path(object.id, Place::Repository));
        }
    }
    in_use.retain(|object| object.size > WATCHED_BYTES);
    Ok(in_use)
}
