//! Pushes our receipts on top of a remote's, and tries again when someone else got there first.

use super::remote::{Remote, Transfer};
use crate::model::error::{Error, OrLog, Result};
use crate::model::failure_kind::FailureKind;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, Kind};
use crate::model::verdict::{Rules, judge_run};
use crate::storage::receipts::{NotesRef, Store, Walk, Writer, fetch_by_git, push_namespace};
use crate::sys::files;
use crate::trust::config;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

/// After so many lost races the receipts go to a ref of their own.
const MAX_RACES: u32 = 4;
/// Where they must still reach the main ref, or the remote refuses such a ref.
const MAX_ATTEMPTS: u32 = 50;
/// How often a remote that has not moved may refuse a push because its ref is locked.
const MAX_REFUSALS: u32 = 5;
/// The longest pause between two attempts, as a multiple of the time that one took.
const MAX_PAUSE_FACTOR: u32 = 8;
/// With nothing new to send, a remote is still asked this often whether it has lost anything.
const RECHECK_AFTER: Duration = Duration::from_secs(3600);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PushWhen {
    /// Even with nothing new, which restores what the remote has lost.
    Always,
    SomethingIsNew,
}

/// Where the two receipt refs point, on one side.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Tips {
    store: Option<ObjectId>,
    notes: Option<ObjectId>,
}

impl Tips {
    fn existing(self) -> Vec<(NotesRef, ObjectId)> {
        let tips = [(NotesRef::Store, self.store), (NotesRef::Notes, self.notes)];
        tips.into_iter()
            .filter_map(|(notes_ref, tip)| Some((notes_ref, tip?)))
            .collect()
    }
}

/// What a push has left in a waiting ref.
struct Waiting {
    tips: Tips,
    /// How many of its receipts were new to the remote.
    receipts: usize,
}

