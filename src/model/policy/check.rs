//! One `[check.NAME]` table.

use crate::model::receipt::{
    Definition, Expectation, Job, contained, shell_command, validate_glob,
};
use crate::model::verdict::{Code, Rules};
use serde::Deserialize;
use std::time::Duration;
use toml::Spanned;

/// A value that is wrong, and where it stands in the file.
pub(super) type Invalid = (std::ops::Range<usize>, String);

#[derive(Clone, Debug, Default)]
pub struct Check {
    pub name: String,
    pub definition: Definition,
    pub rules: Rules,
    pub required: bool,
    /// Whether a bare `verify` runs it again.
    pub replay: bool,
    pub rung: Rung,
    pub claim: Option<String>,
    pub limitations: Vec<String>,
    pub tools: Vec<String>,
    pub timeout: Option<Duration>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rung {
    #[default]
    Validated,
    Deployed,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a string for `sh -c`, or an array of strings"
)]
enum Command {
    Script(String),
    Argv(Vec<String>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CheckTable {
    run: Spanned<Command>,
    setup: Option<Spanned<Command>>,
    directory: Option<Spanned<String>>,
    #[serde(default)]
    expect: Vec<Spanned<String>>,
    junit: Option<Spanned<String>>,
    #[serde(default)]
    env: Vec<Spanned<String>>,
    required: Option<bool>,
    claim: Option<String>,
    #[serde(default)]
    limitations: Vec<String>,
    #[serde(default)]
    tools: Vec<String>,
    timeout: Option<Spanned<String>>,
    min_tests: Option<u64>,
    max_skipped: Option<u64>,
    max_age: Option<Spanned<String>>,
    #[serde(default)]
    tolerate: Vec<Spanned<String>>,
    #[serde(default)]
    clean: bool,
    #[serde(default)]
    replicas: usize,
    replay: Option<bool>,
    #[serde(default)]
    reproducible: bool,
    #[serde(default)]
    rung: Rung,
}

/// Converts each value, keeping its place for the error.
pub(super) fn each<T, U, C: FromIterator<U>>(
    values: impl IntoIterator<Item = Spanned<T>>,
    convert: impl Fn(T) -> Result<U, String>,
) -> Result<C, Invalid> {
    values
        .into_iter()
        .map(|value| one(value, &convert))
        .collect()
}

pub(super) fn one<T, U>(
    value: Spanned<T>,
    convert: impl Fn(T) -> Result<U, String>,
) -> Result<U, Invalid> {
    let span = value.span();
    convert(value.into_inner()).map_err(|cause| (span, cause))
}

pub(super) fn optional<T, U>(
    value: Option<Spanned<T>>,
    convert: impl Fn(T) -> Result<U, String>,
) -> Result<Option<U>, Invalid> {
    value.map(|value| one(value, convert)).transpose()
}

pub(super) fn duration(text: String) -> Result<Duration, String> {
    humantime::parse_duration(&text)
        .map_err(|_| format!("`{text}` is not a duration such as 90s, 10m or 7d"))
}

fn argv(command: Command) -> Result<Vec<String>, String> {
    match command {
        Command::Script(script)
            if script
                .split_ascii_whitespace()
                .next()
                .is_some_and(|program| program.contains('\u{a0}')) =>
        {
            Err("the name of the command has a no-break space in it".to_owned())
        }
        // A file saved with CRLF must define the same check as one saved with LF.
        Command::Script(script) if !script.trim().is_empty() => {
            Ok(shell_command(&script.replace("\r\n", "\n")))
        }
        Command::Argv(argv) if !argv.is_empty() => Ok(argv),
        _ => Err("the command is empty".to_owned()),
    }
}

fn variable(entry: String) -> Result<String, String> {
    let name = entry.split('=').next().unwrap_or_default();
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Err(format!("`{entry}` is neither NAME nor NAME=VALUE"));
    }
    Ok(entry)
}

impl Check {
    pub fn job(&self) -> Job {
        Job {
            check: Some(self.name.clone()).filter(|name| !name.is_empty()),
            definition: self.definition.clone(),
            claim: self.claim.clone(),
            limitations: self.limitations.clone(),
            tools: self.tools.clone(),
            timeout_ms: self.timeout.map(|timeout| timeout.as_millis() as u64),
            ..Job::default()
        }
    }
}

impl CheckTable {
    pub(super) fn position(&self) -> usize {
        self.run.span().start
    }

    pub(super) fn into_check(self, name: String) -> Result<Check, Invalid> {
        let folder = |path: String| {
            contained(path.replace('\\', "/")).ok_or(format!(
                "`{path}` must be a relative path inside the repository"
            ))
        };
        let directory = optional(self.directory, folder)?.unwrap_or_default();
        let definition = Definition {
            command: one(self.run, argv)?,
            setup: optional(self.setup, argv)?.unwrap_or_default(),
            expect: each(self.expect, |text| {
                Expectation::validate(&text, &directory).map(|()| text)
            })?,
            junit: optional(self.junit, |glob| {
                validate_glob(&glob, &directory).map(|()| glob)
            })?,
            env: each(self.env, variable)?,
            directory,
            ..Definition::default()
        };
        let rules = Rules {
            min_tests: self.min_tests,
            max_skipped: self.max_skipped,
            max_age: optional(self.max_age, duration)?,
            clean: self.clean,
            replicas: self.replicas,
            reproducible: self.reproducible,
            excused: each(self.tolerate, |name| {
                Ok((Code::gap_named(&name)?, "tolerated".to_owned()))
            })?,
        };
        let validates = self.rung == Rung::Validated;
        Ok(Check {
            name,
            definition,
            rules,
            required: self.required.unwrap_or(validates),
            replay: self.replay.unwrap_or(validates),
            rung: self.rung,
            claim: self.claim,
            limitations: self.limitations,
            tools: self.tools,
            timeout: optional(self.timeout, duration)?,
        })
    }
}
