//! One pass over the whole record, and what follows from it.

use super::auditor::{Auditor, OnProgress};
use super::commit_notes::{Unseen, ids_starting};
use super::copies::{COVERED_TREE_NOTE, Copies, KnownReceipt};
use super::findings::{AuditFinding, AuditFindings, FindingKind, RefFinding, Severity};
use super::report::Audit;
use crate::model::error::Result;
use crate::model::receipt::Digest;
use crate::ops::context::Context;
use crate::storage::ledger::Ledger;
use crate::storage::receipts::{Inspection, NotesRef};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::mem;

/// How many of the store's commits are searched for removals while nothing hints at one.
const RECENT_COMMITS: usize = 64;
pub const ALL_COMMITS: usize = usize::MAX;

/// Only reads.
pub fn audit(context: &Context, progress: OnProgress) -> Result<Audit> {
    let mut auditor = Auditor::read_record(context, RECENT_COMMITS, progress)?;
    progress("evidence", 0, 1);
    auditor.check_evidence(&context.repo);
    Ok(auditor.conclude())
}

impl Auditor {
    /// `depth` is how many of the store's commits are searched for removals.
    pub fn read_record(context: &Context, depth: usize, progress: OnProgress) -> Result<Self> {
        let repo = &context.repo;
        let authority = context.authority()?;
        let mut auditor = Self {
            policy: authority.name.clone(),
            copies: Copies::new(authority.current()?, repo.format()),
            findings: AuditFindings::default(),
            ref_findings: BTreeMap::new(),
            set_aside: HashSet::new(),
            unstored: HashSet::new(),
            commit_lines: BTreeMap::new(),
        };

        // These are read in the reverse of the order of writing, so that no lock is needed.
        let ledger = Ledger::of(repo);
        let inspection = &Inspection { repo };
        let head = ledger.head();
        let notes = inspection.refs(NotesRef::Notes)?;
        let stores = inspection.refs(NotesRef::Store)?;

        auditor.report_broken_refs(inspection);
        auditor.read_store(inspection, &stores, progress);
        auditor.read_ledger(&ledger, head, progress)?;
        auditor.read_history(inspection, &stores, depth, progress);
        let named_by_notes = auditor.read_commit_notes(inspection, &notes, progress);
        auditor.find_missing_commit_notes(repo);

        // A receipt that is named and not here was removed if the store once had it, so the rest of
        // the history is searched for it.
        let mut unseen = auditor.unseen(&named_by_notes);
        let is_set_aside = |short: &String| auditor.set_aside.contains(&Digest::of(short));
        if depth != ALL_COMMITS && !unseen.keys().all(is_set_aside) {
            auditor.read_history(inspection, &stores, ALL_COMMITS, progress);
            unseen = auditor.unseen(&named_by_notes);
        }
        for (short, named_by) in unseen {
            let detail = format!("receipt {short} is missing here, and {named_by} names it");
            auditor.add_ref_finding(&short, FindingKind::UnseenReceipt.because(detail));
        }
        Ok(auditor)
    }

    fn report_broken_refs(&mut self, inspection: &Inspection) {
        for notes_ref in NotesRef::ALL {
            if inspection.is_broken(notes_ref) {
                let detail = format!("{} names no commit", notes_ref.local());
                self.findings.add(FindingKind::Unreadable.because(detail));
            }
        }
    }

    /// The receipts that a note or another receipt names, and of which not even a damaged copy was
    /// seen.
    fn unseen(&self, named_by_notes: &Unseen) -> Unseen {
        let receipts = &self.copies.receipts;
        let mut unseen = named_by_notes.clone();
        for (id, known) in receipts {
            // Receipts in the ledger are left out: the chain accounts for this clone's own, and an
            // imported one comes without those before it.
            if known.doubt.is_none()
                && !known.is_in_ledger
                && let Some(previous) = known.previous
                && !receipts.contains_key(&previous)
            {
                unseen.insert(previous.short(), format!("receipt {}", id.short()));
            }
        }

        let damaged: BTreeSet<Digest> = self
            .ref_findings
            .values()
            .flat_map(|found| found.claimed_ids.iter().copied())
            .collect();
        unseen.retain(|short, _| {
            let Some(ids) = ids_starting(short) else {
                return false;
            };
            receipts.range(ids.clone()).next().is_none() && damaged.range(ids).next().is_none()
        });
        unseen
    }

    /// The finding as it is reported: only a notice, if a repair has set it aside.
    fn as_reported(&self, found: RefFinding) -> AuditFinding {
        let receipt = self
            .original_of(&found)
            .or(found.claimed_ids.first().copied());
        let is_set_aside = self.set_aside.contains(&found.identity) && self.is_harmless(&found);

        let mut finding = found.finding;
        if is_set_aside {
            let detail = format!("{}: {}", finding.code.code(), finding.detail);
            finding = FindingKind::SetAside.because(detail);
        }
        AuditFinding { receipt, ..finding }
    }

    fn conclude(mut self) -> Audit {
        for found in mem::take(&mut self.ref_findings).into_values() {
            let finding = self.as_reported(found);
            self.findings.add(finding);
        }

        let mut findings = self.findings;
        let receipts = self.copies.receipts;
        for (id, known) in &receipts {
            if let Some(doubt) = &known.doubt {
                let detail = format!("receipt {}: {}", id.short(), doubt.why);
                findings.add(doubt.kind.because(detail).about(*id));
            }
            if !known.is_in_ledger && !is_in_store(known) {
                findings.add(missing_from_store(*id, known));
            }
        }
        findings
            .listed
            .sort_by_key(|finding| (finding.code, finding.line));
        let verified = receipts.keys().filter(|id| findings.clears(**id)).count() as u64;

        // Freeing an entry for each receipt takes a while, and nobody need wait for it.
        rayon::spawn(move || drop(receipts));
        Audit {
            verified,
            unverifiable: findings.count(Severity::Unverifiable),
            failed: findings.count(Severity::Failed),
            findings: findings.listed,
            totals: findings.totals,
            policy: self.policy,
            repaired: None,
        }
    }
}

/// Only the covered tree's note is required, since versions may differ in which other trees they
/// file a receipt under. A fetched copy does not make up for one that was removed here.
fn is_in_store(known: &KnownReceipt) -> bool {
    let is_local = known.local & COVERED_TREE_NOTE != 0;
    let is_fetched = known.fetched & COVERED_TREE_NOTE != 0;
    is_local || (is_fetched && !known.was_local)
}

fn missing_from_store(id: Digest, known: &KnownReceipt) -> AuditFinding {
    let mut detail = format!("receipt {} is missing from the store", id.short());
    if let Some(tree) = known.covered_tree() {
        detail += &format!("'s note on {}", tree.short());
    }
    FindingKind::MissingReceipt.because(detail).about(id)
}
