//! One short line per receipt on each commit that it covers, for `git log`.

use super::Store;
use super::write::Additions;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Kind, Signed};
use crate::model::text;
use crate::sys::files;
use crate::sys::git::Repo;
use std::path::PathBuf;

/// How far back from HEAD a write looks for commits that were made since the last one.
const MAX_NEW_COMMITS: usize = 50;

/// Where HEAD was at the last write, and where it is now.
pub struct Progress {
    marker: PathBuf,
    annotated: Option<ObjectId>,
    head: Option<ObjectId>,
}

impl Progress {
    pub fn load(repo: &Repo) -> Self {
        let marker = repo.git_dir().join("receipts/cache/annotated");
        let annotated = std::fs::read_to_string(&marker)
            .ok()
            .and_then(|hex| repo.format().parse(&hex));
        Self {
            marker,
            annotated,
            head: repo.tip("HEAD"),
        }
    }

    pub fn additions(
        &self,
        store: &Store,
        fresh: &[Signed],
        commits: &[ObjectId],
    ) -> Result<Additions> {
        let repo = &store.repo;
        let parent = |commit: &ObjectId| repo.commit(*commit).ok()?.parents.first().copied();
        let made_since = std::iter::successors(self.head, parent)
            .take_while(|commit| Some(*commit) != self.annotated)
            .take(MAX_NEW_COMMITS);
        let mut additions = Additions::new();
        let mut annotate = |commit: ObjectId, tree: ObjectId, receipts: &[Signed]| {
            for signed in receipts
                .iter()
                .filter(|it| it.receipt.gets_a_commit_note() && tree == it.receipt.covered_tree())
            {
                additions
                    .entry(commit)
                    .or_default()
                    .push(line(signed).into_bytes());
            }
        };
        let with_tree = |commit: ObjectId| Some((commit, repo.commit(commit).ok()?.tree));
        for (commit, tree) in made_since
            .chain(commits.iter().copied())
            .filter_map(with_tree)
        {
            annotate(commit, tree, &store.filed_under(tree)?);
        }
        for signed in fresh {
            let revision = signed.receipt.revision;
            for (commit, tree) in revision.into_iter().chain(self.head).filter_map(with_tree) {
                annotate(commit, tree, std::slice::from_ref(signed));
            }
        }
        Ok(additions)
    }

    pub fn save(&self) {
        if let Some(head) = self.head.filter(|head| Some(*head) != self.annotated) {
            let _ = files::replace(&self.marker, head.to_string().as_bytes());
        }
    }
}

/// Facts only: a verdict depends on the policy and the time, so it is never stored.
pub fn line(signed: &Signed) -> String {
    let receipt = &signed.receipt;
    let mut line = format!(
        "receipt {} {}",
        signed.id().short(),
        text::clip(receipt.label(), 40)
    );
    if let Some(definition) = receipt.executed() {
        line += &format!(
            ": {} · {}",
            text::clip(&definition.command_line(), 40),
            receipt.ending()
        );
    } else if !receipt.waives.is_empty() {
        line += &format!(": waives {}", text::list(&receipt.waives));
    }
    if let Some(tests) = &receipt.tests {
        line += &format!(" · {}", tests.counts());
    }
    if receipt.kind == Kind::Replay {
        line += &format!(
            " · replayed on {}",
            text::clip(&receipt.environment.host, 40)
        );
    }
    text::printable(&line).into_owned()
}
