//! A test command that was worked out from a project's manifests.

use serde::Serialize;

#[derive(Clone, Default)]
pub struct Detected {
    /// `Cargo`, `Python`, `npm` and so on.
    pub kind: &'static str,
    /// Where it runs, from the root.
    pub directory: String,
    pub run: String,
    pub setup: Option<String>,
    pub env: Vec<&'static str>,
    /// Commands that print the versions of its tools.
    pub tools: Vec<&'static str>,
    /// A makefile's target may print no report.
    pub reports_tests: bool,
    /// A glob of the report files that it writes.
    pub junit: Option<&'static str>,
    /// What shows that it needs the commit's ancestors and their tags, if anything does.
    pub history: Option<String>,
    /// The patterns of the files that it needs. With none, it needs all.
    pub inputs: Vec<String>,
    /// Why this is the command, in a few short sentences.
    pub why: Vec<String>,
    /// The programs that it starts, which must be installed.
    pub programs: Vec<&'static str>,
    /// What its tools write, which belongs in `.gitignore`.
    pub products: Vec<&'static str>,
    /// The folders below `directory` whose projects it tests as well. An empty name is all of them.
    pub covers: Vec<String>,
}

/// Something that was seen and not used.
#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct Note {
    pub what: String,
    pub why: String,
}
