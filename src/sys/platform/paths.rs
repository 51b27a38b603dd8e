//! File names as bytes, and the permissions, owners and times of files.

use rustix::fs::{AtFlags, CWD, Mode, OFlags, Timespec, Timestamps, UTIME_NOW};
use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

pub fn path_from(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// Sets a file's times to now.
pub fn touch(path: &Path) -> io::Result<()> {
    let now = Timespec {
        tv_sec: 0,
        tv_nsec: UTIME_NOW,
    };
    let times = Timestamps {
        last_access: now,
        last_modification: now,
    };
    Ok(rustix::fs::utimensat(CWD, path, &times, AtFlags::empty())?)
}

pub fn set_date(path: &Path, since_1970: Duration) -> io::Result<()> {
    fs::File::open(path)?.set_modified(UNIX_EPOCH + since_1970)
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode))
}

pub fn umask() -> u32 {
    static UMASK: LazyLock<u32> = LazyLock::new(|| {
        // It can be read only by setting it.
        let mask = rustix::process::umask(Mode::from_raw_mode(0o077));
        rustix::process::umask(mask);
        mask.as_raw_mode() as _
    });
    *UMASK
}

pub fn mode_of(path: &Path) -> io::Result<u32> {
    Ok(path.metadata()?.mode() & 0o7777)
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
}

/// Whether the current user owns `path` itself.
pub fn is_ours(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|file| file.uid() == rustix::process::geteuid().as_raw())
}

/// Opens a regular file, without following a symlink or hanging on a pipe that has taken its place.
pub fn open_regular(path: &Path) -> io::Result<File> {
    let file = File::options()
        .read(true)
        .custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32)
        .open(path)?;
    if file.metadata()?.is_file() {
        Ok(file)
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

/// Whether both are there, and are links to one file.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    identity(one).is_some_and(|it| Some(it) == identity(other))
}

/// Whether the file at `path` has another name too, through which it could be changed.
pub fn has_other_links(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|file| file.nlink() > 1)
}
