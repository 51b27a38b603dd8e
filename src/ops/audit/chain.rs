//! Rechecks the ledger's chain, and compares each of its receipts with the store.

use super::auditor::{Auditor, OnProgress};
use super::copies::identity;
use super::findings::FindingKind;
use crate::model::error::Result;
use crate::model::receipt::{Digest, command_line};
use crate::model::text;
use crate::storage::ledger::{Event, Finish, Ledger, LedgerHead, LineContent, LinePosition};
use crate::sys::batches::in_batches;
use rayon::prelude::*;
use std::collections::HashMap;
use std::mem;

const MAX_LABEL_CHARS: usize = 60;

/// Follows the ledger from its first line to its last.
struct ChainCheck<'a> {
    auditor: &'a mut Auditor,
    head: Option<LedgerHead>,
    /// The line number of every sound entry.
    line_numbers: HashMap<Digest, u64>,
    last_entry: Option<Digest>,
    /// Lines since the last sound one that are not whole.
    fragments: Vec<LinePosition>,
    /// The line before was altered, so the next link cannot be expected to hold.
    follows_altered_line: bool,
    /// Whether any line so far has failed.
    is_damaged: bool,
    /// Zero if no line was torn.
    last_torn_line: u64,
    /// The last receipt that was signed in this clone.
    last_own_receipt: Option<Digest>,
    /// By the digests of their start entries.
    unfinished: HashMap<Digest, UnfinishedRun>,
}

struct UnfinishedRun {
    line: u64,
    /// The name of its check, or its command.
    label: String,
}

struct DecodedLine {
    position: LinePosition,
    content: LineContent,
    /// The identity of the receipt's copy, if the line holds one.
    copy: Option<Digest>,
}

impl DecodedLine {
    fn new(position: LinePosition, bytes: &[u8]) -> Self {
        let content = LineContent::of(bytes);
        let copy = content.receipt().map(identity);
        Self {
            position,
            content,
            copy,
        }
    }
}

impl Auditor {
    /// `head` must have been read before the store's refs, or a run in between would look like
    /// damage.
    pub fn read_ledger(
        &mut self,
        ledger: &Ledger,
        head: Option<LedgerHead>,
        progress: OnProgress,
    ) -> Result<()> {
        let Some(length) = ledger.length() else {
            if head.is_some() {
                let detail = "this clone had a ledger, and receipts/ledger.jsonl is gone";
                self.findings.add(FindingKind::LedgerAbsent.because(detail));
            }
            return Ok(());
        };

        let mut chain = ChainCheck::new(self, head);
        let mut line_count = 0;
        let produce = |give: &mut dyn FnMut(LinePosition, Vec<u8>)| {
            ledger.each_line(&mut |position, line| {
                progress("ledger", position.offset, length);
                line_count = position.number;
                give(position, line);
            })
        };
        in_batches(produce, |batch| chain.check_batch(batch))?;

        chain.check_end(line_count);
        chain.check_starts_with_receipts();
        chain.report_unfinished();
        Ok(())
    }
}

impl<'a> ChainCheck<'a> {
    fn new(auditor: &'a mut Auditor, head: Option<LedgerHead>) -> Self {
        Self {
            auditor,
            head,
            line_numbers: HashMap::new(),
            last_entry: None,
            fragments: Vec::new(),
            follows_altered_line: false,
            is_damaged: false,
            last_torn_line: 0,
            last_own_receipt: None,
            unfinished: HashMap::new(),
        }
    }

    fn check_batch(&mut self, batch: Vec<(LinePosition, Vec<u8>)>) {
        let lines: Vec<DecodedLine> = batch
            .into_par_iter()
            .map(|(position, bytes)| DecodedLine::new(position, &bytes))
            .collect();
        let receipts = lines
            .iter()
            .filter_map(|line| line.copy.zip(line.content.receipt()));
        self.auditor.copies.examine_new(receipts);

        for line in lines {
            let position = line.position;
            match line.content {
                LineContent::Fragment => self.fragments.push(position),
                LineContent::Altered => self.report_altered(position.number),
                LineContent::Sound(digest, entry) => {
                    if let Some(first) = self.line_numbers.get(&digest) {
                        let what = format!("repeats line {first}");
                        self.fail(FindingKind::LedgerRepeated, position.number, &what);
                    } else {
                        self.check_link(position.number, digest, entry.previous);
                        self.check_event(position, digest, entry.event, line.copy);
                    }
                }
            }
        }
    }

    fn fail(&mut self, kind: FindingKind, number: u64, what: &str) {
        self.auditor.findings.add(kind.at_line(number, what));
        self.is_damaged = true;
    }

    fn report_altered(&mut self, number: u64) {
        self.fail(
            FindingKind::LedgerAltered,
            number,
            "does not match its digest",
        );
        self.follows_altered_line = true;
    }

    /// After a crash, the next entry links to the one before the fragment. If it does not, the
    /// fragment was once a whole entry, and was altered.
    fn report_fragments(&mut self, chain_skips_them: bool) {
        for fragment in mem::take(&mut self.fragments) {
            if chain_skips_them || !fragment.terminated {
                let what = "is torn: a write was cut short";
                self.auditor
                    .findings
                    .add(FindingKind::Torn.at_line(fragment.number, what));
                self.last_torn_line = fragment.number;
            } else {
                self.report_altered(fragment.number);
            }
        }
    }

