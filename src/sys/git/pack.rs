//! Moves the objects of a tree between repositories that share no remote.

use super::Repo;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use std::io::{Read, Write};

/// Fewer objects than this are kept loose, so that many small packs do not pile up.
const MIN_PACKED_OBJECTS: usize = 200;

impl Repo {
    /// Packs `trees`, and `commits` without their history. What the trees in `known` hold is left
    /// out, and serves as the base of deltas.
    pub fn write_pack(
        &self,
        trees: &[ObjectId],
        commits: &[ObjectId],
        known: &[ObjectId],
        send: impl FnOnce(usize, &mut dyn Read) -> Result<()>,
    ) -> Result<()> {
        let wanted = id_lines("", trees) + &id_lines("^", known);
        let objects = self
            .git_with_snapshots("rev-list --objects --stdin")
            .input(wanted)
            .run()?;

        let listing = [
            id_lines("-", known).as_bytes(),
            id_lines("", commits).as_bytes(),
            &objects,
        ]
        .concat();
        let count = commits.len() + memchr::memchr_iter(b'\n', &objects).count();
        self.git_with_snapshots("pack-objects --quiet --stdout --delta-base-offset")
            .input(listing)
            .streaming(|pack| send(count, pack))
    }

    pub fn read_pack(
        &self,
        objects: usize,
        receive: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        let verb = if objects < MIN_PACKED_OBJECTS {
            "unpack-objects -q"
        } else {
            "index-pack --stdin --fix-thin"
        };
        self.git(verb).feeding(receive)
    }

    /// Whether every object of `tree` is at hand. A partial clone downloads the rest.
    pub fn has_whole_tree(&self, tree: ObjectId) -> bool {
        self.git_with_snapshots("rev-list --objects --quiet")
            .arg(tree.to_string())
            .run()
            .is_ok()
    }

    /// The edits from one tree to another, as `git apply` takes them.
    pub fn patch(&self, before: ObjectId, after: ObjectId) -> Result<Vec<u8>> {
        let git = self.git_with_snapshots(
            "diff-tree -p --binary --full-index --no-renames --no-ext-diff --no-textconv",
        );
        git.args([before.to_string(), after.to_string()]).run()
    }
}

fn id_lines(prefix: &str, ids: &[ObjectId]) -> String {
    ids.iter().map(|id| format!("{prefix}{id}\n")).collect()
}
