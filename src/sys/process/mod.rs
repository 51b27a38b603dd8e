//! Children: the commands under test, and the small tools that are asked for a fact.

pub mod interrupt;
mod pager;
mod patient;
mod ssh;
mod supervise;

pub use pager::page;
pub use patient::PatientReader;
pub use ssh::Ssh;
pub use supervise::{Ending, Streams, supervise};

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub type Variables = BTreeMap<OsString, OsString>;

/// How lower layers reach the user, since only the terminal layer prints.
pub trait Sink: Sync {
    /// A chunk of a child's output: stream 0, or 1 for a separate standard error.
    fn output(&self, _stream: usize, _chunk: &[u8]) {}

    /// What is being done now.
    fn progress(&self, _text: &str) {}

    fn warn(&self, _text: &str) {}

    fn streams(&self) -> Streams {
        Streams::Merged
    }

    /// Whether the output goes to someone other than the owner of its secrets.
    fn wants_masked(&self) -> bool {
        false
    }
}

/// Drops everything.
pub struct Silent;

impl Sink for Silent {}

/// Where and how commands run.
#[derive(Clone, Debug, Default)]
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
}

impl Launch {
    /// Runs a quick helper, and gives the start of what it printed.
    pub fn ask(&self, argv: &[String]) -> (Ending, String) {
        const KEPT: usize = 64 << 10;
        let quick = Self {
            streams: Streams::Merged,
            inherit_stdin: false,
            timeout: Some(Duration::from_secs(30)),
            end_stragglers: true,
            ..self.clone()
        };
        let mut output = Vec::new();
        let ending = supervise(argv, &quick, &mut |_, chunk| {
            output.extend(chunk.iter().take(KEPT.saturating_sub(output.len())))
        });
        (ending, String::from_utf8_lossy(&output).into_owned())
    }

    /// Where `program` would be found.
    pub fn locate(&self, program: &str) -> Option<PathBuf> {
        let folders = match self.variables.get(&OsString::from("PATH")) {
            Some(path) if !program.contains('/') => std::env::split_paths(path).collect(),
            _ => vec![PathBuf::new()],
        };
        let candidates = folders
            .into_iter()
            .map(|folder| self.directory.join(folder).join(program));
        candidates
            .into_iter()
            .find(|path| crate::sys::platform::is_executable(path))
    }

    /// Our own environment, in `directory`.
    pub fn inherited(directory: &Path) -> Self {
        Self {
            directory: directory.to_owned(),
            variables: std::env::vars_os().collect(),
            ..Self::default()
        }
    }
}
