//! Rechecks the whole record offline: ids, signatures, chain links, notes and evidence.
//! See docs/guides/audit.md.

mod auditor;
mod chain;
mod commit_notes;
mod copies;
mod evidence;
mod findings;
mod recheck;
mod repair;
mod report;
mod stored_lines;
#[cfg(test)]
mod tests;

pub use findings::{AuditFinding, NextStep, Severity};
pub use recheck::audit;
pub use repair::repair;
pub use report::Audit;
