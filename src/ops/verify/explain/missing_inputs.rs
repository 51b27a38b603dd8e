//! Finds by bisection the files that a failing check needs and that its `inputs` leave out.

use super::search::{Search, flaky};
use super::suspects::{Suspect, input_patterns};
use super::trials::MAX_TRIALS;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::verdict::Explanation;
use crate::ops::context::Context;
use crate::ops::verify::plan::Replay;
use crate::sys::git::{BString, ByteSlice};
use std::collections::BTreeSet;

/// A folder of which more entries than this are needed is named as a whole.
const MAX_NAMED_ENTRIES: usize = 2;

/// `whole` is the tree that the inputs were selected from.
pub fn find(context: &Context, replay: &Replay, whole: ObjectId) -> Result<Explanation> {
    let changes = context.repo.diff(replay.blueprint.stated_tree(), whole)?;
    let left_out: Vec<BString> = changes.into_iter().map(|change| change.path).collect();
    let search = Search::new(context, replay);
    let everything = entries_below(b"", &left_out);
    if everything.is_empty() || !search.trials.matches(&everything)? {
        return Ok(Explanation::NoCause(
            "no missing input explains it: it fails with all files too".to_owned(),
        ));
    }

    let mut open = search.minimise(&[], &everything)?;
    let mut needed = Vec::new();
    while let Some(suspect) = open.pop() {
        let entries = match &suspect {
            Suspect::Input(path)
                if path.ends_with(b"/") && search.trials.count() < MAX_TRIALS / 2 =>
            {
                entries_below(path, &left_out)
            }
            _ => Vec::new(),
        };
        match search.minimise(&[&needed[..], &open].concat(), &entries)? {
            fewer if (1..=MAX_NAMED_ENTRIES).contains(&fewer.len()) => open.extend(fewer),
            _ => needed.push(suspect),
        }
    }
    if !search.always_matches(1, &needed)? || !search.never_matches(1, &[])? {
        return Ok(flaky());
    }
    needed.sort();
    Ok(Explanation::MissingInputs(input_patterns(&needed)))
}

/// The files and folders directly in `folder` that are, or hold, one of `files`.
fn entries_below(folder: &[u8], files: &[BString]) -> Vec<Suspect> {
    let entry = |path: &BString| {
        let rest = path.strip_prefix(folder)?;
        let length = rest.find_byte(b'/').map_or(rest.len(), |slash| slash + 1);
        Some(Suspect::Input(path[..folder.len() + length].into()))
    };
    let entries: BTreeSet<Suspect> = files.iter().filter_map(entry).collect();
    entries.into_iter().collect()
}
