//! Rebuilds the refs from whichever copy survives: the ledger, a fetched ref, another note or an earlier commit.

use super::Audit;
use super::chain::receipt_in;
use super::copies::identity;
use super::recheck::audit;
use super::report::Repaired;
use super::stored_lines::{gather, parse_line};
use super::survey::{Progress, Survey};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, StoreLine};
use crate::ops::context::Context;
use crate::storage::ledger::{Content, Event, Ledger};
use crate::storage::receipts::{Inspection, NotesRef, Restorer, Writer};
use crate::sys::git::Repo;
use std::collections::{BTreeSet, HashSet};

/// Repairs, then audits what has come of it. Nothing is deleted, and the ledger is only added to.
pub fn repair(context: &Context, progress: Progress) -> Result<Audit> {
    let repo = &context.repo;
    let repaired = {
        let writer = Writer::lock(repo)?;
        let mut survey = Survey::take(context, usize::MAX, progress)?;
        let restored = survey.restore(repo, Restorer::open(repo, NotesRef::Store, &writer)?)?;
        Restorer::open(repo, NotesRef::Notes, &writer)?.finish()?;
        writer.catch_up(&survey.commits_to_annotate(repo)?)?;

        let harmless = survey
            .blemishes
            .values()
            .filter(|blemish| survey.is_harmless(blemish));
        let set_aside: Vec<Digest> = harmless
            .map(|blemish| blemish.identity)
            .filter(|identity| !survey.set_aside.contains(identity))
            .collect();
        let repaired = Repaired {
            restored,
            set_aside: set_aside.len(),
        };
        if restored > 0 || !set_aside.is_empty() {
            writer.note(Event::Repair {
                restored,
                set_aside,
            })?;
        }
        repaired
    };
    Ok(Audit {
        repaired: Some(repaired),
        ..audit(context, progress)?
    })
}

impl Survey {
    /// Gives how many receipts were put back.
    fn restore(&mut self, repo: &Repo, mut restorer: Restorer) -> Result<usize> {
        let inspection = Inspection { repo };
        let (mut restored, mut outcome) = (HashSet::new(), Ok(()));
        let mut offer = |copy: Digest, line: &StoreLine, found_under: ObjectId| {
            let wanted = self.unstored.remove(&copy);
            let Some((id, record, _)) = self.copies.sound(copy) else {
                return;
            };
            if wanted || record.local == 0 || record.first_lacking(record.local).is_some() {
                record.local = u8::MAX;
                restored.insert(id);
                let bytes = serde_json::to_vec(line).unwrap_or_default();
                for name in record
                    .names
                    .iter()
                    .copied()
                    .chain(record.names.is_empty().then_some(found_under))
                {
                    outcome = outcome
                        .clone()
                        .and_then(|()| restorer.add(name, bytes.clone()));
                }
            }
        };
        Ledger::of(repo).each_line(&mut |_, line| {
            if let Some(line) = receipt_in(&Content::of(&line)) {
                offer(identity(line), line, repo.format().empty_tree());
            }
        })?;
        let refs = inspection.refs(NotesRef::Store)?;
        let every_note = |_: &str, tip| {
            [
                inspection.notes(tip, &mut Vec::new()),
                inspection.replaced(tip, usize::MAX),
            ]
            .concat()
        };
        for shelved in gather(&refs, every_note) {
            // A note that cannot be read has nothing to give, and the audit that follows names it.
            let _ = inspection.each_line(shelved.note.blob, &mut |_, line| {
                if let Some((copy, line)) = parse_line(&line) {
                    offer(copy, &line, shelved.note.name);
                }
            });
        }
        outcome
            .and_then(|()| restorer.finish())
            .map(|()| restored.len())
    }

    /// The commits, on any branch or named by a receipt, whose trees have receipts.
    fn commits_to_annotate(&self, repo: &Repo) -> Result<Vec<ObjectId>> {
        let records = || self.copies.receipts.values();
        let covered: HashSet<ObjectId> = records()
            .filter_map(|record| record.names.first().copied())
            .collect();
        let mut commits =
            BTreeSet::from_iter(repo.list_commits(&["--branches", "--tags", "--remotes"])?);
        commits.extend(
            records()
                .filter_map(|record| record.revision)
                .chain(repo.tip("HEAD")),
        );
        let is_covered = |commit: &ObjectId| {
            repo.has(*commit)
                && repo
                    .commit(*commit)
                    .is_ok_and(|commit| covered.contains(&commit.tree))
        };
        Ok(commits.into_iter().filter(is_covered).collect())
    }
}
