//! A session as a timeline, and a rollback as a list of files.

use super::{BAD, BOLD, DIM, DOUBTFUL, GOOD, PLAIN, Page, duration, verdict_style};
use crate::agent::rollback::Plan;
use crate::model::receipt::{
    Action, ActionStatus, Edit, Receipt, Session, SessionStatus, Signed, json_name,
};
use crate::model::text;
use crate::model::verdict::Verdict;
use crate::storage::evidence::History;

/// `claude · completed · 12 actions · 4 min 2 s · touched a, b · 1 anomaly`.
pub fn headline(receipt: &Receipt, session: &Session) -> String {
    let files = receipt.some_of("touched", &receipt.touched);
    if let Some(undone) = session.rollback_of {
        let what = if session.status == SessionStatus::RolledBack {
            "rolled back"
        } else {
            "began to roll back"
        };
        return format!("{what} {} · {files}", undone.short());
    }
    let mut parts = Vec::from_iter(receipt.actor.agent.clone());
    parts.extend([
        json_name(session.status),
        text::count(session.actions, "action"),
        duration(receipt.duration_ms),
    ]);
    parts.push(if files.is_empty() {
        "no files touched".to_owned()
    } else {
        format!("touched {files}")
    });
    match receipt
        .totals
        .get("anomalies")
        .copied()
        .unwrap_or(session.anomalies.len())
    {
        0 => {}
        1 => parts.push("1 anomaly".to_owned()),
        many => parts.push(format!("{many} anomalies")),
    }
    parts.join(" · ")
}

/// What the person is told at a stop: anomalies, or that there is no receipt. Mostly nothing.
pub fn session_notice(outcome: &crate::model::error::Result<Signed>) -> Option<String> {
    let notice = match outcome {
        Err(cause) => format!(
            "git-receipt could not sign the session receipt: {}; {}",
            cause.message, cause.hint
        ),
        Ok(signed) => {
            let seen: Vec<String> = signed
                .receipt
                .session
                .as_ref()?
                .anomalies
                .iter()
                .map(|it| it.describe())
                .collect();
            let total = signed
                .receipt
                .totals
                .get("anomalies")
                .copied()
                .unwrap_or(seen.len());
            let (id, first) = (signed.id().short(), seen.first()?);
            let more = if total > 1 {
                format!(" (and {} more)", total - 1)
            } else {
                String::new()
            };
            format!(
                "git-receipt noticed: {}{more}. See `git receipt show {id}`.",
                text::clip(first, 300)
            )
        }
    };
    Some(text::printable(&text::clip(&notice, 1000)).into_owned())
}

/// `history` is none where the evidence is not at hand.
pub fn timeline(page: &mut Page, signed: &Signed, history: Option<&History>) {
    let Some(session) = &signed.receipt.session else {
        return;
    };
    let id = signed.id().short();
    if session.actions > 0 {
        page.line("");
        match history {
            Some(history) => actions(page, &history.actions),
            None => page.line("The actions are not here. They stay in the clone that recorded them, unless shared."),
        }
    }
    let anomalies = history
        .and_then(|history| history.whole.as_ref())
        .unwrap_or(session)
        .anomalies
        .iter();
    let mut rows: Vec<_> = anomalies
        .map(|it| vec![(DOUBTFUL, it.code.clone()), (PLAIN, it.describe())])
        .collect();
    for claim in &session.claims {
        let verdicts = [
            Verdict::Proven,
            Verdict::Partial,
            Verdict::Unproven,
            Verdict::Unavailable,
        ];
        let style = verdicts
            .into_iter()
            .find(|verdict| verdict.name() == claim.verdict)
            .map_or(PLAIN, verdict_style);
        let receipts: String = claim
            .receipts
            .iter()
            .map(|id| format!(" · receipt {}", id.short()))
            .collect();
        rows.push(vec![
            (style, claim.verdict.clone()),
            (PLAIN, format!("“{}”{receipts}", claim.text)),
        ]);
    }
    if !rows.is_empty() {
        page.line("");
        page.table(&rows);
    }
    if history.is_some_and(|history| history.edits().next().is_some()) {
        page.line("");
        page.styled(&[(
            DIM,
            &format!(
                "the patch: git receipt show --diff {id} · to undo: git receipt rollback {id}"
            ),
        )]);
    }
}

