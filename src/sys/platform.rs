//! Everything that depends on the operating system. Linux and macOS share all but a few lines.

use crate::model::receipt::Digest;
use rayon::prelude::*;
use rustix::fs::{AtFlags, CWD, FileType, OFlags};
use std::ffi::{CStr, OsStr};
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use std::os::unix::fs::symlink;

pub fn path_from(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn host_name() -> String {
    rustix::system::uname()
        .nodename()
        .to_string_lossy()
        .into_owned()
}

/// Tells machines apart without revealing their real id.
pub fn machine_id() -> String {
    let read = |path: &str| {
        std::fs::read_to_string(path)
            .ok()
            .filter(|id| !id.trim().is_empty())
    };
    let id = read("/etc/machine-id")
        .or_else(|| read("/var/lib/dbus/machine-id"))
        .unwrap_or_else(host_name);
    Digest::of(format!("git-receipt {}", id.trim())).hex()[..16].to_owned()
}

/// `$<variable>/git-receipt`, or the same under `$HOME/<fallback>`.
pub fn user_dir(variable: &str, fallback: &str) -> Option<PathBuf> {
    let given = std::env::var_os(variable)
        .map(PathBuf::from)
        .filter(|path| path.is_absolute());
    Some(
        given
            .or_else(|| Some(std::env::home_dir()?.join(fallback)))?
            .join("git-receipt"),
    )
}

/// Whether a person could answer a prompt.
pub fn attended() -> bool {
    io::stderr().is_terminal() && File::open("/dev/tty").is_ok()
}

/// Whether standard output and standard error lead to the same place.
pub fn outputs_coincide() -> bool {
    match (
        rustix::fs::fstat(io::stdout()),
        rustix::fs::fstat(io::stderr()),
    ) {
        (Ok(out), Ok(err)) => (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino),
        _ => false,
    }
}

pub fn touch(path: &Path) -> io::Result<()> {
    let now = rustix::fs::Timespec {
        tv_sec: 0,
        tv_nsec: rustix::fs::UTIME_NOW,
    };
    Ok(rustix::fs::utimensat(
        CWD,
        path,
        &rustix::fs::Timestamps {
            last_access: now,
            last_modification: now,
        },
        AtFlags::empty(),
    )?)
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(mode))
}

pub fn umask() -> u32 {
    static UMASK: std::sync::LazyLock<u32> = std::sync::LazyLock::new(|| {
        // It can be read only by setting it.
        let mask = rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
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

/// Gives the child a session of its own: one process group to end, and no terminal to prompt on.
pub fn detach(command: &mut Command) {
    let in_child = || {
        // Whoever kills our own group would otherwise leave the child running.
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
        Ok(rustix::process::setsid().map(drop)?)
    };
    // SAFETY: both system calls are async-signal-safe and touch no memory.
    unsafe { command.pre_exec(in_child) };
}

/// The arguments and the parent of process `pid`.
pub fn process_info(pid: u32) -> Option<(Vec<String>, u32)> {
    if cfg!(target_os = "linux") {
        let arguments = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        let parent = status
            .lines()
            .find_map(|line| line.strip_prefix("PPid:"))?
            .trim()
            .parse()
            .ok()?;
        return Some((
            String::from_utf8_lossy(&arguments)
                .split('\0')
                .map(str::to_owned)
                .collect(),
            parent,
        ));
    }
    let listing = Command::new("ps")
        .args(["-o", "ppid=,args=", "-p", &pid.to_string()])
        .output()
        .ok()?
        .stdout;
    let listing = String::from_utf8_lossy(&listing);
    let mut words = listing.split_whitespace();
    let parent = words.next()?.parse().ok()?;
    Some((words.map(str::to_owned).collect(), parent))
}

/// Whether this process was started with `signal` ignored.
pub fn ignores(signal: i32) -> bool {
    // SAFETY: all zeroes is a valid sigaction, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

pub fn parent_id() -> u32 {
    std::os::unix::process::parent_id()
}

/// What changes whenever a file does, to the precision that git's index keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FileStat {
    pub changed: (u32, u32),
    pub modified: (u32, u32),
    pub inode: u32,
    pub size: u32,
}

impl FileStat {
    pub fn changed_millis(self) -> i64 {
        i64::from(self.changed.0) * 1000 + i64::from(self.changed.1 / 1_000_000)
    }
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

    fn relative(folder: impl AsFd, path: &Path) -> io::Result<Option<Self>> {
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
        self.permissions != if executable { 0o777 } else { 0o666 } & !umask()
    }
}

fn unless_missing<T>(result: rustix::io::Result<T>) -> io::Result<Option<T>> {
    use rustix::io::Errno;
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(None),
        Err(cause) => Err(cause.into()),
    }
}

/// An open folder. Looking names up in it is much cheaper than resolving whole paths.
pub struct Folder(OwnedFd);

impl Folder {
    /// Nothing if `path` is not a real folder.
    pub fn open(path: &Path) -> io::Result<Option<Self>> {
        Self::relative(CWD, path)
    }

    fn relative(folder: impl AsFd, path: &Path) -> io::Result<Option<Self>> {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        Ok(unless_missing(rustix::fs::openat(
            folder,
            path,
            flags,
            rustix::fs::Mode::empty(),
        ))?
        .map(Self))
    }

    /// Removes what it can of the first `levels` below, on all cores. A symlink swapped in meanwhile is not followed.
    pub fn thin_out(&self, levels: u32) {
        let mut names = Vec::new();
        let _ = self.list(|name| names.push(path_from(name).to_owned()));
        names.retain(|name| {
            rustix::fs::unlinkat(&self.0, name, AtFlags::empty()).is_err() && levels > 1
        });
        names.par_iter().for_each(|name| {
            if let Ok(Some(inner)) = Self::relative(&self.0, name) {
                inner.thin_out(levels - 1);
                let _ = rustix::fs::unlinkat(&self.0, name, AtFlags::REMOVEDIR);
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
            let mut buffer = [std::mem::MaybeUninit::uninit(); 1 << 15];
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

/// Whether the current user owns `path` itself.
pub fn is_ours(path: &Path) -> bool {
    path.symlink_metadata()
        .is_ok_and(|file| file.uid() == rustix::process::geteuid().as_raw())
}
