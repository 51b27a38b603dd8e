//! Finds the commits of a store that hold receipts which its later commits lack.

use super::note_lines::lines;
use super::notes::{Notes, Walk};
use super::refs::NotesRef;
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

/// The same among the commits that were made on top of `start`, which a fetched ref once had. It looks through all that no
/// ref leads to, which is slow in a large repository. Those with another history may be of another project, or may
/// hold a receipt that was removed on purpose.
pub(super) fn among_descendants(repo: &Repo, start: ObjectId) -> Result<Vec<ObjectId>> {
    let mut candidates = repo.unreachable_commits()?;
    // The way from `start` to a lost commit may lead through those that a ref still has, such as one that was pushed from here.
    let local = repo.tip(NotesRef::Store.local());
    let tips = NotesRef::Store.fetched(repo)?.map(|it| it.tip).chain(local);
    let range = tips.map(|tip| tip.to_string()).chain([format!("^{start}")]);
    candidates.extend(repo.list_commits(&Vec::from_iter(range))?);
    let mut children: HashMap<ObjectId, Vec<ObjectId>> = HashMap::new();
    for commit in candidates {
        for parent in repo.commit(commit)?.parents {
            children.entry(parent).or_default().push(commit);
        }
    }

    let notes = Notes::new(repo);
    let mut pending = children.remove(&start).unwrap_or_default();
    let mut found = Vec::new();
    while let Some(commit) = pending.pop() {
        let own_children = children.remove(&commit).unwrap_or_default();
        if may_have_more(
            repo,
            &notes,
            commit,
            own_children.first().copied().or(local),
        ) {
            found.push(commit);
        }
        pending.extend(own_children);
    }
    Ok(found)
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