fn actions(page: &mut Page, actions: &[Action]) {
    let width = actions
        .last()
        .map_or(1, |action| action.sequence.to_string().len());
    for action in actions {
        let (style, mark) = match action.status {
            ActionStatus::Success => (GOOD, "✓"),
            ActionStatus::Failed => (BAD, "✗"),
            ActionStatus::Unfinished | ActionStatus::Unknown => (DOUBTFUL, "?"),
        };
        let (hour, minute, second) = action.at.0.to_hms();
        let mut notes = Vec::from_iter(action.duration_ms.map(duration));
        notes.extend((action.status != ActionStatus::Success).then(|| json_name(action.status)));
        let flags = [
            (
                !action.measured && action.status != ActionStatus::Unfinished,
                "only reported",
            ),
            (action.overlapped, "ran beside another action"),
            (
                !action.reversible && action.edits.is_empty(),
                "cannot be undone",
            ),
            (
                !action.reversible && !action.edits.is_empty(),
                "can be undone only in part",
            ),
        ];
        notes.extend(
            flags
                .into_iter()
                .filter(|(holds, _)| *holds)
                .map(|(_, note)| note.to_owned()),
        );
        page.styled(&[
            (BOLD, &format!("{:>width$}  ", action.sequence)),
            (DIM, &format!("{hour:02}:{minute:02}:{second:02}  ")),
            (style, mark),
            (
                PLAIN,
                &format!(
                    " {:<11}  {}",
                    json_name(action.r#type),
                    text::clip(&action.target, 160)
                ),
            ),
            (
                DIM,
                &notes
                    .iter()
                    .map(|note| format!(" · {note}"))
                    .collect::<String>(),
            ),
        ]);
        let indent = " ".repeat(width + 27);
        // A summary of one word is just the tool's name.
        if action.summary.contains(' ') {
            page.styled(&[(
                DIM,
                &format!("{indent}“{}”", text::clip(&action.summary, 160)),
            )]);
        }
        for edit in &action.edits {
            page.line(format!("{indent}{} {}", edit.verb(), edit.path));
        }
    }
}

/// `receipt` is that of the rollback, if it was carried out.
pub fn rollback(page: &mut Page, plan: &Plan, receipt: Option<&Signed>) {
    let (of, files) = (plan.of.short(), text::count(plan.steps.len(), "file"));
    if !plan.refusals.is_empty() {
        page.styled(&[
            (BAD, "refused: "),
            (
                PLAIN,
                &format!("receipt {of} cannot be rolled back; nothing was changed"),
            ),
        ]);
        page.grounds(&plan.refusals, &[]);
        crate::model::verdict::rollback_cure(&plan.refusals, &of)
            .iter()
            .for_each(|cure| page.labelled("next", cure));
        if plan.needs_all {
            let why = "if the changes that no action accounts for are a formatter's and not yours";
            page.labelled("or", format!("{why}: git receipt rollback {of} --all"));
        }
        return;
    }
    page.line(match receipt {
        _ if plan.steps.is_empty() => format!("Nothing to roll back in receipt {of}."),
        Some(_) => format!("Rolled back {files} of receipt {of}."),
        None => format!("Would roll back {files} of receipt {of}."),
    });
    for Edit { path, after, .. } in &plan.steps {
        page.labelled(if after.is_some() { "restore" } else { "remove" }, path);
    }
    if !plan.lasting.is_empty() {
        page.styled(&[(DOUBTFUL, "Not undone:")]);
    }
    for lasting in &plan.lasting {
        let action = lasting
            .action
            .map(|sequence| format!("action {sequence}, "))
            .unwrap_or_default();
        page.labelled(
            &format!("{action}{}", text::clip(&lasting.target, 100)),
            &lasting.why,
        );
    }
    if let Some(signed) = receipt {
        page.styled(&[(
            DIM,
            &format!(
                "to take this back: git receipt rollback {}",
                signed.id().short()
            ),
        )]);
    }
}
