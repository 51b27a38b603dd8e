//! Rechecks the ledger's chain, and holds each of its receipts against the store.

use super::copies::identity;
use super::findings::Kind;
use super::survey::{Progress, Survey};
use crate::model::error::Result;
use crate::model::receipt::{Digest, StoreLine};
use crate::model::text;
use crate::storage::ledger::{Content, Event, Head, Ledger, Position};
use crate::sys::batches::in_batches;
use rayon::prelude::*;
use std::collections::HashMap;

struct Chain<'s> {
    survey: &'s mut Survey,
    head: Option<Head>,
    /// The line of every sound entry.
    lines: HashMap<Digest, u64>,
    last: Option<Digest>,
    /// Lines since the last sound one that are not whole.
    fragments: Vec<Position>,
    /// Whether the next link cannot be expected to hold, and whether any so far did not.
    after_damage: bool,
    damaged: bool,
    last_torn: u64,
    last_own: Option<Digest>,
    /// The starts that nothing has answered, with their lines and what they were.
    open: HashMap<Digest, (u64, String)>,
}

impl Survey {
    /// `head` must have been read before the store's refs, or a run in between would look like damage.
    pub fn read_ledger(
        &mut self,
        ledger: &Ledger,
        head: Option<Head>,
        progress: Progress,
    ) -> Result<()> {
        let Some(length) = ledger.length() else {
            let absent = || {
                Kind::LedgerAbsent
                    .because("this clone had a ledger, and receipts/ledger.jsonl is gone")
            };
            head.iter().for_each(|_| self.findings.add(absent()));
            return Ok(());
        };
        let mut chain = Chain {
            survey: self,
            head,
            lines: HashMap::new(),
            last: None,
            fragments: Vec::new(),
            after_damage: false,
            damaged: false,
            last_torn: 0,
            last_own: None,
            open: HashMap::new(),
        };
        let mut count = 0;
        let produce = |give: &mut dyn FnMut(Position, Vec<u8>)| {
            ledger.each_line(&mut |position, line| {
                progress("ledger", position.offset, length);
                count = position.number;
                give(position, line);
            })
        };
        in_batches(produce, |batch| chain.extend(batch))?;
        chain.finish(count);
        Ok(())
    }
}

