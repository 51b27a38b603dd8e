//! Works out what a rollback takes, and whether all of it can be done. It changes nothing.

use super::only_copies::CopiesOfIgnored;
use super::side_effects::leaves_nothing_else;
use super::step::{self, FileDecision};
use super::undone::Undone;
use super::{copies, disk};
use crate::agent::session::LockedState;
use crate::agent::whole_session::{SignedTurn, WholeSession};
use crate::model::error::{Error, Result};
use crate::model::receipt::{
    Action, ActionStatus, ActionType, Edit, Receipt, Session, Signed, json_name,
};
use crate::model::repo_path::RepoPath;
use crate::model::text;
use crate::model::verdict::{Code, Reason};
use crate::ops::context::Context;
use crate::storage::evidence::History;
use crate::sys::git::Repo;
use crate::worktree::location::worktree_name;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;

// Why something is not undone.
const OTHER_EFFECTS: &str = "whatever else this command did, to ignored files too";
const UNACCOUNTED: &str =
    "no action accounts for this change, so it may be yours; --all undoes it too";
const NOT_COVERED: &str = "it is ignored, in a submodule or outside the repository";
const OTHER_WORKTREE: &str = "the session changed files there too; run the same rollback there";
const NOT_MEASURED: &str = "the files were not seen before this action";

#[derive(Clone, Copy)]
pub enum RollbackScope {
    Actions,
    Action(u64),
    /// The changes that no action accounts for too.
    All,
}

/// Something that a rollback leaves as it is.
#[derive(Serialize)]
pub struct NotUndone {
    pub action: Option<u64>,
    pub target: String,
    pub why: String,
}

pub struct Plan<'r> {
    pub of: Undone,
    /// From each file as it is to what it was, the last edited first.
    pub steps: Vec<Edit>,
    /// If there is one, nothing may be changed.
    pub refusals: Vec<Reason>,
    pub not_undone: Vec<NotUndone>,
    /// A refused file also has changes that no action accounts for, and that were left out.
    pub needs_all: bool,
    /// The folders that stay even if the rollback empties them.
    pub(super) kept_folders: BTreeSet<RepoPath>,
    /// Held so that no agent measures the files in the middle of a rollback.
    pub(super) locked: LockedState<'r>,
}

impl<'r> Plan<'r> {
    pub fn for_receipt(
        context: &'r Context,
        signed: &Signed,
        scope: RollbackScope,
    ) -> Result<Self> {
        ensure_undoable(signed)?;
        let receipt = &signed.receipt;
        let mut plan = Self::empty(context, Undone::Receipt(signed.id()))?;
        let Some(history) = stored_history(&context.repo, receipt) else {
            plan.refusals.push(history_missing(signed));
            return Ok(plan);
        };

        // A run has no actions, and all of its changes are its own.
        let scope = match scope {
            RollbackScope::Actions if receipt.session.is_none() => RollbackScope::All,
            scope => scope,
        };
        let edits = plan.select_edits(&history, scope)?;
        if let Some(definition) = receipt.executed() {
            plan.leave(None, definition.command_line(), OTHER_EFFECTS);
        }
        plan.add_steps(edits, &history, scope)?;

        // Work that was merged from another worktree can be undone here too.
        let are_changes_here =
            plan.refusals.is_empty() && (!plan.steps.is_empty() || receipt.touched.is_empty());
        if !are_changes_here && let Some(session) = &receipt.session {
            ensure_same_worktree(&context.repo, signed, session)?;
        }
        plan.finish(history)
    }

    /// For a dry run. `history` is what the turn of `session` has done so far.
    pub fn for_open_turn(
        context: &'r Context,
        session: String,
        history: History,
        scope: RollbackScope,
    ) -> Result<Self> {
        let mut plan = Self::empty(context, Undone::OpenTurn(session))?;
        let edits = plan.select_edits(&history, scope)?;
        plan.add_steps(edits, &history, scope)?;
        plan.finish(history)
    }

