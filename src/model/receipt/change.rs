//! What `verify --against` found out about a change.

use super::digest::Digest;
use super::is_default;
use super::session::ClaimReason;
use crate::model::ids::{ObjectId, stated_or_null};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChangeReport {
    /// The commit that the receipt's files were compared with.
    #[serde(deserialize_with = "stated_or_null")]
    pub base: Option<ObjectId>,
    pub checks: Vec<ChangeUnderCheck>,
    /// The checks that report tests, and that were not asked.
    #[serde(skip_serializing_if = "is_default")]
    pub left_out: Vec<String>,
}

/// What one check's tests show of the change.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ChangeUnderCheck {
    pub name: String,
    /// What was seen, in sentences.
    pub findings: Vec<String>,
    pub reasons: Vec<ClaimReason>,
    pub limitations: Vec<String>,
    /// Some of the tests that pass now, and fail on the base's code.
    pub fail_without: Vec<String>,
    /// How many of the base's tests pass on the new code, if they were run.
    pub earlier_passed: Option<u64>,
    /// Some of the base's tests that passed there, and fail on the new code.
    pub earlier_failed: Vec<BrokenTest>,
    /// The experiments and runs that this rests on.
    pub receipts: Vec<Digest>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct BrokenTest {
    pub name: String,
    /// The edit that keeps its failure from showing.
    pub hidden_by: Option<String>,
}

impl ChangeReport {
    /// Every text that can hold the project's own words.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        let mut texts = Vec::new();
        for check in &mut self.checks {
            texts.extend(&mut check.findings);
            texts.extend(check.reasons.iter_mut().map(|reason| &mut reason.detail));
            texts.extend(&mut check.limitations);
            texts.extend(&mut check.fail_without);
            for test in &mut check.earlier_failed {
                texts.push(&mut test.name);
                texts.extend(&mut test.hidden_by);
            }
        }
        texts
    }
}
