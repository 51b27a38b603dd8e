//! Finds the files that a filter should have restored, and that are on disk as git stores them.

use super::Fingerprint;
use crate::model::error::{OrLog, Result};
use crate::sys::git::{BStr, BString, ByteSlice, Index, Item, LFS_FILTER, Mode, Repo, TreeEntry};
use crate::sys::{files, platform};
use std::collections::BTreeSet;
use std::io::Read;

/// How a file begins that git-crypt, transcrypt or age has encrypted. A clone that was never
/// unlocked has no config that says that its filter is required.
const CIPHERTEXT_STARTS: [&[u8]; 4] = [
    b"\0GITCRYPT\0",
    b"U2FsdGVkX1",
    b"age-encryption.org/v1\n",
    b"-----BEGIN AGE ENCRYPTED FILE-----",
];
const START_BYTES: u64 = 64;

/// What became of the files under filters, in a working tree and its submodules.
#[derive(Default)]
pub struct FilteredFiles {
    /// The required filters that have restored a file.
    pub applied: BTreeSet<String>,
    /// The filters that should have, and have not.
    pub lacking: BTreeSet<String>,
    /// The files of those.
    pub locked: Vec<BString>,
}

impl FilteredFiles {
    pub fn in_workspace(repo: &Repo, fingerprint: &Fingerprint) -> Result<Self> {
        let untracked = &fingerprint.untracked;
        Self::survey(repo, &fingerprint.index, untracked, &BTreeSet::new())
    }

    /// `needed` names filters that are known to be required, whatever the config says here.
    pub(super) fn in_index(repo: &Repo, needed: &BTreeSet<String>) -> Result<Self> {
        Self::survey(repo, &repo.index()?, &[], needed)
    }

    fn survey(
        repo: &Repo,
        index: &Index,
        untracked: &[TreeEntry],
        needed: &BTreeSet<String>,
    ) -> Result<Self> {
        let entries = index.entries();
        let tracked = entries.iter().map(|entry| (entry.path, entry.item));
        let files = tracked.chain(untracked.iter().map(|(path, item)| (path.as_ref(), *item)));

        let mut found = Self::default();
        let mut has_filters = !repo.restoring_filters().is_empty() || !needed.is_empty();
        for (path, item) in files.clone() {
            if item.mode == Mode::Submodule {
                found.add_submodule(repo, path, needed)?;
            } else if path.ends_with(b".gitattributes") {
                has_filters |= names_a_filter(repo, path);
            }
        }
        // Reading the attributes of every file takes time, and few projects have a filter.
        if has_filters {
            found.add_files(repo, index, files, needed)?;
        }
        Ok(found)
    }

    fn add_files<'a>(
        &mut self,
        repo: &Repo,
        index: &Index,
        files: impl Iterator<Item = (&'a BStr, Item)>,
        needed: &BTreeSet<String>,
    ) -> Result<()> {
        let working = repo.restoring_filters();
        let mut rules = repo.path_rules(index)?;
        for (path, _) in files.filter(|(_, item)| item.is_regular_file()) {
            let Some(filter) = rules.filter(path)?.filter(|name| name != LFS_FILTER) else {
                continue;
            };
            let is_missing = needed.contains(&filter) && !working.contains(&filter);
            if is_missing || is_ciphertext(repo, path) {
                self.locked.push(path.to_owned());
                self.lacking.insert(filter);
            } else if working.contains(&filter) {
                self.applied.insert(filter);
            }
        }
        Ok(())
    }

    fn add_submodule(&mut self, repo: &Repo, path: &BStr, needed: &BTreeSet<String>) -> Result<()> {
        let Some(submodule) = repo.nested(path) else {
            return Ok(());
        };
        let inner = Self::in_index(&submodule, needed)?;
        self.applied.extend(inner.applied);
        self.lacking.extend(inner.lacking);
        for file in inner.locked {
            self.locked
                .push([path.as_bytes(), b"/", &file].concat().into());
        }
        Ok(())
    }
}

/// Whether this attributes file may give a file another filter than that of LFS.
fn names_a_filter(repo: &Repo, path: &BStr) -> bool {
    let content = repo.path_of(path).and_then(|path| files::read(&path));
    let content = content.or_log(format_args!("read {path}")).flatten();
    content
        .unwrap_or_default()
        .fields()
        .filter_map(|word| word.strip_prefix(b"filter="))
        .any(|name| name != LFS_FILTER.as_bytes())
}

fn is_ciphertext(repo: &Repo, path: &BStr) -> bool {
    let Some(location) = repo.path_of(path).or_log("locate a file") else {
        return false;
    };
    let mut start = Vec::new();
    platform::open_regular(&location)
        .and_then(|file| file.take(START_BYTES).read_to_end(&mut start))
        .or_log(format_args!("read {path}"));
    CIPHERTEXT_STARTS.iter().any(|it| start.starts_with(it))
}