    /// `previews` are the session's open turns, for a dry run.
    pub fn for_session(
        context: &'r Context,
        session: WholeSession,
        previews: Vec<History>,
        scope: RollbackScope,
    ) -> Result<Self> {
        let here = worktree_name(&context.repo);
        let worktree_of = |turn: &SignedTurn| {
            turn.judged
                .signed
                .receipt
                .session
                .as_ref()?
                .worktree
                .clone()
        };
        let (turns, elsewhere): (Vec<_>, Vec<_>) = session
            .turns
            .into_iter()
            .partition(|turn| worktree_of(turn) == here);
        let last = turns.last().map(|turn| turn.judged.signed.id());
        let mut plan = Self::empty(
            context,
            Undone::Session {
                id: session.id,
                last,
            },
        )?;

        let mut histories = Vec::new();
        for turn in turns {
            match turn.history {
                Some(history) => histories.push(history),
                None if turn.judged.signed.receipt.touched.is_empty() => {}
                None => plan.refusals.push(history_missing(&turn.judged.signed)),
            }
        }
        let history = History::joined(histories.into_iter().chain(previews));
        let edits = plan.select_edits(&history, scope)?;
        plan.add_steps(edits, &history, scope)?;

        let edited = elsewhere
            .iter()
            .filter(|turn| !turn.judged.signed.receipt.touched.is_empty());
        for worktree in BTreeSet::from_iter(edited.map(worktree_of)) {
            plan.leave(None, worktree_in_words(worktree.as_deref()), OTHER_WORKTREE);
        }
        plan.finish(history)
    }

    fn empty(context: &'r Context, of: Undone) -> Result<Self> {
        Ok(Self {
            of,
            steps: Vec::new(),
            refusals: Vec::new(),
            not_undone: Vec::new(),
            needs_all: false,
            kept_folders: BTreeSet::new(),
            locked: LockedState::take(context)?,
        })
    }

    /// The edits that are in `scope`. It notes what else was done, and will stay.
    fn select_edits<'h>(
        &mut self,
        history: &'h History,
        scope: RollbackScope,
    ) -> Result<Vec<&'h Edit>> {
        let actions = match scope {
            RollbackScope::Action(sequence) => vec![self.find_action(history, sequence)?],
            RollbackScope::Actions | RollbackScope::All => history.actions.iter().collect(),
        };
        for action in actions.iter().rev() {
            self.note_what_stays(action);
        }

        let mut edits: Vec<&Edit> = actions.iter().flat_map(|action| &action.edits).collect();
        match scope {
            RollbackScope::Action(_) => {}
            RollbackScope::Actions => {
                for path in Edit::by_path(&history.changes.edits).into_keys() {
                    self.leave(None, path, UNACCOUNTED);
                }
            }
            RollbackScope::All => edits.extend(&history.changes.edits),
        }
        Ok(edits)
    }

    fn find_action<'h>(&self, history: &'h History, sequence: u64) -> Result<&'h Action> {
        let actions = &history.actions;
        if let Some(action) = actions.iter().find(|action| action.sequence == sequence) {
            return Ok(action);
        }

        let message = format!("{} has no action {sequence}", self.of);
        let (Some(first), Some(last)) = (actions.first(), actions.last()) else {
            return Err(Error::usage(
                message,
                "it has no actions; leave --action out",
            ));
        };

        let count = text::count(actions.len(), "action");
        let mut hint = format!(
            "it has {count}, numbered {} to {}",
            first.sequence, last.sequence
        );
        if let Undone::Receipt(id) = &self.of {
            hint += &format!("; see `git receipt show {}`", id.short());
        }
        Err(Error::usage(message, hint))
    }

    fn note_what_stays(&mut self, action: &Action) {
        let sequence = Some(action.sequence);
        match action.r#type {
            _ if leaves_nothing_else(action) => {}
            ActionType::ShellExec => self.leave(sequence, &action.target, OTHER_EFFECTS),
            ActionType::FileWrite | ActionType::FileDelete => {
                for path in &action.unmeasured {
                    self.leave(sequence, path, NOT_COVERED);
                }
                let is_only_reported = action.status == ActionStatus::Success && !action.measured;
                if is_only_reported && action.unmeasured.is_empty() {
                    self.leave(sequence, &action.target, NOT_MEASURED);
                }
            }
            other => {
                let why = format!("{} cannot be taken back", json_name(other));
                self.leave(sequence, &action.target, &why);
            }
        }
    }

    fn leave(&mut self, action: Option<u64>, target: impl Display, why: &str) {
        let target = target.to_string();
        // An agent runs the same command many times.
        let is_listed =
            why == OTHER_EFFECTS && self.not_undone.iter().any(|left| left.target == target);
        if !is_listed {
            self.not_undone.push(NotUndone {
                action,
                target,
                why: why.to_owned(),
            });
        }
    }

    fn add_steps(
        &mut self,
        edits: Vec<&Edit>,
        history: &History,
        scope: RollbackScope,
    ) -> Result<()> {
        let left_out: &[Edit] = match scope {
            RollbackScope::Actions => &history.changes.edits,
            RollbackScope::Action(_) | RollbackScope::All => &[],
        };

        let copies = CopiesOfIgnored::in_history(self.locked.repo, history);
        for (path, edits) in Edit::by_path(edits) {
            match step::decide(self.locked.repo, path, &edits)? {
                FileDecision::AlreadyUndone => {}
                FileDecision::Undo(step) => match copies.lost_original(self.locked.repo, &step) {
                    Some(original) => {
                        let why = format!(
                            "it may be the only copy of {original}, which is ignored and has since changed or gone"
                        );
                        self.leave(None, path, &why);
                    }
                    None => self.steps.push(*step),
                },
                FileDecision::Leave(why) => self.leave(None, path, why),
                FileDecision::Refuse(reason) => {
                    if reason.code == Code::ChangedSince
                        && left_out.iter().any(|edit| edit.path == *path)
                    {
                        self.needs_all = true;
                    }
                    self.refusals.push(reason);
                }
            }
        }
        Ok(())
    }

    /// Orders the steps, and makes the checks that concern them all together.
    fn finish(mut self, history: History) -> Result<Self> {
        self.steps.sort_by_key(|step| Reverse(step.order));
        self.refuse_obstacles()?;
        if self.refusals.is_empty() {
            copies::ensure_room(self.locked.repo, &self.steps)?;
        }
        self.kept_folders = history.changes.folders;
        Ok(self)
    }

    /// Refuses where a file that stays is in the way of one that is to come back.
    fn refuse_obstacles(&mut self) -> Result<()> {
        let root = self.locked.repo.root()?;
        let removed: HashSet<&RepoPath> = self
            .steps
            .iter()
            .filter(|step| step.after.is_none())
            .map(|step| &step.path)
            .collect();

        for step in self.steps.iter().filter(|step| step.after.is_some()) {
            let in_the_way = disk::files_in_the_way(root, &step.path);
            if let Some(file) = in_the_way.iter().find(|file| !removed.contains(file)) {
                let detail = format!("{file} is in the way of {}", step.path);
                self.refusals.push(Code::ChangedSince.because(detail));
            }
        }
        Ok(())
    }
}

