//! Which machine this is, and where the user's own files go.

use crate::model::error::OrLog;
use crate::model::receipt::Digest;
use std::path::PathBuf;
use std::{env, fs};

const MACHINE_ID_FILES: [&str; 2] = ["/etc/machine-id", "/var/lib/dbus/machine-id"];
const MACHINE_ID_DIGITS: usize = 16;

pub fn host_name() -> String {
    rustix::system::uname()
        .nodename()
        .to_string_lossy()
        .into_owned()
}

/// Tells machines apart without revealing their real id.
pub fn machine_id() -> String {
    let id = MACHINE_ID_FILES
        .into_iter()
        .find_map(read_id)
        .unwrap_or_else(host_name);
    Digest::of(format!("git-receipt {}", id.trim())).hex()[..MACHINE_ID_DIGITS].to_owned()
}

fn read_id(path: &str) -> Option<String> {
    fs::read_to_string(path)
        .or_log(format_args!("read {path}"))
        .filter(|id| !id.trim().is_empty())
}

/// `$<variable>/git-receipt`, or the same under `$HOME/<fallback>`.
pub fn user_dir(variable: &str, fallback: &str) -> Option<PathBuf> {
    let base = match env::var_os(variable).map(PathBuf::from) {
        Some(given) if given.is_absolute() => given,
        _ => env::home_dir()?.join(fallback),
    };
    Some(base.join("git-receipt"))
}
