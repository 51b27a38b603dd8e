//! Why a replay did not match: the tests, the logs, and what differed between the two runs.

use super::Page;
use crate::model::text;
use crate::model::verdict::{Diagnosis, ReplayOutcome, ReplayResult};

const SHOWN_TESTS: usize = 10;
const SHOWN_LINES_OF_ORIGINAL: usize = 4;

pub fn diagnosis(page: &mut Page, found: &Diagnosis, replay: &ReplayResult) {
    if replay.outcome == ReplayOutcome::Diverged {
        tests_and_original_log(page, found);
    }
    log(page, "the replay's log", &found.replay_log);
    if replay.may_lack_something() {
        differences(page, found);
    }
    if let Some(explanation) = &found.explanation {
        page.labelled("by experiment", explanation);
    }
}

fn tests_and_original_log(page: &mut Page, found: &Diagnosis) {
    for test in found.tests.iter().take(SHOWN_TESTS) {
        page.labelled("test", test);
    }
    if found.tests.len() > SHOWN_TESTS {
        page.aside(format!("and {} more", found.tests.len() - SHOWN_TESTS));
    }

    let original = &found.original_log;
    let start = original.len().saturating_sub(SHOWN_LINES_OF_ORIGINAL);
    log(page, "the original's log", &original[start..]);
}

fn log(page: &mut Page, label: &str, lines: &[String]) {
    if !lines.is_empty() {
        page.labelled(label, "");
        page.quote_log(lines);
    }
}

fn differences(page: &mut Page, found: &Diagnosis) {
    let lists = [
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
    for (label, names) in lists {
        if !names.is_empty() {
            page.labelled(label, text::list(names));
        }
    }
    if let Some(platform) = &found.platform {
        page.labelled("platform", platform);
    }
    if let Some(history) = &found.history {
        page.labelled("git history", history);
    }
}
