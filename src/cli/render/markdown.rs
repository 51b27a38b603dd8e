//! A report for a pull request or a CI summary. Other people's text only ever stands in code spans,
//! where it can be no markup, link, mention or emoji.

use super::change::heading;
use super::receipt::{headline, lone_lesson};
use crate::model::ids::StatedId;
use crate::model::text::{self, printable};
use crate::model::verdict::{CheckResult, Reason, Summary, Verdict, judge_under_check};
use crate::ops::export::{ExportSet, JudgedTree};
use crate::ops::verify::against::JudgedChange;

const MAX_TITLE_CHARS: usize = 60;

/// A code span, whose fence is longer than any run of backticks in the text.
fn code(text: &str) -> String {
    let text = printable(text);
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let needs_room = text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']);
    let room = if needs_room { " " } else { "" };
    format!("{fence}{room}{text}{room}{fence}")
}

fn verdict(verdict: Verdict) -> String {
    let sign = match verdict {
        Verdict::Proven => "✅",
        Verdict::Partial => "⚠️",
        Verdict::Unproven => "❌",
        Verdict::Unavailable => "❔",
    };
    format!("{sign} {}", verdict.name())
}

/// A `|` ends a cell even inside a code span, unless it is escaped.
fn row(cells: &[String]) -> String {
    let mut row = String::new();
    for cell in cells {
        row += &format!("| {} ", cell.replace('|', "\\|"));
    }
    row + "|\n"
}

pub fn markdown(export_set: &ExportSet) -> String {
    if let Some((lesson, word)) = lone_lesson(export_set) {
        let (text, id) = (headline(&lesson.signed.receipt), lesson.signed.id().short());
        return format!(
            "## Lesson: {word}\n\n{}\n\nReceipt {}\n",
            code(&text),
            code(&id)
        );
    }
    let mut page = format!(
        "## Receipts: {}\n\nPolicy: {}\n",
        verdict(export_set.overall.verdict()),
        code(&export_set.policy)
    );
    if export_set.trees.len() > 1 {
        page += &table(export_set);
    }
    for (index, tree) in export_set.trees.iter().enumerate() {
        let is_newest = index == 0;
        if is_newest || !is_plainly_proven(tree) {
            page += &section(tree);
        }
    }
    page
}

/// Whether the table says all that there is to say of the tree.
fn is_plainly_proven(tree: &JudgedTree) -> bool {
    let Summary {
        overall, checks, ..
    } = &tree.summary;
    tree.change.is_none()
        && overall.verdict() == Verdict::Proven
        && checks.iter().all(|check| check.limitations.is_empty())
}

fn section(tree: &JudgedTree) -> String {
    let mut section = format!("\n### {} {}\n\n", tree.name(), code(&tree.title));
    for check in &tree.summary.checks {
        section += &details(check);
    }
    for general in tree.summary.general_reasons() {
        section += &format!("- {}\n", reason(general));
    }
    if let Some(cure) = &tree.summary.cure {
        section += &format!("- next: {}\n", code(&cure.to_string()));
    }
    if let Some(change) = &tree.change {
        section += &change_details(change);
    }
    section
}

fn change_details(change: &JudgedChange) -> String {
    let mut text = format!("\n**Is {} tested?**\n\n", heading(change));
    for check in &change.report.checks {
        let judgement = judge_under_check(check);
        let mut lines: Vec<String> = check.findings.iter().map(|it| code(it)).collect();
        lines.extend(judgement.reasons.iter().map(reason));
        lines.extend(
            judgement
                .limitations
                .iter()
                .map(|it| format!("limitation: {}", code(it))),
        );
        text += &item(judgement.verdict(), &check.name, &lines);
    }
    text
}

/// A verdict, with `lines` as a list below it.
fn item(result: Verdict, name: &str, lines: &[String]) -> String {
    let below: String = lines.iter().map(|line| format!("  - {line}\n")).collect();
    format!("- **{}** {}\n{below}", verdict(result), code(name))
}

/// Commits by checks.
fn table(export_set: &ExportSet) -> String {
    let names = export_set.check_names();
    let mut headings = vec!["Commit".to_owned()];
    headings.extend(names.iter().map(|name| code(name)));

    let mut table = format!("\n{}", row(&headings));
    table += &row(&vec!["---".to_owned(); headings.len()]);
    for tree in &export_set.trees {
        table += &commit_row(tree, &names);
    }
    table
}

fn commit_row(tree: &JudgedTree, check_names: &[&str]) -> String {
    let commit = tree.commit.map(StatedId::from).unwrap_or_default();
    let title = code(&text::clip(&tree.title, MAX_TITLE_CHARS));

    let mut cells = vec![format!("{} {title}", commit.short())];
    for name in check_names {
        cells.push(match tree.check_named(name) {
            Some(check) => verdict(check.verdict()),
            None => "not required".to_owned(),
        });
    }
    row(&cells)
}

fn reason(reason: &Reason) -> String {
    format!("**{}**: {}", reason.code.name(), code(&reason.detail))
}

fn details(check: &CheckResult) -> String {
    let mut lines = Vec::new();
    if let Some(signed) = &check.decisive {
        lines.push(code(&headline(&signed.receipt)));
        lines.push(format!(
            "receipt {} from {}",
            code(&signed.id().short()),
            code(&signed.receipt.environment.host)
        ));
        if let Some(by) = &check.by {
            lines.push(format!("signed by {}", code(&by.signer)));
        }
        if let Some(claim) = &signed.receipt.claim {
            lines.push(format!("claim: {}", code(claim)));
        }
    }
    for replay in &check.replays {
        let trust = if replay.trusted { "" } else { " (not trusted)" };
        lines.push(format!(
            "replay on {}: {}{trust}",
            code(&replay.host),
            replay.outcome.name()
        ));
    }

    lines.extend(check.reasons().iter().map(reason));
    for limitation in &check.limitations {
        lines.push(format!("limitation: {}", code(limitation)));
    }
    for note in &check.notes {
        lines.push(format!("note: {}", code(note)));
    }
    if let Some(cure) = &check.cure {
        lines.push(format!("next: {}", code(&cure.to_string())));
    }

    item(check.verdict(), check.label(), &lines)
}
