//! One receipt: in a line, in a log entry, and in full.

use super::receipt_facts::{facts, signer_name};
use super::{BOLD, DIM, PLAIN, Page, duration, session};
use crate::model::receipt::{Body, CommandRun, Kind, Receipt};
use crate::model::text;
use crate::ops::check::JudgedReceipt;
use crate::ops::export::ExportSet;

const MAX_COMMAND_CHARS: usize = 160;

/// `cargo test · exit 0 · 212 passed, 3 skipped · 14 s · no files touched`.
pub fn headline(receipt: &Receipt) -> String {
    match receipt.body() {
        Body::Command(run) | Body::Experiment(run) => headline_of_run(receipt, run),
        Body::Session(session) => session::headline(receipt, session),
        Body::Retraction(run) => format!(
            "retracts run {}: {}",
            run.short(),
            receipt.claim.as_deref().unwrap_or_default()
        ),
        Body::Change(report) => {
            let findings: Vec<&str> = report
                .checks
                .iter()
                .flat_map(|it| &it.findings)
                .map(String::as_str)
                .collect();
            let base = report.base.map(|it| it.short()).unwrap_or_default();
            text::clip(
                &[&[&*format!("against {base}")], &findings[..]]
                    .concat()
                    .join(" · "),
                MAX_COMMAND_CHARS,
            )
        }
        Body::Waiver(codes) => format!("waives {}", text::list(codes)),
        Body::Acceptance | Body::Lesson(_) | Body::Missing(_) => match &receipt.claim {
            Some(claim) => claim.clone(),
            None => format!("a receipt of kind {}", receipt.label()),
        },
    }
}

fn headline_of_run(receipt: &Receipt, run: CommandRun) -> String {
    let touched = match receipt.total("touched", &receipt.touched) {
        0 => "no files touched".to_owned(),
        _ => format!("touched {}", receipt.some_of("touched", &receipt.touched)),
    };
    let mut parts = vec![
        text::clip(&run.definition.command_line(), MAX_COMMAND_CHARS),
        receipt.ending_in_words(),
    ];
    if let Some(tests) = run.tests {
        parts.push(tests.counts());
    }
    parts.extend([duration(receipt.duration_ms), touched]);
    parts.join(" · ")
}

/// The lesson that was exported by its id, with its word, if that is all that there is to report.
pub fn lone_lesson(export_set: &ExportSet) -> Option<(&JudgedReceipt, &'static str)> {
    let [tree] = &export_set.trees[..] else {
        return None;
    };
    let [check] = &tree.summary.checks[..] else {
        return None;
    };
    let mut receipts = tree.receipts.iter();
    let only = receipts.find(|it| check.receipts == [it.signed.id()])?;
    Some((only, only.word_for_lesson()?))
}

fn first_line(page: &mut Page, judged: &JudgedReceipt) {
    let receipt = &judged.signed.receipt;
    let (label, text) = (receipt.label(), headline(receipt));
    if let Some(word) = judged.word_for_lesson() {
        page.entry((BOLD, word), label, &text);
    } else {
        page.verdict(judged.judgement.verdict(), label, &text);
    }
}

pub fn log_entry(page: &mut Page, judged: &JudgedReceipt) {
    let JudgedReceipt {
        signed,
        judgement,
        standing,
        ..
    } = judged;
    let standing = standing.as_ref();
    let receipt = &signed.receipt;
    first_line(page, judged);
    let mut parts = vec![
        format!("receipt {}", signed.id().short()),
        format!("tree {}", receipt.project_tree().short()),
    ];
    if let Some(at) = receipt.finished_at {
        parts.push(at.brief());
    }
    if receipt.kind == Kind::Replay {
        parts.push(format!("replayed on {}", receipt.environment.host));
    }
    if let Some(name) = standing.and_then(signer_name) {
        if judged.is_by_another && receipt.kind != Kind::Replay {
            parts.push(format!("signed by {name} on {}", receipt.environment.host));
        } else {
            parts.push(format!("signed by {name}"));
        }
    }
    page.aside(parts.join(" · "));
    page.grounds(&judgement.reasons, &judgement.limitations);
}

pub fn receipt_details(page: &mut Page, judged: &JudgedReceipt) {
    let JudgedReceipt {
        signed,
        judgement,
        standing,
        ..
    } = judged;
    let standing = standing.as_ref();
    first_line(page, judged);
    page.grounds(&judgement.reasons, &judgement.limitations);
    page.line("");

    let rows: Vec<_> = facts(signed, standing)
        .into_iter()
        .map(|(label, value)| vec![(DIM, label.to_owned()), (PLAIN, value)])
        .collect();
    page.table(&rows);
}
