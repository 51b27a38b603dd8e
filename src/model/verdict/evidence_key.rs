//! What makes a run evidence for a check.

use crate::model::ids::ObjectId;
use crate::model::receipt::{Definition, Receipt};

/// Runs with the same key speak of the same thing: a failure among them stands against a pass, and
/// a pass may answer a failure. Whatever else should tell runs apart, such as a platform, belongs
/// here, and every command then follows.
#[derive(Clone, Copy, Debug)]
pub struct EvidenceKey<'a> {
    pub tree: ObjectId,
    pub definition: &'a Definition,
    /// The tree in question, of which `tree` may be only the inputs.
    pub whole: ObjectId,
}

impl<'a> EvidenceKey<'a> {
    pub fn new(tree: ObjectId, definition: &'a Definition) -> Self {
        Self {
            tree,
            definition,
            whole: tree,
        }
    }

    pub fn as_part_of(self, whole: ObjectId) -> Self {
        Self { whole, ..self }
    }

    /// Nothing for a receipt that records no command, or that names no files.
    pub fn of(receipt: &'a Receipt) -> Option<Self> {
        let key = Self::new(receipt.covered_tree().get()?, receipt.executed()?);
        Some(key.as_part_of(receipt.project_tree().get()?))
    }

    /// The name of the note that holds its runs.
    pub fn note(&self) -> ObjectId {
        self.tree
    }

    pub fn matches(&self, receipt: &Receipt) -> bool {
        // A countersigned run was made by a stranger's code, and is vouched for on one tree only.
        let may_carry = receipt.countersigns.is_none() || receipt.project_tree() == self.whole;
        receipt.covered_tree() == self.tree && may_carry && self.matches_on_any_files(receipt)
    }

    pub fn matches_on_any_files(&self, receipt: &Receipt) -> bool {
        receipt.executed() == Some(self.definition)
    }
}
