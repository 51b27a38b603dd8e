//! Which machine this is, and where the user's own files go.

use crate::model::receipt::Digest;
use std::env;
use std::ffi::CStr;
use std::path::PathBuf;

const MACHINE_ID_DIGITS: usize = 16;

pub fn host_name() -> String {
    rustix::system::uname()
        .nodename()
        .to_string_lossy()
        .into_owned()
}

/// Tells machines apart without revealing their real id.
pub fn machine_id() -> String {
    let id = real_machine_id().unwrap_or_else(host_name);
    Digest::of(format!("git-receipt {}", id.trim())).hex()[..MACHINE_ID_DIGITS].to_owned()
}

#[cfg(not(target_os = "macos"))]
fn real_machine_id() -> Option<String> {
    use crate::model::error::OrLog;
    let read = |path| {
        std::fs::read_to_string(path)
            .or_log(format_args!("read {path}"))
            .filter(|id| !id.trim().is_empty())
    };
    ["/etc/machine-id", "/var/lib/dbus/machine-id"]
        .into_iter()
        .find_map(read)
}

/// The hardware's UUID. A Mac's host name would not do, since it changes with the network.
#[cfg(target_os = "macos")]
fn real_machine_id() -> Option<String> {
    let mut uuid = [0u8; 16];
    let patience = libc::timespec {
        tv_sec: 1,
        tv_nsec: 0,
    };
    // SAFETY: the call writes the 16 bytes of a UUID, and only reads `patience`.
    let status = unsafe { libc::gethostuuid(uuid.as_mut_ptr(), &patience) };
    (status == 0).then(|| faster_hex::hex_string(&uuid))
}

/// `$<variable>/git-receipt`, or the same under `$HOME/<fallback>`.
pub fn user_dir(variable: &str, fallback: &str) -> Option<PathBuf> {
    let base = match env::var_os(variable).map(PathBuf::from) {
        Some(given) if given.is_absolute() => given,
        _ => env::home_dir()?.join(fallback),
    };
    Some(base.join("git-receipt"))
}

/// The login name. Nothing in a container that knows none for this user.
pub fn user_name() -> Option<String> {
    if let Some(name) = env::var("USER").ok().filter(|name| !name.is_empty()) {
        return Some(name);
    }
    // SAFETY: the entry is null or valid until the next such call, and no other code makes one.
    unsafe {
        let entry = libc::getpwuid(libc::geteuid()).as_ref()?;
        Some(CStr::from_ptr(entry.pw_name).to_string_lossy().into_owned())
    }
}
