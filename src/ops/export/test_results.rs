//! A receipt as a test result, for the formats that are about tests.

use crate::model::ids::ObjectId;
use crate::model::receipt::TestOutcome;
use crate::model::verdict::CheckResult;
use crate::ops::check::JudgedReceipt;
use crate::ops::sync::find_evidence;
use crate::storage::evidence::Outcomes;
use crate::sys::git::Repo;

impl JudgedReceipt {
    /// Every test's outcome, or else the failures that the receipt itself names. Nothing if the
    /// signer is not trusted.
    pub fn outcomes(&self, repo: &Repo) -> Outcomes {
        let receipt = &self.signed.receipt;
        let Some(tests) = &receipt.tests else {
            return Vec::new();
        };
        if !self.trusted() {
            return Vec::new();
        }

        if tests.outcomes_digest.is_some()
            && let Some(bundle) = find_evidence(repo, receipt)
            && let Some(outcomes) = bundle.outcomes()
        {
            return outcomes;
        }
        tests
            .failing
            .iter()
            .map(|name| (name.clone(), TestOutcome::Failed))
            .collect()
    }

    /// The receipt as if it were a check of its own.
    pub fn as_check(&self, commit: Option<ObjectId>) -> CheckResult {
        let receipt = &self.signed.receipt;
        let name = Some(receipt.label().to_owned());
        let mut check =
            CheckResult::new(name, commit, receipt.covered_tree(), self.judgement.clone());
        check.receipts = vec![self.signed.id()];
        check.decisive = Some(self.signed.clone());
        check
    }
}
