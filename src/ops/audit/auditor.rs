//! The state that the steps of an audit share.

use super::copies::Copies;
use super::findings::{AuditFinding, AuditFindings, RefFinding};
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use std::collections::{BTreeMap, HashSet};

/// Is called with what is being checked, how much of it is done, and how much there is.
pub type OnProgress<'a> = &'a dyn Fn(&'static str, u64, u64);

/// Collects what one pass over the record finds.
pub struct Auditor {
    pub policy: String,
    pub copies: Copies,
    pub findings: AuditFindings,
    /// By their identities.
    pub ref_findings: BTreeMap<Digest, RefFinding>,
    /// The identities of the findings that earlier repairs set aside.
    pub set_aside: HashSet<Digest>,
    /// The ledger's copies that the local store lacks.
    pub unstored: HashSet<Digest>,
    /// What the note on each commit says, as the digests of its lines without their ids.
    pub commit_lines: BTreeMap<ObjectId, HashSet<Digest>>,
}

impl Auditor {
    /// Findings with the same `subject` are kept once.
    pub fn add_ref_finding(&mut self, subject: impl AsRef<[u8]>, finding: AuditFinding) {
        self.add_damaged_copy(subject, finding, Vec::new());
    }

    /// The same for a line that may be a damaged copy of one of `claimed_ids`.
    pub fn add_damaged_copy(
        &mut self,
        subject: impl AsRef<[u8]>,
        finding: AuditFinding,
        claimed_ids: Vec<Digest>,
    ) {
        let identity = Digest::of(subject);
        self.ref_findings.entry(identity).or_insert(RefFinding {
            identity,
            finding,
            claimed_ids,
        });
    }

    /// The receipt that a finding is about a damaged copy of, if a sound copy is known.
    pub fn original_of(&self, found: &RefFinding) -> Option<Digest> {
        found
            .claimed_ids
            .iter()
            .copied()
            .find(|id| self.copies.receipts.contains_key(id))
    }

    /// Whether setting it aside would hide no loss.
    pub fn is_harmless(&self, found: &RefFinding) -> bool {
        found.claimed_ids.is_empty() || self.original_of(found).is_some()
    }
}
