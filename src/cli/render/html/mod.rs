//! One self-contained page. Other people's text goes through `markup`, and the page may load and run nothing.

mod ledger;
mod verdicts;

use super::receipt::{facts, headline};
use crate::model::text::{self, markup};
use crate::model::verdict::{Reason, Verdict};
use crate::ops::check::JudgedReceipt;
use crate::ops::export::{ExportSet, Surroundings};

const STYLE: &str = include_str!("style.css");

pub fn html(export_set: &ExportSet, around: &Surroundings) -> String {
    let scope = match export_set.subjects.as_slice() {
        [only] => only.name(),
        several => text::count(several.len(), "commit"),
    };
    let receipts: String = export_set
        .receipts()
        .map(|judged| receipt(judged, around))
        .collect();
    let sections = [
        section("checks", "Checks", &verdicts::matrix(export_set)),
        section(
            "findings",
            "Gaps, failures and limitations",
            &verdicts::findings(export_set),
        ),
        section(
            "ladder",
            "How far the newest commit has come",
            &around
                .status
                .as_ref()
                .map(verdicts::status)
                .unwrap_or_default(),
        ),
        section("receipts", "Receipts", &receipts),
        section("ledger", "Runs in this clone", &ledger::chart(around)),
    ];
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{verdict}: receipts for {scope}</title>
<style>
{STYLE}</style>
</head>
<body>
<header>
<h1>{badge} Receipts for {scope}</h1>
<p class="dim">Policy: {policy} · exported {now}</p>
</header>
<main>
{sections}</main>
<footer class="dim">This page is not signed. <code>git receipt check</code> judges the receipts themselves.</footer>
</body>
</html>
"#,
        verdict = export_set.overall.verdict().name(),
        scope = markup(&scope),
        badge = badge(export_set.overall.verdict()),
        policy = markup(&export_set.policy),
        now = around.now.brief(),
        sections = sections.concat(),
    )
}

fn section(id: &str, title: &str, body: &str) -> String {
    if body.is_empty() {
        String::new()
    } else {
        format!("<section id=\"{id}\">\n<h2>{title}</h2>\n{body}</section>\n")
    }
}

fn class(verdict: Verdict) -> String {
    verdict.name().to_lowercase()
}

fn badge(verdict: Verdict) -> String {
    format!(
        r#"<span class="badge {}">{}</span>"#,
        class(verdict),
        verdict.name()
    )
}

/// Labels and their values.
fn list<'a>(rows: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let rows: String = rows
        .into_iter()
        .map(|(label, value)| format!("<dt>{}</dt><dd>{}</dd>\n", markup(label), markup(value)))
        .collect();
    if rows.is_empty() {
        rows
    } else {
        format!("<dl>\n{rows}</dl>\n")
    }
}

/// What stands under every verdict.
fn grounds<'a>(
    reasons: &'a [Reason],
    limitations: &'a [String],
) -> impl Iterator<Item = (&'a str, &'a str)> {
    let reasons = reasons
        .iter()
        .map(|reason| (reason.code.name(), reason.detail.as_str()));
    reasons.chain(
        limitations
            .iter()
            .map(|limitation| ("limitation", limitation.as_str())),
    )
}

fn receipt(
    JudgedReceipt {
        signed,
        judgement,
        standing,
    }: &JudgedReceipt,
    around: &Surroundings,
) -> String {
    let (receipt, mut facts) = (&signed.receipt, facts(signed, standing.as_ref()));
    if let Some(session) = &receipt.session {
        facts.extend(
            session
                .claims
                .iter()
                .map(|it| ("claimed", format!("“{}” · {}", it.text, it.verdict))),
        );
        facts.extend(
            session
                .anomalies
                .iter()
                .map(|it| ("anomaly", format!("{}: {}", it.code, it.describe()))),
        );
    }
    let facts = facts.iter().map(|(label, value)| (*label, value.as_str()));
    let log = match around.logs.get(&signed.id()) {
        Some(lines) if lines.is_empty() => String::new(),
        Some(lines) => {
            let lines: String = lines
                .iter()
                .map(|line| markup(&line.replace('\t', "    ")) + "\n")
                .collect();
            format!("<h3>End of the log</h3>\n<pre tabindex=\"0\">{lines}</pre>\n")
        }
        None if receipt.output_bytes > 0 => {
            "<p class=\"dim\">The log is not in this clone.</p>\n".to_owned()
        }
        None => String::new(),
    };
    let host = &receipt.environment.host;
    // A link to something inside `details` opens it.
    format!(
        "<details>\n<summary>{} <b>{}</b> {} <span class=\"dim\">{} · tree {} · {}</span></summary>\n\
         <div id=\"r-{}\">\n{}{log}</div>\n</details>\n",
        badge(judgement.verdict()),
        markup(receipt.label()),
        markup(&headline(receipt)),
        signed.id().short(),
        markup(&receipt.covered_tree().short()),
        markup(
            &receipt
                .replay_of
                .map_or_else(|| host.clone(), |_| format!("replayed on {host}"))
        ),
        signed.id().hex(),
        list(grounds(&judgement.reasons, &judgement.limitations).chain(facts)),
    )
}