    fn check_link(&mut self, number: u64, digest: Digest, previous: Option<Digest>) {
        let link_holds = previous == self.last_entry;
        self.report_fragments(link_holds);

        if !link_holds && !self.follows_altered_line {
            let what = match previous.and_then(|previous| self.line_numbers.get(&previous)) {
                Some(line) => {
                    format!("was written right after line {line}: lines were moved or put in")
                }
                None => {
                    "follows an entry that is not before it: a line was dropped or moved".to_owned()
                }
            };
            self.fail(FindingKind::LedgerGap, number, &what);
        }

        self.line_numbers.insert(digest, number);
        self.last_entry = Some(digest);
        self.follows_altered_line = false;
    }

    fn check_event(
        &mut self,
        position: LinePosition,
        digest: Digest,
        event: Event,
        copy: Option<Digest>,
    ) {
        match (event, copy) {
            (Event::Start(start), _) => {
                let label = start.check.unwrap_or_else(|| command_line(&start.command));
                let run = UnfinishedRun {
                    line: position.number,
                    label: text::clip(&label, MAX_LABEL_CHARS),
                };
                self.unfinished.insert(digest, run);
            }
            (Event::Abandon { start, .. }, _) => {
                self.unfinished.remove(&start);
            }
            (Event::Repair { set_aside, .. }, _) => self.auditor.set_aside.extend(set_aside),
            (Event::Finish(finish), Some(copy)) => {
                if let Some(start) = &finish.start {
                    self.unfinished.remove(start);
                }
                self.check_receipt(position, copy, &finish);
                if !finish.received {
                    self.last_own_receipt = Some(finish.line.id);
                }
            }
            _ => {}
        }
    }

    fn check_receipt(&mut self, position: LinePosition, copy: Digest, finish: &Finish) {
        let Some(sound) = self.auditor.copies.sound(copy) else {
            self.report_damaged_receipt(position.number, copy);
            return;
        };
        let id = sound.id;
        let known = sound.receipt;
        known.is_in_ledger = true;

        // Whoever rewrites the chain and its digests cannot rewrite what the receipts signed about
        // it.
        let has_its_start = known
            .start
            .is_none_or(|start| self.line_numbers.contains_key(&start));
        let fits_chain = has_its_start && known.previous == self.last_own_receipt;
        let is_stored = *sound.is_local && known.is_fully_stored();

        if !finish.received && !self.is_damaged && !fits_chain {
            let what = format!(
                "holds receipt {}, which was signed after other entries than these",
                id.short()
            );
            self.fail(FindingKind::LedgerMismatch, position.number, &what);
        }
        if !is_stored {
            self.auditor.unstored.insert(copy);
            self.report_unstored(position, id);
        }
    }

    fn report_damaged_receipt(&mut self, number: u64, copy: Digest) {
        let Some(damage) = self.auditor.copies.damage(copy) else {
            return;
        };
        let what = format!("holds a damaged receipt: {}", damage.what);
        let mut finding = damage.kind.at_line(number, what);
        finding.receipt = damage.claimed_ids.first().copied();
        self.auditor.findings.add(finding);
    }

    fn report_unstored(&mut self, position: LinePosition, id: Digest) {
        let was_stored = self.head.is_some_and(|head| position.offset < head.stored);
        let (kind, state) = if was_stored {
            (FindingKind::MissingReceipt, "is missing from the store")
        } else {
            (
                FindingKind::NotStoredYet,
                "has not reached the store; the next write will put it there",
            )
        };
        let what = format!("holds receipt {}, which {state}", id.short());
        self.auditor
            .findings
            .add(kind.at_line(position.number, what).about(id));
    }

    /// The entry that the head names must be in the ledger.
    fn check_end(&mut self, line_count: u64) {
        let has_head_entry = self
            .head
            .is_some_and(|head| self.line_numbers.contains_key(&head.digest));
        self.report_fragments(has_head_entry);

        let ends_torn = line_count > 0 && self.last_torn_line == line_count;
        if self.head.is_some() && !has_head_entry && !self.follows_altered_line && !ends_torn {
            let what = "is missing: the end of the ledger was dropped";
            self.fail(FindingKind::LedgerGap, line_count + 1, what);
        }
    }

    /// Reports the runs that have a receipt somewhere, and no finish entry here.
    fn check_starts_with_receipts(&mut self) {
        for (id, known) in &self.auditor.copies.receipts {
            if known.doubt.is_some() {
                continue;
            }
            let Some(run) = known.start.and_then(|start| self.unfinished.remove(&start)) else {
                continue;
            };
            if known.is_in_ledger || self.is_damaged || self.last_torn_line > run.line {
                continue;
            }

            let (kind, state) = if known.fetched == 0 {
                (FindingKind::LedgerGap, "whose own line is missing")
            } else {
                (
                    FindingKind::FinishedElsewhere,
                    "which ended in a copy of this clone",
                )
            };
            let what = format!("starts the run of receipt {}, {state}", id.short());
            self.auditor.findings.add(kind.at_line(run.line, what));
        }
    }

    fn report_unfinished(self) {
        let mut runs: Vec<UnfinishedRun> = self.unfinished.into_values().collect();
        runs.sort_by_key(|run| run.line);
        for run in runs {
            let what = format!(
                "starts `{}`, which never finished or is still running",
                run.label
            );
            self.auditor
                .findings
                .add(FindingKind::NeverFinished.at_line(run.line, what));
        }
    }
}
