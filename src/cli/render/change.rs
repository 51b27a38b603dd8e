//! Whether a change is tested.

use super::{DIM, INDENT, PLAIN, Page};
use crate::model::text;
use crate::model::verdict::judge_under_check;
use crate::ops::verify::against::JudgedChange;

pub fn change(page: &mut Page, change: &JudgedChange) {
    for check in &change.report.checks {
        let judgement = judge_under_check(check);
        page.verdict(judgement.verdict(), &check.name, &heading(change));
        for finding in &check.findings {
            page.styled(&[(PLAIN, INDENT), (PLAIN, finding)]);
        }
        page.grounds(&judgement.reasons, &judgement.limitations);
    }
    if change.report.checks.is_empty() {
        page.verdict(change.judgement.verdict(), "change", &heading(change));
        page.grounds(&change.judgement.reasons, &[]);
    }

    let mut footer = Vec::from_iter(change.receipt.map(|id| format!("receipt {}", id.short())));
    if !change.report.left_out.is_empty() {
        footer.push(format!(
            "not asked: {}",
            text::list(&change.report.left_out)
        ));
    }
    if !footer.is_empty() {
        page.styled(&[(DIM, &footer.join(" · "))]);
    }
}

pub(super) fn heading(change: &JudgedChange) -> String {
    match change.report.base {
        Some(base) => format!("the change since {}", base.short()),
        None => "the change".to_owned(),
    }
}
