//! Commits by checks by hosts, and the grounds of their verdicts.

use super::elements::{Labelled, badge, class, definition_list, grounds, table};
use crate::cli::render::change::heading;
use crate::model::text::markup;
use crate::model::verdict::{CheckResult, ReplayOutcome, Verdict, judge_under_check};
use crate::ops::check::JudgedReceipt;
use crate::ops::export::{ExportSet, JudgedTree};

/// A row for each commit, and a column for each check.
pub fn matrix(export_set: &ExportSet) -> String {
    let names = export_set.check_names();
    let headings = [&["Commit"], names.as_slice()].concat();

    let mut rows = String::new();
    for tree in &export_set.trees {
        let cells: String = names.iter().map(|name| cell(tree, name)).collect();
        rows += &format!("<tr><th scope=\"row\">{}</th>{cells}</tr>\n", title(tree));
    }
    table(&headings, &rows)
}

fn title(tree: &JudgedTree) -> String {
    let id = tree.commit.map_or(tree.id, Into::into);
    format!(
        "<code>{}</code> {}",
        markup(&id.short()),
        markup(&tree.title)
    )
}

fn cell(tree: &JudgedTree, name: &str) -> String {
    let content = match tree.check_named(name) {
        Some(check) => badge(check.verdict()) + &first_reason(check) + &hosts(tree, check),
        None => "<span class=\"dim\">not required</span>".to_owned(),
    };
    format!("<td data-check=\"{}\">{content}</td>", markup(name))
}

/// The badge alone does not tell "never run" from "failed".
fn first_reason(check: &CheckResult) -> String {
    match check.reasons().first() {
        Some(reason) => format!(" <small class=\"dim\">{}</small>", reason.code.name()),
        None => String::new(),
    }
}

/// Each host's runs and replays of `check`. Repeats of one result are shown once, by the newest.
fn hosts(tree: &JudgedTree, check: &CheckResult) -> String {
    let mut shown = Vec::new();
    let mut items = String::new();
    for judged in &tree.receipts {
        if !check.receipts.contains(&judged.signed.id()) {
            continue;
        }
        let host = &judged.signed.receipt.environment.host;
        let (verdict, word) = result_on_host(judged, check);
        if shown.contains(&(host, word)) {
            continue;
        }

        shown.push((host, word));
        items += &format!(
            "<li><a href=\"#r-{}\">{}</a> <span class=\"{}\">{word}</span></li>",
            judged.signed.id().hex(),
            markup(host),
            class(verdict)
        );
    }
    format!("<ul class=\"hosts\">{items}</ul>")
}

/// The verdict whose colour one run or replay gets, and the word for it.
fn result_on_host(judged: &JudgedReceipt, check: &CheckResult) -> (Verdict, &'static str) {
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

/// The reasons, limitations, notes and next steps of every verdict that has any.
pub fn findings(export_set: &ExportSet) -> String {
    let mut articles = String::new();
    for tree in &export_set.trees {
        for check in &tree.summary.checks {
            articles += &check_findings(tree, check);
        }
        articles += &general_findings(tree);
    }
    articles
}

/// What `verify --against` found for each commit that it was asked about.
pub fn changes(export_set: &ExportSet) -> String {
    let mut articles = String::new();
    for tree in &export_set.trees {
        let Some(change) = &tree.change else { continue };
        for check in &change.report.checks {
            let judgement = judge_under_check(check);
            let mut rows: Vec<Labelled> = check
                .findings
                .iter()
                .map(|it| ("seen", it.clone()))
                .collect();
            rows.extend(grounds(&judgement.reasons, &judgement.limitations));
            let heading = format!(
                "<b>{}</b> on {}, {}",
                markup(&check.name),
                title(tree),
                heading(change)
            );
            articles += &article(judgement.verdict(), &heading, &rows);
        }
    }
    articles
}

fn check_findings(tree: &JudgedTree, check: &CheckResult) -> String {
    let mut rows = grounds(check.reasons(), &check.limitations);
    if let Some(by) = &check.by
        && !rows.is_empty()
    {
        rows.push(("run", by.to_string()));
    }
    for note in &check.notes {
        rows.push(("note", note.clone()));
    }
    if let Some(cure) = &check.cure {
        rows.push(("next", cure.to_string()));
    }

    let heading = format!("<b>{}</b> on {}", markup(check.label()), title(tree));
    article(check.verdict(), &heading, &rows)
}

fn general_findings(tree: &JudgedTree) -> String {
    let reasons = tree.summary.general_reasons();
    let mut rows = grounds(reasons, &[]);
    if let Some(cure) = &tree.summary.cure {
        rows.push(("next", cure.to_string()));
    }
    article(Verdict::of(reasons), &title(tree), &rows)
}

/// Nothing if there are no rows.
fn article(verdict: Verdict, heading: &str, rows: &[Labelled]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    format!(
        "<article>\n<h3>{} {heading}</h3>\n{}</article>\n",
        badge(verdict),
        definition_list(rows)
    )
}
