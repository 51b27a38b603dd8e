//! What `.gitignore` and `.gitattributes` say about a path.

use super::error::failed;
use super::{BStr, Index, Repo, installation};
use crate::model::error::{During, Result};
use crate::sys::platform;
use gix::glob::pattern::Case;
use gix::index::entry::Mode;
use gix::worktree::stack::State;
use gix::worktree::stack::state::{Attributes, Ignore, attributes, ignore};
use std::env;
use std::path::PathBuf;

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
    is_from_tree: bool,
}

impl Repo {
    /// gix would look for the global files where its own reading of the config puts them.
    pub fn path_rules(&self, index: &Index) -> Result<PathRules<'_>> {
        let state = State::AttributesAndIgnoreStack {
            attributes: self.attribute_rules()?,
            ignore: self.ignore_rules()?,
        };
        let case = match self.flag("core.ignoreCase") {
            Some(true) => Case::Fold,
            _ => Case::Sensitive,
        };
        let indexed = state.id_mappings_from_index(&index.state, index.state.path_backing(), case);
        let root = self.root.as_ref().unwrap_or(&self.git_dir);
        let stack = gix::worktree::Stack::new(root, state, case, Vec::new(), indexed);
        let stack = gix::AttributeStack::new(stack, self.gix());
        Ok(PathRules {
            attributes: stack.selected_attribute_matches(
                CONTENT_ATTRIBUTES.into_iter().chain(LINE_ENDING_ATTRIBUTES),
            ),
            stack,
            autocrlf: self.has_autocrlf(),
            is_from_tree: self.takes_attributes_from_tree(),
        })
    }

    /// Whether git was told to read `.gitattributes` from a tree, and not from the files on disk.
    pub(super) fn takes_attributes_from_tree(&self) -> bool {
        env::var_os("GIT_ATTR_SOURCE").is_some() || self.setting("attr.tree").is_some()
    }

    fn attribute_rules(&self) -> Result<Attributes> {
        let mut collection = gix::attrs::search::MetadataCollection::default();
        let globals = gix::attrs::Search::new_globals(
            self.global_attributes_files(),
            &mut Vec::new(),
            &mut collection,
        )
        .during("read the attributes")?;
        Ok(Attributes::new(
            globals,
            Some(self.local_attributes_file()),
            attributes::Source::WorktreeThenIdMapping,
            collection,
        ))
    }

    fn ignore_rules(&self) -> Result<Ignore> {
        let syntax = gix::ignore::search::Ignore::default();
        let users = self.users_file("core.excludesFile", "ignore");
        let globals =
            gix::ignore::Search::from_git_dir(&self.common_dir, users, &mut Vec::new(), syntax)
                .during("read the ignore rules")?;
        Ok(Ignore::new(
            gix::ignore::Search::default(),
            globals,
            None,
            ignore::Source::WorktreeThenIdMappingIfNotSkipped,
            syntax,
        ))
    }

    /// The system's and then the user's. They need not exist.
    pub(super) fn global_attributes_files(&self) -> Vec<PathBuf> {
        let users = self.users_file("core.attributesFile", "attributes");
        installation::system_attributes()
            .into_iter()
            .chain(users)
            .collect()
    }

    pub(super) fn local_attributes_file(&self) -> PathBuf {
        self.common_dir.join("info/attributes")
    }

    /// The file that `setting` names, or else `~/.config/git/<name>`.
    fn users_file(&self, setting: &str, name: &str) -> Option<PathBuf> {
        self.configured_location(setting).or_else(|| {
            let ours = platform::user_dir("XDG_CONFIG_HOME", ".config")?;
            Some(ours.with_file_name("git").join(name))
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
        if self.is_from_tree {
            return Ok(Conversion::Any);
        }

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
