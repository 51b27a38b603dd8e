//! Copies ignored files from the workspace into a checkout, for an experiment.

use crate::sys::platform;
use std::path::Path;
use std::{fs, io};
use walkdir::WalkDir;

/// Copies the file or folder at `path` from the root `from` to the root `to`.
///
/// It never overwrites a file of the tree, and never writes through one of its symlinks. A symlink
/// is copied as a symlink, and one that points into `from` then points into `to`.
pub fn copy_into_checkout(from: &Path, to: &Path, path: &Path) -> io::Result<()> {
    let in_checkout = |original: &Path| match original.strip_prefix(from) {
        Ok(inside) => to.join(inside),
        Err(_) => original.to_owned(),
    };
    let entries = WalkDir::new(from.join(path))
        .follow_root_links(false)
        .into_iter()
        .filter_entry(|entry| may_write(&in_checkout(entry.path()), to));

    for entry in entries {
        let entry = entry.map_err(system_error)?;
        let destination = in_checkout(entry.path());
        fs::create_dir_all(destination.parent().unwrap_or(to))?;

        let kind = entry.file_type();
        if kind.is_dir() {
            fs::create_dir_all(destination)?;
        } else if kind.is_symlink() {
            platform::symlink(in_checkout(&entry.path().read_link()?), destination)?;
        } else if kind.is_file() {
            fs::copy(entry.path(), destination)?;
        }
    }
    Ok(())
}

fn may_write(destination: &Path, root: &Path) -> bool {
    let mut below_root = destination.ancestors().take_while(|path| *path != root);
    !below_root.any(Path::is_symlink) && !destination.is_file()
}

/// The only other error of a walk is a loop, which takes following symlinks.
fn system_error(cause: walkdir::Error) -> io::Error {
    cause
        .into_io_error()
        .unwrap_or_else(|| io::Error::other("symlinks form a loop"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use tempfile::{TempDir, tempdir};

    fn folder_with(files: &[(&str, &str)]) -> TempDir {
        let folder = tempdir().unwrap();
        for (name, content) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        folder
    }

    #[test]
    fn the_files_and_symlinks_of_the_tree_are_left_alone() {
        let from = folder_with(&[
            ("data/old", "ours"),
            ("data/new", "ours"),
            ("data/out/file", "ours"),
        ]);
        let to = folder_with(&[("data/old", "theirs")]);
        let outside = tempdir().unwrap();
        platform::symlink(outside.path(), to.path().join("data/out")).unwrap();

        for path in ["data", "data/out/file"] {
            copy_into_checkout(from.path(), to.path(), Path::new(path)).unwrap();
        }

        assert_eq!(fs::read(to.path().join("data/old")).unwrap(), b"theirs");
        assert_eq!(fs::read(to.path().join("data/new")).unwrap(), b"ours");
        assert!(!outside.path().join("file").exists());
    }

    #[test]
    fn a_symlink_is_not_followed_and_points_into_the_checkout() {
        let from = folder_with(&[("data/file", "ours")]);
        let to = tempdir().unwrap();
        platform::symlink(from.path().join("data"), from.path().join("link")).unwrap();

        copy_into_checkout(from.path(), to.path(), Path::new("link")).unwrap();

        let target = to.path().join("link").read_link().unwrap();
        assert_eq!(target, to.path().join("data"));
        assert!(!target.exists());
    }
}
