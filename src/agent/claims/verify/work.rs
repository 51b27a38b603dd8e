//! The changes that may be the agent's work. They can be uncommitted, committed or pushed, and it
//! is seldom known when the work started.

use super::MessageToCheck;
use super::ignored_files;
use crate::agent::claims::parse::{Assertion, Claim};
use crate::model::error::OrLog;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::ops::context::Context;
use crate::storage::ledger::Ledger;
use crate::sys::git::{BString, Change, Head, Repo};
use crate::trust::config;
use crate::worktree::Target;
use crate::worktree::location::worktree_name;
use std::cell::OnceCell;
use std::collections::HashSet;

/// A commit of this age, or younger, may be the agent's whenever its session began.
const RECENT_SECONDS: i64 = 24 * 60 * 60;
const MAX_COMMITS: usize = 300;
const MAX_EARLIER_TREES: usize = 8;

pub struct Work<'r> {
    pub context: &'r Context<'r>,
    pub repo: &'r Repo,
    pub request: &'r MessageToCheck<'r>,
    pub claims: &'r [Claim],
    pub target: Target,
    pub head: Head,
    pub uncommitted: Vec<Change>,
    files: OnceCell<Result<Vec<BString>>>,
    recent_changes: OnceCell<Result<RecentChanges>>,
    ignored_files: OnceCell<Result<Vec<BString>>>,
}

/// What changed besides the uncommitted files.
#[derive(Default)]
pub struct RecentChanges {
    /// Newest first.
    pub commits: Vec<RecentCommit>,
    /// There were more commits than were read, so that the absence of a change shows nothing.
    pub incomplete: bool,
    /// How the files differ from `since`, and from what they were earlier in the session.
    pub since_start: Vec<Change>,
}

/// A commit that may be the agent's.
pub struct RecentCommit {
    pub id: ObjectId,
    pub changes: Vec<Change>,
    /// It is on this branch, and was made during the work.
    pub certain: bool,
}

impl<'r> Work<'r> {
    pub fn survey(
        context: &'r Context,
        request: &'r MessageToCheck<'r>,
        claims: &'r [Claim],
    ) -> Result<Self> {
        let repo = &context.repo;
        let target = Target::working(repo)?;
        let head = repo.head();
        let uncommitted = repo.diff(repo.tree_of(head.commit)?, target.tree)?;

        Ok(Self {
            context,
            repo,
            request,
            claims,
            target,
            head,
            uncommitted,
            files: OnceCell::new(),
            recent_changes: OnceCell::new(),
            ignored_files: OnceCell::new(),
        })
    }

    /// Every file that is not ignored. A submodule has a slash after its name.
    pub fn files(&self) -> Result<&[BString]> {
        self.files
            .get_or_init(|| self.list_files())
            .as_deref()
            .map_err(Clone::clone)
    }

    fn list_files(&self) -> Result<Vec<BString>> {
        let mut paths = Vec::new();
        for (mut path, item) in self.repo.files(self.target.tree)? {
            if item.as_blob().is_none() {
                path.push(b'/');
            }
            paths.push(path);
        }
        Ok(paths)
    }

    pub fn ignored_files(&self) -> Result<&[BString]> {
        self.ignored_files
            .get_or_init(|| ignored_files::list(self.repo))
            .as_deref()
            .map_err(Clone::clone)
    }

    pub fn recent_changes(&self) -> Result<&RecentChanges> {
        self.recent_changes
            .get_or_init(|| self.read_recent_changes())
            .as_ref()
            .map_err(Clone::clone)
    }

    pub fn changed_anything(&self) -> Result<bool> {
        if !self.uncommitted.is_empty() {
            return Ok(true);
        }
        let recent = self.recent_changes()?;
        let start_is_unknown = self.request.started.is_none();
        let made_commit = recent
            .commits
            .iter()
            .any(|commit| commit.certain || start_is_unknown);
        Ok(made_commit || !recent.since_start.is_empty())
    }

    /// The commit to compare tests and checks with: where the work, or this branch, began.
    pub fn base(&self) -> Result<Option<ObjectId>> {
        if self.request.since.is_some() || self.head.commit.is_none() {
            return Ok(self.request.since);
        }
        let mut own: HashSet<ObjectId> = self.unmerged()?.into_iter().collect();
        own.extend(
            self.recent_changes()?
                .commits
                .iter()
                .filter(|commit| commit.certain)
                .map(|commit| commit.id),
        );

        // Follows first parents for as long as the commits belong to the work.
        let mut base = self.head.commit;
        while let Some(commit) = base
            && own.remove(&commit)
            && let Some(parent) = self.repo.commit(commit)?.parents.first()
            && self.repo.has(*parent)
        {
            base = Some(*parent);
        }
        Ok(base)
    }

    fn list_commits(&self, arguments: &[&str]) -> Result<Vec<ObjectId>> {
        let limit = format!("--max-count={MAX_COMMITS}");
        self.repo
            .list_commits(&[&[limit.as_str()], arguments].concat())
    }