fn ensure_undoable(signed: &Signed) -> Result<()> {
    let receipt = &signed.receipt;
    let ran_in_working_tree = receipt.ran_in_place();
    if receipt.session.is_some() || ran_in_working_tree {
        return Ok(());
    }

    let id = signed.id().short();
    Err(Error::usage(
        format!("receipt {id} is not of a session, or of a run in this working tree"),
        "see `git receipt log` for the receipt that touched the files",
    ))
}

/// Nothing if the receipt did something, and the record of that is not in this clone.
fn stored_history(repo: &Repo, receipt: &Receipt) -> Option<History> {
    let touched_files = !receipt.touched.is_empty();
    if let Some(history) = History::of(repo, receipt) {
        // A run is signed even if its edits could not be recorded.
        let lacks_edits =
            receipt.session.is_none() && touched_files && history.edits().next().is_none();
        return if lacks_edits { None } else { Some(history) };
    }

    let has_actions = receipt.session.as_ref().is_some_and(|it| it.actions > 0);
    if touched_files || has_actions {
        None
    } else {
        Some(History::default())
    }
}

fn history_missing(signed: &Signed) -> Reason {
    let id = signed.id().short();
    let files = signed.receipt.some_of("touched", &signed.receipt.touched);
    Code::SnapshotMissing.because(format!(
        "the record of what receipt {id} did was purged, or is in another clone; \
         it touched: {files}"
    ))
}

fn ensure_same_worktree(repo: &Repo, signed: &Signed, session: &Session) -> Result<()> {
    if session.worktree == worktree_name(repo) {
        return Ok(());
    }

    let id = signed.id().short();
    let place = worktree_in_words(session.worktree.as_deref());
    Err(Error::usage(
        format!("receipt {id} was made in {place}, and its changes are not in this one"),
        "roll it back there; see `git worktree list`",
    ))
}

fn worktree_in_words(name: Option<&str>) -> String {
    match name {
        Some(name) => format!("the worktree `{name}`"),
        None => "the main worktree".to_owned(),
    }
}
