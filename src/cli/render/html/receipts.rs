//! Each receipt in full, folded under a line that sums it up.

use super::elements::{Labelled, badge, definition_list, grounds};
use crate::cli::render::format::expand_tabs;
use crate::cli::render::receipt::headline;
use crate::cli::render::receipt_facts::facts;
use crate::model::receipt::Signed;
use crate::model::text::markup;
use crate::ops::check::JudgedReceipt;
use crate::ops::export::{ExportSet, HtmlDetails};

pub fn all(export_set: &ExportSet, details: &HtmlDetails) -> String {
    export_set
        .receipts()
        .map(|judged| folded(judged, details))
        .collect()
}

fn folded(judged: &JudgedReceipt, details: &HtmlDetails) -> String {
    // The id is on an inner element, since a link to something inside `details` opens it.
    format!(
        "<details>\n<summary>{}</summary>\n<div id=\"r-{}\">\n{}{}</div>\n</details>\n",
        summary(judged),
        judged.signed.id().hex(),
        definition_list(&rows(judged)),
        log(&judged.signed, details),
    )
}

fn summary(judged: &JudgedReceipt) -> String {
    let receipt = &judged.signed.receipt;
    let host = &receipt.environment.host;
    let place = if receipt.replay_of.is_some() {
        format!("replayed on {host}")
    } else {
        host.clone()
    };

    format!(
        "{} <b>{}</b> {} <span class=\"dim\">{} · tree {} · {}</span>",
        judged
            .word_for_lesson()
            .map_or_else(|| badge(judged.judgement.verdict()), str::to_owned),
        markup(receipt.label()),
        markup(&headline(receipt)),
        judged.signed.id().short(),
        markup(&receipt.project_tree().short()),
        markup(&place),
    )
}

fn rows(judged: &JudgedReceipt) -> Vec<Labelled> {
    let mut rows = grounds(&judged.judgement.reasons, &judged.judgement.limitations);
    rows.extend(facts(&judged.signed, judged.standing.as_ref()));

    if let Some(session) = &judged.signed.receipt.session {
        for claim in &session.claims {
            rows.push(("claimed", format!("“{}” · {}", claim.text, claim.verdict)));
        }
        for anomaly in &session.anomalies {
            let description = format!("{}: {}", anomaly.code, anomaly.describe());
            rows.push(("anomaly", description));
        }
    }
    rows
}

fn log(signed: &Signed, details: &HtmlDetails) -> String {
    match details.logs.get(&signed.id()) {
        Some(lines) if lines.is_empty() => String::new(),
        Some(lines) => {
            let lines: String = lines
                .iter()
                .map(|line| markup(&expand_tabs(line)) + "\n")
                .collect();
            format!("<h3>End of the log</h3>\n<pre tabindex=\"0\">{lines}</pre>\n")
        }
        None if signed.receipt.output_bytes > 0 => {
            "<p class=\"dim\">The log is not in this clone.</p>\n".to_owned()
        }
        None => String::new(),
    }
}
