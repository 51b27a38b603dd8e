//! Tells whether a symlink among a check's inputs leads out of them.

use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::sys::git::{BStr, BString, ByteSlice, Mode, Repo, Selection};

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;

/// A link may lead to one of the inputs, or to a place that the patterns name and a build fills.
pub fn stays_inside(
    repo: &Repo,
    inputs: ObjectId,
    selection: &Selection,
    link: &BStr,
) -> Result<bool> {
    let Some(end) = follow(repo, inputs, link)? else {
        return Ok(false);
    };
    Ok(end.is_empty()
        || repo.item_at(inputs, &end)?.is_some()
        || selection.includes(end.as_ref(), true))
}

/// Where `path` leads once every link in it is followed. Nothing if it leaves `tree`, or loops.
fn follow(repo: &Repo, tree: ObjectId, path: &BStr) -> Result<Option<BString>> {
    let steps_of =
        |path: &[u8]| -> Vec<Vec<u8>> { path.rsplit_str("/").map(<[u8]>::to_vec).collect() };
    let mut ahead = steps_of(path);
    let mut reached: Vec<Vec<u8>> = Vec::new();
    let mut links = 0;
    let joined = |steps: &[Vec<u8>]| BString::from(steps.join(&b"/"[..]));

    while let Some(step) = ahead.pop() {
        if step.is_empty() || step == b"." {
            continue;
        }
        if step == b".." {
            if reached.pop().is_none() {
                return Ok(None);
            }
            continue;
        }
        reached.push(step);
        if let Some(item) = repo.item_at(tree, joined(&reached))?
            && item.mode == Mode::Symlink
        {
            let target = repo.blob(item.id)?;
            links += 1;
            if target.starts_with(b"/") || links > MAX_LINKS {
                return Ok(None);
            }
            reached.pop();
            ahead.extend(steps_of(&target));
        }
    }
    Ok(Some(joined(&reached)))
}
