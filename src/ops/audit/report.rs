//! What an audit reports.

use super::findings::{AuditFinding, FindingKind};
use serde::Serialize;
use std::collections::BTreeMap;
#[derive(Debug, Serialize)]
pub struct Audit {
    pub verified: u64,
    pub unverifiable: u64,
    pub failed: u64,
    /// The worst first.
    pub findings: Vec<AuditFinding>,
    /// How many there are of each kind, listed or not.
    pub totals: BTreeMap<FindingKind, u64>,
    pub policy: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repaired: Option<Repaired>,
}

#[derive(Debug, Serialize)]
pub struct Repaired {
    /// Receipts that were put back in the local store.
    pub restored: usize,
    /// Findings about lines that stay where they are, and no longer count.
    pub set_aside: usize,
}
