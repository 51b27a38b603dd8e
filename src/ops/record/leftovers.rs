//! Clears away what tests have left in a checkout, so that they can run there again.

use crate::ecosystem::{clutter, single_tests};
use crate::model::error::OrLog;
use crate::sys::files;
use crate::sys::git::{BString, Repo};
use crate::sys::platform::path_from;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use walkdir::{DirEntry, WalkDir};

/// Every path in a folder, with the size and the date of each file.
type Listing = Vec<(PathBuf, Option<(u64, SystemTime)>)>;

/// What `setup` has made.
pub struct UntrackedFiles {
    of_setup: HashMap<BString, Listing>,
}

impl UntrackedFiles {
    pub fn look(repo: &Repo) -> Option<Self> {
        let root = repo.root().ok()?;
        let paths = repo.not_in_index().or_log("list what setup has made")?;
        let with_listing = |path: BString| (path.clone(), listing_of(root, &path));
        Some(Self {
            of_setup: paths.into_iter().map(with_listing).collect(),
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
        let is_unchanged = |(path, listing): (&BString, &Listing)| {
            paths.contains(path) && listing_of(root, path) == *listing
        };
        if !self.of_setup.iter().all(is_unchanged) {
            return false;
        }

        for path in &paths {
            let mut leftovers = single_tests::records_in(path.as_ref());
            if !self.of_setup.contains_key(path) && !clutter::is_made_by_tools(path.as_ref()) {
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

/// Empty for build products and installed packages, which are large, and which runners keep their caches in.
fn listing_of(root: &Path, path: &BString) -> Listing {
    if clutter::is_made_by_tools(path.as_ref()) {
        return Listing::new();
    }
    let walk = WalkDir::new(root.join(path_from(path)))
        .follow_root_links(false)
        .sort_by_file_name();
    let describe = |entry: DirEntry| {
        let file = entry.metadata().ok().filter(|it| !it.is_dir());
        let stamp = file.and_then(|it| Some((it.len(), it.modified().ok()?)));
        (entry.into_path(), stamp)
    };
    walk.into_iter()
        .filter_map(files::readable)
        .map(describe)
        .collect()
}
