//! The `session` receipt, signed when an agent stops.

use super::state::Turn;
use super::track::Tracker;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::policy::AgentRules;
use crate::model::receipt::{
    Action, ActionStatus, Actor, Anomaly, Changes, JudgedClaim, Kind, MAX_LISTED, Receipt, Session,
    SessionStatus, Signed,
};
use crate::model::text;
use crate::model::verdict::Verdict;
use crate::ops::context::Context;
use crate::ops::record::{self, Recorder};
use crate::storage::evidence::History;
use crate::storage::ledger::{Event, Ledger};
use crate::sys::git::Repo;
use crate::sys::platform::OnDisk;
use crate::worktree::Target;

/// A turn as the agent left it. It is measured before the gate's checks can touch any file.
pub struct Stopped {
    target: Target,
    actor: Actor,
    turn: Option<Turn>,
    history: History,
    /// Ignored files and git's hooks that were written during the turn.
    ignored: Vec<String>,
}

/// What the gate made of the stop.
#[derive(Default)]
pub struct TurnEnd {
    pub claims: Vec<JudgedClaim>,
    /// The agent was sent back, or this is a dry run, so its turn goes on.
    pub continues: bool,
    /// The agent itself gave up, or went away with no last message.
    pub reported: Option<SessionStatus>,
    /// Checks ran since the stop, and what they left is not the agent's doing.
    pub ran_checks: bool,
}

impl Stopped {
    /// Whether the session has actions that no receipt covers yet.
    pub fn is_due(context: &Context, actor: &Actor) -> Result<bool> {
        let mut tracker = Tracker::open(context, actor)?;
        let is_running = tracker
            .locked
            .state
            .running
            .iter()
            .any(|running| running.session == tracker.key);
        Ok(is_running
            || tracker
                .tracked()
                .turn
                .as_ref()
                .is_some_and(|turn| turn.actions > 0))
    }

    pub fn measure(context: &Context, actor: &Actor, rules: &AgentRules) -> Result<Self> {
        let repo = &context.repo;
        let mut tracker = Tracker::open(context, actor)?;
        tracker.abandon_calls()?;
        let looked = tracker.locked.look();
        let tracked = tracker.tracked();
        tracked.watched = looked.is_ok();
        let (actor, turn) = (tracked.actor.clone(), tracked.turn.clone());
        tracker.locked.save()?;

        let state = &tracker.locked.state;
        let (mut history, mut ignored) = (History::default(), Vec::new());
        if let Some(turn) = &turn {
            history.actions = actions_of(repo, turn);
            if let Some(baseline) = &turn.baseline {
                let seen = state
                    .unclaimed
                    .iter()
                    .filter(|edit| edit.order > baseline.order);
                let edits = seen
                    .filter(|edit| !turn.excused.contains(&edit.order))
                    .cloned()
                    .collect();
                history.changes = Changes {
                    edits,
                    folders: baseline.folders.clone(),
                };
            }
            let is_fresh = |path: &&String| {
                let file = repo
                    .root()
                    .ok()
                    .and_then(|root| OnDisk::at(&root.join(path)).ok()?);
                file.is_some_and(|file| file.stat.changed_millis() > turn.started.unix_millis())
            };
            let sensitive = state
                .last
                .iter()
                .flat_map(|last| &last.ignored)
                .filter(|path| rules.is_sensitive(path));
            ignored = sensitive.filter(is_fresh).cloned().collect();
            ignored.extend(hooks_changed(repo, turn));
        }
        Ok(Self {
            target: Target::of_fingerprint(repo, looked?)?,
            actor,
            turn,
            history,
            ignored,
        })
    }

    /// Trees that the working tree had earlier in the turn.
    pub fn earlier_trees(&self) -> Vec<ObjectId> {
        Vec::from_iter(
            self.turn
                .as_ref()
                .and_then(|turn| Some(turn.baseline.as_ref()?.tree)),
        )
    }

    pub fn sign(self, recorder: &Recorder, rules: &AgentRules, ending: TurnEnd) -> Result<Signed> {
        let mut tracker = Tracker::open(recorder.context, &self.actor)?;
        let mut receipt = Receipt {
            actor: self.actor.clone(),
            ..recorder.statement(Kind::Session, &self.target)
        };
        match self.turn.as_ref().and_then(|turn| turn.baseline.as_ref()) {
            Some(baseline) => {
                receipt.workspace_before = baseline.tree.into();
                receipt.revision = baseline.revision;
            }
            None => receipt
                .limitations
                .push("the start of this turn was not seen, so no edit was measured".to_owned()),
        }
        if let Some((turn, finished)) = self.turn.as_ref().zip(receipt.finished_at) {
            receipt.started_at = Some(turn.started);
            receipt.duration_ms =
                (finished.unix_millis() - turn.started.unix_millis()).max(0) as u64;
        }
        let mut session = Session {
            status: status(&self.history.actions, &ending),
            claims: fit_claims(ending.claims),
            anomalies: self.anomalies(rules),
            follows: tracker.tracked().last_receipt,
            ..Session::default()
        };
        for (name, total) in [
            ("claims", session.claims.len()),
            ("anomalies", session.anomalies.len()),
        ] {
            receipt
                .totals
                .extend((total > MAX_LISTED).then(|| (name.to_owned(), total)));
        }
        let mut bundle = self
            .history
            .seal(&recorder.context.repo, &mut receipt, &mut session);
        if session.claims.len().max(session.anomalies.len()) > MAX_LISTED {
            bundle.add_json(crate::storage::evidence::SESSION, &session);
            session.claims.truncate(MAX_LISTED);
            session.anomalies.truncate(MAX_LISTED);
        }
        let signed = recorder.issue(
            Receipt {
                session: Some(session),
                ..receipt
            },
            bundle,
        )?;

        if ending.ran_checks && tracker.locked.look().is_ok() {
            let order = tracker.locked.state.order;
            tracker
                .tracked()
                .turn
                .iter_mut()
                .for_each(|turn| turn.excused.push(order));
        }
        let tracked = tracker.tracked();
        if !ending.continues {
            (tracked.turn, tracked.last_receipt) = (None, Some(signed.id()));
        } else if let Some(turn) = tracked
            .turn
            .as_mut()
            .filter(|_| ending.reported != Some(SessionStatus::Partial))
        {
            turn.signed = self.history.actions.len();
        }
        tracker.locked.save().map(|()| signed)
    }