impl Chain<'_> {
    fn extend(&mut self, batch: Vec<(Position, Vec<u8>)>) {
        let decode = |(position, line): (Position, Vec<u8>)| {
            let content = Content::of(&line);
            let copy = receipt_in(&content).map(identity);
            (position, content, copy)
        };
        let decoded: Vec<_> = batch.into_par_iter().map(decode).collect();
        self.survey.copies.admit(
            decoded
                .iter()
                .filter_map(|(_, content, copy)| copy.zip(receipt_in(content))),
        );
        for (position, content, copy) in decoded {
            match content {
                Content::Fragment => self.fragments.push(position),
                Content::Altered => self.altered(position.number),
                Content::Sound(digest, entry) => {
                    if self.link(position.number, digest, entry.previous) {
                        self.event(position, digest, entry.event, copy);
                    }
                }
            }
        }
    }

    fn fail(&mut self, kind: Kind, number: u64, what: &str) {
        self.survey.findings.add(kind.at_line(number, what));
        self.damaged = true;
    }

    fn altered(&mut self, number: u64) {
        self.fail(Kind::LedgerAltered, number, "does not match its digest");
        self.after_damage = true;
    }

    /// A crash leaves a fragment that the chain passes over. One that the chain ran through was once whole.
    fn settle_fragments(&mut self, passed_over: bool) {
        for Position {
            number, terminated, ..
        } in std::mem::take(&mut self.fragments)
        {
            if passed_over || !terminated {
                self.survey
                    .findings
                    .add(Kind::Torn.at_line(number, "is torn: a write was cut short"));
                self.last_torn = number;
            } else {
                self.altered(number);
            }
        }
    }

    /// Says whether the entry is new.
    fn link(&mut self, number: u64, digest: Digest, previous: Option<Digest>) -> bool {
        if let Some(first) = self.lines.get(&digest) {
            self.fail(
                Kind::LedgerRepeated,
                number,
                &format!("repeats line {first}"),
            );
            return false;
        }
        self.settle_fragments(previous == self.last);
        if previous != self.last && !self.after_damage {
            let what = match previous.and_then(|previous| self.lines.get(&previous)) {
                Some(line) => {
                    format!("was written right after line {line}: lines were moved or put in")
                }
                None => {
                    "follows an entry that is not before it: a line was dropped or moved".to_owned()
                }
            };
            self.fail(Kind::LedgerGap, number, &what);
        }
        self.lines.insert(digest, number);
        (self.last, self.after_damage) = (Some(digest), false);
        true
    }

    fn event(&mut self, position: Position, digest: Digest, event: Event, copy: Option<Digest>) {
        match (event, copy) {
            (Event::Start(start), _) => {
                let what = start
                    .check
                    .unwrap_or_else(|| crate::model::receipt::command_line(&start.command));
                self.open
                    .insert(digest, (position.number, text::clip(&what, 60)));
            }
            (Event::Abandon { start, .. }, _) => drop(self.open.remove(&start)),
            (Event::Repair { set_aside, .. }, _) => self.survey.set_aside.extend(set_aside),
            (Event::Finish(finish), Some(copy)) => {
                finish
                    .start
                    .iter()
                    .for_each(|start| drop(self.open.remove(start)));
                self.receipt(position, copy, finish.received);
                self.last_own = if finish.received {
                    self.last_own
                } else {
                    Some(finish.line.id)
                };
            }
            _ => {}
        }
    }

    fn receipt(&mut self, Position { number, offset, .. }: Position, copy: Digest, received: bool) {
        let Survey {
            copies,
            findings,
            unstored,
            ..
        } = &mut *self.survey;
        let Some((id, record, is_local)) = copies.sound(copy) else {
            if let Some(damage) = copies.damage(copy) {
                let finding = damage.kind.at_line(
                    number,
                    format_args!("holds a damaged receipt: {}", damage.what),
                );
                findings.add(
                    damage
                        .claims
                        .first()
                        .into_iter()
                        .fold(finding, |finding, id| finding.about(*id)),
                );
            }
            return;
        };
        record.received = Some(received && record.received != Some(false));
        // Whoever rewrites the chain and its digests cannot rewrite what the receipts signed about it.
        let answers = record
            .start
            .is_none_or(|start| self.lines.contains_key(&start));
        if !received && !self.damaged && (record.previous != self.last_own || !answers) {
            let what = format!(
                "holds receipt {}, which was signed after other entries than these",
                id.short()
            );
            findings.add(Kind::LedgerMismatch.at_line(number, what));
            self.damaged = true;
        }
        if !*is_local || record.first_lacking(record.local).is_some() {
            unstored.insert(copy);
            let (kind, what) = match self.head.is_some_and(|head| offset < head.stored) {
                true => (Kind::MissingReceipt, "is missing from the store"),
                false => (
                    Kind::NotStoredYet,
                    "has not reached the store; the next write will put it there",
                ),
            };
            findings.add(
                kind.at_line(
                    number,
                    format_args!("holds receipt {}, which {what}", id.short()),
                )
                .about(id),
            );
        }
    }

    fn finish(mut self, count: u64) {
        let reached = self.head.map(|head| self.lines.contains_key(&head.digest));
        self.settle_fragments(reached == Some(true));
        let cut_off =
            reached == Some(false) && !self.after_damage && (count == 0 || self.last_torn != count);
        if cut_off {
            self.fail(
                Kind::LedgerGap,
                count + 1,
                "is missing: the end of the ledger was dropped",
            );
        }
        let Survey {
            copies, findings, ..
        } = self.survey;
        for (id, record) in copies
            .receipts
            .iter()
            .filter(|(_, record)| record.doubt.is_none())
        {
            let Some((number, _)) = record.start.and_then(|start| self.open.remove(&start)) else {
                continue;
            };
            let what = format!("starts the run of receipt {}", id.short());
            match record.fetched {
                _ if record.received.is_some() || self.damaged || self.last_torn > number => {}
                0 => findings.add(
                    Kind::LedgerGap
                        .at_line(number, format_args!("{what}, whose own line is missing")),
                ),
                _ => findings.add(Kind::FinishedElsewhere.at_line(
                    number,
                    format_args!("{what}, which ended in a copy of this clone"),
                )),
            }
        }
        let mut open: Vec<(u64, String)> = self.open.into_values().collect();
        open.sort();
        for (number, what) in open {
            findings.add(Kind::NeverFinished.at_line(
                number,
                format_args!("starts `{what}`, which never finished or is still running"),
            ));
        }
    }
}

pub fn receipt_in(content: &Content) -> Option<&StoreLine> {
    let Content::Sound(_, entry) = content else {
        return None;
    };
    if let Event::Finish(finish) = &entry.event {
        Some(&finish.line)
    } else {
        None
    }
}
