//! Signs the `session` receipt when an agent stops.

use super::anomalies::{anomalies, unmeasured_writes};
use super::state::{Baseline, Turn};
use super::tracker::Tracker;
use super::turn_history::history_of;
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::AgentRules;
use crate::model::receipt::{
    Action, ActionStatus, Actor, JudgedClaim, Kind, MAX_LISTED, Receipt, Session, SessionStatus,
    Signed,
};
use crate::model::repo_path::RepoPath;
use crate::model::text;
use crate::model::verdict::Verdict;
use crate::ops::context::Context;
use crate::ops::record::{Masker, Recorder};
use crate::storage::evidence::{self, Bundle, History};
use crate::worktree::Target;
use std::collections::HashMap;
use std::mem;

/// The longest text of a claim, and detail of a reason, that a receipt holds, in characters.
const MAX_CLAIM_TEXT: usize = 200;
const MAX_REASON_DETAIL: usize = 300;

const NO_BASELINE: &str = "the start of this turn was not seen, so no edit was measured";

/// A turn as the agent left it. It is measured before the gate's checks can touch any file.
pub struct Stopped {
    target: Target,
    actor: Actor,
    turn: Option<Turn>,
    history: History,
    /// Sensitive ignored files and git's hooks that were written during the turn.
    unmeasured_writes: Vec<RepoPath>,
    /// Another agent changed files after this one's last action.
    pub is_overtaken: bool,
}

/// What the gate made of the stop.
#[derive(Clone, Default)]
pub struct TurnEnd {
    pub claims: Vec<JudgedClaim>,
    /// The agent was sent back, so its turn goes on.
    pub continues: bool,
    /// The agent itself gave up, or went away with no last message.
    pub reported: Option<SessionStatus>,
    /// Checks ran since the stop, and what they left is not the agent's doing.
    pub ran_checks: bool,
}

impl Stopped {
    /// Whether the session has an open turn in which it has done something.
    pub fn is_due(context: &Context, actor: &Actor) -> Result<bool> {
        let mut tracker = Tracker::open(context, actor)?;
        Ok(tracker.has_pending_calls() || tracker.session().actions_in_turn() > 0)
    }

    pub fn measure(context: &Context, actor: &Actor, rules: &AgentRules) -> Result<Self> {
        let repo = &context.repo;
        let mut tracker = Tracker::open(context, actor)?;
        tracker.record_unfinished_calls()?;

        // The state is saved even if the files cannot be measured, since the ledger has changed.
        let fingerprint = tracker.locked.measure();
        tracker.session().is_measured = fingerprint.is_ok();
        tracker.locked.save()?;

        let mut stopped = Self {
            target: Target::of_fingerprint(repo, fingerprint?)?,
            actor: tracker.session().actor.clone(),
            turn: tracker.session().turn.clone(),
            history: History::default(),
            unmeasured_writes: Vec::new(),
            is_overtaken: tracker.locked.state.has_later_edits_of_others(&tracker.key),
        };
        if let Some(turn) = &stopped.turn {
            let state = &tracker.locked.state;
            stopped.history = history_of(repo, state, turn);
            stopped.unmeasured_writes =
                unmeasured_writes(repo, state.last.as_ref(), turn.started, rules);
        }
        Ok(stopped)
    }

    /// Trees that the working tree had earlier in the turn.
    pub fn earlier_trees(&self) -> Vec<ObjectId> {
        Vec::from_iter(self.baseline().map(|baseline| baseline.tree))
    }

    /// Those of the turn, oldest first, with secrets masked.
    pub fn actions(&self) -> &[Action] {
        &self.history.actions
    }

    pub fn sign(
        mut self,
        recorder: &Recorder,
        rules: &AgentRules,
        ending: TurnEnd,
    ) -> Result<Signed> {
        let context = recorder.context;
        let masker = Masker::new(&context.repo);
        let mut receipt = self.draft(recorder);
        let mut session = Session {
            status: status(&self.history.actions, &ending),
            claims: claims_for_receipt(ending.claims, &masker),
            anomalies: anomalies(&self.history, &self.unmeasured_writes, rules),

            ..Session::default()
        };
        // The evidence gets the whole of a long list, before the receipt is masked.
        for anomaly in &mut session.anomalies {
            anomaly.path = anomaly.path.masked(|name| masker.name(name));
        }
        let mut bundle = self.history.seal(&context.repo, &mut receipt, &mut session);
        // The evidence has the edits now, and there may be hundreds of thousands.
        let action_count = mem::take(&mut self.history).actions.len();

        let mut tracker = Tracker::open(context, &self.actor)?;
        session.follows = tracker.session().last_receipt;
        cap_lists(&mut session, &mut receipt, &mut bundle);
        receipt.session = Some(session);
        let signed = recorder.issue(receipt, bundle)?;

        if ending.ran_checks {
            excuse_edits_of_checks(&mut tracker);
        }
        let session = tracker.session();
        session.was_sent_back = ending.continues;
        if !ending.continues {
            session.turn = None;
            session.last_receipt = Some(signed.id());
        } else if let Some(turn) = &mut session.turn {
            turn.signed = action_count;
        }
        tracker.locked.save()?;
        Ok(signed)
    }

