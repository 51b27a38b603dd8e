//! Rechecks every line of the store, in the local ref, the fetched ones and their earlier commits.

use super::copies::identity;
use super::findings::{Blemish, Kind};
use super::survey::{Progress, Survey};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, MAX_LINE_BYTES, StoreLine};
use crate::model::text;
use crate::storage::receipts::{Inspection, Note, NotesRef, Trouble};
use crate::sys::batches::in_batches;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A note, and which refs have it.
#[derive(Clone, Copy)]
pub struct Shelved<'a> {
    pub note: Note,
    /// The first of those refs.
    pub holder: &'a str,
    pub local: bool,
    pub fetched: bool,
}

impl Shelved<'_> {
    pub fn place(&self, number: u64) -> String {
        format!(
            "line {number} of the note on {} in {}",
            self.note.name.short(),
            self.holder
        )
    }
}

/// The notes that `list` gives for each ref, each of them once.
pub fn gather<'a>(
    refs: &'a [(String, ObjectId)],
    mut list: impl FnMut(&str, ObjectId) -> Vec<Note>,
) -> Vec<Shelved<'a>> {
    let mut all: Vec<Shelved> = Vec::new();
    let mut last: Option<(ObjectId, Vec<Note>)> = None;
    for (holder, tip) in refs {
        let local = NotesRef::ALL
            .iter()
            .any(|notes_ref| notes_ref.local() == holder);
        let notes = last
            .take()
            .filter(|(seen, _)| seen == tip)
            .map_or_else(|| list(holder, *tip), |(_, notes)| notes);
        all.extend(notes.iter().map(|&note| Shelved {
            note,
            holder,
            local,
            fetched: !local,
        }));
        all.sort_by_key(|shelved| shelved.note);
        all.dedup_by(|later, kept| {
            kept.fetched |= later.note == kept.note && later.fetched;
            later.note == kept.note
        });
        last = Some((*tip, notes));
    }
    all
}

/// The lines of one note that are no receipts at all. However many, they are one finding.
struct Junk {
    first: String,
    lines: u64,
    digest: Digest,
}

impl Survey {
    /// The notes of `refs` as they are now. What else their trees hold is reported.
    pub fn current_notes<'a>(
        &mut self,
        inspection: &Inspection,
        refs: &'a [(String, ObjectId)],
    ) -> Vec<Shelved<'a>> {
        gather(refs, |holder, tip| {
            let mut troubles = Vec::new();
            let notes = inspection.notes(tip, &mut troubles);
            for trouble in troubles {
                match trouble {
                    Trouble::Unreadable(why) => self
                        .findings
                        .add(Kind::Unreadable.because(format!("{holder}: {why}"))),
                    Trouble::Stray(what) => {
                        self.blemish(&what, Kind::Garbage.because(format!("{holder}: {what}")))
                    }
                }
            }
            notes
        })
    }

    pub fn read_store(
        &mut self,
        inspection: &Inspection,
        refs: &[(String, ObjectId)],
        progress: Progress,
    ) {
        let mut notes = self.current_notes(inspection, refs);
        inspection
            .repo
            .sort_as_packed(&mut notes, |shelved| shelved.note.blob);
        let mut junk: BTreeMap<(Note, Kind), Junk> = BTreeMap::new();
        let unreadable = each_line(inspection, &notes, progress, |batch| {
            let parsed = parse(&batch);
            self.copies
                .admit(parsed.iter().flatten().map(|(copy, line)| (*copy, line)));
            for (((shelved, number), bytes), parsed) in batch.iter().zip(parsed) {
                let copy = parsed.map(|(copy, _)| copy);
                if let Some((_, record, local)) = copy.and_then(|copy| self.copies.sound(copy)) {
                    let bits = record.bits_for(shelved.note.name);
                    record.local |= if shelved.local { bits } else { 0 };
                    record.fetched |= if shelved.fetched { bits } else { 0 };
                    *local |= shelved.local;
                    continue;
                }
                let (kind, what, claims) = match copy.and_then(|copy| self.copies.damage(copy)) {
                    Some(damage) => (damage.kind, damage.what.as_str(), damage.claims.clone()),
                    None if bytes.len() > MAX_LINE_BYTES => (Kind::Oversized, "", Vec::new()),
                    None => (
                        Kind::Garbage,
                        "the line is no longer a receipt",
                        claimed_ids(bytes),
                    ),
                };
                if claims.is_empty() {
                    let new = || Junk {
                        first: shelved.place(*number),
                        lines: 0,
                        digest: Digest::of(shelved.note.name.as_bytes()),
                    };
                    let junk = junk.entry((shelved.note, kind)).or_insert_with(new);
                    junk.lines += 1;
                    // A merge sorts the lines, so their order must not matter.
                    junk.digest
                        .0
                        .iter_mut()
                        .zip(Digest::of(bytes).0)
                        .for_each(|(sum, byte)| *sum = sum.wrapping_add(byte));
                } else {
                    let finding = kind.because(format!("{}: {what}", shelved.place(*number)));
                    let identity = Digest::of(bytes);
                    self.blemishes.entry(identity).or_insert(Blemish {
                        identity,
                        finding,
                        claims,
                    });
                }
            }
        });
        unreadable
            .into_iter()
            .for_each(|why| self.findings.add(Kind::Unreadable.because(why)));
        for (
            (_, kind),
            Junk {
                first,
                lines,
                digest,
            },
        ) in junk
        {
            let what = match kind {
                Kind::Oversized => format!("is over {} KiB", MAX_LINE_BYTES >> 10),
                _ => "is not a receipt".to_owned(),
            };
            let more = if lines > 1 {
                format!(", like {} there", text::count(lines - 1, "other"))
            } else {
                String::new()
            };
            self.blemish(digest.0, kind.because(format!("{first} {what}{more}")));
        }
    }

    /// Learns of the receipts that the store's last `depth` commits replaced or removed.
    pub fn read_history(
        &mut self,
        inspection: &Inspection,
        refs: &[(String, ObjectId)],
        depth: usize,
        progress: Progress,
    ) {
        let notes = gather(refs, |_, tip| inspection.replaced(tip, depth));
        each_line(inspection, &notes, progress, |batch| {
            let parsed = parse(&batch);
            self.copies
                .admit(parsed.iter().flatten().map(|(copy, line)| (*copy, line)));
            for (((shelved, _), _), parsed) in batch.iter().zip(parsed) {
                if let Some((_, record, _)) = parsed.and_then(|(copy, _)| self.copies.sound(copy)) {
                    record.was_local |= shelved.local;
                }
            }
        });
    }
}

