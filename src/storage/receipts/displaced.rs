//! Keeps hold of fetched receipts that a later `git fetch` has taken away again.
//!
//! A plain `git fetch` moves a remote's ref without us. If the remote was rewound in between, what the
//! fetch before it brought is in no ref. So git is made to keep a reflog of that ref, and each earlier tip
//! that had more than its successor gets a ref of its own until a write has merged it. Where the reflog
//! may have a gap, those tips are sought among the unreachable commits.

use super::fetch_log::FetchLog;
use super::refs::{
    NotesRef, RefTip, fetch_refspec, fetch_setting, is_fetched_by_git, remote_of_ref,
    tracking_folder,
};
use super::{earlier_stores, lost_refs};
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::trust::config;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// The namespace of those refs. Every release reads them, as it does any fetched store.
const DISPLACED: &str = "@displaced";

/// What the fetched store of each remote has been.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct FetchHistory {
    remotes: BTreeMap<String, LastLook>,
    /// Where the fetched refs point now.
    #[serde(skip)]
    fetched: Vec<ObjectId>,
    /// Earlier tips, found just now, with receipts that the fetched refs no longer have.
    #[serde(skip)]
    displaced: BTreeSet<ObjectId>,
    /// Set if it has just been found that some can no longer be read.
    #[serde(skip)]
    pub doubt: Option<String>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct LastLook {
    tip: Option<ObjectId>,
    is_merged: bool,
    /// How many entries the reflog had, and their digest: `git gc` removes old ones.
    logged: usize,
    log_digest: Option<Digest>,
}

impl LastLook {
    /// The tip from which the ref has moved or gone in a way that `log` may not tell in full.
    fn start_of_gap(&self, log: &FetchLog, tip: Option<ObjectId>) -> Option<ObjectId> {
        let last = self.tip.filter(|last| Some(*last) != tip)?;
        tip.is_none_or(|tip| !log.leads(last, tip)).then_some(last)
    }

    /// The tips that the ref has had since, with receipts that the next one lacks.
    fn displaced_since(&self, repo: &Repo, log: &FetchLog, tip: Option<ObjectId>) -> Vec<ObjectId> {
        let unseen = match log.tips.split_at_checked(self.logged) {
            Some((seen, unseen)) if self.log_digest == Some(digest_of(seen)) => unseen,
            _ => &log.tips,
        };
        let mut tips = vec![self.tip.filter(|_| !self.is_merged)];
        tips.extend(unseen.iter().copied().map(Some));
        tips.push(tip);
        earlier_stores::among_tips(repo, &tips)
    }
}

impl FetchHistory {
    /// Takes in all the fetches since the last call.
    pub fn update(repo: &Repo) -> Result<Self> {
        let mut fetching = repo.remotes();
        fetching.retain(|it| is_fetched_by_git(repo, it));
        Self::update_for(repo, fetching)
    }

    /// `fetching` are the remotes to watch even if nothing has come from them yet.
    fn update_for(repo: &Repo, fetching: Vec<String>) -> Result<Self> {
        let saved = files::read(&path(repo)).or_log("recall earlier fetches");
        let mut history: Self = saved
            .flatten()
            .and_then(|bytes| serde_json::from_slice(&bytes).or_log("recall earlier fetches"))
            .unwrap_or_default();
        let before = history.remotes.clone();

        let fetched = Vec::from_iter(NotesRef::Store.fetched(repo)?);
        history.fetched = fetched.iter().map(|it| it.tip).collect();

        let mut tips =
            BTreeMap::from_iter(before.keys().cloned().chain(fetching).map(|it| (it, None)));
        tips.extend(fetched.iter().filter_map(remote_with_tip));
        let mut is_settled = true;
        for (remote, tip) in tips {
            is_settled &= history
                .look_at(repo, &remote, tip)
                .or_log("note what a fetch has displaced")
                .is_some();
        }
        if history.remotes != before {
            // Another process may have come first, and then has given what it found a ref.
            history.fetched = NotesRef::Store.fetched(repo)?.map(|it| it.tip).collect();
            // A reader may have no right to write. It then works the same out again the next time.
            if is_settled {
                history.save(repo);
            }
        }
        Ok(history)
    }

