//! One pass over the whole record, and what follows from it.

use super::annotations::{Unseen, ids_starting};
use super::copies::Copies;
use super::findings::{Blemish, Finding, Findings, Kind, Outcome};
use super::report::Audit;
use super::survey::{Progress, Survey};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::ops::context::Context;
use crate::storage::evidence::Evidence;
use crate::storage::ledger::Ledger;
use crate::storage::receipts::{Inspection, NotesRef};
use crate::sys::git::Repo;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
/// How many of the store's commits are searched for removals while nothing hints at one.
const RECENT_COMMITS: usize = 64;

/// Only reads.
pub fn audit(context: &Context, progress: Progress) -> Result<Audit> {
    let mut survey = Survey::take(context, RECENT_COMMITS, progress)?;
    progress("evidence", 0, 1);
    survey.check_evidence(&context.repo);
    Ok(survey.conclude())
}

impl Survey {
    /// `depth` is how many of the store's commits are searched for removals.
    pub fn take(context: &Context, depth: usize, progress: Progress) -> Result<Self> {
        let repo = &context.repo;
        let authority = context.authority()?;
        let ruling = authority.current()?;
        let ledger = Ledger::of(repo);
        let inspection = &Inspection { repo };
        // Read in the reverse of the order of writing, so that no lock is needed.
        let (head, notes, stores) = (
            ledger.head(),
            inspection.refs(NotesRef::Notes)?,
            inspection.refs(NotesRef::Store)?,
        );
        let mut survey = Self {
            policy: authority.name.clone(),
            copies: Copies::new(ruling, repo.format()),
            findings: Findings::default(),
            blemishes: BTreeMap::new(),
            set_aside: HashSet::new(),
            unstored: HashSet::new(),
        };
        for notes_ref in NotesRef::ALL
            .into_iter()
            .filter(|notes_ref| inspection.is_broken(*notes_ref))
        {
            survey
                .findings
                .add(Kind::Unreadable.because(format!("{} names no commit", notes_ref.local())));
        }
        survey.read_store(inspection, &stores, progress);
        survey.read_ledger(&ledger, head, progress)?;
        survey.read_history(inspection, &stores, depth, progress);
        let noted = survey.read_annotations(inspection, &notes, progress);
        survey.find_missing_annotations(inspection);
        survey.follow_references(inspection, &stores, &noted, depth, progress);
        Ok(survey)
    }

    /// A receipt that is named and not here was removed if the store once had it. Otherwise nobody can say.
    fn follow_references(
        &mut self,
        inspection: &Inspection,
        stores: &[(String, ObjectId)],
        noted: &Unseen,
        depth: usize,
        progress: Progress,
    ) {
        let mut unseen = self.unseen(noted);
        if depth != usize::MAX
            && unseen
                .keys()
                .any(|short| !self.set_aside.contains(&Digest::of(short)))
        {
            self.read_history(inspection, stores, usize::MAX, progress);
            unseen = self.unseen(noted);
        }
        for (short, by) in unseen {
            self.blemish(
                &short,
                Kind::UnseenReceipt.because(format!(
                    "receipt {short} is missing here, and {by} names it"
                )),
            );
        }
    }

    fn unseen(&self, noted: &Unseen) -> Unseen {
        let receipts = &self.copies.receipts;
        let damaged: BTreeSet<Digest> = self
            .blemishes
            .values()
            .flat_map(|blemish| blemish.claims.clone())
            .collect();
        let mut unseen = noted.clone();
        // The ledger vouches for its own receipts, and one that was imported comes without those before it.
        for (id, record) in receipts
            .iter()
            .filter(|(_, record)| record.doubt.is_none() && record.received.is_none())
        {
            if let Some(previous) = record
                .previous
                .filter(|previous| !receipts.contains_key(previous))
            {
                unseen.insert(previous.short(), format!("receipt {}", id.short()));
            }
        }
        unseen.retain(|short, _| {
            ids_starting(short).is_some_and(|ids| {
                receipts.range(ids.clone()).next().is_none() && damaged.range(ids).next().is_none()
            })
        });
        unseen
    }

