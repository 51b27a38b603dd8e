//! The report of `ledger`.

use super::{BOLD, DIM, PLAIN, Page};
use crate::model::text;
use crate::ops::ledger::{Activity, By, Counts, StartedRun};
use anstyle::Style;
use std::collections::BTreeSet;

const BAR_WIDTH: u64 = 24;
/// How many runs of each list a person is shown: the newest.
const SHOWN: usize = 10;

pub fn report(page: &mut Page, activity: &Activity, by: &[By]) {
    if activity.total.started == 0 {
        return page.line("started 0: the ledger of this clone has no such run.");
    }
    let by = BTreeSet::from_iter(by);
    let headings = by.iter().map(|by| by.name()).chain([
        "started",
        "finished",
        "exited 0",
        "proven",
        "left work",
    ]);
    let mut rows = vec![
        headings
            .map(|heading| (DIM, heading.to_owned()))
            .collect::<Vec<_>>(),
    ];
    let most = activity
        .groups
        .iter()
        .map(|group| group.counts.started)
        .max()
        .unwrap_or(0);
    for group in &activity.groups {
        let name = |(by, value): (&By, &Option<String>)| {
            (
                PLAIN,
                value
                    .clone()
                    .unwrap_or_else(|| if *by == By::Check { "ad hoc" } else { "none" }.to_owned()),
            )
        };
        let bar = Some((PLAIN, bar(&group.counts, most))).filter(|_| group.counts.started > 0);
        rows.push(
            group
                .key
                .iter()
                .map(name)
                .chain(figures(&group.counts, PLAIN))
                .chain(bar)
                .collect(),
        );
    }
    let label =
        (0..by.len()).map(|column| (BOLD, if column == 0 { "total" } else { "" }.to_owned()));
    rows.push(label.chain(figures(&activity.total, BOLD)).collect());
    page.table(&rows);
    page.styled(&[(
        DIM,
        "█ proven  ▒ exited 0 without evidence  ░ ended otherwise  · never finished",
    )]);
    runs(
        page,
        "Exited 0 without evidence",
        &activity.without_evidence,
    );
    runs(
        page,
        "Never finished, or still running",
        &activity.never_finished,
    );
}

fn figures(counts: &Counts, style: Style) -> [(Style, String); 5] {
    let Counts {
        started,
        finished,
        exited_zero,
        proven,
        left_work,
    } = *counts;
    [
        (started, 7),
        (finished, 8),
        (exited_zero, 8),
        (proven, 6),
        (left_work, 9),
    ]
    .map(|(number, width)| (style, format!("{number:>width$}")))
}

/// A cell for each run while they fit. Beyond that it is scaled, and one bad run still shows.
fn bar(counts: &Counts, most: u64) -> String {
    let parts = [
        ("█", counts.proven),
        ("▒", counts.exited_zero - counts.proven),
        ("░", counts.finished - counts.exited_zero),
        ("·", counts.started - counts.finished),
    ];
    parts
        .map(|(cell, runs)| cell.repeat((runs * BAR_WIDTH).div_ceil(most.max(BAR_WIDTH)) as usize))
        .concat()
}

fn runs(page: &mut Page, title: &str, runs: &[StartedRun]) {
    if runs.is_empty() {
        return;
    }
    page.line("");
    let newest = if runs.len() > SHOWN {
        format!(", the last {SHOWN}; --json has all")
    } else {
        String::new()
    };
    page.styled(&[
        (BOLD, title),
        (PLAIN, &format!(" ({}{newest})", runs.len())),
    ]);
    let row = |run: &StartedRun| {
        let codes: Vec<&str> = run
            .reasons
            .iter()
            .map(|reason| reason.code.name())
            .collect();
        let place = run.receipt.map_or_else(
            || format!("ledger line {}", run.line),
            |id| format!("receipt {}", id.short()),
        );
        let about = [&run.task, &run.trigger, &run.agent]
            .into_iter()
            .flatten()
            .cloned();
        let rest: Vec<String> = codes
            .iter()
            .map(|code| (*code).to_owned())
            .chain(about)
            .chain([place])
            .collect();
        let what = run
            .check
            .clone()
            .unwrap_or_else(|| text::clip(&run.command, 40));
        vec![
            (DIM, format!("  {}", run.started_at.brief())),
            (PLAIN, what),
            (PLAIN, rest.join(" · ")),
        ]
    };
    page.table(
        &runs[runs.len().saturating_sub(SHOWN)..]
            .iter()
            .map(row)
            .collect::<Vec<_>>(),
    );
}
