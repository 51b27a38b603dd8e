//! The report of `run`, `check` and `verify`.

use super::diagnosis::diagnosis;
use super::format::whose;
use super::receipt::headline;
use super::{BOLD, Cell, DIM, PLAIN, Page, verdict_style};
use crate::model::receipt::Receipt;
use crate::model::text;
use crate::model::verdict::{CheckResult, Level, ReplayOutcome, ReplayResult, Summary};
use crate::ops::report::Places;

/// `tree 9f3a51c (HEAD + 2 uncommitted files)`.
fn place(check: &CheckResult, places: &Places) -> String {
    let uncommitted = check
        .tree
        .get()
        .and_then(|tree| places.uncommitted.get(&tree));
    let place = match (&check.commit, uncommitted) {
        (Some(_), _) if check.commit == places.head => "HEAD".to_owned(),
        (Some(commit), _) => format!("commit {}", commit.short()),
        (None, Some(files)) if places.head.is_none() => {
            format!("{}, no commit yet", text::count(*files, "file"))
        }
        (None, Some(files)) => format!("HEAD + {}", text::count(*files, "uncommitted file")),
        (None, None) => "uncommitted".to_owned(),
    };
    format!("tree {} ({place})", check.tree.short())
}

pub fn summary(page: &mut Page, summary: &Summary, places: &Places) {
    summary_of(page, summary, places, |_| true);
}

pub(super) fn summary_of(
    page: &mut Page,
    summary: &Summary,
    places: &Places,
    is_listed: fn(&CheckResult) -> bool,
) {
    let listed = || summary.checks.iter().filter(|check| is_listed(check));
    let width = listed()
        .map(|check| check.label().chars().count())
        .max()
        .unwrap_or(0);
    for check in listed() {
        let label = format!("{:<width$}", check.label());
        if !check.replays.iter().any(was_just_tried) {
            stored(page, check, &label, places);
        }
        for replay in check.replays.iter().filter(|replay| was_just_tried(replay)) {
            replayed(page, check, replay, &label, places);
        }
        for note in &check.notes {
            page.labelled("note", note);
        }
        if let Some(cure) = &check.cure {
            page.labelled("next", cure);
        }
    }

    for skipped in &summary.skipped {
        page.styled(&[(DIM, &format!("skipped {}   {}", skipped.name, skipped.why))]);
    }
    for reason in summary.general_reasons() {
        page.verdict(reason.code.verdict(), reason.code.name(), &reason.detail);
    }
    if let Some(cure) = &summary.cure {
        page.labelled("next", cure);
    }
}

/// Only `verify` has such replays. Each is shown with a verdict of its own.
fn was_just_tried(replay: &ReplayResult) -> bool {
    replay.signed.is_some() || replay.receipt.is_none()
}

fn stored(page: &mut Page, check: &CheckResult, label: &str, places: &Places) {
    match &check.decisive {
        Some(signed) => {
            page.verdict(check.verdict(), label, &headline(&signed.receipt));
            page.aside(format!(
                "receipt {} · {}{}",
                signed.id().short(),
                place(check, places),
                whose(check.by.as_ref())
            ));
            if let Some(carried) = &check.carried {
                let commit = carried
                    .commit
                    .map(|commit| format!(" (commit {})", commit.short()))
                    .unwrap_or_default();
                page.labelled(
                    "carried",
                    format!(
                        "from a run on tree {}{commit}, which has the same inputs",
                        carried.tree.short()
                    ),
                );
            }
            if let Some(claim) = &signed.receipt.claim {
                page.labelled("claim", claim);
            }
        }
        None => page.verdict(check.verdict(), label, &place(check, places)),
    }
    let replays: Vec<String> = check.replays.iter().map(replay_in_brief).collect();
    if !replays.is_empty() {
        page.labelled("replays", text::list(&replays));
    }
    page.grounds(check.reasons(), &check.limitations);
}

fn replay_in_brief(replay: &ReplayResult) -> String {
    let trust = if replay.trusted { "" } else { " (not trusted)" };
    format!("{} on {}{trust}", replay.outcome.name(), replay.host)
}

fn replayed(
    page: &mut Page,
    check: &CheckResult,
    replay: &ReplayResult,
    label: &str,
    places: &Places,
) {
    let mut line = format!("{} on {}", replay.outcome.name(), replay.place());
    if let Some(signed) = &replay.signed {
        line += &format!(
            " · same tree, {}{}",
            signed.receipt.ending(),
            test_comparison(replay, &signed.receipt)
        );
    }
    page.verdict(replay.judgement.verdict(), label, &line);
    if let Some(id) = replay.receipt
        && let Some(original) = &check.decisive
    {
        page.aside(format!(
            "receipt {} · replay of {}{} · {}",
            id.short(),
            original.id().short(),
            check
                .by
                .as_ref()
                .map(|by| format!(" {by}"))
                .unwrap_or_default(),
            place(check, places)
        ));
    }
    page.grounds(&replay.judgement.reasons, &replay.judgement.limitations);
    if let Some(found) = &replay.diagnosis {
        diagnosis(page, found, replay);
    }
    if let Some(path) = &replay.kept {
        page.labelled("kept", path);
    }
}

fn test_comparison(replay: &ReplayResult, receipt: &Receipt) -> String {
    let alike = matches!(
        replay.outcome,
        ReplayOutcome::Match | ReplayOutcome::SameFailure
    );
    match (&receipt.tests, replay.compared) {
        (Some(tests), Some(Level::Names)) if alike => {
            format!(", same {}", text::count(tests.total(), "test outcome"))
        }
        (Some(tests), Some(Level::Counts)) if alike => {
            format!(", same counts ({})", tests.counts())
        }
        (_, _) if alike => ", compared by exit only".to_owned(),
        (Some(tests), _) => format!(", {}", tests.counts()),
        (None, _) => String::new(),
    }
}

/// Checks by hosts.
pub fn host_table(page: &mut Page, summary: &Summary, hosts: &[String]) {
    let mut heading = vec![(DIM, String::new())];
    heading.extend(hosts.iter().map(|host| (DIM, host.clone())));

    let mut rows = vec![heading];
    rows.extend(summary.checks.iter().map(|check| host_row(check, hosts)));
    page.line("");
    page.table(&rows);
}

fn host_row(check: &CheckResult, hosts: &[String]) -> Vec<Cell> {
    let mut row = vec![(BOLD, check.label().to_owned())];
    for replay in &check.replays {
        let style = verdict_style(replay.judgement.verdict());
        row.push((style, replay.outcome.name().to_owned()));
    }
    for _ in check.replays.len()..hosts.len() {
        row.push((PLAIN, "not run".to_owned()));
    }
    row
}

/// `test: flaky, lint: no-receipt`, and whose run each rests on if it is someone else's.
pub fn gaps_in_brief(summary: &Summary) -> String {
    let mut gaps = Vec::new();
    for check in &summary.checks {
        if let Some(reason) = check.reasons().first() {
            let by = check.by.as_ref().map(|by| format!(", on a run {by}"));
            gaps.push(format!(
                "{}: {}{}",
                check.label(),
                reason.code.name(),
                by.unwrap_or_default()
            ));
        }
    }
    for reason in summary.general_reasons() {
        gaps.push(reason.code.name().to_owned());
    }
    text::list(&gaps)
}
