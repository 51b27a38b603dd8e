//! One short line on each commit for each different result that covers it, for `git log`.

use super::note_lines::lines;
use super::notes::{Additions, Notes};
use super::store::Store;
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, Kind, Signed};
use crate::model::text;
use crate::sys::files;
use crate::sys::git::Repo;
use std::collections::HashSet;
use std::path::PathBuf;
use std::{fs, iter, slice};

/// How far back from HEAD a write looks for commits that were made since the last one.
const MAX_NEW_COMMITS: usize = 50;
/// A commit gets no more lines once it has this many different ones.
pub const MAX_COMMIT_LINES: usize = 100;
/// The most that a line has of a label, a command or a host's name.
const MAX_FIELD_CHARS: usize = 40;

/// Remembers where HEAD was at the last write, to find the commits that were made since.
pub struct Annotator {
    marker: PathBuf,
    last_head: Option<ObjectId>,
    head: Option<ObjectId>,
}

impl Annotator {
    pub fn load(repo: &Repo) -> Self {
        let marker = repo.git_dir().join("receipts/cache/annotated");
        let last_head = fs::read_to_string(&marker)
            .or_log("read the last annotated commit")
            .and_then(|hex| repo.format().parse(&hex));
        Self {
            marker,
            last_head,
            head: repo.tip("HEAD"),
        }
    }

    /// The lines for the new commits, for `commits`, and for the commits that the `fresh` receipts
    /// were made on.
    pub fn additions(
        &self,
        store: &Store,
        fresh: &[Signed],
        commits: &[ObjectId],
    ) -> Result<Additions> {
        let repo = &store.repo;
        let mut additions = Additions::new();
        for commit in self.new_commits(repo).chain(commits.iter().copied()) {
            if let Some(tree) = tree_of(repo, commit) {
                annotate(&mut additions, commit, tree, &store.filed_under(tree)?);
            }
        }

        for signed in fresh {
            for commit in signed.receipt.revision.into_iter().chain(self.head) {
                if let Some(tree) = tree_of(repo, commit) {
                    annotate(&mut additions, commit, tree, slice::from_ref(signed));
                }
            }
        }
        Ok(additions)
    }

    fn new_commits(&self, repo: &Repo) -> impl Iterator<Item = ObjectId> {
        // A shallow clone lacks the parents of its oldest commits.
        let parent = |commit: &ObjectId| repo.commit(*commit).ok()?.parents.first().copied();
        iter::successors(self.head, parent)
            .take_while(|commit| Some(*commit) != self.last_head)
            .take(MAX_NEW_COMMITS)
    }

    pub fn save(&self) {
        if let Some(head) = self.head
            && self.head != self.last_head
        {
            files::replace(&self.marker, head.to_string().as_bytes())
                .or_log("remember the last annotated commit");
        }
    }
}

fn tree_of(repo: &Repo, commit: ObjectId) -> Option<ObjectId> {
    Some(repo.commit(commit).or_log("annotate a commit")?.tree)
}

fn annotate(additions: &mut Additions, commit: ObjectId, tree: ObjectId, receipts: &[Signed]) {
    for signed in receipts {
        if signed.receipt.gets_a_commit_note() && tree == signed.receipt.covered_tree() {
            additions
                .entry(commit)
                .or_default()
                .push(line(signed).into_bytes());
        }
    }
}

/// Leaves out the lines that would say again what a note of `root` says, and those past the limit.
pub fn without_repeats(
    notes: &Notes,
    root: ObjectId,
    mut additions: Additions,
) -> Result<Additions> {
    for (commit, new_lines) in &mut additions {
        let mut said = HashSet::new();
        for blob in notes.locate(root, *commit)?.blobs {
            said.extend(lines(&notes.text(blob)?.bytes).map(|line| facts_in(line).to_vec()));
        }
        new_lines
            .retain(|line| said.len() < MAX_COMMIT_LINES && said.insert(facts_in(line).to_vec()));
    }
    additions.retain(|_, new_lines| !new_lines.is_empty());
    Ok(additions)
}

/// A line without the id of its receipt.
pub fn facts_in(line: &[u8]) -> &[u8] {
    line.get("receipt ".len() + Digest::SHORT_DIGITS..)
        .unwrap_or_default()
}

/// Facts only: a verdict depends on the policy and the time, so it is never stored.
pub fn line(signed: &Signed) -> String {
    let receipt = &signed.receipt;
    let label = text::clip(receipt.label(), MAX_FIELD_CHARS);
    let mut line = format!("receipt {} {label}", signed.id().short());

    if let Some(definition) = receipt.executed() {
        let command = text::clip(&definition.command_line(), MAX_FIELD_CHARS);
        line += &format!(": {command} · {}", receipt.ending_in_words());
    } else if let Some(run) = receipt.retracts {
        line += &format!(": retracts {}", run.short());
    } else if !receipt.waives.is_empty() {
        line += &format!(": waives {}", text::list(&receipt.waives));
    }
    if let Some(tests) = &receipt.tests {
        line += &format!(" · {}", tests.counts());
    }
    if receipt.kind == Kind::Replay {
        let host = text::clip(&receipt.environment.host, MAX_FIELD_CHARS);
        line += &format!(" · replayed on {host}");
    }
    text::printable(&line).into_owned()
}