    fn check_evidence(&mut self, repo: &Repo) {
        let evidence = Evidence::of(repo);
        let shown = |path: &std::path::Path| {
            path.strip_prefix(repo.common_dir())
                .unwrap_or(path)
                .display()
                .to_string()
        };
        let damaged: HashMap<Digest, String> = evidence
            .damaged_parts()
            .into_iter()
            .map(|(digest, path)| (digest, shown(&path)))
            .collect();
        let mut unclaimed: BTreeSet<&String> = damaged.values().collect();
        for (id, record) in self.copies.receipts.iter().filter(|_| !damaged.is_empty()) {
            let parts = record
                .evidence
                .into_iter()
                .flat_map(|manifest| evidence.digests_under(manifest));
            for path in parts.filter_map(|part| damaged.get(&part)) {
                let detail = format!(
                    "{path}, evidence of receipt {}, does not match its digest",
                    id.short()
                );
                self.findings
                    .add(Kind::EvidenceAltered.because(detail).about(*id));
                unclaimed.remove(path);
            }
        }
        let snapshots = evidence
            .damaged_snapshots()
            .into_iter()
            .map(|(_, path)| shown(&path));
        for path in unclaimed.into_iter().cloned().chain(snapshots) {
            self.findings
                .add(Kind::EvidenceAltered.because(format!("{path} does not match its digest")));
        }
    }

    /// The receipt that a blemish is a damaged copy of, if a sound copy is known.
    fn original_of(&self, blemish: &Blemish) -> Option<Digest> {
        blemish
            .claims
            .iter()
            .copied()
            .find(|id| self.copies.receipts.contains_key(id))
    }

    /// Whether setting it aside would hide no loss.
    pub fn is_harmless(&self, blemish: &Blemish) -> bool {
        blemish.claims.is_empty() || self.original_of(blemish).is_some()
    }

    fn conclude(mut self) -> Audit {
        for blemish in std::mem::take(&mut self.blemishes).into_values() {
            let receipt = self
                .original_of(&blemish)
                .or(blemish.claims.first().copied());
            let finding =
                match self.set_aside.contains(&blemish.identity) && self.is_harmless(&blemish) {
                    true => Kind::SetAside.because(format!(
                        "{}: {}",
                        blemish.finding.code.code(),
                        blemish.finding.detail
                    )),
                    false => blemish.finding,
                };
            self.findings.add(Finding { receipt, ..finding });
        }
        for (id, record) in &self.copies.receipts {
            if let Some((kind, why)) = &record.doubt {
                self.findings.add(
                    kind.because(format!("receipt {}: {why}", id.short()))
                        .about(*id),
                );
            }
            // Only the covered tree's note is asked for: which near misses are filed may differ by version.
            let held = record.local | if record.was_local { 0 } else { record.fetched };
            if held & 1 == 0 && record.received.is_none() {
                let note = record
                    .names
                    .first()
                    .map(|tree| format!("'s note on {}", tree.short()));
                let detail = format!(
                    "receipt {} is missing from the store{}",
                    id.short(),
                    note.unwrap_or_default()
                );
                self.findings
                    .add(Kind::MissingReceipt.because(detail).about(*id));
            }
        }
        let mut findings = self.findings;
        findings
            .listed
            .sort_by_key(|finding| (finding.code, finding.line));
        let verified = self
            .copies
            .receipts
            .keys()
            .filter(|id| findings.clears(**id))
            .count() as u64;
        // Freeing a record for each receipt takes a while, and nobody need wait for it.
        let copies = self.copies.receipts;
        rayon::spawn(move || drop(copies));
        Audit {
            verified,
            unverifiable: findings.count(Outcome::Unverifiable),
            failed: findings.count(Outcome::Failed),
            findings: findings.listed,
            totals: findings.totals,
            policy: self.policy,
            repaired: None,
        }
    }
}
