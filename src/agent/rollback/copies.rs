//! Keeps a copy of every file that a rollback is about to replace or remove.

use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::Edit;
use crate::model::repo_path::RepoPath;
use crate::model::text;
use crate::storage::evidence::Evidence;
use crate::sys::git::{Place, Repo};
use crate::worktree::location::{absolute, inspect};
use crate::worktree::raw::Copier;
use std::fs::File;

/// The files that `steps` take away, with the ids of their bytes. Those that git-lfs or HEAD holds need
/// no copy, and are left out.
fn files_to_copy<'s>(
    repo: &Repo,
    steps: &'s [Edit],
) -> impl Iterator<Item = (&'s RepoPath, ObjectId)> {
    let head = repo.tree_of(repo.tip("HEAD")).or_log("read HEAD");
    let is_committed = move |path: &RepoPath, raw| {
        let item = head.and_then(|tree| {
            repo.item_at(tree, path.as_bytes())
                .or_log("look a file up in HEAD")?
        });
        item.is_some_and(|item| item.id == raw)
    };
    steps
        .iter()
        .filter_map(|step| Some((&step.path, step.before.as_ref()?.raw_id()?)))
        .filter(move |(path, raw)| !is_committed(path, *raw))
}

/// Fails if the copies would not fit. It writes nothing.
pub(super) fn ensure_room(repo: &Repo, steps: &[Edit]) -> Result<()> {
    let mut room = Copier::new(repo)?.room();
    let mut too_large = Vec::new();
    for (path, raw) in files_to_copy(repo, steps) {
        if repo.loose_path(raw, Place::Snapshots).exists() {
            continue;
        }
        let size = inspect(&absolute(repo, path)?).map_or(0, |file| file.size);
        if size <= room {
            room -= size;
        } else {
            too_large.push(path);
        }
    }
    refuse_to_lose(&too_large)
}

pub(super) fn keep(repo: &Repo, steps: &[Edit]) -> Result<()> {
    let mut copier = Copier::new(repo)?;
    let mut not_kept = Vec::new();
    for (path, raw) in files_to_copy(repo, steps) {
        let is_kept = copier.keep(&absolute(repo, path)?, raw) && flush(repo, raw);
        if !is_kept {
            not_kept.push(path);
        }
    }

    Evidence::of(repo).account(copier.bytes_written)?;
    refuse_to_lose(&not_kept)?;
    ensure_kept(repo, steps)
}

/// Fails if a copy has been evicted since it was made.
pub(super) fn ensure_kept(repo: &Repo, steps: &[Edit]) -> Result<()> {
    let evicted: Vec<&RepoPath> = files_to_copy(repo, steps)
        .filter(|(_, raw)| !repo.loose_path(*raw, Place::Snapshots).exists())
        .map(|(path, _)| path)
        .collect();
    refuse_to_lose(&evicted)
}

/// Makes a copy reach the disk before its original goes, and says whether it has.
fn flush(repo: &Repo, id: ObjectId) -> bool {
    let copy = File::open(repo.loose_path(id, Place::Snapshots));
    copy.and_then(|copy| copy.sync_data())
        .or_log("flush a copy")
        .is_some()
}

fn refuse_to_lose(files: &[&RepoPath]) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }

    let files = text::list(files);
    Err(Error::new(
        ErrorCode::EvidenceMissing,
        format!("nothing was changed, since there is no room to keep a copy of {files}"),
        "raise git config receipt.snapshotLimit and receipt.evidenceLimit, \
         or undo those files by hand first",
    ))
}
