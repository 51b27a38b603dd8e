//! What `.gitignore` and `.gitattributes` say about a path.

use super::error::failed;
use super::{BStr, Index, Repo};
use crate::model::error::Result;
use gix::index::entry::Mode;
use gix::worktree::stack::state::{attributes, ignore};

const CONTENT_ATTRIBUTES: [&str; 3] = ["filter", "ident", "working-tree-encoding"];
const LINE_ENDING_ATTRIBUTES: [&str; 3] = ["text", "eol", "crlf"];

/// What `git add` might do to a file's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    None,
    LineEndings,
    Any,
}

pub struct PathRules<'r> {
    stack: gix::AttributeStack<'r>,
    attributes: gix::attrs::search::Outcome,
    autocrlf: bool,
}

impl Repo {
    pub fn path_rules(&self, index: &Index) -> Result<PathRules<'_>> {
        let attributes = attributes::Source::WorktreeThenIdMapping;
        let ignore = ignore::Source::WorktreeThenIdMappingIfNotSkipped;
        let stack = self
            .gix()
            .attributes(&index.state, attributes, ignore, None)
            .map_err(failed("read the ignore rules"))?;
        Ok(PathRules {
            attributes: stack.selected_attribute_matches(
                CONTENT_ATTRIBUTES.into_iter().chain(LINE_ENDING_ATTRIBUTES),
            ),
            stack,
            autocrlf: self.has_autocrlf(),
        })
    }
}

impl PathRules<'_> {
    pub fn ignores(&mut self, path: &BStr, is_folder: bool) -> Result<bool> {
        let mode = if is_folder { Mode::DIR } else { Mode::FILE };
        Ok(self
            .stack
            .at_entry(path, Some(mode))
            .map_err(failed("read the ignore rules"))?
            .is_excluded())
    }

    pub fn conversion(&mut self, path: &BStr) -> Result<Conversion> {
        self.stack
            .at_entry(path, Some(Mode::FILE))
            .map_err(failed("read the attributes"))?
            .matching_attributes(&mut self.attributes);

        let first_set = self.attributes.iter_selected().position(|found| {
            let state = found.assignment.state;
            !state.is_unspecified() && !state.is_unset()
        });
        Ok(match first_set {
            Some(position) if position < CONTENT_ATTRIBUTES.len() => Conversion::Any,
            None if !self.autocrlf => Conversion::None,
            _ => Conversion::LineEndings,
        })
    }
}