    /// Even if it fails, `displaced` and `doubt` have all that was found.
    fn look_at(&mut self, repo: &Repo, remote: &str, tip: Option<ObjectId>) -> Result<()> {
        let name = NotesRef::Store.tracking(remote);
        let log = FetchLog::read(repo, &name, tip);
        let last = self.remotes.entry(remote.to_owned()).or_default();
        let mut found = last.displaced_since(repo, &log, tip);
        let search = last
            .start_of_gap(&log, tip)
            .filter(|start| repo.has(*start))
            .map(|start| {
                earlier_stores::among_descendants(repo, start).or_log("look for pruned receipts")
            });
        *last = LastLook {
            tip,
            is_merged: last.is_merged && last.tip == tip,
            logged: log.remaining.len(),
            log_digest: Some(digest_of(&log.remaining)),
        };

        let is_lost = search == Some(None) || found.iter().any(|it| !repo.has(*it));
        found.retain(|it| repo.has(*it));
        found.extend(search.flatten().unwrap_or_default());
        self.displaced.extend(&found);
        if is_lost {
            self.doubt = Some(lost_refs::describe_loss(&name));
            lost_refs::note_loss(repo, &name, remote)?;
        }
        for tip in found {
            repo.set_ref(&format!("{}{tip}/store", tracking_folder(DISPLACED)), tip)?;
        }
        log.carry_on(repo, &name, tip)
    }

    /// The commits that hold all that was fetched, and that may not have been merged yet.
    pub fn tips(&self) -> Vec<ObjectId> {
        let displaced = self
            .displaced
            .iter()
            .filter(|it| !self.fetched.contains(it));
        self.fetched.iter().chain(displaced).copied().collect()
    }

    /// For a write that has tried to merge all of `tips`, and has not been able to read those in `unread`.
    pub fn note_merged(mut self, repo: &Repo, unread: &BTreeSet<ObjectId>) -> Result<()> {
        let tried = self.tips();
        for (name, tip) in repo.refs_under(&tracking_folder(DISPLACED))? {
            // No fetch can bring such a ref again, so keeping it would spoil verdicts for good.
            if unread.contains(&tip) {
                let remote = config::default_remote(repo).unwrap_or_default();
                lost_refs::note_loss(repo, &name, &remote)?;
            }
            if tried.contains(&tip) {
                repo.delete_ref(&name)?;
            }
        }
        let before = self.remotes.clone();
        for look in self.remotes.values_mut() {
            look.is_merged = look.tip.is_none_or(|tip| !unread.contains(&tip));
        }
        if self.remotes != before {
            self.save(repo);
        }
        Ok(())
    }

    fn save(&self, repo: &Repo) {
        let json = serde_json::to_vec(self).expect("it has only strings as keys");
        files::replace(&path(repo), &json).or_log("remember the fetches");
    }
}

/// Has a plain `git fetch` bring receipts from `remote`, and log them. Says whether it did not bring them before.
pub fn fetch_by_git(repo: &Repo, remote: &str) -> Result<bool> {
    let is_new = repo.add_setting(&fetch_setting(remote), &fetch_refspec(remote))?;
    if is_new {
        FetchHistory::update_for(repo, vec![remote.to_owned()])
            .or_log("start the log of a fetched ref");
    }
    Ok(is_new)
}

/// Only for a ref that `git fetch` moves. A renamed remote goes on writing under its old name.
fn remote_with_tip(RefTip { name, tip }: &RefTip) -> Option<(String, Option<ObjectId>)> {
    let remote = remote_of_ref(name)?;
    (NotesRef::Store.tracking(remote) == *name).then(|| (remote.to_owned(), Some(*tip)))
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("cache/fetches")
}

fn digest_of(tips: &[ObjectId]) -> Digest {
    Digest::of(format!("{tips:?}"))
}
