//! Works out what undoing a receipt takes, and whether all of it can be done. It changes nothing.

use super::disk;
use crate::agent::session::state::LockedState;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{
    Action, ActionStatus, ActionType, Bytes, Digest, Edit, FileState, Signed, json_name,
};
use crate::model::text::{self, path_bytes, path_name};
use crate::model::verdict::{Code, Reason};
use crate::ops::context::Context;
use crate::storage::evidence::History;
use crate::sys::git::ByteSlice;
use crate::worktree::location::{is_plain, worktree_name};
use crate::worktree::raw::Keeper;
use serde::Serialize;
use std::collections::{BTreeSet, HashSet};

#[derive(Clone, Copy)]
pub enum Scope {
    Actions,
    Action(u64),
    /// The changes that no action accounts for too.
    All,
}

/// Something that stays as it is.
#[derive(Serialize)]
pub struct Lasting {
    pub action: Option<u64>,
    pub target: String,
    pub why: String,
}

pub struct Plan<'r> {
    pub of: Digest,
    /// From each file as it is to what it was, the last edited first.
    pub steps: Vec<Edit>,
    /// If there is one, nothing may be changed.
    pub refusals: Vec<Reason>,
    pub lasting: Vec<Lasting>,
    /// A refused file also has changes that no action accounts for, and that were left out.
    pub needs_all: bool,
    pub(super) folders: BTreeSet<String>,
    /// No agent's look falls in the middle of a rollback.
    pub(super) locked: LockedState<'r>,
}

impl<'r> Plan<'r> {
    pub fn make(context: &'r Context, signed: &Signed, scope: Scope) -> Result<Self> {
        let repo = &context.repo;
        let (receipt, id) = (&signed.receipt, signed.id().short());
        let is_run = receipt.session.is_none();
        if is_run && (receipt.executed().is_none() || receipt.clean) {
            let message =
                format!("receipt {id} is not of a session, or of a run in this working tree");
            return Err(Error::usage(
                message,
                "see `git receipt log` for the receipt that touched the files",
            ));
        }
        let locked = LockedState::take(context)?;
        let mut plan = Self {
            of: signed.id(),
            steps: Vec::new(),
            refusals: Vec::new(),
            lasting: Vec::new(),
            needs_all: false,
            folders: BTreeSet::new(),
            locked,
        };
        let is_whole = |history: &History| {
            !is_run || receipt.touched.is_empty() || history.edits().next().is_some()
        };
        let Some(history) = History::of(repo, receipt).filter(is_whole).or_else(|| {
            (receipt.touched.is_empty()
                && receipt.session.as_ref().is_none_or(|it| it.actions == 0))
            .then(History::default)
        }) else {
            let files = receipt.some_of("touched", &receipt.touched);
            let detail = format!(
                "the record of what receipt {id} did was purged, or is in another clone; it touched: {files}"
            );
            plan.refusals.push(Code::SnapshotMissing.because(detail));
            return Ok(plan);
        };
        let actions = select(&history, scope, &id)?;
        actions
            .iter()
            .rev()
            .for_each(|action| plan.note_lasting(action));
        let mut edits: Vec<&Edit> = actions.iter().flat_map(|action| &action.edits).collect();
        match scope {
            Scope::Action(_) => {}
            Scope::Actions if !is_run => {
                for path in Edit::by_path(&history.changes.edits).into_keys() {
                    plan.leave(
                        None,
                        path,
                        "no action accounts for this change, so it may be yours; --all undoes it too",
                    );
                }
            }
            _ => edits.extend(&history.changes.edits),
        }
        if let Some(definition) = receipt.executed() {
            plan.leave(None, &definition.command_line(), COMMAND);
        }
        for (name, edits) in Edit::by_path(edits) {
            let refused = plan.refusals.len();
            plan.undo(name, &edits)?;
            plan.needs_all |= plan.refusals[refused..]
                .iter()
                .any(|reason| reason.code == Code::ChangedSince)
                && matches!(scope, Scope::Actions)
                && !is_run
                && history.changes.edits.iter().any(|edit| edit.path == name);
        }
        // Work that was merged from another worktree can be undone here too.
        let is_here =
            plan.refusals.is_empty() && (!plan.steps.is_empty() || receipt.touched.is_empty());
        if let Some(session) = receipt
            .session
            .as_ref()
            .filter(|it| !is_here && it.worktree != worktree_name(repo))
        {
            let place = session
                .worktree
                .as_ref()
                .map_or("the main worktree".to_owned(), |it| {
                    format!("the worktree `{it}`")
                });
            let message =
                format!("receipt {id} was made in {place}, and its changes are not in this one");
            return Err(Error::usage(
                message,
                "roll it back there; see `git worktree list`",
            ));
        }
        plan.steps.sort_by_key(|step| std::cmp::Reverse(step.order));
        plan.find_obstacles()?;
        if plan.refusals.is_empty() {
            plan.ensure_room()?;
        }
        plan.folders = history.changes.folders;
        Ok(plan)
    }

