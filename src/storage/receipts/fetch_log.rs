//! The reflog of a ref that `git fetch` moves.
//!
//! Git deletes a reflog with its ref, as `git fetch --prune` does, and writes a new file when it expires entries.
//! So we hold a hard link to the file, which keeps all that git had written to it until then.

use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::model::text;
use crate::sys::git::Repo;
use crate::sys::{files, platform};
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

pub(super) struct FetchLog {
    /// Where the ref has pointed, the oldest first.
    pub tips: Vec<ObjectId>,
    /// Those that git's own log still has. They are what the next reading starts with.
    pub remaining: Vec<ObjectId>,
    moves: Vec<Move>,
}

/// `None` stands for a ref that does not exist.
#[derive(Clone, Copy)]
struct Move {
    from: Option<ObjectId>,
    to: Option<ObjectId>,
}

impl FetchLog {
    /// `tip` is where the ref `name` points now.
    pub fn read(repo: &Repo, name: &str, tip: Option<ObjectId>) -> Self {
        let Some(file) = repo.reflog_file(name) else {
            let tips = tip.map_or(Vec::new(), |_| repo.tips_in_reftable_log(name));
            let between = |pair: &[ObjectId]| Move {
                from: Some(pair[0]),
                to: Some(pair[1]),
            };
            return Self {
                moves: tips.windows(2).map(between).collect(),
                remaining: tips.clone(),
                tips,
            };
        };
        let current = text_of(&file);
        let remaining = moves_in(repo, current.lines());
        let link = link_for(repo, name);
        let moves = if platform::is_same_file(&file, &link) {
            remaining.clone()
        } else {
            let earlier = text_of(&link);
            let known: HashSet<&str> = earlier.lines().collect();
            let later = current.lines().filter(|line| !known.contains(line));
            moves_in(repo, earlier.lines().chain(later))
        };
        Self {
            tips: tips_of(&moves),
            remaining: tips_of(&remaining),
            moves,
        }
    }

    /// Whether it has every move by which the ref has come from `start` to `tip`.
    pub fn leads(&self, start: ObjectId, tip: ObjectId) -> bool {
        let mut reached = Some(tip);
        for step in self.moves.iter().rev() {
            if step.to != reached {
                return false;
            }
            if step.from == Some(start) {
                return true;
            }
            reached = step.from;
        }
        false
    }

    /// Has git log the next moves of the ref. It lets go of the entries that git has dropped.
    pub fn carry_on(&self, repo: &Repo, name: &str, tip: Option<ObjectId>) -> Result<()> {
        let Some(file) = repo.reflog_file(name) else {
            return match tip {
                Some(tip) if self.remaining.is_empty() => repo.start_reftable_log(name, tip),
                _ => Ok(()),
            };
        };
        let link = link_for(repo, name);
        if !platform::is_same_file(&file, &link) {
            files::open_to_append(&file)?;
            // This also makes its folder.
            files::open_to_append(&link)?;
            // Some file systems have no hard links. Git's own log then has to do.
            let relink = fs::remove_file(&link).and_then(|()| fs::hard_link(&file, &link));
            relink.or_log("link to a reflog");
        }
        Ok(())
    }
}

fn link_for(repo: &Repo, name: &str) -> PathBuf {
    repo.state_dir()
        .join(format!("cache/fetch-log-{}", Digest::of(name).short()))
}

fn text_of(file: &Path) -> String {
    let bytes = files::read(file).or_log("read a reflog").flatten();
    text::decode_output(&bytes.unwrap_or_default()).into_owned()
}

/// An entry starts with the old id and the new one.
fn moves_in<'t>(repo: &Repo, entries: impl Iterator<Item = &'t str>) -> Vec<Move> {
    let parse = |id: Option<&str>| {
        repo.format()
            .parse(id.filter(|id| id.contains(|digit| digit != '0'))?)
    };
    entries
        .map(|entry| {
            let mut ids = entry.split(' ');
            Move {
                from: parse(ids.next()),
                to: parse(ids.next()),
            }
        })
        .collect()
}

/// Once earlier entries have expired, only the next one knows where the ref was. So both ends count.
fn tips_of(moves: &[Move]) -> Vec<ObjectId> {
    moves
        .iter()
        .flat_map(|it| [it.from, it.to])
        .flatten()
        .collect()
}
