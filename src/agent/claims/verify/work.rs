//! What may be the agent's work. It can be uncommitted, committed or pushed, and its start is seldom known.

use super::Request;
use crate::agent::claims::parse::{Assertion, Claim};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::ops::context::Context;
use crate::storage::ledger::Ledger;
use crate::sys::git::{BString, Change, Head, Repo};
use crate::trust::config;
use crate::worktree::Target;
use std::cell::OnceCell;
use std::collections::HashSet;

/// A commit of this age in seconds, or younger, may be the agent's whenever its session began.
const RECENT: i64 = 24 * 60 * 60;
const MAX_COMMITS: usize = 300;
const MAX_EARLIER_TREES: usize = 8;

pub struct Work<'r> {
    pub context: &'r Context<'r>,
    pub repo: &'r Repo,
    pub request: &'r Request<'r>,
    pub claims: &'r [Claim],
    pub target: Target,
    pub head: Head,
    pub uncommitted: Vec<Change>,
    files: OnceCell<Result<Vec<BString>>>,
    history: OnceCell<Result<History>>,
    pub(super) ignored: OnceCell<Result<Vec<BString>>>,
}

#[derive(Default)]
pub struct History {
    /// Newest first.
    pub commits: Vec<Candidate>,
    /// There were more commits than were read, so that the absence of a change shows nothing.
    pub incomplete: bool,
    /// How the files differ from `since`, and from what they were earlier in the session.
    pub drift: Vec<Change>,
}

/// A commit that may be the agent's.
pub struct Candidate {
    pub id: ObjectId,
    pub changes: Vec<Change>,
    /// It is on this branch, and was made during the work.
    pub certain: bool,
}

impl<'r> Work<'r> {
    pub fn survey(
        context: &'r Context,
        request: &'r Request<'r>,
        claims: &'r [Claim],
    ) -> Result<Self> {
        let repo = &context.repo;
        let (target, head) = (Target::working(repo)?, repo.head());
        let uncommitted = repo.diff(repo.tree_of(head.commit)?, target.tree)?;
        let (files, history, ignored) = Default::default();
        Ok(Self {
            context,
            repo,
            request,
            claims,
            target,
            head,
            uncommitted,
            files,
            history,
            ignored,
        })
    }

    /// Every file that is not ignored. A submodule has a slash after its name.
    pub fn files(&self) -> Result<&[BString]> {
        let list = || {
            let entries = self.repo.files(self.target.tree)?.into_iter();
            let marked = entries.map(|(mut path, item)| {
                path.extend(item.as_blob().is_none().then_some(b'/'));
                path
            });
            Ok(marked.collect())
        };
        self.files
            .get_or_init(list)
            .as_deref()
            .map_err(Clone::clone)
    }

    pub fn history(&self) -> Result<&History> {
        self.history
            .get_or_init(|| self.read_history())
            .as_ref()
            .map_err(Clone::clone)
    }

    pub fn changed_anything(&self) -> Result<bool> {
        if !self.uncommitted.is_empty() {
            return Ok(true);
        }
        let history = self.history()?;
        let unknown = self.request.started.is_none();
        Ok(!history.drift.is_empty()
            || history
                .commits
                .iter()
                .any(|commit| commit.certain || unknown))
    }

    /// The commit to compare tests and checks with: where the work, or this branch, began.
    pub fn base(&self) -> Result<Option<ObjectId>> {
        if self.request.since.is_some() || self.head.commit.is_none() {
            return Ok(self.request.since);
        }
        let mut own: HashSet<ObjectId> = self.unmerged()?.into_iter().collect();
        own.extend(
            self.history()?
                .commits
                .iter()
                .filter(|commit| commit.certain)
                .map(|commit| commit.id),
        );
        let mut base = self.head.commit;
        while let Some(commit) = base.filter(|commit| own.remove(commit))
            && let Some(parent) = self
                .repo
                .commit(commit)?
                .parents
                .first()
                .filter(|parent| self.repo.has(**parent))
        {
            base = Some(*parent);
        }
        Ok(base)
    }

    fn list(&self, arguments: &[&str]) -> Result<Vec<ObjectId>> {
        self.repo
            .list_commits(&[&[format!("--max-count={MAX_COMMITS}").as_str()], arguments].concat())
    }

