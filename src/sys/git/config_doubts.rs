//! Finds the settings that gix may read otherwise than git does. Git is asked for those, and the
//! rest cost no child process.

use super::{ByteSlice, installation};
use crate::model::error::OrLog;
use crate::sys::platform;
use gix::config::file::SectionRef;
use gix::config::{File, Source};
use std::env;
use std::path::PathBuf;

/// In which git passes `git -c name=value` down.
pub const COMMAND_LINE_VARIABLE: &str = "GIT_CONFIG_PARAMETERS";

pub enum Doubts {
    Everything,
    About(Vec<Name>),
}

/// A setting in any subsection, in lower case.
#[derive(PartialEq)]
pub struct Name {
    section: String,
    variable: String,
}

impl Name {
    fn new(name: &str) -> Self {
        let name = name.to_lowercase();
        Self {
            section: name.split('.').next().unwrap_or_default().to_owned(),
            variable: name.rsplit('.').next().unwrap_or_default().to_owned(),
        }
    }
}

impl Doubts {
    /// `config` is as gix read it, and `command_line` is from `command_line_settings`.
    pub fn find(config: &File, command_line: Option<&[String]>) -> Self {
        match doubted_names(config, command_line) {
            Some(names) if !names.iter().any(is_include) => Self::About(names),
            _ => Self::Everything,
        }
    }

    /// `section.*` stands for any setting of a section.
    pub fn cover(&self, name: &str) -> bool {
        let Self::About(names) = self else {
            return true;
        };
        let wanted = Name::new(name);
        names.iter().any(|name| {
            *name == wanted || (wanted.variable == "*" && name.section == wanted.section)
        })
    }
}

/// Each `name=value` of `git -c`. Nothing if they cannot be read.
pub fn command_line_settings() -> Option<Vec<String>> {
    let quoted = env::var_os(COMMAND_LINE_VARIABLE).unwrap_or_default();
    shell_words::split(quoted.to_str()?).or_log("read the settings of `git -c`")
}

fn is_include(name: &Name) -> bool {
    name.section == "include" || name.section == "includeif"
}

/// Nothing if there is no telling which.
fn doubted_names(config: &File, command_line: Option<&[String]>) -> Option<Vec<Name>> {
    installation::built_in_config()?;
    // Git takes an empty one for unset, and gix for the current folder.
    if env::var_os("XDG_CONFIG_HOME").is_some_and(|folder| folder.is_empty()) {
        return None;
    }

    let mut names: Vec<Name> = command_line?
        .iter()
        .map(|setting| Name::new(setting.split('=').next().unwrap_or_default()))
        .collect();
    for section in config.sections() {
        let kind = section.header().name();
        // Conditions depend on the version of git, the ref backend, and the path by which the
        // repository was reached.
        let is_conditional = kind.eq_ignore_ascii_case(b"includeIf");
        if !is_conditional && !kind.eq_ignore_ascii_case(b"include") {
            continue;
        }
        for value in section.values("path") {
            let path = plain_path(&value)?;
            if is_conditional {
                names.extend(names_in_included_file(&section, path)?);
            }
        }
    }
    Some(names)
}

fn names_in_included_file(includer: &SectionRef, mut path: PathBuf) -> Option<Vec<Name>> {
    if path.is_relative() {
        path = includer.meta().path.as_ref()?.parent()?.join(path);
    }
    if !path.exists() {
        return Some(Vec::new());
    }

    let file = File::from_path_no_includes(path, Source::User).or_log("read an included config")?;
    let mut names = Vec::new();
    for section in file.sections() {
        for variable in section.value_names() {
            names.push(Name::new(&format!(
                "{}.{variable}",
                section.header().name()
            )));
        }
    }
    Some(names)
}

/// The path that a setting's value stands for. Nothing for the forms that only git can resolve:
/// `~user/`, `%(prefix)/` and `:(optional)`.
pub fn plain_path(value: &[u8]) -> Option<PathBuf> {
    if let Some(rest) = value.strip_prefix(b"~/") {
        let mut path = env::var_os("HOME")?;
        path.push("/");
        path.push(platform::path_from(rest));
        return Some(path.into());
    }
    let is_special = ["~", "%(", ":("]
        .iter()
        .any(|start| value.starts_with_str(start));
    (!is_special).then(|| platform::path_from(value).to_owned())
}
