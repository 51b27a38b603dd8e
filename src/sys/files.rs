//! File operations that survive a crash or a second process.

use crate::model::error::{During, Result};
use crate::sys::platform;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

/// Nothing if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        other => other
            .map(Some)
            .during(format_args!("read {}", path.display())),
    }
}

/// Readers see the old content or the new, never a part. An existing file keeps its permissions.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let write = || {
        let folder = path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new()
            .prefix(".tmp-receipt-")
            .make_in(folder, |path| File::create_new(path))?;
        draft.write_all(content)?;
        if let Ok(mode) = platform::mode_of(path) {
            platform::set_mode(draft.path(), mode)?;
        }
        draft
            .persist(path)
            .map(drop)
            .map_err(|failure| failure.error)
    };
    write().during(format_args!("write {}", path.display()))
}

/// Opens a file to lock. The kernel releases such a lock when its holder dies, so none goes stale.
pub fn lock_file(path: &Path) -> Result<File> {
    let open = || {
        fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        File::options().create(true).append(true).open(path)
    };
    open().during(format_args!("open {}", path.display()))
}

/// Waits for the lock, and holds it until the file is dropped.
pub fn lock(path: &Path) -> Result<File> {
    let file = lock_file(path)?;
    file.lock()
        .during(format_args!("lock {}", path.display()))?;
    Ok(file)
}

/// Calls `visit` for every file below `folder`, symlinks not followed. What cannot be read is left out.
pub fn walk(folder: &Path, visit: &mut dyn FnMut(&Path, &fs::Metadata)) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.metadata() {
            Ok(metadata) if metadata.is_dir() => walk(&entry.path(), visit),
            Ok(metadata) => visit(&entry.path(), &metadata),
            Err(_) => {}
        }
    }
}

/// Removes a folder even if parts of it are read-only, as Go's module cache is.
pub fn remove_folder(folder: &Path) {
    fn unlock(folder: &Path) {
        let _ = platform::set_mode(folder, 0o700);
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
            .for_each(|entry| unlock(&entry.path()));
    }
    if let Ok(Some(opened)) = platform::Folder::open(folder) {
        opened.thin_out(16);
    }
    if fs::remove_dir_all(folder).is_err() {
        unlock(folder);
        let _ = fs::remove_dir_all(folder);
    }
}
