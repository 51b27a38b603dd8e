//! What the file system says about a file without reading it.

use super::paths::umask;
use rustix::fs::{AtFlags, CWD, FileType};
use rustix::io::Errno;
use std::io;
use std::os::fd::AsFd;
use std::path::Path;

/// Seconds since 1970, and nanoseconds.
pub type FileTime = (u32, u32);

/// What changes whenever a file does, to the precision that git's index keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FileStat {
    pub changed: FileTime,
    pub modified: FileTime,
    pub inode: u32,
    pub size: u32,
}

impl FileStat {
    pub fn changed_millis(self) -> i64 {
        millis(self.changed)
    }

    pub fn modified_millis(self) -> i64 {
        millis(self.modified)
    }
}

fn millis((seconds, nanos): FileTime) -> i64 {
    i64::from(seconds) * 1000 + i64::from(nanos / 1_000_000)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File { executable: bool },
    Symlink,
    Folder,
    Other,
}

/// What is on disk under a name, symlinks not followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OnDisk {
    pub kind: FileKind,
    pub size: u64,
    pub permissions: u32,
    pub stat: FileStat,
}

impl OnDisk {
    /// Nothing if there is no such file.
    pub fn at(path: &Path) -> io::Result<Option<Self>> {
        Self::relative(CWD, path)
    }

    pub(super) fn relative(folder: impl AsFd, path: &Path) -> io::Result<Option<Self>> {
        let Some(stat) =
            unless_missing(rustix::fs::statat(folder, path, AtFlags::SYMLINK_NOFOLLOW))?
        else {
            return Ok(None);
        };

        let kind = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => FileKind::File {
                executable: stat.st_mode & 0o100 != 0,
            },
            FileType::Symlink => FileKind::Symlink,
            FileType::Directory => FileKind::Folder,
            _ => FileKind::Other,
        };
        let summary = FileStat {
            changed: (stat.st_ctime as u32, stat.st_ctime_nsec as u32),
            modified: (stat.st_mtime as u32, stat.st_mtime_nsec as u32),
            inode: stat.st_ino as u32,
            size: stat.st_size as u32,
        };
        Ok(Some(Self {
            kind,
            size: stat.st_size as u64,
            permissions: (stat.st_mode & 0o7777) as _,
            stat: summary,
        }))
    }

    /// Whether it is a file that git would have given other permissions.
    pub fn has_unusual_permissions(&self) -> bool {
        let FileKind::File { executable } = self.kind else {
            return false;
        };
        let requested = if executable { 0o777 } else { 0o666 };
        self.permissions != requested & !umask()
    }
}

pub(super) fn unless_missing<T>(result: rustix::io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(None),
        Err(cause) => Err(cause.into()),
    }
}
