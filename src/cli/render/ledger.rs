//! The report of `ledger`.

use super::{BOLD, Cell, DIM, PLAIN, Page};
use crate::model::text;
use crate::ops::ledger::{By, Counts, Group, LedgerReport, StartedRun};
use anstyle::Style;
use std::collections::BTreeSet;

const BAR_WIDTH: u64 = 24;
const LEGEND: &str = "█ proven  ▒ exited 0 without evidence  ░ ended otherwise  · never finished";
const FIGURE_HEADINGS: [&str; 5] = ["started", "finished", "exited 0", "proven", "left work"];
/// How many runs of each list a person is shown: the newest.
const SHOWN_RUNS: usize = 10;
const MAX_COMMAND_CHARS: usize = 40;

pub fn report(page: &mut Page, report: &LedgerReport, by: &[By]) {
    if report.total.started == 0 {
        page.line("started 0: the ledger of this clone has no such run.");
        return;
    }

    let by: BTreeSet<By> = by.iter().copied().collect();
    let most = report.most_started_in_a_group();
    let mut rows = vec![heading_row(&by)];
    rows.extend(report.groups.iter().map(|group| group_row(group, most)));
    rows.push(total_row(&report.total, by.len()));
    page.table(&rows);
    page.styled(&[(DIM, LEGEND)]);

    list_runs(page, "Exited 0 without evidence", &report.without_evidence);
    list_runs(
        page,
        "Never finished, or still running",
        &report.never_finished,
    );
}

fn heading_row(by: &BTreeSet<By>) -> Vec<Cell> {
    let headings = by.iter().map(|by| by.name()).chain(FIGURE_HEADINGS);
    headings.map(|heading| (DIM, heading.to_owned())).collect()
}

fn group_row(group: &Group, most: u64) -> Vec<Cell> {
    let mut row = Vec::new();
    for (by, value) in &group.key {
        let absent = if *by == By::Check { "ad hoc" } else { "none" };
        row.push((PLAIN, value.as_deref().unwrap_or(absent).to_owned()));
    }
    row.extend(figures(&group.counts, PLAIN));
    if group.counts.started > 0 {
        row.push((PLAIN, bar(&group.counts, most)));
    }
    row
}

fn total_row(total: &Counts, key_columns: usize) -> Vec<Cell> {
    let mut row = vec![(BOLD, "total".to_owned())];
    row.resize(key_columns, (BOLD, String::new()));
    row.extend(figures(total, BOLD));
    row
}

/// Each is aligned with the right end of its heading.
fn figures(counts: &Counts, style: Style) -> impl Iterator<Item = Cell> {
    let numbers = counts.columns();
    let widths = FIGURE_HEADINGS.map(str::len);
    numbers
        .into_iter()
        .zip(widths)
        .map(move |(number, width)| (style, format!("{number:>width$}")))
}

/// A character for each run while they fit. Beyond that it is scaled, and one bad run still shows.
fn bar(counts: &Counts, most: u64) -> String {
    let segments = [
        ("█", counts.proven),
        ("▒", counts.without_evidence()),
        ("░", counts.ended_otherwise()),
        ("·", counts.never_finished()),
    ];
    let mut bar = String::new();
    for (symbol, runs) in segments {
        let width = (runs * BAR_WIDTH).div_ceil(most.max(BAR_WIDTH));
        bar += &symbol.repeat(width as usize);
    }
    bar
}

fn list_runs(page: &mut Page, title: &str, runs: &[StartedRun]) {
    if runs.is_empty() {
        return;
    }

    let count = if runs.len() > SHOWN_RUNS {
        format!(" ({}, the last {SHOWN_RUNS}; --json has all)", runs.len())
    } else {
        format!(" ({})", runs.len())
    };
    page.line("");
    page.styled(&[(BOLD, title), (PLAIN, &count)]);

    let newest = &runs[runs.len().saturating_sub(SHOWN_RUNS)..];
    let rows: Vec<_> = newest.iter().map(run_row).collect();
    page.table(&rows);
}

fn run_row(run: &StartedRun) -> Vec<Cell> {
    let name = match &run.check {
        Some(check) => check.clone(),
        None => text::clip(&run.command, MAX_COMMAND_CHARS),
    };
    let place = match run.receipt {
        Some(id) => format!("receipt {}", id.short()),
        None => format!("ledger line {}", run.line),
    };

    let mut facts: Vec<&str> = run
        .reasons
        .iter()
        .map(|reason| reason.code.name())
        .collect();
    facts.extend(run.task.as_deref());
    facts.extend(run.trigger.as_deref());
    facts.extend(run.agent.as_deref());
    facts.push(&place);

    vec![
        (DIM, format!("  {}", run.started_at.brief())),
        (PLAIN, name),
        (PLAIN, facts.join(" · ")),
    ]
}
