//! Refuses the repositories that git refuses: the config of someone else's can run any program.

use super::command::{Git, RepositoryVariables};
use super::{ByteSlice, Repo};
use crate::model::error::{Error, ErrorCode, Result};
use crate::sys::platform;
use gix::config::Source;
use std::env;
use std::path::Path;

impl Repo {
    /// `directory` is where the search for this repository began.
    pub(super) fn require_safe(&self, directory: &Path) -> Result<()> {
        // Git does not doubt a repository that was named to it.
        if env::var_os("GIT_DIR").is_some() || self.is_plainly_safe(directory) {
            return Ok(());
        }

        // The forms of `safe.directory` that count depend on the version of git.
        let git = Git::new(&[], "rev-parse --git-dir", RepositoryVariables::Inherit);
        git.in_directory(directory).succeed().map_err(|refusal| {
            Error::new(
                ErrorCode::NotARepository,
                format!("git will not use this repository: {refusal}"),
                "see what `git status` says here",
            )
        })
    }

    fn is_plainly_safe(&self, directory: &Path) -> bool {
        let is_work_tree = |folder: &&Path| folder.join(".git").exists();
        let top = match directory.ancestors().find(is_work_tree) {
            Some(top) if self.root.is_some() && !directory.starts_with(&self.git_dir) => top,
            _ => {
                return platform::is_ours(&self.git_dir)
                    && self.setting("safe.bareRepository").is_none();
            }
        };

        // With this variable, git treats every repository as someone else's.
        let is_ours = env::var_os("GIT_TEST_ASSUME_DIFFERENT_OWNER").is_none()
            && [top, &top.join(".git"), &self.git_dir]
                .into_iter()
                .all(platform::is_ours);
        is_ours || self.is_listed_as_safe(top)
    }

    /// Knows only what every git accepts: `*` or the exact path, in the user's or the system's own
    /// file. Containers often rely on that, and should not pay for a child process.
    fn is_listed_as_safe(&self, top: &Path) -> bool {
        if self.doubts.cover("safe.directory") {
            return false;
        }

        let config = self.gix().config_snapshot();
        let mut is_listed = false;
        for section in config
            .plumbing()
            .sections_by_name("safe")
            .into_iter()
            .flatten()
        {
            let origin = section.meta();
            let counts = matches!(origin.source, Source::System | Source::Git | Source::User)
                && origin.level == 0
                && section.header().subsection_name().is_none();
            for value in section.values("directory") {
                if value.is_empty() {
                    is_listed = false;
                } else if value == "*" || value.as_bytes() == top.as_os_str().as_encoded_bytes() {
                    is_listed |= counts;
                }
            }
        }
        is_listed
    }
}
