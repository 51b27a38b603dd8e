//! Where and how commands run.

use super::cancellation::Cancellation;
use crate::sys::platform;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub type Variables = BTreeMap<OsString, OsString>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Streams {
    /// One pipe for both, which keeps their order.
    #[default]
    Merged,
    Separate,
    /// A pseudo-terminal, so that the command shows colour and progress.
    Terminal,
}

#[derive(Clone, Debug)]
pub struct Launch {
    pub directory: PathBuf,
    /// The whole environment.
    pub variables: Variables,
    /// Put before every argv.
    pub wrapper: Vec<String>,
    pub streams: Streams,
    /// Otherwise standard input is empty.
    pub inherit_stdin: bool,
    pub timeout: Option<Duration>,
    /// End what a command leaves running even if it finished normally.
    pub end_stragglers: bool,
    pub cancellation: Cancellation,
}

impl Launch {
    pub fn new(directory: PathBuf, variables: Variables, cancellation: &Cancellation) -> Self {
        Self {
            directory,
            variables,
            wrapper: Vec::new(),
            streams: Streams::default(),
            inherit_stdin: false,
            timeout: None,
            end_stragglers: false,
            cancellation: cancellation.clone(),
        }
    }

    /// Our own environment, in `directory`.
    pub fn inherited(directory: &Path, cancellation: &Cancellation) -> Self {
        Self::new(directory.to_owned(), env::vars_os().collect(), cancellation)
    }

    /// Gives the command a pipe where it would have had a terminal.
    pub fn withhold_terminal(&mut self) {
        if self.streams == Streams::Terminal {
            self.streams = Streams::Merged;
        }
    }

    /// Empty if it is not set.
    pub fn variable(&self, name: &str) -> Cow<'_, str> {
        let value = self.variables.get(OsStr::new(name));
        value
            .map(|value| value.to_string_lossy())
            .unwrap_or_default()
    }

    /// Puts `options` after those that the variable has.
    pub fn add_options(&mut self, name: &str, options: &str) {
        let all = format!("{} {options}", self.variable(name));
        self.variables.insert(name.into(), all.trim_start().into());
    }

    /// Where `program` would be found.
    pub fn locate(&self, program: &str) -> Option<PathBuf> {
        let folders = match self.variables.get(&OsString::from("PATH")) {
            Some(path) if !program.contains('/') => env::split_paths(path).collect(),
            _ => vec![PathBuf::new()],
        };
        let candidates = folders
            .into_iter()
            .map(|folder| self.directory.join(folder).join(program));
        candidates
            .into_iter()
            .find(|path| platform::is_executable(path))
    }
}