    /// The commits of this branch that the default branch lacks.
    fn unmerged(&self) -> Result<Vec<ObjectId>> {
        match config::base_branch(self.repo) {
            Some((_, tip)) if Some(tip) != self.head.commit => {
                self.list_commits(&["HEAD", &format!("^{tip}")])
            }
            _ => Ok(Vec::new()),
        }
    }

    fn read_recent_changes(&self) -> Result<RecentChanges> {
        let mut recent = RecentChanges {
            since_start: self.changes_since_start()?,
            ..RecentChanges::default()
        };
        let Some(head) = self.head.commit else {
            return Ok(recent);
        };

        let during_work = self.commits_during_work()?;
        let mut possible = during_work.clone();
        if self.request.since.is_none() {
            possible.extend(self.commits_of_last_day()?);
            possible.extend(self.unmerged()?);
        }
        let mut listed = HashSet::new();
        possible.retain(|commit| listed.insert(*commit));
        recent.incomplete = possible.len() >= MAX_COMMITS;

        let head_is_claimed = self.claims_head_commit();
        for id in possible {
            let commit = self.repo.commit(id)?;
            let parent = commit
                .parents
                .first()
                .copied()
                .filter(|parent| self.repo.has(*parent));
            let is_claimed = id == head && head_is_claimed;
            let certain = during_work.contains(&id) || (is_claimed && parent.is_some());
            // A first commit holds every file, so it counts only where there is a sign that the
            // agent made it.
            if parent.is_some() || certain || is_claimed {
                let changes = self.repo.diff(self.repo.tree_of(parent)?, commit.tree)?;
                recent.commits.push(RecentCommit {
                    id,
                    changes,
                    certain,
                });
            }
        }
        Ok(recent)
    }

    /// The commits of this branch since the work began. None if that is unknown.
    fn commits_during_work(&self) -> Result<Vec<ObjectId>> {
        if let Some(since) = self.request.since {
            self.list_commits(&["HEAD", &format!("^{since}")])
        } else if let Some(started) = self.request.started {
            let age = format!("--max-age={}", started.0.unix_timestamp());
            self.list_commits(&[&age, "HEAD"])
        } else {
            Ok(Vec::new())
        }
    }

    /// Those of every branch and of the stash, and older ones too if the work began earlier.
    fn commits_of_last_day(&self) -> Result<Vec<ObjectId>> {
        let mut oldest = self.context.now().0.unix_timestamp() - RECENT_SECONDS;
        if let Some(started) = self.request.started {
            oldest = oldest.min(started.0.unix_timestamp());
        }

        let age = format!("--max-age={oldest}");
        let stash = self.repo.tip("refs/stash").map(|stash| stash.to_string());
        let mut arguments = vec![age.as_str(), "HEAD", "--branches"];
        arguments.extend(stash.as_deref());
        self.list_commits(&arguments)
    }

    /// Where the start of the work is unknown, HEAD is taken for the agent's commit if the message
    /// says that it made one, and nothing was edited since.
    fn claims_head_commit(&self) -> bool {
        let says_committed = self.claims.iter().any(|claim| {
            matches!(
                claim.assertion,
                Assertion::Committed { .. } | Assertion::Pushed { .. }
            )
        });
        let edited_since = self
            .uncommitted
            .iter()
            .any(|change| change.before.is_some() || self.names(change));
        says_committed && self.request.started.is_none() && !edited_since
    }

    /// Whether the message says something of this file.
    pub fn names(&self, change: &Change) -> bool {
        let mut paths = self
            .claims
            .iter()
            .filter_map(|claim| claim.assertion.path());
        paths.any(|path| ends_with(&change.path, path.trim_start_matches("./")))
    }

    fn changes_since_start(&self) -> Result<Vec<Change>> {
        let repo = self.repo;
        let request = self.request;
        if request.since.is_some() {
            return repo.diff(repo.tree_of(request.since)?, self.target.tree);
        }

        let mut trees = request.earlier_trees.clone();
        if request.actor.session.is_some() {
            let own = Ledger::of(repo)
                .recent_stops()
                .filter(|stop| stop.actor.session == request.actor.session)
                .filter(|stop| stop.worktree == worktree_name(repo));
            trees.extend(own.filter_map(|stop| stop.tree).take(MAX_EARLIER_TREES));
        }
        trees.dedup();

        let mut changes = Vec::new();
        for tree in trees {
            // A snapshot may have been evicted since.
            let diff = repo.diff(tree, self.target.tree);
            changes.extend(
                diff.or_log("compare with an earlier snapshot")
                    .unwrap_or_default(),
            );
        }
        Ok(changes)
    }
}

/// Whether `suffix` is the whole of `path` or its last parts, in either case of letters.
pub fn ends_with(path: &[u8], suffix: &str) -> bool {
    path.len().checked_sub(suffix.len()).is_some_and(|start| {
        path[start..].eq_ignore_ascii_case(suffix.as_bytes())
            && (start == 0 || path[start - 1] == b'/')
    })
}
