//! Rechecks the notes on commits: `git log` must not say what no receipt says.

use super::auditor::{Auditor, OnProgress};
use super::findings::FindingKind;
use super::stored_lines::LocatedNote;
use crate::model::error::OrLog;
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::storage::receipts::{Inspection, MAX_COMMIT_LINES, RefTip, facts_in};
use crate::sys::git::Repo;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// The most altered lines that are reported of one note.
const MAX_ALTERED_LINES: usize = 100;

/// Receipts that something names and that were not seen: each short id, and what names it.
pub type Unseen = BTreeMap<String, String>;

/// How a line on a commit compares with the receipts whose ids start as it says.
#[derive(PartialEq)]
enum LineMatch {
    NoSuchReceipt,
    Agrees,
    Differs,
}

/// The ids that start with these hex digits.
pub fn ids_starting(short: &str) -> Option<RangeInclusive<Digest>> {
    let lowest = Digest::from_hex(&format!("{short:0<64}"))?;
    let highest = Digest::from_hex(&format!("{short:f<64}"))?;
    Some(lowest..=highest)
}

fn short_id_in(line: &[u8]) -> Option<&str> {
    let rest = line.strip_prefix(b"receipt ")?;
    str::from_utf8(rest.get(..Digest::SHORT_DIGITS)?).ok()
}

/// Nothing for a commit that was never fetched.
fn tree_if_present(repo: &Repo, commit: ObjectId) -> Option<ObjectId> {
    if !repo.has(commit) {
        return None;
    }
    repo.tree_of(Some(commit))
        .or_log("read an annotated commit")
}

impl Auditor {
    pub fn read_commit_notes(
        &mut self,
        inspection: &Inspection,
        refs: &[RefTip],
        progress: OnProgress,
    ) -> Unseen {
        let notes = self.current_notes(inspection, refs);
        let mut unseen = Unseen::new();
        for (done, located) in notes.iter().enumerate() {
            progress("notes", done as u64, notes.len() as u64);
            self.read_commit_note(inspection, located, &mut unseen);
        }
        unseen
    }

    fn read_commit_note(
        &mut self,
        inspection: &Inspection,
        located: &LocatedNote,
        unseen: &mut Unseen,
    ) {
        let commit = located.note.name;
        let tree = tree_if_present(inspection.repo, commit);

        let mut altered = Vec::new();
        let read = inspection.each_line(located.note.blob, &mut |number, line| {
            let digest = Digest::of(&line);
            if let Some(short) = short_id_in(&line)
                && let Some(ids) = ids_starting(short)
            {
                let facts = Digest::of(facts_in(&line));
                self.commit_lines.entry(commit).or_default().insert(facts);
                match self.match_line(ids, facts, tree) {
                    LineMatch::Agrees => return,
                    LineMatch::NoSuchReceipt => {
                        unseen
                            .entry(short.to_owned())
                            .or_insert_with(|| located.place(number));
                        return;
                    }
                    LineMatch::Differs => {}
                }
            }
            if altered.len() < MAX_ALTERED_LINES {
                altered.push((number, digest));
            }
        });

        for (number, digest) in altered {
            let place = located.place(number);
            let detail = format!("{place} is not what any receipt says about that commit");
            let subject = [commit.as_bytes(), &digest.0].concat();
            self.add_ref_finding(subject, FindingKind::NoteAltered.because(detail));
        }
        if let Err(cause) = read {
            let detail = format!("{}: {cause}", located.ref_name);
            self.findings.add(FindingKind::Unreadable.because(detail));
        }
    }

    /// Also marks the receipts that the line agrees with. `tree` is that of the annotated commit.
    fn match_line(
        &mut self,
        ids: RangeInclusive<Digest>,
        line: Digest,
        tree: Option<ObjectId>,
    ) -> LineMatch {
        let mut result = LineMatch::NoSuchReceipt;
        for (_, known) in self.copies.receipts.range_mut(ids) {
            let covers = tree.is_none() || known.covered_tree() == tree;
            if known.may_have_other_line
                || known
                    .commit_line
                    .is_none_or(|expected| expected == line && covers)
            {
                known.has_commit_line = true;
                result = LineMatch::Agrees;
            } else if result == LineMatch::NoSuchReceipt {
                result = LineMatch::Differs;
            }
        }
        result
    }

    /// Reports this clone's receipts that were made on a commit, and whose result no line there gives.
    pub fn find_missing_commit_notes(&mut self, repo: &Repo) {
        for (id, known) in &self.copies.receipts {
            if known.is_in_ledger
                && !known.has_commit_line
                && let Some(commit) = known.revision
                && !self.commit_lines.get(&commit).is_some_and(|said| {
                    said.len() >= MAX_COMMIT_LINES
                        || known.commit_line.is_some_and(|facts| said.contains(&facts))
                })
                && let Some(tree) = tree_if_present(repo, commit)
                && known.covered_tree() == Some(tree)
            {
                let detail = format!(
                    "receipt {} has no line on commit {}",
                    id.short(),
                    commit.short()
                );
                self.findings
                    .add(FindingKind::NoteMissing.because(detail).about(*id));
            }
        }
    }
}
