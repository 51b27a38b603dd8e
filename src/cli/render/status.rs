//! The report of `status`.

use super::{BOLD, DIM, PLAIN, Page, verdict_style};
use crate::ops::status::RungResult;
use crate::ops::status::Status;

/// That of the longest name of a rung.
const NAME_WIDTH: usize = "implemented".len();

pub fn report(page: &mut Page, status: &Status) {
    let verdict_width = status
        .rungs
        .iter()
        .filter(|rung| rung.unused_until.is_none())
        .map(|rung| rung.verdict().name().len())
        .max()
        .unwrap_or(0);
    for rung in &status.rungs {
        report_rung(page, rung, verdict_width);
    }

    let footer = format!("tree {} · policy: {}", status.tree.short(), status.policy);
    page.styled(&[(DIM, &footer)]);
    if let Some(change) = &status.change {
        page.line("");
        super::change(page, change);
    }
}

fn report_rung(page: &mut Page, rung: &RungResult, verdict_width: usize) {
    if let Some(condition) = rung.unused_until {
        let line = format!(
            "{:<verdict_width$}  {:<NAME_WIDTH$}  not in use, until {condition}",
            "-", rung.name
        );
        page.styled(&[(DIM, &line)]);
        return;
    }

    let mut verdict = rung.verdict().name();
    let mut name = rung.name;
    for (label, text) in labelled_lines(rung) {
        let separator = if label.is_empty() { "" } else { ": " };
        page.styled(&[
            (
                verdict_style(rung.verdict()),
                &format!("{verdict:<verdict_width$}  "),
            ),
            (BOLD, &format!("{name:<NAME_WIDTH$}  ")),
            (BOLD, label),
            (PLAIN, separator),
            (PLAIN, &text),
        ]);

        // Only the first line has these two.
        verdict = "";
        name = "";
    }
}

/// The evidence has no label.
fn labelled_lines(rung: &RungResult) -> Vec<(&'static str, String)> {
    let mut lines = Vec::new();
    for seen in &rung.evidence {
        lines.push(("", seen.clone()));
    }
    for reason in rung.reasons() {
        lines.push((reason.code.name(), reason.detail.clone()));
    }
    for limitation in &rung.limitations {
        lines.push(("limitation", limitation.clone()));
    }
    if let Some(cure) = &rung.cure {
        lines.push(("next", cure.to_string()));
    }
    lines
}
