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
}

impl<'a> EvidenceKey<'a> {
    pub fn new(tree: ObjectId, definition: &'a Definition) -> Self {
        Self { tree, definition }
    }

    /// Nothing for a receipt that records no command, or that names no files.
    pub fn of(receipt: &'a Receipt) -> Option<Self> {
        Some(Self::new(
            receipt.covered_tree().get()?,
            receipt.executed()?,
        ))
    }

    /// The name of the note that holds its runs.
    pub fn note(&self) -> ObjectId {
        self.tree
    }

    pub fn matches(&self, receipt: &Receipt) -> bool {
        receipt.covered_tree() == self.tree && self.matches_on_any_files(receipt)
    }

    pub fn matches_on_any_files(&self, receipt: &Receipt) -> bool {
        receipt.executed() == Some(self.definition)
    }
}
