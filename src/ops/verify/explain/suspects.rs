//! What the original had and a fresh checkout lacks, in the order of what it costs to try.

use crate::ecosystem::clutter::is_clutter;
use crate::ecosystem::isolation::{dropped_variables, is_environment};
use crate::model::error::{OrLog, Result};
use crate::model::receipt::Definition;
use crate::model::text;
use crate::sys::files;
use crate::sys::git::{BString, ByteSlice, Repo};
use crate::worktree::pattern_for;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

/// A file or folder up to this size is copied in no time.
const MAX_SMALL_BYTES: u64 = 1 << 20;
const MAX_COPIED_BYTES: u64 = 512 << 20;
/// Copying a file costs at least as much as copying this many bytes.
const MIN_FILE_BYTES: u64 = 1 << 10;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suspect {
    History,
    /// Ends in a slash if it is a folder.
    Path(BString),
    Variable(OsString),
    /// A file or folder of the tree that the check's `inputs` leave out, in whole or in part.
    Input(BString),
}

impl Suspect {
    pub fn name(&self) -> String {
        match self {
            Self::History => "git's history".to_owned(),
            Self::Path(path) | Self::Input(path) => format!("`{}`", text::path_name(path)),
            Self::Variable(name) => format!("`{}`", name.display()),
        }
    }

    /// None unless this is a folder.
    pub fn entries(&self, repo: &Repo) -> Result<Vec<Self>> {
        let folder = match self {
            Self::Path(path) if path.ends_with(b"/") => path,
            _ => return Ok(Vec::new()),
        };
        let location = repo.path_of(folder.as_ref())?;
        let Some(listing) = fs::read_dir(location).or_log("list an ignored folder") else {
            return Ok(Vec::new());
        };

        let mut entries = Vec::new();
        for entry in listing.filter_map(|entry| entry.or_log("list an ignored folder")) {
            let mut path = folder.clone();
            path.extend_from_slice(entry.file_name().as_encoded_bytes());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                path.push(b'/');
            }
            entries.push(Self::Path(path));
        }
        Ok(entries)
    }
}

pub fn input_patterns(suspects: &[Suspect]) -> Vec<String> {
    let pattern = |suspect: &Suspect| match suspect {
        Suspect::Input(path) => Some(pattern_for(&path.to_str_lossy())),
        _ => None,
    };
    suspects.iter().filter_map(pattern).collect()
}

pub struct Suspects {
    /// The cheapest group first. None is empty.
    pub groups: Vec<Vec<Suspect>>,
    /// Paths that are too large to copy, or that would mislead: a copied build folder passes
    /// falsely, and a copied virtualenv leads back to the original.
    pub untried: Vec<String>,
}

impl Suspects {
    pub fn find(repo: &Repo, definition: &Definition) -> Result<Self> {
        let mut history = Vec::new();
        if !definition.history && !definition.is_confined() {
            history.push(Suspect::History);
        }
        let variables = dropped_variables(&definition.env).into_keys();
        let variables = variables.map(Suspect::Variable).collect();

        let (mut small, mut large, mut untried) = (Vec::new(), Vec::new(), Vec::new());
        for path in repo.ignored()? {
            let location = repo.path_of(path.as_ref())?;
            if is_clutter(path.as_ref()) || is_environment(&location) {
                untried.push(text::path_name(&path));
                continue;
            }
            match cost_of_copying(&location) {
                bytes if bytes <= MAX_SMALL_BYTES => small.push(Suspect::Path(path)),
                bytes if bytes <= MAX_COPIED_BYTES => large.push(Suspect::Path(path)),
                _ => untried.push(text::path_name(&path)),
            }
        }

        let mut groups = vec![history, variables, small, large];
        groups.retain(|group| !group.is_empty());
        Ok(Self { groups, untried })
    }
}

/// In bytes.
fn cost_of_copying(location: &Path) -> u64 {
    let Some(found) = location
        .symlink_metadata()
        .or_log("look at an ignored file")
    else {
        return 0;
    };
    let mut bytes = found.len();
    if found.is_dir() {
        files::walk(location, &mut |_, file| {
            bytes += file.len().max(MIN_FILE_BYTES)
        });
    }
    bytes
}
