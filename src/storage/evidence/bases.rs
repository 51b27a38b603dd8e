//! A snapshot holds only what differs from a commit. A ref to that commit's tree keeps the rest from
//! `git gc`, whatever becomes of the branch. It names no commit, so `git log --all` shows nothing of it.

use super::folder::Evidence;
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::{files, notice, platform};
use std::cmp::Reverse;
use std::path::PathBuf;

const PREFIX: &str = "refs/receipts-kept/";
const MAX_BASES: usize = 1000;
const RELEASED_AT_ONCE: usize = 100;

impl Evidence<'_> {
    /// It has an empty file for each of those refs, whose date is that of its last use.
    fn bases_folder(&self) -> PathBuf {
        self.folder.join("bases")
    }

    pub fn keep_base(&self, tree: ObjectId) -> Result<()> {
        let marker = self.bases_folder().join(tree.to_string());
        let name = format!("{PREFIX}{tree}");
        if tree.is_empty_tree()
            || (platform::touch(&marker).is_ok() && self.repo.tip(&name).is_some())
        {
            return Ok(());
        }
        // The file comes first, or another process could release the ref at once.
        files::replace(&marker, b"")?;
        if let Err(cause) = self.repo.set_ref(&name, tree) {
            files::remove_file(&marker);
            return Err(cause);
        }

        let mut markers = Vec::from_iter(files::entries(&self.bases_folder()));
        if markers.len() > MAX_BASES {
            markers
                .sort_by_cached_key(|it| Reverse(it.metadata().and_then(|it| it.modified()).ok()));
            for marker in &markers[MAX_BASES - RELEASED_AT_ONCE..] {
                files::remove_file(&marker.path());
            }
            self.release_bases();
            notice::warn(&format!(
                "snapshots on over {MAX_BASES} commits are kept; the oldest now last only as long as their commits do"
            ));
        }
        Ok(())
    }

    pub(super) fn release_base(&self, tree: ObjectId) {
        if files::remove_file(&self.bases_folder().join(tree.to_string())) {
            self.release_bases();
        }
    }

    /// Deletes the refs whose files were evicted or purged.
    pub(super) fn release_bases(&self) {
        for (name, tree) in self
            .repo
            .refs_under(PREFIX)
            .or_log("list the kept trees")
            .unwrap_or_default()
        {
            if !self.bases_folder().join(tree.to_string()).exists() {
                self.repo.delete_ref(&name).or_log("release a kept tree");
            }
        }
    }
}
