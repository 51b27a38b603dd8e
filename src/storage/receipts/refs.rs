//! The refs that hold receipts, here and as last fetched.

use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::sys::files;
use crate::sys::git::Repo;
use std::collections::BTreeMap;
use std::path::PathBuf;

pub(super) const TRACKING_PREFIX: &str = "refs/receipts-remote/";
pub(super) const WAITING_PREFIX: &str = "refs/receipts/waiting/";

/// One of the two refs that are shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotesRef {
    /// Notes on trees, holding the receipts.
    Store,
    /// Notes on commits, for `git log`. No verdict reads them.
    Notes,
}

impl NotesRef {
    pub const ALL: [Self; 2] = [Self::Store, Self::Notes];

    pub fn local(self) -> &'static str {
        match self {
            Self::Store => "refs/receipts/store",
            Self::Notes => "refs/receipts/notes",
        }
    }

    pub(super) fn leaf(self) -> &'static str {
        &self.local()["refs/receipts/".len()..]
    }

    /// Whether the ref `name` is a fetched or a waiting copy of this one.
    pub(super) fn has_copy_named(self, name: &str) -> bool {
        name.rsplit('/').next() == Some(self.leaf())
    }

    pub fn tracking(self, remote: &str) -> String {
        tracking_folder(remote) + self.leaf()
    }

    /// Where this ref is on `remote`, as far as the last fetch or push has shown.
    pub fn known_tip(self, repo: &Repo, remote: &str) -> Option<ObjectId> {
        let fetched = repo.tip(&self.tracking(remote));
        let Some(pushed) = repo.tip(&self.tracking(&push_namespace(remote))) else {
            return fetched;
        };
        let at_last_push = files::read(&self.marker(repo, remote)).or_log("recall the last push");
        if fetched.is_none() || at_last_push.flatten() == Some(describe(fetched)) {
            Some(pushed)
        } else {
            fetched
        }
    }

    /// Notes that what a push has learned of `remote` is newer than what was last fetched from it.
    pub fn note_push(self, repo: &Repo, remote: &str) -> Result<()> {
        files::replace(
            &self.marker(repo, remote),
            &describe(repo.tip(&self.tracking(remote))),
        )
    }

    fn marker(self, repo: &Repo, remote: &str) -> PathBuf {
        let name = Digest::of(self.tracking(remote)).short();
        repo.state_dir()
            .join(format!("cache/fetched-at-push-{name}"))
    }

    /// The ref that holds the commit `tip` on a remote until someone merges it into this one.
    pub fn waiting(self, tip: ObjectId) -> String {
        format!("{WAITING_PREFIX}{tip}/{}", self.leaf())
    }

    /// Those refs of `remote`, by their names there, as they were last seen.
    pub fn waiting_on(self, repo: &Repo, remote: &str) -> Result<BTreeMap<String, ObjectId>> {
        let mut tips = BTreeMap::new();
        for namespace in [remote, &push_namespace(remote)] {
            let refs = repo.refs_under(&(tracking_folder(namespace) + "waiting/"))?;
            tips.extend(refs.into_iter().map(|(_, tip)| (self.waiting(tip), tip)));
        }
        Ok(tips)
    }

    /// Whether a server's ref of this name holds receipts.
    pub fn is_store(name: &str) -> bool {
        name == Self::Store.local() || name.starts_with(WAITING_PREFIX)
    }

    /// The tips of this ref and of what waits to be merged into it, in a server's repository.
    pub fn on_server(self, repo: &Repo) -> Result<Vec<ObjectId>> {
        let waiting = repo.refs_under(WAITING_PREFIX)?.into_iter();
        let local = repo.tip(self.local()).into_iter();
        Ok(local.chain(waiting.map(|(_, tip)| tip)).collect())
    }

    /// What was last fetched, from every remote. On a server, also what waits to be merged.
    pub(super) fn fetched(self, repo: &Repo) -> Result<impl Iterator<Item = RefTip>> {
        let mut refs = repo.refs_under(TRACKING_PREFIX)?;
        if repo.is_bare() {
            refs.extend(repo.refs_under(WAITING_PREFIX)?);
        }
        Ok(refs
            .into_iter()
            .filter(move |(name, _)| self.has_copy_named(name))
            .map(|(name, tip)| RefTip { name, tip }))
    }
}

/// A ref by its full name, and what it points at.
pub struct RefTip {
    pub name: String,
    pub tip: ObjectId,
}

/// It is a glob, so that fetching from a remote with no receipts does not fail. The refs go to a
/// namespace of their own, since `--prune` may delete them.
pub fn fetch_refspec(remote: &str) -> String {
    format!("+refs/receipts/*:{}*", tracking_folder(remote))
}

/// The git config that holds `fetch_refspec`.
pub fn fetch_setting(remote: &str) -> String {
    format!("remote.{remote}.fetch")
}

/// Whether a plain `git fetch` brings receipts from `remote`.
pub fn is_fetched_by_git(repo: &Repo, remote: &str) -> bool {
    repo.settings(&fetch_setting(remote))
        .contains(&fetch_refspec(remote))
}

/// Where a push keeps what it learns of `remote`. If it moved the refs that `git fetch` writes, a fetch
/// at the same moment would fail.
pub fn push_namespace(remote: &str) -> String {
    format!("{remote}@push")
}

/// Where `fetch --rev` keeps what it has brought from `remote`.
pub fn excerpt_namespace(remote: &str) -> String {
    format!("{remote}@rev")
}

/// The remote that the ref `name` was fetched from, in any of its namespaces. Nothing for a ref of ours.
pub(super) fn remote_of_ref(name: &str) -> Option<&str> {
    let rest = name.strip_prefix(TRACKING_PREFIX)?;
    let (namespace, _) = rest.split_once("/waiting/").or(rest.rsplit_once('/'))?;
    let remote = namespace.trim_end_matches("@push").trim_end_matches("@rev");
    (!remote.starts_with('@')).then_some(remote)
}

pub fn tracking_folder(namespace: &str) -> String {
    format!("{TRACKING_PREFIX}{namespace}/")
}

fn describe(tip: Option<ObjectId>) -> Vec<u8> {
    tip.map(|tip| tip.to_string().into_bytes())
        .unwrap_or_default()
}

/// The file that is locked for a whole push or fetch of receipts.
pub fn transfer_lock(repo: &Repo) -> PathBuf {
    repo.state_dir().join("sync.lock")
}
