//! The part of a tree that patterns in the style of `.gitignore` select.

use super::tree::{ensure_depth, join};
use super::{BStr, ByteSlice, Item, Mode, Repo};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use gix::glob::pattern::{Case, Mode as Flags};
use gix::glob::{Pattern, wildmatch};

/// The last pattern that matches a file, or any folder above it, decides about that file. So unlike
/// in `.gitignore`, `!*.md` works inside a folder that an earlier pattern names.
pub struct Selection {
    patterns: Vec<Pattern>,
}

/// The position of the pattern that decides so far.
type Decider = Option<usize>;

impl Selection {
    pub fn new(patterns: &[String]) -> Self {
        Self {
            patterns: patterns.iter().filter_map(gix::glob::parse).collect(),
        }
    }

    /// Whether a file or a folder at `path` would be selected.
    pub fn includes(&self, path: &BStr, is_folder: bool) -> bool {
        let mut decider = None;
        for slash in path.find_iter("/") {
            decider = self.decider(path[..slash].as_bstr(), true, decider);
        }
        self.selects(self.decider(path, is_folder, decider))
    }

    /// Whether a pattern selects `path` itself, and not only a folder above it.
    pub fn names(&self, path: &BStr, is_folder: bool) -> bool {
        self.selects(self.decider(path, is_folder, None))
    }

    fn decider(&self, path: &BStr, is_folder: bool, above: Decider) -> Decider {
        let name_at = path.rfind_byte(b'/').map(|slash| slash + 1);
        let here = self.patterns.iter().rposition(|pattern| {
            let slashes = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
            pattern.matches_repo_relative_path(
                path,
                name_at,
                Some(is_folder),
                Case::Sensitive,
                slashes,
            )
        });
        here.max(above)
    }

    fn selects(&self, decider: Decider) -> bool {
        decider.is_some_and(|position| !self.patterns[position].is_negative())
    }

    /// Whether all that is below `folder` goes the way of the folder, which then need not be read.
    fn is_settled(&self, folder: &BStr, decider: Decider) -> bool {
        let later = &self.patterns[decider.map_or(0, |position| position + 1)..];
        let is_selected = self.selects(decider);
        !later
            .iter()
            .any(|pattern| pattern.is_negative() == is_selected && may_match_below(pattern, folder))
    }
}

fn may_match_below(pattern: &Pattern, folder: &BStr) -> bool {
    let is_anchored =
        pattern.mode.contains(Flags::ABSOLUTE) || !pattern.mode.contains(Flags::NO_SUB_DIR);
    if !is_anchored {
        return true;
    }
    let below = [folder.as_bytes(), b"/"].concat();
    match pattern.first_wildcard_pos {
        None => pattern.text.starts_with(&below),
        Some(wildcard) => {
            let literal = &pattern.text[..wildcard];
            let can_cross_folders = pattern.text.contains_str("**") || pattern.text.contains(&b'/');
            can_cross_folders && (literal.starts_with(&below) || below.starts_with(literal))
        }
    }
}

impl Repo {
    /// The tree of just the files of `tree` that `patterns` select. It is computed in memory.
    pub fn select(&self, tree: ObjectId, patterns: &[String]) -> Result<ObjectId> {
        self.select_below(&Selection::new(patterns), "".into(), tree, None, 0)
    }

    /// The patterns that would add files, and that match none in `tree`.
    pub fn unmatched<'a>(&self, tree: ObjectId, patterns: &'a [String]) -> Result<Vec<&'a String>> {
        let mut unmatched = Vec::new();
        for pattern in patterns.iter().filter(|pattern| !pattern.starts_with('!')) {
            if self
                .select(tree, std::slice::from_ref(pattern))?
                .is_empty_tree()
            {
                unmatched.push(pattern);
            }
        }
        Ok(unmatched)
    }

    fn select_below(
        &self,
        selection: &Selection,
        folder: &BStr,
        tree: ObjectId,
        above: Decider,
        depth: usize,
    ) -> Result<ObjectId> {
        ensure_depth(depth)?;
        let mut kept = Vec::new();
        for (name, item) in self.entries(tree)? {
            let path = join(folder, name.as_ref());
            let is_folder = matches!(item.mode, Mode::Tree | Mode::Submodule);
            let decider = selection.decider(path.as_ref(), is_folder, above);
            if item.mode == Mode::Tree && !selection.is_settled(path.as_ref(), decider) {
                let part =
                    self.select_below(selection, path.as_ref(), item.id, decider, depth + 1)?;
                if !part.is_empty_tree() {
                    kept.push((name, Item::tree(part)));
                }
            } else if selection.selects(decider) {
                kept.push((name, item));
            }
        }
        self.make_tree(kept)
    }
}
