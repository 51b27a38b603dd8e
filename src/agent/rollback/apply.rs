//! Carries out a rollback. A receipt of the plan is signed first, so a crash leaves nothing that cannot be undone.

use super::plan::refuse_to_lose;
use super::{Plan, disk};
use crate::model::error::{During, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{
    Action, ActionStatus, ActionType, Actor, Changes, Edit, Kind, Receipt, Session, SessionStatus,
    Signed, Timestamp, Trigger,
};
use crate::model::text::path_bytes;
use crate::ops::record::{self, Recorder};
use crate::storage::evidence::{Evidence, History};
use crate::sys::git::{ByteSlice, Repo};
use crate::sys::{clock, files};
use crate::worktree::raw::Keeper;
use crate::worktree::{Fingerprint, Target};
use std::io;
use std::path::PathBuf;

impl Plan<'_> {
    /// Only for a plan with no refusal.
    pub fn apply(&mut self, recorder: &Recorder) -> Result<Signed> {
        self.locked.look_for_open_turns(false)?;
        let outcome = self.carry_out(recorder);
        self.locked
            .look_for_open_turns(true)
            .unwrap_or_else(|cause| recorder.context.sink.warn(&cause.message));
        outcome
    }

    fn carry_out(&self, recorder: &Recorder) -> Result<Signed> {
        let repo = self.locked.repo;
        let started = clock::now();
        let before = Target::working(repo)?;
        self.keep_present(&before)?;
        let drafts = repo.git_dir().join("receipts/rollback");
        files::remove_folder(&drafts);
        let outcome = self.stage(&drafts).and_then(|staged| {
            let begun = self.sign(recorder, &before, None, started)?;
            // Storing that receipt's evidence may have evicted a copy.
            self.ensure_kept()?;
            self.replace_files(staged).map_err(|mut cause| {
                let id = begun.id().short();
                cause.hint += &format!(
                    "; some files are restored, and `git receipt rollback {id}` undoes that"
                );
                cause
            })
        });
        files::remove_folder(&drafts);
        outcome?;
        let after = Fingerprint::take(repo)?;
        record::keep_snapshot(recorder.context, &after);
        self.sign(recorder, &before, Some(&after), started)
    }

    /// Keeps the files that are about to go.
    fn keep_present(&self, present: &Target) -> Result<()> {
        let (repo, mut lost) = (self.locked.repo, Vec::new());
        if let Some(fingerprint) = &present.fingerprint {
            record::keep_snapshot(self.locked.context, fingerprint);
        }
        let mut keeper = Keeper::new(repo)?;
        for (name, raw) in self.present() {
            let is_kept =
                keeper.keep(&repo.path_of(path_bytes(name).as_bstr())?, raw) && flush(repo, raw);
            lost.extend((!is_kept).then(|| name.to_owned()));
        }
        Evidence::of(repo).account(keeper.written)?;
        refuse_to_lose(&lost).and_then(|()| self.ensure_kept())
    }

    fn ensure_kept(&self) -> Result<()> {
        let evicted = self
            .present()
            .filter(|(_, raw)| !self.locked.repo.has(*raw));
        refuse_to_lose(&Vec::from_iter(evicted.map(|(name, _)| name.to_owned())))
    }

    /// Writes every file that is to come back, out of the way, so that a full disk stops it before any change.
    fn stage(&self, folder: &std::path::Path) -> Result<Vec<Option<PathBuf>>> {
        std::fs::create_dir_all(folder).during(format_args!("make {}", folder.display()))?;
        let stage = |(number, step): (usize, &Edit)| {
            let Some(state) = &step.after else {
                return Ok(None);
            };
            let draft = folder.join(number.to_string());
            let content = disk::content(self.locked.repo, state)
                .ok_or_else(|| io::Error::other("its bytes have gone"));
            let staged = content.and_then(|content| disk::stage(&draft, state, content));
            staged
                .during(format_args!("prepare {}", step.path))
                .map(|()| Some(draft))
        };
        self.steps.iter().enumerate().map(stage).collect()
    }

    fn replace_files(&self, staged: Vec<Option<PathBuf>>) -> Result<()> {
        let repo = self.locked.repo;
        let mut steps: Vec<_> = self.steps.iter().zip(staged).collect();
        // What goes makes room for what comes back.
        steps.sort_by_key(|(_, draft)| draft.is_some());
        for (step, draft) in steps {
            let (root, path) = (repo.root()?, path_bytes(&step.path));
            let found = disk::current(repo, &path)?;
            match draft {
                _ if !disk::is(
                    &repo.path_of(path.as_bstr())?,
                    found.as_ref(),
                    step.before.as_ref(),
                ) =>
                {
                    Err(io::Error::other("it has just changed"))
                }
                Some(draft) => disk::install(root, &path, &draft),
                None => disk::remove(root, &path, &self.folders, &self.locked.context.directory),
            }
            .during(format_args!("restore {}", step.path))?;
        }
        Ok(())
    }

    /// The receipt of the plan, or, given the files `after` it, of the deed.
    fn sign(
        &self,
        recorder: &Recorder,
        before: &Target,
        after: Option<&Fingerprint>,
        started: Timestamp,
    ) -> Result<Signed> {
        let (done, now) = (after.is_some(), clock::now());
        let action = |(step, sequence): (&Edit, u64)| Action {
            sequence,
            r#type: if step.after.is_some() {
                ActionType::FileWrite
            } else {
                ActionType::FileDelete
            },
            target: step.path.clone(),
            summary: "rollback".to_owned(),
            status: if done {
                ActionStatus::Success
            } else {
                ActionStatus::Unfinished
            },
            duration_ms: None,
            at: now,
            measured: done,
            reversible: true,
            overlapped: false,
            paths: Vec::new(),
            unmeasured: Vec::new(),
            unchanged: Vec::new(),
            edits: vec![Edit {
                order: sequence,
                ..step.clone()
            }],
        };
        let actions = self.steps.iter().zip(1..).map(action).collect();
        let history = History {
            actions,
            changes: Changes {
                edits: Vec::new(),
                folders: self.folders.clone(),
            },
            whole: None,
        };
        let mut receipt = Receipt {
            actor: Actor {
                trigger: Some(Trigger::Manual.name().to_owned()),
                ..Actor::default()
            },
            started_at: Some(started),
            duration_ms: (now.unix_millis() - started.unix_millis()).max(0) as u64,
            ..recorder.statement(Kind::Session, before)
        };
        receipt.workspace_after = after.map_or(before.tree, |after| after.tree).into();
        let status = if done {
            SessionStatus::RolledBack
        } else {
            SessionStatus::Partial
        };
        let mut session = Session {
            status,
            rollback_of: Some(self.of),
            ..Session::default()
        };
        let bundle = history.seal(self.locked.repo, &mut receipt, &mut session);
        // Without its evidence the receipt could not be rolled back, so here that trouble is an error.
        Evidence::of(self.locked.repo).put(&bundle)?;
        recorder.issue(
            Receipt {
                session: Some(session),
                ..receipt
            },
            bundle,
        )
    }
}

/// Has a snapshot reach the disk before the file that it is the only copy of goes.
fn flush(repo: &Repo, id: ObjectId) -> bool {
    let hex = id.to_string();
    let object = std::fs::File::open(repo.snapshot_dir().join(&hex[..2]).join(&hex[2..]));
    object.map_or(true, |object| object.sync_data().is_ok())
}
