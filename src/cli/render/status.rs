//! The report of `status`.

use super::{BOLD, DIM, PLAIN, Page, verdict_style};
use crate::ops::status::Status;

pub fn report(page: &mut Page, status: &Status) {
    let width = status
        .rungs
        .iter()
        .map(|rung| rung.verdict().name().len())
        .max()
        .unwrap_or(0);
    for rung in &status.rungs {
        let mut lines: Vec<(&str, &str)> = rung
            .evidence
            .iter()
            .map(|seen| ("", seen.as_str()))
            .collect();
        lines.extend(
            rung.reasons()
                .iter()
                .map(|reason| (reason.code.name(), reason.detail.as_str())),
        );
        lines.extend(
            rung.limitations
                .iter()
                .map(|limitation| ("limitation", limitation.as_str())),
        );
        let cure = rung.cure.as_ref().map(ToString::to_string);
        lines.extend(cure.as_deref().map(|cure| ("next", cure)));
        for (index, (label, text)) in lines.into_iter().enumerate() {
            let (verdict, name) = if index == 0 {
                (rung.verdict().name(), rung.name)
            } else {
                ("", "")
            };
            page.styled(&[
                (
                    verdict_style(rung.verdict()),
                    &format!("{verdict:<width$}  "),
                ),
                (BOLD, &format!("{name:<11}  ")),
                (BOLD, label),
                (PLAIN, if label.is_empty() { "" } else { ": " }),
                (PLAIN, text),
            ]);
        }
    }
    page.styled(&[(
        DIM,
        &format!("tree {} · policy: {}", status.tree.short(), status.policy),
    )]);
}
