//! What is run and what must hold afterwards. Equal definitions are the same check.

use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Component, Path};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Definition {
    pub command: Vec<String>,
    /// Relative to the root; empty for the root itself.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub directory: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub setup: Vec<String>,
    /// Runs before the command. If it fails, the command does not run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requires: Vec<String>,
    /// Runs last, however the run ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub teardown: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub expect: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub junit: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<String>,
    /// Whether a fresh checkout gets the commit's ancestors, their tags and the default branch.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub history: bool,
    /// Patterns of the only files that count for it. With none, all files do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
    /// It has `inputs`, and still runs among all the files.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unconfined: bool,
    /// Keys from a later version. They make a definition differ from any that this one knows.
    #[serde(flatten)]
    pub unknown: BTreeMap<String, serde_json::Value>,
}

impl Definition {
    pub fn expectations(&self) -> impl Iterator<Item = Expectation<'_>> {
        self.expect
            .iter()
            .filter_map(|text| Expectation::parse(text))
    }

    /// Whether it runs where only its inputs exist.
    pub fn is_confined(&self) -> bool {
        !self.inputs.is_empty() && !self.unconfined
    }

    pub fn expects_tests(&self) -> bool {
        self.junit.is_some() || self.expectations().any(|it| it == Expectation::Tests)
    }

    pub fn expects_change(&self) -> bool {
        self.expectations()
            .any(|expectation| matches!(expectation, Expectation::Change(_)))
    }

    /// Whether its exit code follows a shell's conventions for signals and missing commands.
    pub fn runs_under_shell(&self) -> bool {
        const SHELLS: &[&str] = &[
            "sh", "bash", "dash", "zsh", "ksh", "env", "npm", "npx", "pnpm", "yarn",
        ];
        let program = self
            .command
            .first()
            .and_then(|program| program.rsplit('/').next());
        program.is_some_and(|program| SHELLS.contains(&program) || program.ends_with(".sh"))
    }

    pub fn command_line(&self) -> String {
        command_line(&self.command)
    }

    /// Everything that makes this definition what it is, on one line.
    pub fn describe(&self) -> String {
        let parts = [
            ("directory", self.directory.clone()),
            ("setup", command_line(&self.setup)),
            ("requires", command_line(&self.requires)),
            ("teardown", command_line(&self.teardown)),
            ("expect", self.expect.join(", ")),
            ("junit", self.junit.clone().unwrap_or_default()),
            ("env", self.env.join(", ")),
            ("inputs", self.inputs.join(", ")),
        ];
        let mut line = format!("`{}`", self.command_line());
        for (name, value) in parts {
            if !value.is_empty() {
                line += &format!(" [{name}: {value}]");
            }
        }
        if self.unconfined {
            line += " [not confined]";
        }
        if self.history {
            line += " [history]";
        }
        line
    }
}

pub fn shell_command(script: &str) -> Vec<String> {
    ["sh", "-c", script].map(str::to_owned).into()
}

/// An argv as a person would type it.
pub fn command_line(argv: &[String]) -> String {
    match argv {
        [shell, flag, script] if shell == "sh" && flag == "-c" => script.trim().to_owned(),
        _ => shell_words::join(argv),
    }
}

/// `path` without `.` and `..` parts, or nothing if it leaves the folder that it is relative to.
pub fn contained(path: impl AsRef<Path>) -> Option<String> {
    let mut parts = Vec::new();
    for component in path.as_ref().components() {
        match component {
            Component::Normal(part) => parts.push(part.to_str()?),
            Component::CurDir => {}
            Component::ParentDir => {
                parts.pop()?;
            }
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(parts.join("/"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expectation<'a> {
    Exit,
    Tests,
    Change(Option<&'a str>),
    File(&'a str),
    Output(&'a str),
    Probe(&'a str),
}

impl<'a> Expectation<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        Some(match text.split_once(':') {
            None if text == "exit" => Self::Exit,
            None if text == "tests" => Self::Tests,
            None if text == "change" => Self::Change(None),
            None | Some((_, "")) => return None,
            Some(("change", path)) => Self::Change(Some(path)),
            Some(("file", glob)) => Self::File(glob),
            Some(("output", pattern)) => Self::Output(pattern),
            Some(("probe", script)) => Self::Probe(script),
            Some(_) => return None,
        })
    }

    /// Why `text` could never be evaluated by a command that runs in `directory`.
    pub fn validate(text: &str, directory: &str) -> Result<(), String> {
        match Expectation::parse(text) {
            None => Err(format!(
                "`{text}` is not an expectation; they are exit, tests, change[:PATH], file:GLOB, \
                 output:REGEX and probe:CMD"
            )),
            Some(Expectation::Change(Some(path))) => validate_path(path, directory),
            Some(Expectation::File(pattern)) => validate_glob(pattern, directory),
            Some(Expectation::Output(pattern)) => {
                output_pattern(pattern)?;
                Ok(())
            }
            Some(_) => Ok(()),
        }
    }
}

fn validate_path(path: &str, directory: &str) -> Result<(), String> {
    match contained(Path::new(directory).join(path)) {
        Some(_) => Ok(()),
        None => Err(format!(
            "`{path}` must be a relative path inside the repository"
        )),
    }
}

pub fn validate_glob(pattern: &str, directory: &str) -> Result<(), String> {
    validate_path(pattern, directory)?;
    match glob::Pattern::new(pattern) {
        Ok(_) => Ok(()),
        Err(cause) => Err(format!("`{pattern}` is not a glob: {}", cause.msg)),
    }
}

pub fn output_pattern(pattern: &str) -> Result<Regex, String> {
    let built = RegexBuilder::new(pattern)
        .multi_line(true)
        .crlf(true)
        .build();
    built.map_err(|cause| {
        // The message draws the pattern on several lines before it says what is wrong.
        let message = cause.to_string();
        let why = message.rsplit("error: ").next().unwrap_or_default();
        format!("`{pattern}` is not a regular expression ({why})")
    })
}
