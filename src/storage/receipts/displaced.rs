//! Keeps hold of fetched receipts that a later `git fetch` has taken away again.
//!
//! A plain `git fetch` moves a remote's ref without us. If the remote was rewound in between, what the
//! fetch before it brought is in no ref. So git is made to keep a reflog of that ref, and each earlier tip
//! that had more than its successor gets a ref of its own until a write has merged it.

use super::note_lines::lines;
use super::notes::{Notes, Walk};
use super::refs::{NotesRef, RefTip, remote_of_ref, tracking_folder};
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::sys::files;
use crate::sys::git::Repo;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

/// The namespace of those refs. Every release reads them, as it does any fetched store.
const DISPLACED: &str = "@displaced";

/// What the fetched store of each remote has been.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct FetchHistory {
    remotes: BTreeMap<String, LastLook>,
    /// Earlier tips, found just now, with receipts that the fetched refs no longer have.
    #[serde(skip)]
    displaced: BTreeSet<ObjectId>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct LastLook {
    tip: Option<ObjectId>,
    is_merged: bool,
    /// How many entries the reflog had, and their digest: `git gc` removes old ones.
    logged: usize,
    log_digest: Option<Digest>,
}

impl FetchHistory {
    /// Takes in all the fetches since the last call.
    pub fn update(repo: &Repo) -> Self {
        let saved = files::read(&path(repo)).or_log("recall earlier fetches");
        let before: Self = saved
            .flatten()
            .and_then(|bytes| serde_json::from_slice(&bytes).or_log("recall earlier fetches"))
            .unwrap_or_default();

        let mut history = before.clone();
        let mut remotes = BTreeSet::from_iter(before.remotes.keys().cloned());
        remotes.extend(fetched_remotes(repo));
        for remote in remotes {
            history.look_at(repo, remote);
        }
        history.displaced.retain(|tip| repo.has(*tip));
        let pin = |tip| {
            let name = format!("{}{tip}/store", tracking_folder(DISPLACED));
            repo.set_ref(&name, tip)
                .or_log("keep a displaced fetch")
                .is_some()
        };
        // A reader may have no right to write. It then works the same out again the next time.
        if history != before && history.displaced().all(pin) {
            history.save(repo);
        }
        history
    }

    fn look_at(&mut self, repo: &Repo, remote: String) {
        let name = NotesRef::Store.tracking(&remote);
        let tip = repo.tip(&name);
        if !self.remotes.contains_key(&remote) {
            repo.start_reflog(&name)
                .or_log("start the log of a fetched ref");
        }
        let log = repo.logged_tips(&name);
        let last = self.remotes.entry(remote).or_default();
        let unseen = match log.split_at_checked(last.logged) {
            Some((seen, unseen)) if last.log_digest == Some(digest_of(seen)) => unseen,
            _ => &log,
        };

        let unmerged = last.tip.filter(|_| !last.is_merged);
        let mut tips: Vec<Option<ObjectId>> = vec![unmerged];
        tips.extend(unseen.iter().copied().map(Some));
        tips.push(tip);
        tips.dedup();
        let notes = Notes::new(repo);
        for pair in tips.windows(2) {
            if let Some(earlier) = pair[0]
                && has_more(repo, &notes, earlier, pair[1])
                    .or_log("compare two fetches")
                    .unwrap_or(true)
            {
                self.displaced.insert(earlier);
            }
        }

        *last = LastLook {
            tip,
            is_merged: last.is_merged && last.tip == tip,
            logged: log.len(),
            log_digest: Some(digest_of(&log)),
        };
    }

    pub fn displaced(&self) -> impl Iterator<Item = ObjectId> {
        self.displaced.iter().copied()
    }

    /// What a write has to merge before it calls `note_merged`.
    pub fn unmerged(&self) -> impl Iterator<Item = ObjectId> {
        let looks = self.remotes.values().filter(|look| !look.is_merged);
        self.displaced().chain(looks.filter_map(|look| look.tip))
    }

    /// `merged` are the tips that the local store now has the receipts of.
    pub fn note_merged(mut self, repo: &Repo, merged: &BTreeSet<ObjectId>) -> Result<()> {
        for (name, tip) in repo.refs_under(&tracking_folder(DISPLACED))? {
            if merged.contains(&tip) {
                repo.delete_ref(&name)?;
            }
        }
        if self.unmerged().next().is_some() {
            for look in self.remotes.values_mut() {
                look.is_merged = true;
            }
            self.save(repo);
        }
        Ok(())
    }

    fn save(&self, repo: &Repo) {
        let json = serde_json::to_vec(self).expect("it has only strings as keys");
        files::replace(&path(repo), &json).or_log("remember the fetches");
    }
}

/// Has git log where each `git fetch` moves the store of each remote.
pub fn start_fetch_logs(repo: &Repo) {
    for remote in repo.remotes() {
        repo.start_reflog(&NotesRef::Store.tracking(&remote))
            .or_log("start the log of a fetched ref");
    }
}

/// The remotes whose store `git fetch` has brought. A renamed one goes on writing under its old name.
fn fetched_remotes(repo: &Repo) -> Vec<String> {
    let refs = NotesRef::Store
        .fetched(repo)
        .or_log("list the fetched refs");
    let remote_of = |RefTip { name, .. }| {
        let remote = remote_of_ref(&name)?;
        (NotesRef::Store.tracking(remote) == name).then(|| remote.to_owned())
    };
    refs.into_iter().flatten().filter_map(remote_of).collect()
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("cache/fetches")
}

fn digest_of(tips: &[ObjectId]) -> Digest {
    Digest::of(format!("{tips:?}"))
}

/// Whether some note of the commit `earlier` has a line that `later` lacks.
fn has_more(
    repo: &Repo,
    notes: &Notes,
    earlier: ObjectId,
    later: Option<ObjectId>,
) -> Result<bool> {
    if later.is_none() {
        return Ok(true);
    }
    let (earlier, later) = (repo.commit(earlier)?.tree, repo.tree_of(later)?);
    let mut has_more = false;
    notes.changed(Some(later), earlier, Walk::Quick, &mut |name, blob| {
        let mut texts = Vec::new();
        for blob in notes.locate(later, name)?.blobs {
            texts.push(notes.text(blob)?.bytes);
        }
        let kept: HashSet<&[u8]> = texts.iter().flat_map(|text| lines(text)).collect();
        has_more |= lines(&notes.text(blob)?.bytes).any(|line| !kept.contains(line));
        Ok(())
    })?;
    Ok(has_more)
}
