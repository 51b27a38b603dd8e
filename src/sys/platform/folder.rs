//! Works on the names in a folder through its file descriptor.

use super::paths::path_from;
use super::stat::{OnDisk, unless_missing};
use crate::model::error::OrLog;
use rayon::prelude::*;
use rustix::fs::{AtFlags, CWD, Mode, OFlags, unlinkat};
use std::ffi::CStr;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;

/// An open folder. Looking names up in it is much cheaper than resolving whole paths.
pub struct Folder(OwnedFd);

impl Folder {
    /// Nothing if `path` is not a real folder.
    pub fn open(path: &Path) -> io::Result<Option<Self>> {
        Self::relative(CWD, path)
    }

    fn relative(folder: impl AsFd, path: &Path) -> io::Result<Option<Self>> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let opened = rustix::fs::openat(folder, path, flags, Mode::empty());
        Ok(unless_missing(opened)?.map(Self))
    }

    /// Removes what it can of the first `levels` below, on all cores. A symlink swapped in
    /// meanwhile is not followed.
    pub fn thin_out(&self, levels: u32) {
        let mut names = Vec::new();
        self.list(|name| names.push(path_from(name).to_owned()))
            .or_log("list a folder to remove");
        // What cannot be unlinked as a file may be a folder.
        names.retain(|name| unlinkat(&self.0, name, AtFlags::empty()).is_err());
        if levels <= 1 {
            return;
        }

        names.par_iter().for_each(|name| {
            if let Ok(Some(inner)) = Self::relative(&self.0, name) {
                inner.thin_out(levels - 1);
                unlinkat(&self.0, name, AtFlags::REMOVEDIR)
                    .or_log(format_args!("remove {} at the first try", name.display()));
            }
        });
    }

    pub fn inspect(&self, name: &[u8]) -> io::Result<Option<OnDisk>> {
        OnDisk::relative(&self.0, path_from(name))
    }

    /// Calls `visit` with each name but `.`, `..` and `.git`.
    pub fn list(&self, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
        let mut offer = |name: &CStr| match name.to_bytes() {
            b"." | b".." | b".git" => {}
            name => visit(name),
        };
        #[cfg(target_os = "linux")]
        {
            const BUFFER_BYTES: usize = 32 << 10;
            let mut buffer = [std::mem::MaybeUninit::uninit(); BUFFER_BYTES];
            let mut entries = rustix::fs::RawDir::new(&self.0, &mut buffer);
            while let Some(entry) = entries.next() {
                offer(entry?.file_name());
            }
        }
        #[cfg(not(target_os = "linux"))]
        for entry in rustix::fs::Dir::read_from(&self.0)? {
            offer(entry?.file_name());
        }
        Ok(())
    }
}
