//! The report of `run`, `check` and `verify`.

use super::receipt::headline;
use super::{BOLD, DIM, PLAIN, Page, verdict_style};
use crate::model::receipt::Receipt;
use crate::model::text;
use crate::model::verdict::{CheckResult, Diagnosis, Level, ReplayOutcome, ReplayResult, Summary};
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
    let width = summary
        .checks
        .iter()
        .map(|check| check.label().chars().count())
        .max()
        .unwrap_or(0);
    for check in &summary.checks {
        let label = format!("{:<width$}", check.label());
        // Only `verify` has replays that were just seen, each with its own verdict.
        let seen: Vec<&ReplayResult> = check
            .replays
            .iter()
            .filter(|replay| replay.signed.is_some() || replay.receipt.is_none())
            .collect();
        if seen.is_empty() {
            stored(page, check, &label, places);
        }
        seen.iter()
            .for_each(|replay| replayed(page, check, replay, &label, places));
        check
            .notes
            .iter()
            .for_each(|note| page.labelled("note", note));
        check
            .cure
            .iter()
            .for_each(|cure| page.labelled("next", cure));
    }
    for reason in summary.general_reasons() {
        page.verdict(reason.code.verdict(), reason.code.name(), &reason.detail);
    }
    summary
        .cure
        .iter()
        .for_each(|cure| page.labelled("next", cure));
}

fn stored(page: &mut Page, check: &CheckResult, label: &str, places: &Places) {
    match &check.decisive {
        Some(signed) => {
            page.verdict(check.verdict(), label, &headline(&signed.receipt));
            page.aside(format!(
                "receipt {} · {}",
                signed.id().short(),
                place(check, places)
            ));
            signed
                .receipt
                .claim
                .iter()
                .for_each(|claim| page.labelled("claim", claim));
        }
        None => page.verdict(check.verdict(), label, &place(check, places)),
    }
    let brief = |replay: &ReplayResult| {
        format!(
            "{} on {}{}",
            replay.outcome.name(),
            replay.host,
            if replay.trusted { "" } else { " (not trusted)" }
        )
    };
    let replays: Vec<String> = check.replays.iter().map(brief).collect();
    if !replays.is_empty() {
        page.labelled("replays", text::list(&replays));
    }
    page.grounds(&check.reasons(), &check.limitations);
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
    if let Some((id, original)) = replay.receipt.zip(check.decisive.as_ref()) {
        page.aside(format!(
            "receipt {} · replay of {} · {}",
            id.short(),
            original.id().short(),
            place(check, places)
        ));
    }
    page.grounds(&replay.judgement.reasons, &replay.judgement.limitations);
    replay
        .diagnosis
        .iter()
        .for_each(|found| diagnosis(page, found, replay.outcome));
    replay
        .kept
        .iter()
        .for_each(|path| page.labelled("kept", path));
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

fn diagnosis(page: &mut Page, found: &Diagnosis, outcome: ReplayOutcome) {
    const SHOWN_TESTS: usize = 10;
    let log = |page: &mut Page, label: &str, lines: &[String]| {
        if !lines.is_empty() {
            page.labelled(label, "");
            lines
                .iter()
                .for_each(|line| page.aside(format!("│ {}", line.replace('\t', "    "))));
        }
    };
    if outcome != ReplayOutcome::Diverged {
        return log(page, "the replay's log", &found.replay_log);
    }
    found
        .tests
        .iter()
        .take(SHOWN_TESTS)
        .for_each(|test| page.labelled("test", test));
    if found.tests.len() > SHOWN_TESTS {
        page.aside(format!("and {} more", found.tests.len() - SHOWN_TESTS));
    }
    log(
        page,
        "the original's log",
        &found.original_log[found.original_log.len().saturating_sub(4)..],
    );
    log(page, "the replay's log", &found.replay_log);
    let causes = [
        (
            "ignored files that only the original had",
            &found.ignored_files,
        ),
        ("lock files", &found.lock_files),
        ("tools", &found.tools),
        (
            "variables that a replay does not get",
            &found.dropped_variables,
        ),
    ];
    causes
        .iter()
        .filter(|(_, names)| !names.is_empty())
        .for_each(|(label, names)| page.labelled(label, text::list(names)));
    found
        .platform
        .iter()
        .for_each(|platform| page.labelled("platform", platform));
    found
        .explanation
        .iter()
        .for_each(|explanation| page.labelled("by experiment", explanation));
}

/// Checks by hosts.
pub fn host_table(page: &mut Page, summary: &Summary, hosts: &[String]) {
    let heading = [String::new()]
        .iter()
        .chain(hosts)
        .map(|host| (DIM, host.clone()))
        .collect();
    let row = |check: &CheckResult| {
        let outcomes = check.replays.iter().map(|replay| {
            (
                verdict_style(replay.judgement.verdict()),
                replay.outcome.name().to_owned(),
            )
        });
        let untried = hosts
            .iter()
            .skip(check.replays.len())
            .map(|_| (PLAIN, "not run".to_owned()));
        [(BOLD, check.label().to_owned())]
            .into_iter()
            .chain(outcomes)
            .chain(untried)
            .collect()
    };
    page.line("");
    page.table(
        &[heading]
            .into_iter()
            .chain(summary.checks.iter().map(row))
            .collect::<Vec<_>>(),
    );
}
