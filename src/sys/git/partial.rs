//! Downloads what a partial clone lacks of a history. A checkout has no remote to ask later.

use super::Repo;
use super::pack::id_lines;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::history::History;
use crate::model::ids::ObjectId;

/// As git itself asks for missing objects: by their ids, with no ref touched.
const FETCH_BY_ID: &str = "-c fetch.negotiationAlgorithm=noop fetch --quiet --no-tags \
    --no-write-fetch-head --no-auto-gc --recurse-submodules=no --filter=blob:none --stdin --";

impl Repo {
    pub fn is_partial(&self) -> bool {
        self.promisor().is_some()
    }

    /// The remote that has promised the objects which this clone lacks.
    fn promisor(&self) -> Option<String> {
        self.remotes()
            .into_iter()
            .find(|remote| self.flag(&format!("remote.{remote}.promisor")) == Some(true))
            .or_else(|| self.setting("extensions.partialClone"))
    }

    /// `announce` is told how many objects each download is for.
    pub fn download_history(&self, history: &History, announce: impl Fn(usize)) -> Result<()> {
        let Some(remote) = self.promisor() else {
            return Ok(());
        };
        // Only once the trees have come is it known which blobs they lack.
        let mut missing = self.missing_objects(history)?;
        while !missing.is_empty() {
            announce(missing.len());
            self.ask_remote(
                self.git(FETCH_BY_ID)
                    .arg(&remote)
                    .input(id_lines("", &missing)),
            )?;

            let still_missing = self.missing_objects(history)?;
            if still_missing == missing {
                return Err(Error::new(
                    ErrorCode::SyncFailed,
                    format!("{remote} did not send the objects that this partial clone lacks"),
                    "use a whole clone",
                ));
            }
            missing = still_missing;
        }
        Ok(())
    }

    fn missing_objects(&self, history: &History) -> Result<Vec<ObjectId>> {
        let tips: Vec<ObjectId> = history.tips().collect();
        let listing = self
            .git("rev-list --objects --quiet --missing=print --stdin")
            .input(id_lines("", &tips))
            .text()?;
        let missing = listing.lines().filter_map(|line| line.strip_prefix('?'));
        Ok(missing.filter_map(ObjectId::parse).collect())
    }
}
