//! The ledger over time: a row and a bar for each day.

use super::elements::table;
use crate::model::text::{self, markup};
use crate::ops::export::HtmlDetails;
use crate::ops::ledger::{By, Counts, Group, LedgerReport};

const HEADINGS: [&str; 7] = [
    "Day",
    "Started",
    "Finished",
    "Exit 0",
    "Proven",
    "Left work",
    "",
];

/// The part of a bar that stands for the runs that ended in one way.
struct Segment {
    class: &'static str,
    label: &'static str,
    runs: u64,
}

pub fn chart(report: &LedgerReport) -> String {
    let introduction = introduction(report);
    let most = report.most_started_in_a_group();
    if most == 0 {
        return introduction;
    }

    let since_first_run = report
        .groups
        .iter()
        .skip_while(|group| group.counts.started == 0);
    let rows: String = since_first_run.map(|group| row(group, most)).collect();
    introduction + &legend(&report.total) + &table(&HEADINGS, &rows)
}

fn introduction(report: &LedgerReport) -> String {
    let runs = text::count(report.total.started, "run");
    let mut sentence = format!("{runs} started in the last {} days", HtmlDetails::DAYS);
    if report.unreadable_lines > 0 {
        let lines = text::count(report.unreadable_lines, "line");
        sentence += &format!("; {lines} of the ledger could not be read");
    }
    format!("<p>{sentence}.</p>\n")
}

fn legend(total: &Counts) -> String {
    let mut entries = String::new();
    for Segment { class, label, runs } in segments(total) {
        entries += &format!("<span class=\"{class}\">■ {runs} {label}</span> ");
    }
    format!("<p>{entries}</p>\n")
}

/// Every start is in exactly one of these.
fn segments(counts: &Counts) -> [Segment; 4] {
    [
        Segment {
            class: "proven",
            label: "proven",
            runs: counts.proven,
        },
        Segment {
            class: "partial",
            label: "exited 0, not proven",
            runs: counts.without_evidence(),
        },
        Segment {
            class: "unproven",
            label: "ended otherwise",
            runs: counts.ended_otherwise(),
        },
        Segment {
            class: "unavailable",
            label: "never finished",
            runs: counts.never_finished(),
        },
    ]
}

fn row(Group { key, counts }: &Group, most: u64) -> String {
    let day = key.get(&By::Day).and_then(Option::as_deref);
    let numbers = counts.columns();
    format!(
        "<tr><th scope=\"row\">{}</th>{}<td><div class=\"bar\">{}</div></td></tr>\n",
        markup(day.unwrap_or_default()),
        numbers.map(|number| format!("<td>{number}</td>")).concat(),
        bar(counts, most),
    )
}

/// A bar of `most` runs has the full width.
fn bar(counts: &Counts, most: u64) -> String {
    let mut bar = String::new();
    for Segment { class, label, runs } in segments(counts) {
        if runs > 0 {
            let width = runs as f64 * 100.0 / most as f64;
            bar += &format!(
                "<i class=\"{class}\" style=\"width:{width:.1}%\" title=\"{runs} {label}\"></i>"
            );
        }
    }
    bar
}
