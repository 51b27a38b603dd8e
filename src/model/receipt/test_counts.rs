//! What a test runner reported.

use super::digest::Digest;
use super::is_default;
use crate::model::text;
use serde::{Deserialize, Serialize};
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tests {
    pub runner: String,
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub build_errors: u64,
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
}

impl Tests {
    pub fn total(&self) -> u64 {
        self.passed
            .saturating_add(self.failed)
            .saturating_add(self.skipped)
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestOutcome {
    Passed,
    Failed,
    Skipped,
}
