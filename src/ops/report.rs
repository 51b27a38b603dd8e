//! What `run`, `check` and `verify` return: the verdicts, and where the judged trees stand.

use crate::model::error::OrLog;
use crate::model::ids::ObjectId;
use crate::model::verdict::Summary;
use crate::sys::git::Repo;
use crate::worktree::Target;
use std::collections::HashMap;

pub struct Report {
    pub summary: Summary,
    pub places: Places,
}

/// What is needed to say where a tree stands.
#[derive(Default)]
pub struct Places {
    pub head: Option<ObjectId>,
    /// For each working tree that was seen, how many of its files differ from HEAD.
    pub uncommitted: HashMap<ObjectId, usize>,
}

impl Report {
    pub fn new(repo: &Repo, summary: Summary, targets: &[Target]) -> Self {
        let mut uncommitted = HashMap::new();
        for fingerprint in targets.iter().flat_map(|target| &target.fingerprint) {
            if let Some(changes) = fingerprint
                .uncommitted(repo)
                .or_log("count the uncommitted files")
            {
                uncommitted.insert(fingerprint.tree, changes.len());
            }
        }
        let head = repo.tip("HEAD");
        Self {
            summary,
            places: Places { head, uncommitted },
        }
    }
}
