//! Finds tests that were deleted or switched off.

use super::changed_file::{file_name, text_before, text_now};
use crate::ecosystem::sources::{self, SKIP_MARKER, TEST_DEFINITION};
use crate::model::text::{self, path_name};
use crate::sys::git::{ByteSlice, Change, Repo};
use regex::bytes::Regex;

const MAX_FILES: usize = 2000;

pub fn weakened(repo: &Repo, changes: &[Change]) -> Vec<String> {
    let sources: Vec<&Change> = changes
        .iter()
        .filter(|change| sources::is_source(&change.path))
        .take(MAX_FILES)
        .collect();

    let mut signs = Vec::new();
    let mut removals = Vec::new();
    let mut net_lost = 0;
    for change in &sources {
        let name = path_name(&change.path);
        let before = text_before(repo, change);
        let after = text_now(repo, change);
        let lost = count(&TEST_DEFINITION, &before) - count(&TEST_DEFINITION, &after);
        if was_moved(change, &sources) {
            net_lost += lost;
            continue;
        }

        if let Some(marker) = added_skip_marker(&before, &after) {
            signs.push(format!("`{marker}` added in {name}"));
        }
        if change.after.is_none() && is_named_as_test(&name) {
            signs.push(format!("{name} deleted"));
            continue;
        }
        net_lost += lost;
        if lost > 0 {
            removals.push(format!("{} removed from {name}", text::count(lost, "test")));
        }
    }

    // Tests that moved to another file are not lost.
    if net_lost > 0 {
        signs.extend(removals);
    }
    signs
}

fn count(pattern: &Regex, text: &str) -> i64 {
    pattern.find_iter(text.as_bytes()).count() as i64
}

/// Whether `change` is the old or the new place of a file that was moved.
fn was_moved(change: &Change, sources: &[&Change]) -> bool {
    if change.before.is_some() && change.after.is_some() {
        return false;
    }
    sources.iter().any(|other| {
        let has_same_content = other.before == change.after && other.after == change.before;
        let has_same_name = change.after.is_none()
            && other.before.is_none()
            && file_name(other) == file_name(change);
        has_same_content || has_same_name
    })
}

fn is_named_as_test(path: &str) -> bool {
    path.split(|c: char| !c.is_alphanumeric())
        .any(|word| matches!(word, "test" | "tests" | "spec"))
}

/// A marker that `after` has more of, if it has more markers in all.
fn added_skip_marker(before: &str, after: &str) -> Option<String> {
    if count(&SKIP_MARKER, after) <= count(&SKIP_MARKER, before) {
        return None;
    }
    let occurrences = |text: &str, marker: &[u8]| text.as_bytes().find_iter(marker).count();
    let added = SKIP_MARKER
        .find_iter(after.as_bytes())
        .map(|found| found.as_bytes())
        .find(|marker| occurrences(after, marker) > occurrences(before, marker));
    Some(as_written(&added.unwrap_or(b"skip").to_str_lossy()))
}

/// A pattern matches only the start of a call or of an attribute.
fn as_written(matched: &str) -> String {
    let marker = matched.trim_end_matches(['(', '\'', '"', ' ']);
    if marker.starts_with("#[") {
        return format!("{marker}]");
    }
    marker.to_owned()
}
