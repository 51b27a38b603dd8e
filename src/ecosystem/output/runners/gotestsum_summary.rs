//! The line with which gotestsum ends each round of tests.

use super::phrases::{counted, is_duration};

/// Its counts are of all attempts in all rounds so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    pub rounds: u64,
    pub tests: u64,
    pub failed: u64,
    pub skipped: u64,
    pub errors: u64,
}

/// `DONE 2 runs, 4 tests, 1 skipped, 1 failure, 1 error in 0.512s`
pub(super) fn summary(text: &str) -> Option<Summary> {
    let (list, time) = text.strip_prefix("DONE ")?.rsplit_once(" in ")?;
    if !is_duration(time) || !list.contains(" tests") {
        return None;
    }

    let mut summary = Summary {
        rounds: 1,
        ..Summary::default()
    };
    for part in list.split(", ") {
        match counted(part)? {
            (count @ 1.., "runs") => summary.rounds = count,
            (count, "tests") => summary.tests = count,
            (count, "skipped") => summary.skipped = count,
            (count, "failure" | "failures") => summary.failed = count,
            (count, "error" | "errors") => summary.errors = count,
            _ => return None,
        }
    }
    Some(summary)
}
