//! Clears away what tests have left in a checkout, so that they can run there again.

use crate::ecosystem::{clutter, dependencies, single_tests};
use crate::model::error::OrLog;
use crate::model::receipt::Digest;
use crate::sys::files;
use crate::sys::git::{BString, Repo};
use crate::sys::platform::path_from;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use walkdir::{DirEntry, WalkDir};

/// What `setup` has made.
pub struct UntrackedFiles {
    of_setup: Vec<BString>,
    /// Those of them that are build output.
    build_output: Vec<PathBuf>,
    built: Listing,
}

/// Each file and folder, with the content of the files. Their dates would not do, since a command such as tox builds
/// the same files again.
type Listing = BTreeMap<PathBuf, Option<Digest>>;

fn listing_of(paths: &[PathBuf]) -> Listing {
    let entries = paths
        .iter()
        .flat_map(WalkDir::new)
        .filter_map(files::readable);
    let with_content = |entry: DirEntry| {
        let read = || {
            File::open(entry.path())
                .and_then(Digest::of_reader)
                .or_log("read build output")
        };
        let content = entry.file_type().is_file().then(read).flatten();
        (entry.into_path(), content)
    };
    entries.map(with_content).collect()
}

impl UntrackedFiles {
    /// Nothing if it has made more than installed packages, their lock files, build output and what tools keep. Other files may be
    /// test data that was drawn by chance, or that the tests change, and then every repeat would have the same outcome.
    pub fn look(repo: &Repo) -> Option<Self> {
        let of_setup = repo.not_in_index().or_log("list what setup has made")?;
        let root = repo.root().ok()?;
        let usual_output = clutter::build_output();
        let mut build_output = Vec::new();
        for path in &of_setup {
            let location = root.join(path_from(path));
            let is_of_tools = clutter::is_made_by_tools(path.as_ref())
                || dependencies::lock_files().any(|name| location.ends_with(name));
            // The folders above it have tracked files, so a `lib/` among them holds sources.
            if usual_output.names(path.as_ref(), location.is_dir()) {
                build_output.push(location);
            } else if !is_of_tools {
                return None;
            }
        }
        Some(Self {
            of_setup,
            built: listing_of(&build_output),
            build_output,
        })
    }

    /// Makes the files as they were before the command, but for build products. Says whether that was possible.
    /// A test that has failed by chance may have left one that makes it fail from then on.
    pub fn restore(&self, repo: &Repo) -> bool {
        let (Ok(root), Some(paths)) = (
            repo.root(),
            repo.not_in_index().or_log("list what the tests have left"),
        ) else {
            return false;
        };
        // What tests have done to the build output cannot be undone.
        if !self.of_setup.iter().all(|path| paths.contains(path))
            || listing_of(&self.build_output) != self.built
        {
            return false;
        }

        for path in &paths {
            let mut leftovers = single_tests::records_in(path.as_ref());
            if !self.of_setup.contains(path) && !clutter::is_made_by_tools(path.as_ref()) {
                leftovers = vec![path.clone()];
            }
            for location in leftovers.iter().map(|it| root.join(path_from(it))) {
                match location.symlink_metadata() {
                    Ok(found) if found.is_dir() => files::remove_folder(&location),
                    Ok(_) => {
                        files::remove_file(&location);
                    }
                    Err(_) => {}
                }
            }
        }
        true
    }
}
