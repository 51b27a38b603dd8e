//! Commits by checks by hosts, and the grounds of their verdicts.

use super::{badge, class, grounds, list};
use crate::model::text::markup;
use crate::model::verdict::{CheckResult, ReplayOutcome, Verdict};
use crate::ops::check::JudgedReceipt;
use crate::ops::export::{ExportSet, Subject};
use crate::ops::status::{Rung, Status};

fn title(subject: &Subject) -> String {
    let id = subject.commit.map_or(subject.tree, Into::into);
    format!(
        "<code>{}</code> {}",
        markup(&id.short()),
        markup(&subject.title)
    )
}

pub fn matrix(export_set: &ExportSet) -> String {
    let names = export_set.check_names();
    let row = |subject: &Subject| {
        let cell = |name: &&str| {
            let content = match subject
                .summary
                .checks
                .iter()
                .find(|check| check.label() == *name)
            {
                Some(check) => badge(check.verdict()) + &codes(check) + &hosts(subject, check),
                None => "<span class=\"dim\">not required</span>".to_owned(),
            };
            format!("<td data-check=\"{}\">{content}</td>", markup(name))
        };
        format!(
            "<tr><th scope=\"row\">{}</th>{}</tr>\n",
            title(subject),
            names.iter().map(cell).collect::<String>()
        )
    };
    let heading: String = names
        .iter()
        .map(|name| format!("<th scope=\"col\">{}</th>", markup(name)))
        .collect();
    let rows: String = export_set.subjects.iter().map(row).collect();
    format!(
        "<div class=\"scroll\"><table>\n<thead><tr><th scope=\"col\">Commit</th>{heading}</tr></thead>\n\
         <tbody>\n{rows}</tbody>\n</table></div>\n"
    )
}

/// The badge alone does not tell "never run" from "failed".
fn codes(check: &CheckResult) -> String {
    check
        .reasons()
        .first()
        .map(|first| format!(" <small class=\"dim\">{}</small>", first.code.name()))
        .unwrap_or_default()
}

/// Each host's runs and replays of `check`. Repeats of one result are shown once, by the newest.
fn hosts(subject: &Subject, check: &CheckResult) -> String {
    let (mut seen, mut items) = (Vec::new(), String::new());
    for judged in subject
        .receipts
        .iter()
        .filter(|judged| check.receipts.contains(&judged.signed.id()))
    {
        let (host, (verdict, result)) = (
            &judged.signed.receipt.environment.host,
            result(judged, check),
        );
        if !seen.contains(&(host, result)) {
            seen.push((host, result));
            let (class, id) = (class(verdict), judged.signed.id().hex());
            items += &format!(
                "<li><a href=\"#r-{id}\">{}</a> <span class=\"{class}\">{result}</span></li>",
                markup(host)
            );
        }
    }
    format!("<ul class=\"hosts\">{items}</ul>")
}

fn result(judged: &JudgedReceipt, check: &CheckResult) -> (Verdict, &'static str) {
    let replay = check
        .replays
        .iter()
        .find(|replay| replay.receipt == Some(judged.signed.id()));
    let verdict = judged.judgement.verdict();
    match replay.map(|replay| replay.outcome) {
        _ if !judged.trusted() => (Verdict::Unavailable, "not trusted"),
        Some(outcome @ ReplayOutcome::Diverged) => (Verdict::Partial, outcome.name()),
        Some(outcome) => (verdict, outcome.name()),
        None if judged.judgement.supported() => (verdict, "passed"),
        None if judged.judgement.refuted() => (verdict, "failed"),
        None => (Verdict::Unavailable, "no result"),
    }
}

pub fn findings(export_set: &ExportSet) -> String {
    let mut cards = String::new();
    let mut add = |verdict, heading: String, body: String| {
        if !body.is_empty() {
            cards += &format!(
                "<article>\n<h3>{} {heading}</h3>\n{body}</article>\n",
                badge(verdict)
            );
        }
    };
    for subject in &export_set.subjects {
        let summary = &subject.summary;
        for check in &summary.checks {
            let notes = check.notes.iter().map(|note| ("note", note.as_str()));
            let cure = check.cure.as_ref().map(ToString::to_string);
            let rows = grounds(&check.reasons(), &check.limitations)
                .chain(notes)
                .chain(next(cure.as_deref()));
            add(
                check.verdict(),
                format!("<b>{}</b> on {}", markup(check.label()), title(subject)),
                list(rows),
            );
        }
        let general = summary.general_reasons();
        let cure = summary.cure.as_ref().map(ToString::to_string);
        add(
            Verdict::of(general),
            title(subject),
            list(grounds(general, &[]).chain(next(cure.as_deref()))),
        );
    }
    cards
}

fn next(cure: Option<&str>) -> Option<(&str, &str)> {
    cure.map(|cure| ("next", cure))
}

pub fn status(status: &Status) -> String {
    let item = |rung: &Rung| {
        let seen = rung
            .evidence
            .iter()
            .map(|seen| format!("<p>{}</p>", markup(seen)));
        let grounds = grounds(&rung.reasons(), &rung.limitations).map(|(label, text)| {
            format!(
                "<p><span class=\"dim\">{label}:</span> {}</p>",
                markup(text)
            )
        });
        let text: String = seen.chain(grounds).collect();
        format!(
            "<li><b>{}</b><span>{}</span><div>{text}</div></li>\n",
            rung.name,
            badge(rung.verdict())
        )
    };
    format!(
        "<p class=\"dim\">Each rung has its own evidence, and none implies another. Policy: {}</p>\n\
         <ol class=\"ladder\">\n{}</ol>\n",
        markup(&status.policy),
        status.rungs.iter().map(item).collect::<String>()
    )
}