type Batch<'a> = Vec<((&'a Shelved<'a>, u64), Vec<u8>)>;

/// Gives why each note that could not be read could not.
fn each_line<'a>(
    inspection: &Inspection,
    notes: &'a [Shelved<'a>],
    progress: Progress,
    consume: impl FnMut(Batch<'a>) + Send,
) -> Vec<String> {
    let produce = |give: &mut dyn FnMut((&'a Shelved<'a>, u64), Vec<u8>)| {
        let read = |(done, shelved): (usize, &'a Shelved<'a>)| {
            progress("receipts", done as u64, notes.len() as u64);
            let cause = inspection
                .each_line(shelved.note.blob, &mut |number, line| {
                    give((shelved, number), line)
                })
                .err()?;
            Some(format!("{}: {cause}", shelved.holder))
        };
        notes.iter().enumerate().filter_map(read).collect()
    };
    in_batches(produce, consume)
}

fn parse(batch: &Batch) -> Vec<Option<(Digest, StoreLine)>> {
    batch
        .par_iter()
        .map(|(_, bytes)| parse_line(bytes))
        .collect()
}

/// A store line, and the identity of that copy.
pub fn parse_line(bytes: &[u8]) -> Option<(Digest, StoreLine)> {
    let line = serde_json::from_slice(bytes)
        .ok()
        .filter(|_| bytes.len() <= MAX_LINE_BYTES)?;
    Some((identity(&line), line))
}

/// Which receipt a line that no longer parses may have been: by what is left of its id, or of its bytes.
pub fn claimed_ids(bytes: &[u8]) -> Vec<Digest> {
    if memchr::memmem::find(bytes, b"git-receipt").is_none() {
        return Vec::new();
    }
    let named = bytes
        .windows(64)
        .take(32)
        .find_map(|hex| Digest::from_hex(str::from_utf8(hex).ok()?));
    let fields = serde_json::from_slice::<serde_json::Value>(bytes).ok();
    fields
        .and_then(|fields| fields["receipt"].as_str().map(Digest::of))
        .into_iter()
        .chain(named)
        .collect()
}
