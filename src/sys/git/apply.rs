//! Rebuilds a snapshot from a patch, leaving the index and the working tree alone.

use super::Repo;
use super::command::quoted_path;
use crate::model::error::{During, Result};
use crate::model::ids::ObjectId;

impl Repo {
    /// The tree that `patch` makes of `base`. Its new objects are kept among the snapshots.
    pub fn apply_to_snapshot(&self, base: ObjectId, patch: &[u8]) -> Result<Option<ObjectId>> {
        let scratch = tempfile::tempdir().during("make a scratch folder")?;
        std::fs::create_dir_all(self.snapshot_dir()).during("make the folder for snapshots")?;
        let git = |verb: &str| {
            self.git(&format!("-c core.splitIndex=false -c core.fsmonitor=false -c core.hooksPath=/dev/null {verb}"))
                .env("GIT_INDEX_FILE", scratch.path().join("index"))
                .env("GIT_OBJECT_DIRECTORY", self.snapshot_dir())
                .env("GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted_path(&self.objects_dir()))
        };
        git("read-tree").arg(base.to_string()).run()?;
        git("apply --cached --whitespace=nowarn")
            .input(patch)
            .run()?;
        Ok(self.format().parse(&git("write-tree").text()?))
    }
}
