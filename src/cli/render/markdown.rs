//! A report for a pull request or a CI summary. Other people's text only ever stands in code spans,
//! where it can be no markup, link, mention or emoji.

use super::receipt::headline;
use crate::model::ids::StatedId;
use crate::model::text::{self, printable};
use crate::model::verdict::{CheckResult, Reason, Verdict};
use crate::ops::export::{ExportSet, Subject};

fn code(text: &str) -> String {
    let text = printable(text);
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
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

fn row(cells: impl IntoIterator<Item = String>) -> String {
    cells
        .into_iter()
        .map(|cell| format!("| {} ", cell.replace('|', "\\|")))
        .collect::<String>()
        + "|\n"
}

pub fn markdown(export_set: &ExportSet) -> String {
    let mut page = format!(
        "## Receipts: {}\n\nPolicy: {}\n",
        verdict(export_set.overall.verdict()),
        code(&export_set.policy)
    );
    if export_set.subjects.len() > 1 {
        page += &table(export_set);
    }
    let has_more_to_say = |subject: &Subject| {
        subject.summary.overall.verdict() != Verdict::Proven
            || subject
                .summary
                .checks
                .iter()
                .any(|check| !check.limitations.is_empty())
    };
    for (_, subject) in export_set
        .subjects
        .iter()
        .enumerate()
        .filter(|(at, it)| *at == 0 || has_more_to_say(it))
    {
        page += &format!("\n### {} {}\n\n", subject.name(), code(&subject.title));
        page.extend(subject.summary.checks.iter().map(details));
        page.extend(
            subject
                .summary
                .general_reasons()
                .iter()
                .map(|general| format!("- {}\n", reason(general))),
        );
        page.extend(
            subject
                .summary
                .cure
                .iter()
                .map(|cure| format!("- next: {}\n", code(&cure.to_string()))),
        );
    }
    page
}

/// Commits by checks.
fn table(export_set: &ExportSet) -> String {
    let names = export_set.check_names();
    let mut table = format!(
        "\n{}",
        row(["Commit".to_owned()]
            .into_iter()
            .chain(names.iter().map(|name| code(name))))
    );
    table += &row(vec!["---".to_owned(); names.len() + 1]);
    for subject in &export_set.subjects {
        let cell = |name: &&str| {
            let check = subject
                .summary
                .checks
                .iter()
                .find(|check| check.label() == *name);
            check.map_or_else(
                || "not required".to_owned(),
                |check| verdict(check.verdict()),
            )
        };
        let commit = subject.commit.map(StatedId::from).unwrap_or_default();
        let title = format!(
            "{} {}",
            commit.short(),
            code(&text::clip(&subject.title, 60))
        );
        table += &row([title].into_iter().chain(names.iter().map(cell)));
    }
    table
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
        lines.extend(
            signed
                .receipt
                .claim
                .iter()
                .map(|claim| format!("claim: {}", code(claim))),
        );
    }
    lines.extend(check.replays.iter().map(|it| {
        format!(
            "replay on {}: {}{}",
            code(&it.host),
            it.outcome.name(),
            if it.trusted { "" } else { " (not trusted)" }
        )
    }));
    lines.extend(check.reasons().iter().map(reason));
    let cure = check.cure.as_ref().map(ToString::to_string);
    let labelled = [
        ("limitation", &check.limitations[..]),
        ("note", &check.notes),
        ("next", cure.as_slice()),
    ];
    for (label, texts) in labelled {
        lines.extend(texts.iter().map(|text| format!("{label}: {}", code(text))));
    }
    let below: String = lines.iter().map(|line| format!("  - {line}\n")).collect();
    format!(
        "- **{}** {}\n{below}",
        verdict(check.verdict()),
        code(check.label())
    )
}
