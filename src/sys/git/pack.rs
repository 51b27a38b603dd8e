//! Moves the objects of a tree or a history between repositories that share no remote.

use super::Repo;
use super::error::failed;
use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::history::History;
use crate::model::ids::ObjectId;
use crate::sys::files;
use gix::odb::pack::index::File as PackIndex;
use std::io::{Read, Write};

/// Fewer objects than this are kept loose, so that many small packs do not pile up.
const MIN_PACKED_OBJECTS: usize = 200;
/// Without bitmaps and the sparse walk, which would both overlook the trees that are to be left out.
const PACK_REVISIONS: &str = "pack-objects --quiet --stdout --delta-base-offset --revs --thin \
    --no-sparse --no-use-bitmap-index";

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

    /// Packs what someone lacks of `history` who holds the histories `held` and the `trees`.
    pub fn write_history_pack(
        &self,
        history: &History,
        held: &[History],
        trees: &[ObjectId],
        send: impl FnOnce(usize, &mut dyn Read) -> Result<()>,
    ) -> Result<()> {
        let known = self.shared_roots(history, held)?;
        let wanted = &self.roots_of(history)? - &known;
        let revisions = id_lines("", &wanted) + &id_lines("^", &known) + &id_lines("^", trees);
        self.git_with_snapshots(PACK_REVISIONS)
            .input(revisions)
            .streaming(|pack| {
                // A pack begins with a signature, a version and the number of its objects.
                let mut header = [0; 12];
                pack.read_exact(&mut header).during("pack the history")?;
                let [.., a, b, c, d] = header;
                let count = u32::from_be_bytes([a, b, c, d]) as usize;
                send(count, &mut header.as_slice().chain(pack))
            })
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

    /// Moves loose objects into a pack, and gives its name. The pack `earlier` goes into it too while
    /// it is small, so that packs do not pile up.
    pub fn pack_loose(
        &self,
        mut objects: Vec<ObjectId>,
        earlier: Option<ObjectId>,
    ) -> Result<ObjectId> {
        const MAX_MERGED_BYTES: u64 = 8 << 20;
        let folder = self.objects_dir().join("pack");
        let file = |name: ObjectId, kind: &str| folder.join(format!("pack-{name}.{kind}"));
        // These two files name packs, which then have to stay.
        let earlier = earlier.filter(|name| {
            !file(*name, "keep").exists()
                && !files::entries(&folder).any(|it| {
                    it.file_name()
                        .as_encoded_bytes()
                        .starts_with(b"multi-pack-index")
                })
                && file(*name, "pack")
                    .metadata()
                    .is_ok_and(|it| it.len() < MAX_MERGED_BYTES)
        });
        if let Some(name) = earlier {
            let index = PackIndex::at(file(name, "idx"), self.gix().object_hash())
                .map_err(failed("open the index of a pack"))?;
            objects.extend(index.iter().map(|entry| ObjectId(entry.oid)));
        }

        let name = self
            .git("pack-objects --quiet --delta-base-offset --window=4 --depth=1000")
            .arg(folder.join("pack"))
            .input(id_lines("", &objects))
            .text()?;
        // With `pack.packSizeLimit` there can be several.
        let name = name
            .lines()
            .last()
            .and_then(ObjectId::parse)
            .ok_or_else(|| {
                Error::new(
                    ErrorCode::GitFailed,
                    "git pack-objects named no pack",
                    "check the repository with `git fsck`",
                )
            })?;
        if let Some(earlier) =
            earlier.filter(|it| *it != name && self.setting("pack.packSizeLimit").is_none())
        {
            for kind in ["idx", "pack", "rev"] {
                files::remove_file(&file(earlier, kind));
            }
        }
        self.git("prune-packed --quiet").succeed()?;
        Ok(name)
    }

    /// Whether every object of `tree` is at hand. A partial clone downloads the rest.
    pub fn has_whole_tree(&self, tree: ObjectId) -> bool {
        let git = self
            .git_with_snapshots("rev-list --objects --quiet")
            .arg(tree.to_string());
        if self.is_partial() {
            self.ask_remote(git).is_ok()
        } else {
            git.succeed().is_ok()
        }
    }

    /// The edits from one tree to another, as `git apply` takes them.
    pub fn patch(&self, before: ObjectId, after: ObjectId) -> Result<Vec<u8>> {
        let git = self.git_with_snapshots(
            "diff-tree -p --binary --full-index --no-renames --no-ext-diff --no-textconv",
        );
        git.args([before.to_string(), after.to_string()]).run()
    }
}

pub(super) fn id_lines<'a>(prefix: &str, ids: impl IntoIterator<Item = &'a ObjectId>) -> String {
    ids.into_iter()
        .map(|id| format!("{prefix}{id}\n"))
        .collect()
}