    fn baseline(&self) -> Option<&Baseline> {
        self.turn.as_ref()?.baseline.as_ref()
    }

    /// The receipt without its session: who worked on which files, and when.
    fn draft(&self, recorder: &Recorder) -> Receipt {
        let mut receipt = recorder.statement(Kind::Session, &self.target);
        receipt.actor = self.actor.clone();

        match self.baseline() {
            Some(baseline) => {
                receipt.workspace_before = baseline.tree.into();
                receipt.revision = baseline.revision;
            }
            None => receipt.limitations.push(NO_BASELINE.to_owned()),
        }

        if let Some(turn) = &self.turn
            && let Some(finished) = receipt.finished_at
        {
            receipt.started_at = Some(turn.started);
            receipt.duration_ms =
                (finished.unix_millis() - turn.started.unix_millis()).max(0) as u64;
        }
        receipt
    }
}

fn excuse_edits_of_checks(tracker: &mut Tracker) {
    if tracker
        .locked
        .measure()
        .or_log("measure the files after the checks")
        .is_none()
    {
        return;
    }
    let order = tracker.locked.state.order;
    if let Some(turn) = &mut tracker.session().turn {
        turn.excused.push(order);
    }
}

/// Cuts long lists of claims and anomalies short, and puts the whole session in the evidence.
fn cap_lists(session: &mut Session, receipt: &mut Receipt, bundle: &mut Bundle) {
    let mut is_too_long = false;
    for (name, total) in [
        ("claims", session.claims.len()),
        ("anomalies", session.anomalies.len()),
    ] {
        if total > MAX_LISTED {
            receipt.totals.insert(name.to_owned(), total);
            is_too_long = true;
        }
    }

    if is_too_long {
        bundle.add_json(evidence::SESSION, session);
        session.claims.truncate(MAX_LISTED);
        session.anomalies.truncate(MAX_LISTED);
    }
}

fn status(actions: &[Action], ending: &TurnEnd) -> SessionStatus {
    let all_failed = !actions.is_empty()
        && actions
            .iter()
            .all(|action| action.status == ActionStatus::Failed);
    if all_failed || ending.claims.iter().any(is_refuted) {
        return SessionStatus::Failed;
    }
    if let Some(reported) = ending.reported {
        return reported;
    }

    let is_proven = |claim| Verdict::recorded_for(claim) == Some(Verdict::Proven);
    if ending.claims.iter().all(is_proven) && !has_failed_last_try(actions) {
        SessionStatus::Completed
    } else {
        SessionStatus::Partial
    }
}

/// Whether the last action on some target failed or never finished.
fn has_failed_last_try(actions: &[Action]) -> bool {
    let mut last_tries = HashMap::new();
    for action in actions {
        last_tries.insert(&action.target, action.status);
    }
    last_tries
        .into_values()
        .any(ActionStatus::is_failed_or_unfinished)
}

fn is_refuted(claim: &JudgedClaim) -> bool {
    claim.reasons.iter().any(|reason| reason.refutes)
}

/// Masks and shortens the claims. If some will be cut off, it puts the refuted first and the proven
/// last, so that the receipt's verdict is still that of them all.
fn claims_for_receipt(mut claims: Vec<JudgedClaim>, masker: &Masker) -> Vec<JudgedClaim> {
    for claim in &mut claims {
        claim.text = text::clip(&masker.sentence(&claim.text), MAX_CLAIM_TEXT);
        for reason in &mut claim.reasons {
            reason.detail = text::clip(&masker.sentence(&reason.detail), MAX_REASON_DETAIL);
        }
    }

    if claims.len() > MAX_LISTED {
        claims.sort_by_key(|claim| (!is_refuted(claim), claim.reasons.is_empty()));
    }
    claims
}
