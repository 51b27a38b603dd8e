//! Asks git what `git add` would do: which files it would take or ignore, and what it would store
//! for them.

use super::{BStr, BString, ByteSlice, Item, Repo};
use crate::model::error::{During, Result};
use crate::model::ids::ObjectId;
use std::collections::HashMap;

/// With these, git adds every file that it is given.
const ADD_SETTINGS: &str =
    "-c core.safecrlf=false -c core.sparseCheckout=false -c core.ignoreStat=false";

impl Repo {
    /// What `git add` would store for these files, written among the snapshots.
    /// Each comes with what the index has for it, which decides how line endings are treated.
    pub fn convert_files(
        &self,
        files: &[(&BStr, Option<Item>)],
    ) -> Result<HashMap<BString, ObjectId>> {
        let mut indexed = Vec::new();
        let mut paths = Vec::new();
        for (path, item) in files {
            if let Some(item) = item
                && item.as_blob().is_some()
            {
                let fields = format!("{} {}\t", item.mode.octal(), item.id);
                indexed.extend([fields.as_bytes(), path, b"\0"].concat());
            }
            paths.extend([path.as_bytes(), b"\0"].concat());
        }

        self.create_snapshot_dir()?;
        let scratch = tempfile::tempdir_in(self.state_dir()).during("make a scratch folder")?;
        let git = |verb: &str| {
            self.git_with_scratch_index(scratch.path(), &format!("{ADD_SETTINGS} {verb}"))
        };
        if !indexed.is_empty() {
            git("update-index -z --index-info").input(indexed).run()?;
        }
        git("update-index --add --remove -z --stdin")
            .input(paths)
            .run()?;

        let listing = git("ls-files --stage -z").run()?;
        Ok(listing.split_str("\0").filter_map(staged_file).collect())
    }

    /// Untracked files as git lists them, a nested repository with a slash after its name.
    pub fn untracked_by_git(&self) -> Result<Vec<BString>> {
        self.list_paths("ls-files --others --exclude-standard -z")
    }

    /// Ignored files, a wholly ignored folder as one name with a slash after it.
    pub fn ignored(&self) -> Result<Vec<BString>> {
        let mut paths =
            self.list_paths("ls-files --others --ignored --exclude-standard --directory -z")?;
        paths.dedup_by(|inner, outer| outer.ends_with(b"/") && inner.starts_with(outer));
        Ok(paths)
    }

    fn list_paths(&self, verb: &str) -> Result<Vec<BString>> {
        let listing = self.git(verb).run()?;
        let paths = listing.split_str("\0").filter(|path| !path.is_empty());
        Ok(paths.map(Into::into).collect())
    }
}

/// Reads `<mode> <id> <stage><tab><path>`.
fn staged_file(line: &[u8]) -> Option<(BString, ObjectId)> {
    let (fields, path) = line.split_once_str("\t")?;
    let hex = fields.split_str(" ").nth(1)?.to_str().ok()?;
    Some((path.into(), ObjectId::parse(hex)?))
}