impl Remote<'_> {
    /// Pushes only if there is something new, or if the remote has not been asked for a while.
    /// `commits` are about to be pushed, and get their notes first.
    pub fn push_if_due(&self, commits: &[ObjectId]) -> Result<Transfer> {
        // Asking a repository on this machine costs next to nothing.
        let is_due = is_local(&self.repo.push_url(&self.address))
            || self
                .time_since_push()
                .is_none_or(|time| time > RECHECK_AFTER);
        let when = if is_due {
            PushWhen::Always
        } else {
            PushWhen::SomethingIsNew
        };
        self.push(commits, when)
    }

    pub fn push(&self, commits: &[ObjectId], when: PushWhen) -> Result<Transfer> {
        let _lock = self.lock()?;
        let mut refusals = 0;
        // Set once our receipts are in a waiting ref, and must still reach the main one.
        let mut waiting: Option<Waiting> = None;
        for attempt in 1.. {
            if waiting.is_some() {
                self.look_again().or_log("fetch after a pause");
            }
            let started = Instant::now();
            let theirs = self.tracking_tips();
            // Whoever wins a race merges the waiting refs, so few have to win one.
            if let Some(waiting) = &waiting
                && self.count_sent(waiting.tips, theirs)?.receipts == 0
            {
                return Ok(self.transfer_of(waiting.receipts));
            }
            let ours = self.outgoing_tips(commits)?;
            let updates = ours.existing();
            if updates.is_empty() || (ours == theirs && when == PushWhen::SomethingIsNew) {
                break;
            }

            if attempt == MAX_RACES + 1
                && self
                    .leave_waiting(ours)
                    .or_log("push to a waiting ref")
                    .is_some()
            {
                let sent = self.count_sent(ours, theirs)?;
                if self.may_wait(ours, theirs)? {
                    return Ok(sent);
                }
                waiting = Some(Waiting {
                    tips: ours,
                    receipts: sent.receipts,
                });
                thread::sleep(pause_after(attempt, started.elapsed()));

                continue;
            }
            let Err(cause) = self.push_refs(&updates) else {
                self.note_success(&updates)?;
                self.remove_waiting(ours).or_log("remove the waiting refs");
                return match waiting {
                    Some(waiting) => Ok(self.transfer_of(waiting.receipts)),
                    None => self.count_sent(ours, theirs),
                };
            };

            if attempt == MAX_ATTEMPTS || !self.is_worth_retrying(&cause, theirs, &mut refusals) {
                return Err(self.failed("send receipts to", &cause));
            }
            thread::sleep(pause_after(attempt, started.elapsed()));
        }
        Ok(self.transfer_of(0))
    }

    /// Servers word a lost race in many ways. It differs from a refusal in that the remote has moved
    /// from `expected`. `refusals` counts the failures at which it had not.
    fn is_worth_retrying(&self, cause: &Error, expected: Tips, refusals: &mut u32) -> bool {
        if cause.is(FailureKind::TimedOut)
            || self
                .look_again()
                .or_log("fetch after a failed push")
                .is_none()
        {
            return false;
        }
        if self.tracking_tips() != expected {
            return true;
        }
        *refusals += 1;
        cause.is(FailureKind::Locked) && *refusals < MAX_REFUSALS
    }

    fn look_again(&self) -> Result<()> {
        self.download(&push_namespace(&self.tracking))?;
        for notes_ref in NotesRef::ALL {
            notes_ref.note_push(self.repo, &self.tracking)?;
        }
        Ok(())
    }

    /// A server hook of the first release reads the main ref alone, so what may speak against a tree must
    /// go there.
    fn may_wait(&self, ours: Tips, theirs: Tips) -> Result<bool> {
        let mut are_all_harmless = true;
        let before = Store::at(self.repo, theirs.store);
        Store::at(self.repo, ours.store).each_missing_from(
            &before,
            Walk::Quick,
            &mut |signed| {
                are_all_harmless &= match signed.receipt.kind {
                    Kind::Run => {
                        judge_run(signed, &Rules::default(), self.context.now()).supported()
                    }
                    Kind::Session | Kind::Lesson | Kind::Experiment | Kind::Change => true,
                    _ => false,
                };
            },
        )?;
        Ok(are_all_harmless)
    }

    /// Pushes to a ref that nobody competes for. Readers take it with the main one, and the next push
    /// of anyone who has fetched it merges it.
    fn leave_waiting(&self, ours: Tips) -> Result<()> {
        let store = ours.store.into_iter();
        let refspecs: Vec<String> = store
            .map(|tip| format!("{tip}:{}", NotesRef::Store.waiting(tip)))
            .collect();
        self.repo.push(&self.address, &refspecs)
    }

    /// Removes the waiting refs whose receipts were all in what has just been `pushed`.
    fn remove_waiting(&self, pushed: Tips) -> Result<()> {
        let pushed = Store::at(self.repo, pushed.store);
        let mut deletions = Vec::new();
        for (name, tip) in NotesRef::Store.waiting_on(self.repo, &self.tracking)? {
            let theirs = Store::at(self.repo, [tip]);
            let is_merged = theirs.missing_from(&pushed, Walk::Exhaustive)?.is_empty();
            // What could not be read has not been merged either.
            if is_merged && theirs.take_problems().is_empty() {
                deletions.push(format!(":{name}"));
            }
        }

        // Our copies of them stay until a fetch prunes them.
        let marker = self.push_marker().with_extension("removed");
        let listed = deletions.concat().into_bytes();
        if deletions.is_empty() || files::read(&marker)?.as_ref() == Some(&listed) {
            return Ok(());
        }
        self.repo.push(&self.address, &deletions)?;
        files::replace(&marker, &listed)
    }

    fn tracking_tips(&self) -> Tips {
        Tips {
            store: self.tracking_tip(NotesRef::Store),
            notes: self.tracking_tip(NotesRef::Notes),
        }
    }

    /// Our receipts and notes, merged on top of what the remote is known to have.
    fn outgoing_tips(&self, commits: &[ObjectId]) -> Result<Tips> {
        let writer = Writer::lock(self.repo)?;
        writer.catch_up(commits)?;
        let store = writer.outgoing(NotesRef::Store, &self.tracking)?;
        // Junk where the remote keeps its commit notes must not hold the receipts back.
        let notes = writer
            .outgoing(NotesRef::Notes, &self.tracking)
            .or_log("merge the remote's commit notes")
            .flatten();
        Ok(Tips { store, notes })
    }

    fn push_refs(&self, updates: &[(NotesRef, ObjectId)]) -> Result<()> {
        let refspecs: Vec<String> = updates
            .iter()
            .map(|(notes_ref, tip)| format!("{tip}:{}", notes_ref.local()))
            .collect();
        self.repo.push(&self.address, &refspecs)
    }

    fn count_sent(&self, ours: Tips, theirs: Tips) -> Result<Transfer> {
        let before = Store::at(self.repo, theirs.store);
        let sent = Store::at(self.repo, ours.store).missing_from(&before, Walk::Quick)?;
        Ok(self.transfer_of(sent.len()))
    }

    fn note_success(&self, updates: &[(NotesRef, ObjectId)]) -> Result<()> {
        for (notes_ref, tip) in updates {
            if self.tracking_tip(*notes_ref) != Some(*tip) {
                self.repo
                    .set_ref(&notes_ref.tracking(&push_namespace(&self.tracking)), *tip)?;
                notes_ref.note_push(self.repo, &self.tracking)?;
            }
        }

        // The remote may have been added after `init`.
        if self.is_configured() && config::receipt_remotes(self.repo).contains(&self.address) {
            fetch_by_git(self.repo, &self.address)?;
        }
        files::replace(&self.push_marker(), b"")
    }

    /// An empty file that is rewritten after every push to this remote.
    fn push_marker(&self) -> PathBuf {
        let name = format!("cache/pushed-{}", Digest::of(&self.tracking).short());
        self.repo.state_dir().join(name)
    }

    /// Nothing if there was no push, or if the clock has been set back since.
    fn time_since_push(&self) -> Option<Duration> {
        let pushed_at = self
            .push_marker()
            .metadata()
            .and_then(|marker| marker.modified())
            .or_log("read the time of the last push")?;
        pushed_at.elapsed().ok()
    }
}

/// Git takes an address for a path unless it has a colon before its first slash.
fn is_local(url: &str) -> bool {
    let before_slash = url.split_once('/').map_or(url, |(start, _)| start);
    url.starts_with("file://") || !before_slash.contains(':')
}

/// Random, so that competing clones spread out. The first retry comes at once.
fn pause_after(attempt: u32, took: Duration) -> Duration {
    let longest = (2 * (attempt - 1)).min(MAX_PAUSE_FACTOR);
    took.mul_f64(fastrand::f64() * f64::from(longest))
}
