//! Git config: the only place where hosts, keys and remotes are chosen.

use super::command::{Git, RepositoryVariables};
use super::{ByteSlice, Repo};
use crate::model::error::{Error, ErrorCode, OrLog, Result};
use std::path::PathBuf;

/// How git is to read the value of a setting.
#[derive(Clone, Copy)]
pub enum SettingType {
    Text,
    Integer,
    Path,
}

/// A setting from outside any repository.
pub fn global_setting(name: &str, kind: SettingType) -> Result<Option<String>> {
    let git =
        Git::new(&[], "config --includes", RepositoryVariables::Remove).env("GIT_DIR", "/dev/null");
    // Without a default, git cannot tell an unset name from a broken file.
    let (git, unset) = match kind {
        SettingType::Text => (git, ""),
        SettingType::Integer => (git.arg("--type=int"), "-1"),
        SettingType::Path => (git.arg("--type=path"), ""),
    };

    let value = git.args(["--default", unset, "--get", name]).text()?;
    if value == unset {
        Ok(None)
    } else {
        Ok(Some(value))
    }
}

pub fn version() -> Result<String> {
    let line = Git::new(&[], "version", RepositoryVariables::Inherit).text()?;
    Ok(line.trim_start_matches("git version ").to_owned())
}

pub fn colour_is_off() -> bool {
    let setting = Git::new(&[], "config --get color.ui", RepositoryVariables::Inherit).text();
    setting.is_ok_and(|when| {
        ["never", "false", "off", "no", "0"].contains(&when.to_lowercase().as_str())
    })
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

    /// Whether `core.autocrlf` is true or `input`.
    pub(super) fn has_autocrlf(&self) -> bool {
        self.flag("core.autocrlf")
            .unwrap_or_else(|| self.setting("core.autocrlf").is_some())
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
            .or_log(format_args!("read git config {name}"))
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
        self.git("config --local --add").args([name, value]).run()?;
        Ok(true)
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