    /// The weightiest first, since the receipt has room for only so many.
    fn anomalies(&self, rules: &AgentRules) -> Vec<Anomaly> {
        let mask = record::masker();
        let anomaly = |code: &str, path: &String, action| Anomaly {
            code: code.to_owned(),
            path: mask(path),
            action,
        };
        let (mut touched, mut others) = (Vec::new(), Vec::new());
        for action in &self.history.actions {
            let (sequence, succeeded) = (
                Some(action.sequence),
                action.status == ActionStatus::Success,
            );
            let reported = action
                .unmeasured
                .iter()
                .filter(|path| succeeded && action.paths.contains(path));
            touched.extend(
                action
                    .edits
                    .iter()
                    .map(|edit| &edit.path)
                    .chain(reported)
                    .map(|path| (path, sequence)),
            );
            let unchanged = action.unchanged.iter().filter(|_| succeeded);
            others.extend(unchanged.map(|path| anomaly(Anomaly::NO_BYTE_CHANGE, path, sequence)));
        }
        let unaccounted: std::collections::BTreeSet<_> = self
            .history
            .changes
            .edits
            .iter()
            .map(|it| &it.path)
            .collect();
        others.extend(
            unaccounted
                .iter()
                .map(|path| anomaly(Anomaly::UNACCOUNTED, path, None)),
        );
        touched.extend(
            unaccounted
                .into_iter()
                .chain(&self.ignored)
                .map(|path| (path, None)),
        );
        let mut seen = std::collections::HashSet::new();
        touched.retain(|(path, _)| rules.is_sensitive(path) && seen.insert(*path));
        touched
            .into_iter()
            .map(|(path, action)| anomaly(Anomaly::SENSITIVE, path, action))
            .chain(others)
            .collect()
    }
}

/// The hooks that were written during `turn`; their folder, if one was only removed.
fn hooks_changed(repo: &Repo, turn: &Turn) -> Vec<String> {
    let folder = repo.common_dir().join("hooks");
    let is_fresh = |path: &std::path::Path| {
        OnDisk::at(path)
            .ok()
            .flatten()
            .is_some_and(|file| file.stat.changed_millis() > turn.started.unix_millis())
    };
    let fresh = std::fs::read_dir(&folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|hook| is_fresh(&hook.path()));
    let mut names: Vec<String> = fresh
        .map(|hook| format!(".git/hooks/{}", hook.file_name().display()))
        .collect();
    names.extend((names.is_empty() && is_fresh(&folder)).then(|| ".git/hooks".to_owned()));
    names.sort();
    names
}

fn actions_of(repo: &Repo, of: &Turn) -> Vec<Action> {
    let since = Ledger::of(repo)
        .newest_first()
        .take_while(|(digest, _)| *digest != of.entry);
    let mut actions: Vec<Action> = since
        .filter_map(|(_, entry)| match entry.event {
            Event::Action { turn, action, .. } if turn == of.entry => Some(action),
            _ => None,
        })
        .collect();
    actions.reverse();
    actions
}

fn status(actions: &[Action], ending: &TurnEnd) -> SessionStatus {
    let went_wrong = |action: &Action| {
        matches!(
            action.status,
            ActionStatus::Failed | ActionStatus::Unfinished
        )
    };
    // Only the last try at each thing counts.
    let last_tries: std::collections::HashMap<&str, &Action> = actions
        .iter()
        .map(|action| (action.target.as_str(), action))
        .collect();
    let refuted = ending
        .claims
        .iter()
        .flat_map(|claim| &claim.reasons)
        .any(|reason| reason.refutes);
    let all_failed = !actions.is_empty()
        && actions
            .iter()
            .all(|action| action.status == ActionStatus::Failed);
    let has_gaps = ending
        .claims
        .iter()
        .any(|claim| claim.verdict != Verdict::Proven.name());
    match ending.reported {
        _ if refuted || all_failed => SessionStatus::Failed,
        Some(reported) => reported,
        None if has_gaps || last_tries.into_values().any(went_wrong) => SessionStatus::Partial,
        None => SessionStatus::Completed,
    }
}

/// Masked and short. Where some must go, the refuted stay, so that the receipt's verdict is that of them all.
fn fit_claims(mut claims: Vec<JudgedClaim>) -> Vec<JudgedClaim> {
    let mask = record::masker();
    for claim in &mut claims {
        claim.text = text::clip(&mask(&claim.text), 200);
        claim
            .reasons
            .iter_mut()
            .for_each(|reason| reason.detail = text::clip(&mask(&reason.detail), 300));
    }
    if claims.len() > MAX_LISTED {
        claims.sort_by_key(|claim| {
            (
                !claim.reasons.iter().any(|reason| reason.refutes),
                claim.reasons.is_empty(),
            )
        });
    }
    claims
}
