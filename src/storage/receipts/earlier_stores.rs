//! Finds the commits of a store that hold receipts which its later commits lack.

use super::note_lines::lines;
use super::notes::{Notes, Walk};
use super::refs::{ADDING_MESSAGE, NotesRef, RESTORING_MESSAGE};
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::git::Repo;
use std::collections::{HashMap, HashSet};

/// Of `tips`, which one ref had in this order, those that had more than the next. One that cannot be read may have.
pub(super) fn among_tips(repo: &Repo, tips: &[Option<ObjectId>]) -> Vec<ObjectId> {
    let notes = Notes::new(repo);
    let pairs = tips
        .array_windows()
        .filter(|[earlier, later]| earlier != later);
    pairs
        .filter_map(|[earlier, later]| {
            earlier.filter(|it| may_have_more(repo, &notes, *it, *later))
        })
        .collect()
}

/// The same among the commits that no ref leads to. This is slow in a large repository.
pub(super) fn among_unreachable(repo: &Repo) -> Result<Vec<ObjectId>> {
    let mut commits = repo.unreachable_commits()?;
    commits.retain(|it| [ADDING_MESSAGE, RESTORING_MESSAGE].contains(&repo.title(*it).as_str()));
    let mut child_of = HashMap::new();
    for commit in &commits {
        child_of.extend(
            repo.commit(*commit)?
                .parents
                .into_iter()
                .map(|parent| (parent, *commit)),
        );
    }

    let (notes, local) = (Notes::new(repo), repo.tip(NotesRef::Store.local()));
    commits.retain(|it| may_have_more(repo, &notes, *it, child_of.get(it).copied().or(local)));
    Ok(commits)
}

fn may_have_more(repo: &Repo, notes: &Notes, earlier: ObjectId, later: Option<ObjectId>) -> bool {
    has_more(repo, notes, earlier, later)
        .or_log("compare two stores")
        .unwrap_or(true)
}

/// Whether some note of the commit `earlier` has a line that `later` lacks.
fn has_more(
    repo: &Repo,
    notes: &Notes,
    earlier: ObjectId,
    later: Option<ObjectId>,
) -> Result<bool> {
    if later.is_none() {
        return Ok(true);
    }
    let (earlier, later) = (repo.commit(earlier)?.tree, repo.tree_of(later)?);
    let mut has_more = false;
    notes.changed(Some(later), earlier, Walk::Quick, &mut |name, blob| {
        let mut texts = Vec::new();
        for blob in notes.locate(later, name)?.blobs {
            texts.push(notes.text(blob)?.bytes);
        }
        let kept: HashSet<&[u8]> = texts.iter().flat_map(|text| lines(text)).collect();
        has_more |= lines(&notes.text(blob)?.bytes).any(|line| !kept.contains(line));
        Ok(())
    })?;
    Ok(has_more)
}
