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

    fn look_up(&mut self, path: &BStr) -> Result<()> {
        self.stack
            .at_entry(path, Some(Mode::FILE))
            .map_err(failed("read the attributes"))?
            .matching_attributes(&mut self.attributes);
        Ok(())
    }

    /// The name of the file's filter.
    pub fn filter(&mut self, path: &BStr) -> Result<Option<String>> {
        self.look_up(path)?;
        let mut selected = self.attributes.iter_selected();
        let filter = selected.find(|found| found.assignment.name.as_str() == "filter");
        Ok(filter.and_then(|found| Some(found.assignment.state.as_bstr()?.to_string())))
    }

    pub fn conversion(&mut self, path: &BStr) -> Result<Conversion> {
        self.look_up(path)?;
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
