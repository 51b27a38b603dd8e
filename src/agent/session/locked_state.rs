//! Holds the sessions' state under its lock, and measures the files.
//!
//! All measurements are taken under this lock, so they have one order and each edit is found once.

use super::attribute::attribute;
use super::made_from;
use super::state::SessionState;
use crate::ecosystem::clutter::{is_clutter, is_made_by_tools};
use crate::model::error::{OrLog, Result};
use crate::model::receipt::Edit;
use crate::model::repo_path::RepoPath;
use crate::ops::context::Context;
use crate::ops::record;
use crate::storage::evidence::Evidence;
use crate::sys::git::Repo;
use crate::sys::lock;
use crate::worktree::raw::Copier;
use crate::worktree::{DiskState, Fingerprint, LargeFiles};
use std::fs::File;

pub struct LockedState<'r> {
    pub context: &'r Context<'r>,
    pub repo: &'r Repo,
    pub(super) state: SessionState,
    _lock: File,
}

/// What has happened since the last measurement.
#[derive(Default)]
struct Found {
    edits: Vec<Edit>,
    /// The newly ignored files whose present content has no copy yet.
    uncopied: Vec<RepoPath>,
}

impl<'r> LockedState<'r> {
    /// Waits for the lock. It fails in a repository with no working tree.
    pub fn take(context: &'r Context) -> Result<Self> {
        let repo = &context.repo;
        repo.root()?;
        let lock = lock::take(
            &SessionState::path(repo).with_extension("lock"),
            "a rollback, or another event of an agent, in this worktree",
            lock::LOCAL_WAIT,
        )?;
        Ok(Self {
            context,
            repo,
            state: SessionState::read(repo),
            _lock: lock,
        })
    }

    pub(super) fn save(&mut self) -> Result<()> {
        self.state.forget_old(self.context.now());
        self.state.write(self.repo)
    }

    /// Takes a fingerprint, keeps a copy of the files, and attributes the edits since the last one.
    pub(super) fn measure(&mut self) -> Result<Fingerprint> {
        self.measure_with(LargeFiles::Skip)
    }

    pub(super) fn measure_with(&mut self, large: LargeFiles) -> Result<Fingerprint> {
        let began = self.context.now();
        let fingerprint = Fingerprint::take(self.repo)?;
        record::keep_snapshot_with(self.context, &fingerprint, large);
        let mut on_disk = record::keep_disk_state(self.repo, &fingerprint)?;
        // Another call may have written to a file after the scan passed it.
        on_disk.taken = began;

        let found = self.find_edits(&on_disk, &fingerprint);
        let bytes_written = self
            .state
            .newly_ignored
            .keep_copies(self.repo, &found.uncopied)?;
        if bytes_written > 0 {
            Evidence::of(self.repo).account(bytes_written)?;
        }

        self.advance(on_disk, &fingerprint, found.edits);
        Ok(fingerprint)
    }

    /// Like `measure`, for a state that will not be saved. It keeps no snapshot, which could evict
    /// older evidence.
    pub(super) fn measure_without_snapshot(&mut self) -> Result<()> {
        let fingerprint = Fingerprint::take(self.repo)?;
        let on_disk = DiskState::capture(
            self.repo,
            &fingerprint,
            &mut Copier::new(self.repo)?,
            is_made_by_tools,
        )?;
        let found = self.find_edits(&on_disk, &fingerprint);
        self.advance(on_disk, &fingerprint, found.edits);
        Ok(())
    }

    /// Measures and saves, if a turn is open, so that what follows is not mixed with earlier edits.
    pub fn settle_edits(&mut self) -> Result<()> {
        if !self.has_open_turn() {
            return Ok(());
        }
        self.measure()?;
        self.save()
    }

    /// Like `settle_edits`, but no open turn has to account for the edits that it finds.
    pub fn excuse_edits(&mut self) -> Result<()> {
        if !self.has_open_turn() {
            return Ok(());
        }

        self.measure()?;
        for session in self.state.sessions.values_mut() {
            if let Some(turn) = &mut session.turn {
                turn.excused.push(self.state.order);
            }
        }
        self.save()
    }

    fn has_open_turn(&self) -> bool {
        self.state
            .sessions
            .values()
            .any(|session| session.turn.is_some())
    }

    fn find_edits(&mut self, now: &DiskState, fingerprint: &Fingerprint) -> Found {
        let repo = self.repo;
        let state = &mut self.state;
        let Some(last) = &state.last else {
            return Found::default();
        };

        let mut edits = Vec::new();
        match last
            .edits_until(repo, now, fingerprint)
            .or_log("compare with the last snapshot")
        {
            Some(found) => edits = found,
            // The last snapshot was purged, so what has happened since cannot be measured.
            None => {
                for session in state.sessions.values_mut() {
                    session.is_measured = false;
                }
            }
        }

        if !edits.is_empty() {
            for command in state.pending.iter().filter(|call| call.is_command()) {
                made_from::mark(last, &command.call.target, &mut edits);
            }
        }

        let ignored = &mut state.newly_ignored;
        ignored.release_returned(&mut edits);
        let mut uncopied = Vec::new();
        for edit in ignored.new_edits(repo) {
            uncopied.push(edit.path.clone());
            edits.push(edit);
        }
        uncopied.extend(ignored.watch_new(repo, last, now, state.order + 1, is_clutter));

        Found { edits, uncopied }
    }

    /// Makes `on_disk` the last measurement, and attributes the `edits` that led to it.
    fn advance(&mut self, on_disk: DiskState, fingerprint: &Fingerprint, edits: Vec<Edit>) {
        let state = &mut self.state;
        state.last = Some(on_disk);
        state.revision = fingerprint.head.commit;
        state.order += 1;
        if !edits.is_empty() {
            state.presumed.clear();
        }

        let now = self.context.now();
        for mut edit in edits {
            edit.order = state.order;
            attribute(state, edit, now);
        }
    }
}
