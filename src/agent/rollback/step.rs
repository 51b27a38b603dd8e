//! Decides what a rollback does with one file.

use super::disk::{self, CurrentFile};
use crate::model::error::Result;
use crate::model::receipt::{Bytes, Edit, FileState};
use crate::model::repo_path::RepoPath;
use crate::model::verdict::{Code, Reason};
use crate::sys::git::Repo;

const IS_SUBMODULE: &str = "it is a submodule or another repository";
const WAS_IGNORED: &str =
    "it was ignored or otherwise out of git's sight, so its earlier state is not known";

pub(super) enum FileDecision {
    AlreadyUndone,
    /// From the file as it is to what it was.
    Undo(Box<Edit>),
    /// The file stays as it is, for this reason, and the rest of the rollback goes ahead.
    Leave(&'static str),
    /// The whole rollback must not go ahead.
    Refuse(Reason),
}

/// `edits` are those of `path`, oldest first.
pub(super) fn decide(repo: &Repo, path: &RepoPath, edits: &[&Edit]) -> Result<FileDecision> {
    let (Some(first), Some(last)) = (edits.first(), edits.last()) else {
        return Ok(FileDecision::AlreadyUndone);
    };
    if !path.is_plain() {
        return refuse(
            Code::PathEscapesRoot,
            format!("{path} is not a path in the working tree"),
        );
    }
    if edits.iter().any(|edit| edit.is_submodule()) {
        return Ok(FileDecision::Leave(IS_SUBMODULE));
    }
    if first.was_ignored {
        return Ok(FileDecision::Leave(WAS_IGNORED));
    }

    let original = first.before.as_ref();
    let current = CurrentFile::read(repo, path)?;
    if current.is(original) {
        return Ok(FileDecision::AlreadyUndone);
    }

    // It may be as any of the edits left it, since the later ones may have been undone one by one.
    let Some(position) = edits
        .iter()
        .rposition(|edit| current.is(edit.after.as_ref()))
    else {
        return refuse(Code::ChangedSince, format!("{path} has changed since"));
    };
    if !is_unbroken(&edits[..=position], original) {
        let detail = format!("{path} was changed by something else between two actions");
        return refuse(Code::ChangedSince, detail);
    }
    if original.is_some_and(|state| disk::content(repo, state).is_none()) {
        return refuse(
            Code::SnapshotMissing,
            format!("the earlier bytes of {path} were not kept"),
        );
    }

    // What git-lfs no longer holds must be copied like any other file.
    let mut present = edits[position].after.clone();
    if let Some(present) = &mut present
        && let Some(on_disk) = current.state
        && matches!(present.bytes, Bytes::Lfs(_))
        && disk::content(repo, present).is_none()
    {
        present.bytes = on_disk.bytes;
    }

    Ok(FileDecision::Undo(Box::new(Edit {
        path: path.clone(),
        order: last.order,
        before: present,
        after: original.cloned(),
        ..Edit::default()
    })))
}

fn refuse(code: Code, detail: String) -> Result<FileDecision> {
    Ok(FileDecision::Refuse(code.because(detail)))
}

/// Whether each edit starts from what the one before it left. The edits before a return to the
/// `original` state, as by a rollback, are undone already and do not count.
fn is_unbroken(edits: &[&Edit], original: Option<&FileState>) -> bool {
    let starts_from_original =
        |edit: &&Edit| !edit.was_ignored && FileState::same_on_disk(edit.before.as_ref(), original);
    let start = edits.iter().rposition(starts_from_original).unwrap_or(0);
    edits[start..]
        .windows(2)
        .all(|pair| FileState::same_on_disk(pair[0].after.as_ref(), pair[1].before.as_ref()))
}
