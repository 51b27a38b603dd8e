//! The ledger over time: a row and a bar for each day.

use crate::model::text::{self, markup};
use crate::ops::export::Surroundings;
use crate::ops::ledger::{By, Counts, Group};

pub fn chart(Surroundings { activity, .. }: &Surroundings) -> String {
    let (runs, days) = (
        text::count(activity.total.started, "run"),
        Surroundings::DAYS,
    );
    let mut html = format!("<p>{runs} started in the last {days} days");
    if activity.unreadable_lines > 0 {
        html += &format!(
            "; {} of the ledger could not be read",
            text::count(activity.unreadable_lines, "line")
        );
    }
    let Some(most) = activity
        .groups
        .iter()
        .map(|group| group.counts.started)
        .max()
        .filter(|most| *most > 0)
    else {
        return html + ".</p>\n";
    };
    html += ".</p>\n<p>";
    html.extend(
        parts(&activity.total).map(|(class, label, runs)| {
            format!("<span class=\"{class}\">■ {runs} {label}</span> ")
        }),
    );
    let heading = [
        "Day",
        "Started",
        "Finished",
        "Exit 0",
        "Proven",
        "Left work",
        "",
    ];
    let heading = heading
        .map(|name| format!("<th scope=\"col\">{name}</th>"))
        .concat();
    let since_first_run = activity
        .groups
        .iter()
        .skip_while(|group| group.counts.started == 0);
    let rows: String = since_first_run.map(|group| row(group, most)).collect();
    html + &format!(
        "</p>\n<div class=\"scroll\"><table>\n<thead><tr>{heading}</tr></thead>\n<tbody>\n{rows}</tbody>\n</table></div>\n"
    )
}

/// Every start is in exactly one of these.
fn parts(counts: &Counts) -> [(&'static str, &'static str, u64); 4] {
    [
        ("proven", "proven", counts.proven),
        (
            "partial",
            "exited 0, not proven",
            counts.exited_zero.saturating_sub(counts.proven),
        ),
        (
            "unproven",
            "ended otherwise",
            counts.finished.saturating_sub(counts.exited_zero),
        ),
        (
            "unavailable",
            "never finished",
            counts.started.saturating_sub(counts.finished),
        ),
    ]
}

fn row(Group { key, counts }: &Group, most: u64) -> String {
    let day = key
        .get(&By::Day)
        .and_then(Option::as_deref)
        .unwrap_or_default();
    let numbers = [
        counts.started,
        counts.finished,
        counts.exited_zero,
        counts.proven,
        counts.left_work,
    ];
    let segment = |(class, label, runs): (&str, &str, u64)| {
        let width = runs as f64 * 100.0 / most as f64;
        format!("<i class=\"{class}\" style=\"width:{width:.1}%\" title=\"{runs} {label}\"></i>")
    };
    format!(
        "<tr><th scope=\"row\">{}</th>{}<td><div class=\"bar\">{}</div></td></tr>\n",
        markup(day),
        numbers.map(|number| format!("<td>{number}</td>")).concat(),
        parts(counts)
            .into_iter()
            .filter(|part| part.2 > 0)
            .map(segment)
            .collect::<String>()
    )
}
