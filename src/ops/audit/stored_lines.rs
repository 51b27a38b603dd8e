//! Rechecks every line of the store, in the local ref, the fetched ones and their earlier commits.

use super::auditor::{Auditor, OnProgress};
use super::copies::identity;
use super::findings::{AuditFinding, FindingKind};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, MAX_LINE_BYTES, StoreLine};
use crate::model::text;
use crate::storage::receipts::{Inspection, Note, NotesProblem, NotesRef, RefTip};
use crate::sys::batches::in_batches;
use rayon::prelude::*;
use serde_json::Value;
use std::collections::BTreeMap;

/// How far into a damaged line its id may start.
const MAX_ID_OFFSET: usize = 32;

/// A note, and which refs have it.
#[derive(Clone, Copy)]
pub struct LocatedNote<'a> {
    pub note: Note,
    /// The first of those refs.
    pub ref_name: &'a str,
    pub is_local: bool,
    pub is_fetched: bool,
}

impl LocatedNote<'_> {
    pub fn place(&self, number: u64) -> String {
        format!(
            "line {number} of the note on {} in {}",
            self.note.name.short(),
            self.ref_name
        )
    }
}

/// Where a line of the store is.
struct LinePlace<'a> {
    located: &'a LocatedNote<'a>,
    number: u64,
}

type Batch<'a> = Vec<(LinePlace<'a>, Vec<u8>)>;

/// The notes that `list` gives for each ref, each of them once.
pub fn distinct_notes<'a>(
    refs: &'a [RefTip],
    mut list: impl FnMut(&RefTip) -> Vec<Note>,
) -> Vec<LocatedNote<'a>> {
    let mut all: Vec<LocatedNote> = Vec::new();
    let mut listed_tip: Option<ObjectId> = None;
    let mut notes = Vec::new();
    for reference in refs {
        // After a push or a fetch, the refs have one tip, which is listed once.
        if listed_tip != Some(reference.tip) {
            notes = list(reference);
            listed_tip = Some(reference.tip);
        }

        let is_local = NotesRef::ALL
            .iter()
            .any(|notes_ref| notes_ref.local() == reference.name);
        all.extend(notes.iter().map(|&note| LocatedNote {
            note,
            ref_name: &reference.name,
            is_local,
            is_fetched: !is_local,
        }));
        all.sort_by_key(|located| located.note);
        all.dedup_by(|later, kept| {
            let is_same = later.note == kept.note;
            if is_same {
                kept.is_fetched |= later.is_fetched;
            }
            is_same
        });
    }
    all
}

/// The lines of one note that are no receipts at all. However many, they are one finding.
struct InvalidLines {
    first_place: String,
    count: u64,
    /// The sum of the lines' digests. A merge sorts the lines, so their order must not matter.
    checksum: Digest,
}

type InvalidLinesByNote = BTreeMap<(Note, FindingKind), InvalidLines>;

impl InvalidLines {
    fn starting_at(place: &LinePlace) -> Self {
        Self {
            first_place: place.located.place(place.number),
            count: 0,
            checksum: Digest::of(place.located.note.name.as_bytes()),
        }
    }

    fn add(&mut self, line: &[u8]) {
        self.count += 1;
        for (sum, byte) in self.checksum.0.iter_mut().zip(Digest::of(line).0) {
            *sum = sum.wrapping_add(byte);
        }
    }

    fn finding(&self, kind: FindingKind) -> AuditFinding {
        let mut detail = match kind {
            FindingKind::Oversized => {
                format!("{} is over {} KiB", self.first_place, MAX_LINE_BYTES >> 10)
            }
            _ => format!("{} is not a receipt", self.first_place),
        };
        if self.count > 1 {
            detail += &format!(", like {} there", text::count(self.count - 1, "other"));
        }
        kind.because(detail)
    }
}

