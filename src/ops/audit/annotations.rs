//! Rechecks the notes on commits: `git log` must not say what no receipt says.

use super::findings::Kind;
use super::survey::{Progress, Survey};
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::storage::receipts::Inspection;
use std::collections::BTreeMap;

/// The receipts that notes name and that were not seen, by the start of their ids, each with where.
pub type Unseen = BTreeMap<String, String>;

/// The ids that start with these hex digits.
pub fn ids_starting(short: &str) -> Option<std::ops::RangeInclusive<Digest>> {
    Some(Digest::from_hex(&format!("{short:0<64}"))?..=Digest::from_hex(&format!("{short:f<64}"))?)
}

impl Survey {
    pub fn read_annotations(
        &mut self,
        inspection: &Inspection,
        refs: &[(String, ObjectId)],
        progress: Progress,
    ) -> Unseen {
        let (notes, mut unseen) = (self.current_notes(inspection, refs), Unseen::new());
        for (done, shelved) in notes.iter().enumerate() {
            progress("notes", done as u64, notes.len() as u64);
            // A note may be on a commit that was never fetched.
            let commit = Some(shelved.note.name).filter(|commit| inspection.repo.has(*commit));
            let tree = commit.and_then(|commit| inspection.repo.tree_of(Some(commit)).ok());
            let mut wrong = Vec::new();
            let read = inspection.each_line(shelved.note.blob, &mut |number, line| {
                let short = line
                    .strip_prefix(b"receipt ")
                    .and_then(|rest| str::from_utf8(rest.get(..12)?).ok());
                let (digest, mut known, mut holds) = (Digest::of(&line), false, false);
                if let Some((short, ids)) =
                    short.and_then(|short| Some((short, ids_starting(short)?)))
                {
                    for (_, record) in self.copies.receipts.range_mut(ids) {
                        let covers = tree.is_none_or(|tree| record.names.first() == Some(&tree));
                        let agrees = record.note.is_none_or(|note| note == digest && covers);
                        record.noted |= agrees;
                        (known, holds) = (true, holds || agrees);
                    }
                    if !known {
                        unseen
                            .entry(short.to_owned())
                            .or_insert_with(|| shelved.place(number));
                        return;
                    }
                }
                if !holds && wrong.len() < 100 {
                    wrong.push((number, digest));
                }
            });
            for (number, digest) in wrong {
                let detail = format!(
                    "{} is not what any receipt says about that commit",
                    shelved.place(number)
                );
                self.blemish(
                    [shelved.note.name.as_bytes(), &digest.0].concat(),
                    Kind::NoteAltered.because(detail),
                );
            }
            if let Err(cause) = read {
                self.findings
                    .add(Kind::Unreadable.because(format!("{}: {cause}", shelved.holder)));
            }
        }
        unseen
    }

    /// This clone's receipts that were made on a commit, and have no line there.
    pub fn find_missing_annotations(&mut self, inspection: &Inspection) {
        for (id, record) in self
            .copies
            .receipts
            .iter()
            .filter(|(_, record)| record.received.is_some() && !record.noted)
        {
            let covered = |commit: &ObjectId| {
                inspection.repo.has(*commit)
                    && inspection.repo.tree_of(Some(*commit)).ok().as_ref() == record.names.first()
            };
            if let Some(commit) = record.revision.filter(covered) {
                let detail = format!(
                    "receipt {} has no line on commit {}",
                    id.short(),
                    commit.short()
                );
                self.findings
                    .add(Kind::NoteMissing.because(detail).about(*id));
            }
        }
    }
}