    /// The commits of this branch that the default branch lacks.
    fn unmerged(&self) -> Result<Vec<ObjectId>> {
        let repo = self.repo;
        let remote =
            config::default_remote(repo).and_then(|remote| config::default_branch(repo, &remote));
        let local = || {
            ["main", "master"]
                .iter()
                .find_map(|name| repo.tip(&format!("refs/heads/{name}")))
        };
        match remote
            .map(|(_, tip)| tip)
            .or_else(local)
            .filter(|tip| Some(*tip) != self.head.commit)
        {
            Some(tip) => self.list(&["HEAD", &format!("^{tip}")]),
            None => Ok(Vec::new()),
        }
    }

    fn read_history(&self) -> Result<History> {
        let mut history = History {
            drift: self.drift()?,
            ..History::default()
        };
        let Some(head) = self.head.commit else {
            return Ok(history);
        };
        let says_committed = (self.claims.iter()).any(|claim| {
            matches!(
                claim.assertion,
                Assertion::Committed { .. } | Assertion::Pushed { .. }
            )
        });
        let started = self
            .request
            .started
            .map(|started| started.0.unix_timestamp());
        let certain = match (self.request.since, started) {
            (Some(since), _) => self.list(&["HEAD", &format!("^{since}")])?,
            (None, Some(started)) => self.list(&[&format!("--max-age={started}"), "HEAD"])?,
            (None, None) => Vec::new(),
        };
        let mut possible = certain.clone();
        if self.request.since.is_none() {
            let oldest =
                (self.context.now().0.unix_timestamp() - RECENT).min(started.unwrap_or(i64::MAX));
            let stash = self.repo.tip("refs/stash").map(|stash| stash.to_string());
            let age = format!("--max-age={oldest}");
            possible.extend(self.list(&[
                &age,
                "HEAD",
                "--branches",
                stash.as_deref().unwrap_or("HEAD"),
            ])?);
            possible.extend(self.unmerged()?);
        }
        let mut listed = HashSet::new();
        possible.retain(|commit| listed.insert(*commit));
        history.incomplete = possible.len() >= MAX_COMMITS;
        let edited_since = self
            .uncommitted
            .iter()
            .any(|change| change.before.is_some() || self.names(change));
        for id in possible {
            let commit = self.repo.commit(id)?;
            let parent = commit
                .parents
                .first()
                .copied()
                .filter(|parent| self.repo.has(*parent));
            let last_and_claimed =
                id == head && says_committed && started.is_none() && !edited_since;
            let certain = certain.contains(&id) || (last_and_claimed && parent.is_some());
            // A first commit holds every file, so it counts only where there is a sign that the agent made it.
            if parent.is_some() || certain || last_and_claimed {
                let changes = self.repo.diff(self.repo.tree_of(parent)?, commit.tree)?;
                history.commits.push(Candidate {
                    id,
                    changes,
                    certain,
                });
            }
        }
        Ok(history)
    }

    /// Whether the message says something of this file.
    pub fn names(&self, change: &Change) -> bool {
        let mut paths = self
            .claims
            .iter()
            .filter_map(|claim| claim.assertion.path());
        paths.any(|path| ends_with(&change.path, path.trim_start_matches("./")))
    }

    fn drift(&self) -> Result<Vec<Change>> {
        let (repo, request) = (self.repo, self.request);
        if request.since.is_some() {
            return repo.diff(repo.tree_of(request.since)?, self.target.tree);
        }
        let mut trees = request.earlier_trees.clone();
        if request.actor.session.is_some() {
            let own = Ledger::of(repo)
                .recent_stops()
                .filter(|stop| stop.actor.session == request.actor.session);
            trees.extend(own.filter_map(|stop| stop.tree).take(MAX_EARLIER_TREES));
        }
        trees.dedup();
        // A snapshot may have been evicted since.
        Ok(trees
            .into_iter()
            .flat_map(|tree| repo.diff(tree, self.target.tree).unwrap_or_default())
            .collect())
    }
}

/// Whether `suffix` is the whole of `path` or its last parts, in either case of letters.
pub fn ends_with(path: &[u8], suffix: &str) -> bool {
    path.len().checked_sub(suffix.len()).is_some_and(|start| {
        path[start..].eq_ignore_ascii_case(suffix.as_bytes())
            && (start == 0 || path[start - 1] == b'/')
    })
}
