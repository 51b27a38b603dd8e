//! One `[check.NAME]` table.

use super::value::{
    InvalidValue, convert, convert_each, convert_optional, duration, outside_repository,
};
use crate::model::receipt::{
    Definition, Expectation, Job, contained, shell_command, validate_glob,
};
use crate::model::verdict::{Code, Platform, Rules};
use serde::Deserialize;
use std::time::Duration;
use toml::Spanned;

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
    /// Patterns of the files that hold its tests. With none, the usual names count.
    pub test_files: Vec<String>,
}

impl Check {
    pub fn job(&self) -> Job {
        let check = if self.name.is_empty() {
            None
        } else {
            Some(self.name.clone())
        };
        Job {
            check,
            definition: self.definition.clone(),
            claim: self.claim.clone(),
            limitations: self.limitations.clone(),
            tools: self.tools.clone(),
            quarantine: self.rules.quarantine.clone(),
            timeout_ms: self.timeout.map(|timeout| timeout.as_millis() as u64),
            ..Job::default()
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rung {
    #[default]
    Validated,
    Deployed,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum WhoRetracts {
    #[default]
    Signer,
    Human,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected a string for `sh -c`, or an array of strings"
)]
enum WrittenCommand {
    Script(String),
    Argv(Vec<String>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CheckTable {
    run: Spanned<WrittenCommand>,
    setup: Option<Spanned<WrittenCommand>>,
    requires: Option<Spanned<WrittenCommand>>,
    teardown: Option<Spanned<WrittenCommand>>,
    directory: Option<Spanned<String>>,
    #[serde(default)]
    expect: Vec<Spanned<String>>,
    junit: Option<Spanned<String>>,
    #[serde(default)]
    env: Vec<Spanned<String>>,
    #[serde(default)]
    history: bool,
    inputs: Option<Spanned<Vec<String>>>,
    confine: Option<Spanned<bool>>,
    test_files: Option<Spanned<Vec<String>>>,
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
    #[serde(default)]
    quarantine: Vec<Spanned<String>>,
    platforms: Option<Spanned<Vec<String>>>,
    #[serde(default)]
    retract: WhoRetracts,
}

impl CheckTable {
    /// Where the table stands in the file.
    pub(super) fn position(&self) -> usize {
        self.run.span().start
    }

    pub(super) fn into_check(self, name: String) -> Result<Check, InvalidValue> {
        let directory = convert_optional(self.directory, folder)?.unwrap_or_default();
        let mut definition = Definition {
            command: convert(self.run, argv)?,
            setup: convert_optional(self.setup, argv)?.unwrap_or_default(),
            requires: convert_optional(self.requires, argv)?.unwrap_or_default(),
            teardown: convert_optional(self.teardown, argv)?.unwrap_or_default(),
            expect: convert_each(self.expect, |text| expectation(text, &directory))?,
            junit: convert_optional(self.junit, |glob| report_glob(glob, &directory))?,
            env: convert_each(self.env, variable)?,
            history: self.history,
            directory,
            ..Definition::default()
        };

        let inputs = convert_optional(self.inputs, |patterns| {
            inputs(patterns, &definition, self.rung)
        })?;
        let unconfined = convert_optional(self.confine, |confine| match inputs {
            Some(_) => Ok(!confine),
            None => Err("`confine` has no meaning without `inputs`".to_owned()),
        })?;
        definition.inputs = inputs.unwrap_or_default();
        definition.unconfined = unconfined.unwrap_or(false);

        let rules = Rules {
            min_tests: self.min_tests,
            max_skipped: self.max_skipped,
            max_age: convert_optional(self.max_age, duration)?,
            clean: self.clean,
            replicas: self.replicas,
            reproducible: self.reproducible,
            quarantine: convert_each(self.quarantine, quarantined_tests)?,
            platforms: convert_optional(self.platforms, platforms)?.unwrap_or_default(),
            only_humans_retract: self.retract == WhoRetracts::Human,
            excused: convert_each(self.tolerate, tolerated_gap)?,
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
            timeout: convert_optional(self.timeout, duration)?,
            test_files: convert_optional(self.test_files, |patterns| {
                file_patterns("test_files", patterns)
            })?
            .unwrap_or_default(),
        })
    }
}

fn argv(command: WrittenCommand) -> Result<Vec<String>, String> {
    match command {
        WrittenCommand::Script(script) if has_no_break_space_in_program(&script) => {
            Err("the name of the command has a no-break space in it".to_owned())
        }
        // A file saved with CRLF must define the same check as one saved with LF.
        WrittenCommand::Script(script) if !script.trim().is_empty() => {
            Ok(shell_command(&script.replace("\r\n", "\n")))
        }
        WrittenCommand::Argv(argv) if !argv.is_empty() => Ok(argv),
        _ => Err("the command is empty".to_owned()),
    }
}

fn has_no_break_space_in_program(script: &str) -> bool {
    let program = script.split_ascii_whitespace().next();
    program.is_some_and(|program| program.contains('\u{a0}'))
}

fn folder(path: String) -> Result<String, String> {
    contained(path.replace('\\', "/")).ok_or_else(|| outside_repository(&path))
}

fn expectation(text: String, directory: &str) -> Result<String, String> {
    Expectation::validate(&text, directory)?;
    Ok(text)
}

fn report_glob(glob: String, directory: &str) -> Result<String, String> {
    validate_glob(&glob, directory)?;
    Ok(glob)
}

/// A gap that the check tolerates, and the words that say why it is excused.
fn tolerated_gap(name: String) -> Result<(Code, String), String> {
    Ok((Code::gap_named(&name)?, "tolerated".to_owned()))
}

fn inputs(
    patterns: Vec<String>,
    definition: &Definition,
    rung: Rung,
) -> Result<Vec<String>, String> {
    let conflicts = [
        (
            definition.history,
            "`history`, which shows every file of every commit",
        ),
        (
            definition.expects_change(),
            "`expect = [\"change\"]`, which is about the working tree",
        ),
        (
            rung == Rung::Deployed,
            "`rung = \"deployed\"`, which is about one commit",
        ),
    ];
    if let Some((_, other)) = conflicts.iter().find(|(applies, _)| *applies) {
        return Err(format!("`inputs` cannot go with {other}"));
    }
    file_patterns("inputs", patterns)
}

/// The value of `key`, which is a list of patterns as in `.gitignore`.
fn file_patterns(key: &str, patterns: Vec<String>) -> Result<Vec<String>, String> {
    if patterns.iter().all(|pattern| pattern.starts_with('!')) {
        return Err(format!(
            "`{key}` names no file; for all files but some, begin with \"*\""
        ));
    }
    for pattern in &patterns {
        let path = pattern.strip_prefix('!').unwrap_or(pattern);
        if path.trim().is_empty() || pattern.starts_with('#') {
            return Err(format!("`{pattern}` is no pattern"));
        }
        if path.split('/').any(|step| step == "." || step == "..") {
            return Err(format!(
                "`{pattern}` has `.` or `..` in it; write it from the root, as in \"/src\""
            ));
        }
    }
    Ok(patterns)
}

fn quarantined_tests(glob: String) -> Result<String, String> {
    if glob.trim().is_empty() {
        return Err("a name in `quarantine` is empty".to_owned());
    }
    Ok(glob)
}

fn platforms(names: Vec<String>) -> Result<Vec<Platform>, String> {
    if names.is_empty() {
        return Err("`platforms` is empty; leave it out if any platform will do".to_owned());
    }
    names.iter().map(|name| Platform::parse(name)).collect()
}

fn variable(entry: String) -> Result<String, String> {
    let name = entry.split('=').next().unwrap_or_default();
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Err(format!("`{entry}` is neither NAME nor NAME=VALUE"));
    }
    Ok(entry)
}
