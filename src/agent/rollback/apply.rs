//! Carries out a rollback. A receipt of the plan is signed before any file changes, so that a crash
//! leaves nothing that cannot be undone.

use super::backup::back_up;
use super::copies;
use super::disk::{self, CurrentFile};
use super::plan::Plan;
use crate::model::error::{During, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{
    Action, ActionStatus, ActionType, Actor, Changes, Edit, Kind, Session, SessionStatus, Signed,
    Timestamp, Trigger,
};
use crate::ops::record::{self, Recorder};
use crate::storage::evidence::{Evidence, History};
use crate::sys::files;
use crate::sys::git::Repo;
use crate::worktree::{Fingerprint, Target};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A rollback that was carried out.
pub struct Applied {
    pub receipt: Signed,
    /// The folder with the uncommitted files that it replaced or removed, if there were any.
    pub backup: Option<PathBuf>,
}

impl Plan<'_> {
    /// Only for a plan with no refusal.
    pub fn apply(&mut self, recorder: &Recorder) -> Result<Applied> {
        self.locked.settle_edits()?;
        let outcome = carry_out(self, recorder);

        // Even a rollback that failed may have changed files, and no agent has to account for that.
        if let Err(cause) = self.locked.excuse_edits() {
            recorder.context.sink.warn(&cause.message);
        }
        outcome
    }
}

/// A rollback that is under way.
struct Attempt<'a> {
    plan: &'a Plan<'a>,
    recorder: &'a Recorder<'a>,
    repo: &'a Repo,
    started: Timestamp,
    /// The files as it found them.
    before: Target,
}

/// Which of a rollback's two receipts to sign.
#[derive(Clone, Copy)]
enum Progress {
    Planned,
    /// With the tree that it left.
    Done(ObjectId),
}

/// A step, and for a file that is to come back, where its content is ready.
struct PreparedStep<'a> {
    step: &'a Edit,
    draft: Option<PathBuf>,
}

fn carry_out(plan: &Plan, recorder: &Recorder) -> Result<Applied> {
    let context = recorder.context;
    let repo = &context.repo;
    let attempt = Attempt {
        plan,
        recorder,
        repo,
        started: context.now(),
        before: Target::working(repo)?,
    };

    if let Some(fingerprint) = &attempt.before.fingerprint {
        record::keep_snapshot(context, fingerprint);
    }
    copies::keep(repo, &plan.steps)?;

    let drafts = repo.git_dir().join("receipts/rollback");
    files::remove_folder(&drafts);
    let outcome = attempt.restore(&drafts);
    files::remove_folder(&drafts);
    let backup = outcome?;

    let after = Fingerprint::take(repo)?;
    record::keep_snapshot(context, &after);
    Ok(Applied {
        receipt: attempt.sign(Progress::Done(after.tree))?,
        backup,
    })
}

impl Attempt<'_> {
    /// Gives the folder of the backup, if it made one.
    fn restore(&self, drafts: &Path) -> Result<Option<PathBuf>> {
        let mut prepared = self.prepare(drafts)?;
        let planned = self.sign(Progress::Planned)?;
        // Storing that receipt's evidence may have evicted a copy.
        copies::ensure_kept(self.repo, &self.plan.steps)?;
        let backup = back_up(self.repo, &self.plan.steps, self.started)?;

        // Removals come first, since they may make room for what comes back.
        prepared.sort_by_key(|step| step.draft.is_some());
        for step in &prepared {
            if let Err(mut cause) = self.perform(step) {
                let id = planned.id().short();
                cause.hint += &format!(
                    "; some files are restored, and `git receipt rollback {id}` undoes that"
                );
                return Err(cause);
            }
        }
        Ok(backup)
    }

    /// Writes every file that is to come back into `drafts`, so that a full disk stops the rollback
    /// before it changes anything.
    fn prepare(&self, drafts: &Path) -> Result<Vec<PreparedStep<'_>>> {
        fs::create_dir_all(drafts).during(format_args!("make {}", drafts.display()))?;

        let mut prepared = Vec::new();
        for (number, step) in self.plan.steps.iter().enumerate() {
            let mut draft = None;
            if let Some(state) = &step.after {
                let location = drafts.join(number.to_string());
                disk::write_out(self.repo, &location, state)
                    .during(format_args!("prepare {}", step.path))?;
                draft = Some(location);
            }
            prepared.push(PreparedStep { step, draft });
        }
        Ok(prepared)
    }

    fn perform(&self, PreparedStep { step, draft }: &PreparedStep) -> Result<()> {
        let root = self.repo.root()?;
        let current = CurrentFile::read(self.repo, &step.path)?;

        let outcome = if !current.is(step.before.as_ref()) {
            Err(io::Error::other("it has just changed"))
        } else if let Some(draft) = draft {
            disk::install(root, &step.path, draft)
        } else {
            let user_folder = &self.recorder.context.directory;
            disk::remove(root, &step.path, &self.plan.kept_folders, user_folder)
        };
        outcome.during(format_args!("restore {}", step.path))
    }

    fn sign(&self, progress: Progress) -> Result<Signed> {
        let now = self.recorder.context.now();
        let mut receipt = self.recorder.statement(Kind::Session, &self.before);
        receipt.actor = Actor {
            trigger: Some(Trigger::Manual.name().to_owned()),
            ..Actor::default()
        };
        receipt.started_at = Some(self.started);
        receipt.duration_ms = (now.unix_millis() - self.started.unix_millis()).max(0) as u64;

        let mut session = Session {
            status: SessionStatus::Partial,
            rollback_of: self.plan.of.receipt(),
            ..Session::default()
        };
        if let Progress::Done(tree) = progress {
            receipt.workspace_after = tree.into();
            session.status = SessionStatus::RolledBack;
        }

        let bundle = self
            .history(progress, now)
            .seal(self.repo, &mut receipt, &mut session);
        receipt.session = Some(session);
        // `issue` only warns if the evidence cannot be kept, but undoing this rollback needs it.
        Evidence::of(self.repo).put(&bundle)?;
        self.recorder.issue(receipt, bundle)
    }

    /// One action for each step.
    fn history(&self, progress: Progress, now: Timestamp) -> History {
        let mut history = History {
            changes: Changes {
                edits: Vec::new(),
                folders: self.plan.kept_folders.clone(),
            },
            ..History::default()
        };
        for (step, sequence) in self.plan.steps.iter().zip(1..) {
            history
                .actions
                .push(action_of(step, sequence, progress, now));
        }
        history
    }
}

fn action_of(step: &Edit, sequence: u64, progress: Progress, at: Timestamp) -> Action {
    Action {
        sequence,
        r#type: match step.after {
            Some(_) => ActionType::FileWrite,
            None => ActionType::FileDelete,
        },
        target: step.path.to_string(),
        summary: "rollback".to_owned(),
        status: match progress {
            Progress::Planned => ActionStatus::Unfinished,
            Progress::Done(_) => ActionStatus::Success,
        },
        duration_ms: None,
        at,
        measured: matches!(progress, Progress::Done(_)),
        reversible: true,
        overlapped: false,
        paths: Vec::new(),
        unmeasured: Vec::new(),
        unchanged: Vec::new(),
        edits: vec![Edit {
            order: sequence,
            ..step.clone()
        }],
    }
}
