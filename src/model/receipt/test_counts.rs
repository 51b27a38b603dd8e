//! What a test runner reported.

use super::digest::Digest;
use super::is_default;
use super::test_names::{NameDigests, is_fixture, steady_name};
use crate::model::text;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tests {
    pub runner: String,
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub build_errors: u64,
    /// Digests of the names of the files that could not be loaded, where the runner tells.
    #[serde(skip_serializing_if = "is_default")]
    pub unloaded: BTreeSet<String>,
    /// How many subtests ran inside tests that count as one.
    #[serde(skip_serializing_if = "is_default")]
    pub subtests_run: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub cached: bool,
    /// A runner stopped before the end of its tests.
    #[serde(skip_serializing_if = "is_default")]
    pub unfinished: bool,
    /// The variables, settings, state and markers that left tests out.
    #[serde(skip_serializing_if = "is_default")]
    pub filtered_by: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub outcomes_digest: Option<Digest>,
    #[serde(skip_serializing_if = "is_default")]
    pub failing: Vec<String>,
    /// In a replay: how many of the failing tests had passed in the original, where that is known.
    #[serde(skip_serializing_if = "is_default")]
    pub regressed: Option<u64>,
    /// Present if every test was named.
    #[serde(skip_serializing_if = "is_default")]
    pub name_digests: Option<NameDigests>,
    /// Tests failed, and the command still did all that it does when they pass.
    #[serde(skip_serializing_if = "is_default")]
    pub ran_to_end: bool,
    /// Otherwise, why it may not have.
    #[serde(skip_serializing_if = "is_default")]
    pub stopped_because: Option<String>,
}

impl Tests {
    pub fn total(&self) -> u64 {
        self.passed
            .saturating_add(self.failed)
            .saturating_add(self.skipped)
    }

    /// How many were not skipped.
    pub fn ran(&self) -> u64 {
        self.passed.saturating_add(self.failed)
    }

    /// How many of the failures are of fixtures, and so of no one test.
    pub fn failed_fixtures(&self) -> u64 {
        self.failing.iter().filter(|name| is_fixture(name)).count() as u64
    }

    /// Whether `failing` has a name for each test that failed.
    pub fn names_every_failure(&self) -> bool {
        self.failing.len() as u64 >= self.failed
    }

    /// `failing`, without what varies from run to run.
    pub fn steady_failing(&self) -> BTreeSet<String> {
        self.failing
            .iter()
            .map(|name| steady_name(name).into_owned())
            .collect()
    }

    pub fn has_runner(&self, name: &str) -> bool {
        self.runner.split('+').any(|runner| runner == name)
    }

    pub fn ran_nothing(&self) -> bool {
        self.passed == 0 && self.failed == 0 && self.build_errors == 0
    }

    /// `212 passed, 3 skipped`.
    pub fn counts(&self) -> String {
        let mut counts = format!("{} passed", self.passed);
        for (number, word) in [(self.failed, "failed"), (self.skipped, "skipped")] {
            if number > 0 {
                counts += &format!(", {number} {word}");
            }
        }
        if self.build_errors > 0 {
            counts += &format!(", {}", text::count(self.build_errors, "build error"));
        }
        counts
    }
}

/// A tool that gave what it had kept from earlier.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CachedBy {
    pub tool: String,
    /// What makes it do the work again.
    pub cure: String,
}

/// A run on the same files in which tests failed, as a later run is told of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EarlierFailure {
    pub id: Digest,
    pub tests: Tests,
}