    fn leave(&mut self, action: Option<u64>, target: &str, why: &str) {
        self.lasting.push(Lasting {
            action,
            target: target.to_owned(),
            why: why.to_owned(),
        });
    }

    fn note_lasting(&mut self, action: &Action) {
        let sequence = Some(action.sequence);
        let why = match action.r#type {
            ActionType::ShellExec => COMMAND,
            ActionType::FileWrite | ActionType::FileDelete => {
                for path in &action.unmeasured {
                    self.leave(
                        sequence,
                        path,
                        "it is ignored, in a submodule or outside the repository",
                    );
                }
                if action.measured
                    || !action.unmeasured.is_empty()
                    || action.status != ActionStatus::Success
                {
                    return;
                }
                "the files were not seen before this action"
            }
            other => &format!("{} cannot be taken back", json_name(other)),
        };
        self.leave(sequence, &action.target, why);
    }

    /// `edits` are all of one file, oldest first.
    fn undo(&mut self, name: &str, edits: &[&Edit]) -> Result<()> {
        let (repo, path) = (self.locked.repo, path_bytes(name));
        let (Some(first), Some(last)) = (edits.first(), edits.last()) else {
            return Ok(());
        };
        if !is_plain(&path) {
            self.refusals.push(
                Code::PathEscapesRoot.because(format!("{name} is not a path in the working tree")),
            );
        } else if edits.iter().any(|edit| edit.is_submodule()) {
            self.leave(None, name, "it is a submodule or another repository");
        } else if first.was_ignored {
            self.leave(
                None,
                name,
                "it was ignored or otherwise out of git's sight, so its earlier state is not known",
            );
        } else {
            let (location, found) = (repo.path_of(path.as_bstr())?, disk::current(repo, &path)?);
            let is =
                |state: &Option<FileState>| disk::is(&location, found.as_ref(), state.as_ref());
            if is(&first.before) {
                return Ok(());
            }
            // It may stand after any of the edits: the later ones may have been undone one by one.
            let standing = edits.iter().rposition(|edit| is(&edit.after));
            let follows = |pair: &[&Edit]| {
                FileState::same_on_disk(pair[0].after.as_ref(), pair[1].before.as_ref())
            };
            // What came before a return to the first state, as by a rollback, is undone already.
            let is_anew = |edit: &&Edit| {
                !edit.was_ignored
                    && FileState::same_on_disk(edit.before.as_ref(), first.before.as_ref())
            };
            let is_unbroken = |edits: &[&Edit]| {
                edits[edits.iter().rposition(is_anew).unwrap_or(0)..]
                    .windows(2)
                    .all(follows)
            };
            let refusal = match standing {
                None => Code::ChangedSince.because(format!("{name} has changed since")),
                Some(position) if !is_unbroken(&edits[..=position]) => Code::ChangedSince.because(
                    format!("{name} was changed by something else between two actions"),
                ),
                Some(_)
                    if first
                        .before
                        .as_ref()
                        .is_some_and(|state| disk::content(repo, state).is_none()) =>
                {
                    Code::SnapshotMissing
                        .because(format!("the earlier bytes of {name} were not kept"))
                }
                Some(position) => {
                    let (mut before, after) = (edits[position].after.clone(), first.before.clone());
                    // What git-lfs no longer holds must be kept like any other file.
                    if let Some((state, found)) = before.as_mut().zip(found)
                        && matches!(state.bytes, Bytes::Lfs(_))
                        && disk::content(repo, state).is_none()
                    {
                        state.bytes = found.bytes;
                    }
                    self.steps.push(Edit {
                        path: name.to_owned(),
                        order: last.order,
                        before,
                        after,
                        was_ignored: false,
                    });
                    return Ok(());
                }
            };
            self.refusals.push(refusal);
        }
        Ok(())
    }

    /// The files that are about to go, with the ids of their bytes, but for those that git-lfs holds.
    pub(super) fn present(&self) -> impl Iterator<Item = (&str, ObjectId)> {
        self.steps
            .iter()
            .filter_map(|step| match &step.before.as_ref()?.bytes {
                Bytes::Blob(raw) => {
                    Some((step.path.as_str(), self.locked.repo.format().parse(raw)?))
                }
                _ => None,
            })
    }

    /// A rollback destroys nothing of which it cannot keep a copy.
    fn ensure_room(&self) -> Result<()> {
        let repo = self.locked.repo;
        let (mut room, mut too_large) = (Keeper::new(repo)?.room(), Vec::new());
        for (name, _) in self.present().filter(|(_, raw)| !repo.has(*raw)) {
            let size = repo
                .path_of(path_bytes(name).as_bstr())?
                .symlink_metadata()
                .map_or(0, |file| file.len());
            match room.checked_sub(size) {
                Some(rest) => room = rest,
                None => too_large.push(name.to_owned()),
            }
        }
        refuse_to_lose(&too_large)
    }

    /// Refuses where a file that stays is in the way of one that is to come back.
    fn find_obstacles(&mut self) -> Result<()> {
        let root = self.locked.repo.root()?;
        let (going, coming): (Vec<&Edit>, Vec<&Edit>) =
            self.steps.iter().partition(|step| step.after.is_none());
        let going: HashSet<Vec<u8>> = going.iter().map(|step| path_bytes(&step.path)).collect();
        for step in coming {
            let path = path_bytes(&step.path);
            let in_the_way = match disk::obstacle(root, &path) {
                Some(folder) => vec![folder.to_vec()],
                None => {
                    disk::files_below(&root.join(crate::sys::platform::path_from(&path)), &path)
                }
            };
            if let Some(file) = in_the_way.iter().find(|file| !going.contains(*file)) {
                let detail = format!("{} is in the way of {}", path_name(file), step.path);
                self.refusals.push(Code::ChangedSince.because(detail));
            }
        }
        Ok(())
    }
}

pub(super) fn refuse_to_lose(files: &[String]) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let message = format!(
        "nothing was changed, since there is no room to keep a copy of {}",
        text::list(files)
    );
    let hint = "raise git config receipt.snapshotLimit and receipt.evidenceLimit, or undo those files by hand first";
    Err(Error::new(ErrorCode::EvidenceMissing, message, hint))
}

const COMMAND: &str = "whatever else this command did, to ignored files too";

fn select<'h>(history: &'h History, scope: Scope, id: &str) -> Result<Vec<&'h Action>> {
    let Scope::Action(sequence) = scope else {
        return Ok(history.actions.iter().collect());
    };
    let found = history
        .actions
        .iter()
        .find(|action| action.sequence == sequence);
    found.map(|action| vec![action]).ok_or_else(|| {
        let hint = match history.actions.first().zip(history.actions.last()) {
            Some((first, last)) => format!(
                "it has {}, numbered {} to {}; see `git receipt show {id}`",
                text::count(history.actions.len(), "action"),
                first.sequence,
                last.sequence
            ),
            None => "it has no actions; leave --action out".to_owned(),
        };
        Error::new(
            ErrorCode::Usage,
            format!("receipt {id} has no action {sequence}"),
            hint,
        )
    })
}