impl Auditor {
    /// The notes of `refs` as they are now. What else their trees hold is reported.
    pub fn current_notes<'a>(
        &mut self,
        inspection: &Inspection,
        refs: &'a [RefTip],
    ) -> Vec<LocatedNote<'a>> {
        distinct_notes(refs, |reference| {
            let mut problems = Vec::new();
            let notes = inspection.notes(reference.tip, &mut problems);
            for problem in problems {
                self.report_problem(&reference.name, problem);
            }
            notes
        })
    }

    fn report_problem(&mut self, ref_name: &str, problem: NotesProblem) {
        match problem {
            NotesProblem::Unreadable(why) => {
                let finding = FindingKind::Unreadable.because(format!("{ref_name}: {why}"));
                self.findings.add(finding);
            }
            NotesProblem::Stray(what) => {
                let finding = FindingKind::Garbage.because(format!("{ref_name}: {what}"));
                self.add_ref_finding(&what, finding);
            }
        }
    }

    pub fn read_store(&mut self, inspection: &Inspection, refs: &[RefTip], progress: OnProgress) {
        let mut notes = self.current_notes(inspection, refs);
        inspection
            .repo
            .sort_as_packed(&mut notes, |located| located.note.blob);

        let mut invalid = InvalidLinesByNote::new();
        let unreadable = read_lines(inspection, &notes, progress, |batch| {
            for ((place, bytes), copy) in batch.iter().zip(self.examine_batch(&batch)) {
                self.check_line(place, bytes, copy, &mut invalid);
            }
        });

        for why in unreadable {
            self.findings.add(FindingKind::Unreadable.because(why));
        }
        for ((_, kind), lines) in invalid {
            self.add_ref_finding(lines.checksum.0, lines.finding(kind));
        }
    }

    /// Gives the identity of each line that parses.
    fn examine_batch(&mut self, batch: &Batch) -> impl Iterator<Item = Option<Digest>> + use<> {
        let parsed: Vec<_> = batch
            .par_iter()
            .map(|(_, bytes)| parse_line(bytes))
            .collect();
        self.copies
            .examine_new(parsed.iter().flatten().map(|(copy, line)| (*copy, line)));
        parsed.into_iter().map(|line| line.map(|(copy, _)| copy))
    }

    fn check_line(
        &mut self,
        place: &LinePlace,
        bytes: &[u8],
        copy: Option<Digest>,
        invalid: &mut InvalidLinesByNote,
    ) {
        let located = place.located;
        if let Some(sound) = copy.and_then(|copy| self.copies.sound(copy)) {
            let bits = sound.receipt.bits_for(located.note.name);
            if located.is_local {
                sound.receipt.local |= bits;
                *sound.is_local = true;
            }
            if located.is_fetched {
                sound.receipt.fetched |= bits;
            }
            return;
        }

        let (kind, what, claimed_ids) = match copy.and_then(|copy| self.copies.damage(copy)) {
            Some(damage) => (
                damage.kind,
                damage.what.as_str(),
                damage.claimed_ids.clone(),
            ),
            None if bytes.len() > MAX_LINE_BYTES => (FindingKind::Oversized, "", Vec::new()),
            None => (
                FindingKind::Garbage,
                "the line is no longer a receipt",
                claimed_ids(bytes),
            ),
        };
        if claimed_ids.is_empty() {
            invalid
                .entry((located.note, kind))
                .or_insert_with(|| InvalidLines::starting_at(place))
                .add(bytes);
        } else {
            let finding = kind.because(format!("{}: {what}", located.place(place.number)));
            self.add_damaged_copy(bytes, finding, claimed_ids);
        }
    }

    /// Learns of the receipts that the store's last `depth` commits replaced or removed.
    pub fn read_history(
        &mut self,
        inspection: &Inspection,
        refs: &[RefTip],
        depth: usize,
        progress: OnProgress,
    ) {
        let notes = distinct_notes(refs, |store| inspection.replaced(store.tip, depth));
        let unreadable = read_lines(inspection, &notes, progress, |batch| {
            for ((place, _), copy) in batch.iter().zip(self.examine_batch(&batch)) {
                if let Some(sound) = copy.and_then(|copy| self.copies.sound(copy)) {
                    sound.receipt.was_local |= place.located.is_local;
                }
            }
        });
        for why in unreadable {
            log::debug!("could not read a replaced note in {why}");
        }
    }
}

/// Hands the lines of `notes` to `consume`. Gives the cause for each note that could not be read.
fn read_lines<'a>(
    inspection: &Inspection,
    notes: &'a [LocatedNote<'a>],
    progress: OnProgress,
    consume: impl FnMut(Batch<'a>) + Send,
) -> Vec<String> {
    let produce = |give: &mut dyn FnMut(LinePlace<'a>, Vec<u8>)| {
        let mut unreadable = Vec::new();
        for (done, located) in notes.iter().enumerate() {
            progress("receipts", done as u64, notes.len() as u64);
            let read = inspection.each_line(located.note.blob, &mut |number, line| {
                give(LinePlace { located, number }, line);
            });
            if let Err(cause) = read {
                unreadable.push(format!("{}: {cause}", located.ref_name));
            }
        }
        unreadable
    };
    in_batches(produce, consume)
}

/// The identity of a copy, and the copy.
pub fn parse_line(bytes: &[u8]) -> Option<(Digest, StoreLine)> {
    if bytes.len() > MAX_LINE_BYTES {
        return None;
    }
    let line = serde_json::from_slice(bytes).ok()?;
    Some((identity(&line), line))
}

/// Which receipt a line that no longer parses may have been: by what is left of its bytes, or of
/// its id.
pub fn claimed_ids(bytes: &[u8]) -> Vec<Digest> {
    let mut ids = Vec::new();
    if memchr::memmem::find(bytes, b"git-receipt").is_none() {
        return ids;
    }

    if let Ok(fields) = serde_json::from_slice::<Value>(bytes)
        && let Some(receipt) = fields["receipt"].as_str()
    {
        ids.push(Digest::of(receipt));
    }
    let mut candidates = bytes.windows(Digest::HEX_DIGITS).take(MAX_ID_OFFSET);
    ids.extend(candidates.find_map(|hex| Digest::from_hex(str::from_utf8(hex).ok()?)));
    ids
}
