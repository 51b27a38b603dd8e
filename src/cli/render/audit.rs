//! The report of `audit`.

use super::{BAD, BOLD, DIM, DOUBTFUL, GOOD, PLAIN, Page};
use crate::model::text;
use crate::ops::audit::{Audit, Outcome};

/// How many findings of one kind a person is shown.
const SHOWN: usize = 10;

pub fn report(page: &mut Page, audit: &Audit) {
    if let Some(repaired) = &audit.repaired {
        let (restored, set_aside) = (
            text::count(repaired.restored, "receipt"),
            text::count(repaired.set_aside, "finding"),
        );
        page.line(format!(
            "Restored {restored} and set aside {set_aside}. Nothing was deleted."
        ));
    }
    for group in audit.findings.chunk_by(|one, next| one.code == next.code) {
        let (kind, total) = (
            group[0].code,
            audit
                .totals
                .get(&group[0].code)
                .copied()
                .unwrap_or_default(),
        );
        let (style, word) = match kind.outcome() {
            Outcome::Failed => (BAD, "failed"),
            Outcome::Unverifiable => (DOUBTFUL, "unverifiable"),
            Outcome::Notice => (DIM, "notice"),
        };
        page.styled(&[
            (style, word),
            (PLAIN, "  "),
            (BOLD, kind.code()),
            (PLAIN, &format!(" ({total})")),
        ]);
        group
            .iter()
            .take(SHOWN)
            .for_each(|finding| page.styled(&[(PLAIN, super::INDENT), (PLAIN, &finding.detail)]));
        if total > SHOWN as u64 {
            page.aside(format!("and {} more; see --json", total - SHOWN as u64));
        }
        match kind.next_step() {
            Some(step) if audit.repaired.is_some() && step.ends_with("--repair") => {
                page.labelled(
                    "next",
                    "no sound copy is here; fetch from a clone that has one, and repair again",
                );
            }
            step => step.iter().for_each(|step| page.labelled("next", step)),
        }
    }
    let figure = |style, word: &str, number: u64| {
        (
            if number > 0 { style } else { PLAIN },
            format!("{word} {number}"),
        )
    };
    let [verified, unverifiable, failed] = [
        figure(GOOD, "verified", audit.verified),
        figure(DOUBTFUL, "unverifiable", audit.unverifiable),
        figure(BAD, "failed", audit.failed),
    ];
    page.styled(&[
        (verified.0, &verified.1),
        (PLAIN, " · "),
        (unverifiable.0, &unverifiable.1),
        (PLAIN, " · "),
        (failed.0, &failed.1),
    ]);
}
