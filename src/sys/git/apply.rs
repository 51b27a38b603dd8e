//! Rebuilds a snapshot from a patch, leaving the index and the working tree alone.

use super::Repo;
use crate::model::error::{During, Result};
use crate::model::ids::ObjectId;

impl Repo {
    /// The tree that `patch` makes of `base`. Its new objects are kept among the snapshots.
    pub fn apply_to_snapshot(&self, base: ObjectId, patch: &[u8]) -> Result<Option<ObjectId>> {
        let scratch = tempfile::tempdir().during("make a scratch folder")?;
        self.create_snapshot_dir()?;

        let git = |verb: &str| self.git_with_scratch_index(scratch.path(), verb);
        git("read-tree").arg(base.to_string()).run()?;
        git("apply --cached --whitespace=nowarn")
            .input(patch)
            .run()?;
        Ok(self.format().parse(&git("write-tree").text()?))
    }
}
