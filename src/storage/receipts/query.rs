//! The one way to ask the store for evidence. A note also holds near misses, and anyone can file
//! anything in it, so only the signed fields of a receipt decide what it is evidence for.

use super::store::Store;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::{FORMAT, Kind, Receipt, Signed};
use crate::model::verdict::{Code, EvidenceKey, Reason};
use std::sync::Arc;

/// Some of the receipts of one note, newest first.
pub struct Matches {
    note: Arc<[Signed]>,
    positions: Vec<usize>,
    unread: Option<String>,
}

impl Matches {
    /// Set if part of the note could not be read. That part may hold a failure.
    pub fn doubt(&self) -> Option<Reason> {
        let why = self.unread.as_ref()?;
        Some(Code::StoreUnreadable.because(format!(
            "some receipts on these files could not be read: {why}"
        )))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Signed> {
        self.positions.iter().map(|position| &self.note[*position])
    }
}

impl Store {
    /// The runs and replays that are evidence for `key`, whoever signed them.
    pub fn runs(&self, key: EvidenceKey) -> Result<Matches> {
        self.select(key.note(), |receipt| key.matches(receipt))
    }

    /// The same, and the retractions on those files: all that a verdict is made from.
    pub fn runs_and_retractions(&self, key: EvidenceKey) -> Result<Matches> {
        self.select(key.note(), |receipt| {
            key.matches(receipt) || receipt.kind == Kind::Retraction
        })
    }

    /// The receipts that may be runs for `key`, in a form that is beyond this version.
    pub fn unknown_runs(&self, key: EvidenceKey, check: &str) -> Result<Matches> {
        let mut matches = self.select(key.note(), |receipt| {
            // Of a later format, only the files and the name of the check can be read.
            let may_be_run = receipt.format != FORMAT
                && receipt.check.as_deref().is_none_or(|name| name == check);
            may_be_run || (!receipt.critical.is_empty() && key.matches(receipt))
        })?;
        let Matches {
            note, positions, ..
        } = &mut matches;
        positions.retain(|position| note[*position].unknown_format().is_some());
        Ok(matches)
    }

    /// The runs, and those on nearly those files that are filed with them.
    pub fn runs_and_near_misses(&self, key: EvidenceKey) -> Result<Matches> {
        self.select(key.note(), |receipt| key.matches_on_any_files(receipt))
    }

    /// The experiments with that command on those files, whoever signed them.
    pub fn experiments(&self, key: EvidenceKey) -> Result<Matches> {
        self.select(key.note(), |receipt| {
            receipt.kind == Kind::Experiment
                && receipt.workspace_before == key.tree
                && receipt.definition.as_ref() == Some(key.definition)
        })
    }

    /// The receipts of every other kind that were made on exactly `tree`.
    pub fn covering(&self, tree: ObjectId) -> Result<Matches> {
        self.select(tree, |receipt| {
            receipt.project_tree() == tree && receipt.kind != Kind::Experiment
        })
    }

    fn select(&self, name: ObjectId, wanted: impl Fn(&Receipt) -> bool) -> Result<Matches> {
        let note = self.filed_under(name)?;
        let positions = (0..note.len())
            .filter(|position| wanted(&note[*position].receipt))
            .collect();
        Ok(Matches {
            note,
            positions,
            unread: self.unread_on(name),
        })
    }
}
