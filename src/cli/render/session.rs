//! A session as a headline, a notice or a timeline.

use super::{BAD, BOLD, DIM, DOUBTFUL, GOOD, PLAIN, Page, duration, verdict_style};
use crate::model::error::Result;
use crate::model::receipt::{
    Action, ActionStatus, JudgedClaim, Receipt, Session, SessionStatus, Signed, json_name,
};
use crate::model::text;
use crate::model::verdict::Verdict;
use crate::storage::evidence::History;

// How much is shown, in characters.
const MAX_NOTICE: usize = 1000;
const MAX_ANOMALY: usize = 300;
const MAX_ACTION_TEXT: usize = 160;

/// The columns between an action's number and its target: its time, its mark and its type.
const TARGET_OFFSET: usize = 27;

const ACTIONS_MISSING: &str =
    "The actions are not here. They stay in the clone that recorded them, unless shared.";

/// `claude · completed · 12 actions · 4 min 2 s · touched a, b · 1 anomaly`.
pub fn headline(receipt: &Receipt, session: &Session) -> String {
    let files = receipt.some_of("touched", &receipt.touched);
    if let Some(undone) = session.rollback_of {
        let what = match session.status {
            SessionStatus::RolledBack => "rolled back",
            _ => "began to roll back",
        };
        return format!("{what} {} · {files}", undone.short());
    }

    let mut parts = Vec::from_iter(receipt.actor.agent.clone());
    parts.extend(
        receipt
            .actor
            .subagent
            .as_ref()
            .map(|id| format!("subagent {id}")),
    );
    parts.push(json_name(session.status));
    parts.push(text::count(session.actions, "action"));
    parts.push(duration(receipt.duration_ms));
    if files.is_empty() {
        parts.push("no files touched".to_owned());
    } else {
        parts.push(format!("touched {files}"));
    }
    match anomaly_count(receipt, session) {
        0 => {}
        1 => parts.push("1 anomaly".to_owned()),
        many => parts.push(format!("{many} anomalies")),
    }
    parts.join(" · ")
}

/// It includes those that the receipt had no room for.
fn anomaly_count(receipt: &Receipt, session: &Session) -> usize {
    let total = receipt.totals.get("anomalies");
    total.copied().unwrap_or(session.anomalies.len())
}

/// What the person is told at a stop: anomalies, or that there is no receipt. Mostly nothing.
pub fn session_notice(outcome: &Result<Signed>) -> Option<String> {
    let notice = match outcome {
        Ok(signed) => anomaly_notice(signed)?,
        Err(cause) => format!(
            "git-receipt could not sign the session receipt: {}; {}",
            cause.message, cause.hint
        ),
    };
    Some(text::printable(&text::clip(&notice, MAX_NOTICE)).into_owned())
}

fn anomaly_notice(signed: &Signed) -> Option<String> {
    let session = signed.receipt.session.as_ref()?;
    let first = text::clip(&session.anomalies.first()?.describe(), MAX_ANOMALY);
    let more = match anomaly_count(&signed.receipt, session) {
        0 | 1 => String::new(),
        total => format!(" (and {} more)", total - 1),
    };
    let id = signed.id().short();
    Some(format!(
        "git-receipt noticed: {first}{more}. See `git receipt show {id}`."
    ))
}

/// `history` is `None` where the evidence is not at hand.
pub fn timeline(page: &mut Page, signed: &Signed, history: Option<&History>) {
    let Some(session) = &signed.receipt.session else {
        return;
    };
    actions_and_claims(page, session, history);
    if history.is_some_and(|history| history.edits().next().is_some()) {
        let id = signed.id().short();
        let commands =
            format!("the patch: git receipt show --diff {id} · to undo: git receipt rollback {id}");
        page.line("");
        page.styled(&[(DIM, &commands)]);
    }
}

pub fn actions_and_claims(page: &mut Page, session: &Session, history: Option<&History>) {
    if session.actions > 0 {
        page.line("");
        match history {
            Some(history) => actions(page, &history.actions),
            None => page.line(ACTIONS_MISSING),
        }
    }

    let uncapped = history.and_then(|history| history.whole.as_ref());
    let mut rows = Vec::new();
    for anomaly in &uncapped.unwrap_or(session).anomalies {
        rows.push(vec![
            (DOUBTFUL, anomaly.code.to_string()),
            (PLAIN, anomaly.describe()),
        ]);
    }
    for claim in &session.claims {
        let style = Verdict::recorded_for(claim).map_or(PLAIN, verdict_style);
        rows.push(vec![
            (style, claim.verdict.clone()),
            (PLAIN, describe_claim(claim)),
        ]);
    }
    if !rows.is_empty() {
        page.line("");
        page.table(&rows);
    }
}

fn describe_claim(claim: &JudgedClaim) -> String {
    let mut description = format!("“{}”", claim.text);
    for id in &claim.receipts {
        description += &format!(" · receipt {}", id.short());
    }
    description
}

fn actions(page: &mut Page, actions: &[Action]) {
    let number_width = actions
        .last()
        .map_or(1, |action| action.sequence.to_string().len());
    let indent = " ".repeat(number_width + TARGET_OFFSET);

    for action in actions {
        action_line(page, action, number_width);

        // A summary of one word is just the tool's name.
        if action.summary.contains(' ') {
            let summary = text::clip(&action.summary, MAX_ACTION_TEXT);
            page.styled(&[(DIM, &format!("{indent}“{summary}”"))]);
        }
        for edit in &action.edits {
            page.line(format!("{indent}{} {}", edit.verb(), edit.path));
        }
    }
}

fn action_line(page: &mut Page, action: &Action, number_width: usize) {
    let (hour, minute, second) = action.at.0.to_hms();
    let styled_mark = match action.status {
        ActionStatus::Success => (GOOD, "✓"),
        ActionStatus::Failed => (BAD, "✗"),
        ActionStatus::Unfinished | ActionStatus::Unknown => (DOUBTFUL, "?"),
    };
    let kind = json_name(action.r#type);
    let target = text::clip(&action.target, MAX_ACTION_TEXT);
    let notes: String = notes(action)
        .iter()
        .map(|note| format!(" · {note}"))
        .collect();

    page.styled(&[
        (BOLD, &format!("{:>number_width$}  ", action.sequence)),
        (DIM, &format!("{hour:02}:{minute:02}:{second:02}  ")),
        styled_mark,
        (PLAIN, &format!(" {kind:<11}  {target}")),
        (DIM, &notes),
    ]);
}

fn notes(action: &Action) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(duration_ms) = action.duration_ms {
        notes.push(duration(duration_ms));
    }
    if action.status != ActionStatus::Success {
        notes.push(json_name(action.status));
    }
    if !action.measured && action.status != ActionStatus::Unfinished {
        notes.push("only reported".to_owned());
    }
    if action.overlapped {
        notes.push("ran beside another action, and the edits may be either's".to_owned());
    }
    if !action.reversible {
        let note = if action.edits.is_empty() {
            "cannot be undone"
        } else {
            "can be undone only in part"
        };
        notes.push(note.to_owned());
    }
    notes
}
