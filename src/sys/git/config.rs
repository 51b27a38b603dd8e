//! Git config: the only place where hosts, keys and remotes are chosen.

use super::command::Git;
use super::{ByteSlice, Repo};
use crate::model::error::{Error, ErrorCode, Result};
use std::path::PathBuf;

/// What `git -c name=value` passed down. gix does not read it by itself.
pub(super) fn command_line_settings() -> Vec<String> {
    std::env::var("GIT_CONFIG_PARAMETERS")
        .ok()
        .and_then(|quoted| shell_words::split(&quoted).ok())
        .unwrap_or_default()
}

/// A setting from outside any repository. `kind` is a `git config --type`, or empty for text.
pub fn global_setting(name: &str, kind: &str) -> Result<Option<String>> {
    let git = Git::new(&[], "config --includes", true).env("GIT_DIR", "/dev/null");
    let git = if kind.is_empty() {
        git
    } else {
        git.arg(format!("--type={kind}"))
    };
    // Without a default, git cannot tell an unset name from a broken file.
    let unset = if kind == "int" { "-1" } else { "" };
    Ok(Some(git.args(["--default", unset, "--get", name]).text()?).filter(|value| value != unset))
}

/// The pager that git itself would use here, if any.
pub fn pager() -> Option<String> {
    Git::new(&[], "var GIT_PAGER", false)
        .text()
        .ok()
        .filter(|pager| !pager.is_empty() && pager != "cat")
}

pub fn version() -> Result<String> {
    Ok(Git::new(&[], "version", false)
        .text()?
        .trim_start_matches("git version ")
        .to_owned())
}

impl Repo {
    pub fn setting(&self, name: &str) -> Option<String> {
        self.gix()
            .config_snapshot()
            .string(name)
            .map(|value| value.to_str_lossy().into_owned())
            .filter(|value| !value.is_empty())
    }

    pub fn settings(&self, name: &str) -> Vec<String> {
        let values = self
            .gix()
            .config_snapshot()
            .plumbing()
            .strings(name)
            .unwrap_or_default();
        let values: Vec<String> = values
            .iter()
            .map(|value| value.to_str_lossy().into_owned())
            .collect();
        // As elsewhere in git, an empty value clears the list so far.
        values
            .rsplit(String::is_empty)
            .next()
            .unwrap_or_default()
            .to_vec()
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.gix().config_snapshot().boolean(name)
    }

    /// A number of bytes, with git's `k`, `m` and `g`.
    pub fn size_setting(&self, name: &str) -> Result<Option<u64>> {
        match self.gix().config_snapshot().try_integer(name) {
            Ok(size) if size.is_none_or(|size| size >= 0) => Ok(size.map(i64::unsigned_abs)),
            _ => Err(Error::new(
                ErrorCode::BadConfig,
                format!("git config {name} is not a size"),
                "use a number such as 500m or 2g",
            )),
        }
    }

    pub fn path_setting(&self, name: &str) -> Option<PathBuf> {
        self.gix()
            .config_snapshot()
            .trusted_path(name)
            .ok()
            .flatten()
    }

    /// Adds `value` to a setting of this repository, unless it is there. Says whether it did.
    pub fn add_setting(&self, name: &str, value: &str) -> Result<bool> {
        // Our own view of the config dates from when the repository was opened.
        let written_since = || {
            self.git("config --local --fixed-value --get")
                .args([name, value])
                .run()
                .is_ok()
        };
        if self.settings(name).iter().any(|present| present == value) || written_since() {
            return Ok(false);
        }
        self.git("config --local --add")
            .args([name, value])
            .run()
            .map(|_| true)
    }

    /// Removes `value` from a setting of this repository. Says whether it was there.
    pub fn remove_setting(&self, name: &str, value: &str) -> bool {
        self.git("config --local --fixed-value --unset-all")
            .args([name, value])
            .run()
            .is_ok()
    }

    pub fn remotes(&self) -> Vec<String> {
        self.gix()
            .remote_names()
            .iter()
            .map(|name| name.to_str_lossy().into_owned())
            .collect()
    }

    /// The folder that git takes hooks from.
    pub fn hooks_dir(&self) -> PathBuf {
        let base = self.root.as_ref().unwrap_or(&self.git_dir);
        self.path_setting("core.hooksPath")
            .map_or_else(|| self.common_dir.join("hooks"), |path| base.join(path))
    }
}

pub fn colour_is_off() -> bool {
    let setting = super::command::Git::new(&[], "config --get color.ui", false).text();
    setting.is_ok_and(|when| {
        ["never", "false", "off", "no", "0"].contains(&when.to_lowercase().as_str())
    })
}
