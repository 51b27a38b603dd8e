//! Points the `git` program at an open repository.

use super::Repo;
use super::command::{Git, RepositoryVariables, quoted_path};
use super::config_doubts::COMMAND_LINE_VARIABLE;
use super::repo::OpenedBy;
use std::env;
use std::path::Path;

impl Repo {
    /// `verb` is split at its spaces.
    pub(super) fn git(&self, verb: &str) -> Git {
        let variables = match self.opened_by {
            OpenedBy::Discovery => RepositoryVariables::Inherit,
            OpenedBy::Parent | OpenedBy::Path => RepositoryVariables::Remove,
        };
        let mut git = Git::new(&self.wrapper, verb, variables)
            .env("GIT_DIR", &self.git_dir)
            .in_directory(self.root.as_ref().unwrap_or(&self.git_dir));
        if let Some(root) = &self.root {
            git = git.env("GIT_WORK_TREE", root);
        }
        if self.opened_by == OpenedBy::Parent
            && let Some(settings) = env::var_os(COMMAND_LINE_VARIABLE)
        {
            git = git.env(COMMAND_LINE_VARIABLE, settings);
        }
        git
    }

    /// The same, able to read snapshots too.
    pub(super) fn git_with_snapshots(&self, verb: &str) -> Git {
        let git = self.git(verb);
        if self.snapshot_dir().exists() {
            git.env(
                "GIT_ALTERNATE_OBJECT_DIRECTORIES",
                quoted_path(self.snapshot_dir()),
            )
        } else {
            git
        }
    }

    /// Git with an index of its own in `scratch`, and writing objects among the snapshots.
    pub(super) fn git_with_scratch_index(&self, scratch: &Path, verb: &str) -> Git {
        let settings =
            "-c core.splitIndex=false -c core.fsmonitor=false -c core.hooksPath=/dev/null";
        self.git(&format!("{settings} {verb}"))
            .env("GIT_INDEX_FILE", scratch.join("index"))
            .env("GIT_OBJECT_DIRECTORY", self.snapshot_dir())
            .env(
                "GIT_ALTERNATE_OBJECT_DIRECTORIES",
                quoted_path(&self.objects_dir()),
            )
    }
}
