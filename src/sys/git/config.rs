//! Git config: the only place where hosts, keys and remotes are chosen.

use super::command::{Git, RepositoryVariables};
use super::config_doubts::plain_path;
use super::error::failed;
use super::{ByteSlice, Repo};
use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::sys::platform;
use gix::config::{File, KeyRef};
use std::collections::BTreeSet;
use std::env;
use std::path::PathBuf;
use std::time::Duration;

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

/// Reads what `git config --list -z` prints: a name, then a line break and a value unless it has
/// none.
fn parse_listing(listing: &[u8]) -> Result<File> {
    let mut config = File::default();
    for entry in listing.split_str("\0") {
        let (name, value) = match entry.split_once_str("\n") {
            Some((name, value)) => (name, Some(value.as_bstr())),
            None => (entry, None),
        };
        let Some(key) = KeyRef::parse_unvalidated(name.as_bstr()) else {
            continue;
        };
        config
            .new_section(key.section_name, key.subsection_name.map(ToOwned::to_owned))
            .map_err(failed("read git's config"))?
            .push(key.value_name, value)
            .map_err(failed("read git's config"))?;
    }
    Ok(config)
}

impl Repo {
    /// Has `read` look at a config that is right about the setting `name`.
    fn read_config<T>(&self, name: &str, read: impl FnOnce(&File) -> T) -> T {
        if self.doubts.cover(name)
            && let Some(listed) = self.listed_config.get_or_init(|| self.list_config())
        {
            return read(listed);
        }
        read(self.gix().config_snapshot().plumbing())
    }

    fn list_config(&self) -> Option<File> {
        let mut git = self.git("config --list -z");
        // Git also matches `includeIf "gitdir:"` against the path by which the user came here.
        if let Some(root) = self.root_as_entered() {
            git = git.env("GIT_DIR", root.join(".git"));
        }
        git.run()
            .and_then(|listing| parse_listing(&listing))
            .or_log("ask git for its config")
    }

    /// The main working tree by the shell's name for it, if the user is at its top.
    fn root_as_entered(&self) -> Option<PathBuf> {
        let entered = PathBuf::from(env::var_os("PWD")?);
        let is_here =
            entered.is_absolute() && entered.join(".git").canonicalize().ok()? == self.git_dir;
        is_here.then_some(entered)
    }

    pub fn setting(&self, name: &str) -> Option<String> {
        self.read_config(name, |config| config.string(name))
            .map(|value| value.to_str_lossy().into_owned())
            .filter(|value| !value.is_empty())
    }

    pub fn settings(&self, name: &str) -> Vec<String> {
        let values = self
            .read_config(name, |config| config.strings(name))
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
        self.read_config(name, |config| config.boolean(name))
            .or_log(format_args!("read git config {name} as true or false"))?
    }

    /// Whether `core.autocrlf` is true or `input`.
    pub(super) fn has_autocrlf(&self) -> bool {
        self.flag("core.autocrlf")
            .unwrap_or_else(|| self.setting("core.autocrlf").is_some())
    }

    /// A number of bytes, with git's `k`, `m` and `g`.
    pub fn size_setting(&self, name: &str) -> Result<Option<u64>> {
        match self.read_config(name, |config| config.integer(name)) {
            Ok(size) if size.is_none_or(|size| size >= 0) => Ok(size.map(i64::unsigned_abs)),
            _ => Err(Error::new(
                ErrorCode::BadConfig,
                format!("git config {name} is not a size"),
                "use a number such as 500m or 2g",
            )),
        }
    }

    /// How long a push or a fetch of receipts may take.
    pub fn network_timeout(&self) -> Result<Duration> {
        const NAME: &str = "receipt.networkTimeout";
        let Some(text) = self.setting(NAME) else {
            return Ok(Duration::from_secs(600));
        };
        humantime::parse_duration(&text)
            .ok()
            .filter(|it| !it.is_zero())
            .ok_or_else(|| {
                Error::new(
                    ErrorCode::BadConfig,
                    format!("git config {NAME} is not a duration above zero"),
                    "write one such as 90s or 20m",
                )
            })
    }

    pub fn path_setting(&self, name: &str) -> Option<PathBuf> {
        self.path_setting_or_empty(name)
            .filter(|path| !path.as_os_str().is_empty())
    }

    fn path_setting_or_empty(&self, name: &str) -> Option<PathBuf> {
        let value = self.read_config(name, |config| config.string(name))?;
        plain_path(&value).or_else(|| self.path_resolved_by_git(&value))
    }

    /// Nothing for an optional file that is missing. The value gets a name of its own, since `git
    /// config` would then fall back on an earlier value, which the rest of git does not.
    fn path_resolved_by_git(&self, value: &[u8]) -> Option<PathBuf> {
        let setting = [b"receipt.resolve=", value].concat();
        let resolved = self
            .git("-c")
            .arg(platform::path_from(&setting))
            .args(["config", "--type=path", "-z", "--get", "receipt.resolve"])
            .run()
            .or_log("have git resolve a path")?;
        Some(platform::path_from(resolved.strip_suffix(b"\0")?).to_owned())
    }

    /// A file or folder that git itself uses. It is relative to where git runs, and an empty value
    /// switches it off.
    pub(super) fn configured_location(&self, name: &str) -> Option<PathBuf> {
        let path = self.path_setting_or_empty(name)?;
        if path.as_os_str().is_empty() {
            return Some("/dev/null".into());
        }
        Some(self.root.as_ref().unwrap_or(&self.git_dir).join(path))
    }

    /// The names in the `[section "name"]` headers of the config.
    pub fn subsections(&self, section: &str) -> BTreeSet<String> {
        self.read_config(&format!("{section}.*"), |config| {
            let sections = config.sections_by_name(section).into_iter().flatten();
            sections
                .filter_map(|found| Some(found.header().subsection_name()?.to_string()))
                .collect()
        })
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
        self.subsections("remote").into_iter().collect()
    }

    /// The folder that git takes hooks from.
    pub fn hooks_dir(&self) -> PathBuf {
        self.configured_location("core.hooksPath")
            .unwrap_or_else(|| self.common_dir.join("hooks"))
    }
}
