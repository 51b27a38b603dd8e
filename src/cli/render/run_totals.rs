//! The report of `run`. With many checks it lists only those that ran, and counts the others.

use super::{BOLD, Page, summary};
use crate::model::text;
use crate::model::verdict::{CheckResult, Summary, Verdict};
use crate::ops::report::Places;

/// With more checks than this, the ones that were not run again are only counted.
const MAX_LISTED: usize = 5;

pub fn run_summary(page: &mut Page, all: &Summary, places: &Places) {
    if all.checks.len() <= MAX_LISTED {
        summary(page, all, places);
        if all.checks.iter().all(|check| !check.reused) || all.checks.len() == 1 {
            return;
        }
    } else {
        super::summary::summary_of(page, all, places, |check| !check.reused);
    }

    let count = |is_counted: fn(&CheckResult) -> bool| {
        all.checks.iter().filter(|check| is_counted(check)).count()
    };
    let is_range = all
        .checks
        .iter()
        .any(|check| check.commit != all.checks[0].commit);
    let mut line = format!(
        "{}: {} ran, {} carried",
        text::count(all.checks.len(), "check"),
        count(|check| !check.reused),
        count(|check| check.reused)
    );
    for (verdict, word) in [
        (Verdict::Unproven, "failed"),
        (Verdict::Partial, "partial"),
        (Verdict::Unavailable, "unavailable"),
    ] {
        let labels: Vec<String> = all
            .checks
            .iter()
            .filter(|check| check.verdict() == verdict)
            .map(|check| match check.commit {
                Some(commit) if is_range => format!("{} on {}", check.label(), commit.short()),
                _ => check.label().to_owned(),
            })
            .collect();
        if !labels.is_empty() {
            line += &format!(" · {} {word}: {}", labels.len(), text::list(&labels));
        }
    }
    if all.saved_ms() > 0 {
        line += &format!(" · saved {}", super::format::duration(all.saved_ms()));
    }
    page.styled(&[(BOLD, &line)]);
}
