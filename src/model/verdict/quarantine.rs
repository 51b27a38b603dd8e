//! Tests whose failures a check takes as limitations.

use crate::model::receipt::{Tests, steady_name};
use crate::model::text;
use glob::Pattern;

/// How many failures a receipt names if all of them are in quarantine.
pub const MAX_QUARANTINED: usize = 200;

/// Only `*` and `?` are special, since the names of tests are full of brackets.
fn matches(glob: &str, name: &str) -> bool {
    let mut pattern = String::new();
    for character in glob.chars() {
        match character {
            '*' if pattern.ends_with('*') => {}
            '[' | ']' => pattern += &format!("[{character}]"),
            _ => pattern.push(character),
        }
    }
    Pattern::new(&pattern).is_ok_and(|pattern| pattern.matches(name))
}

pub fn is_quarantined(globs: &[String], name: &str) -> bool {
    !globs.is_empty()
        && [name, &steady_name(name)]
            .iter()
            .any(|name| globs.iter().any(|glob| matches(glob, name)))
}

/// Whether tests failed, and each that is named is in quarantine.
fn holds_named_failures(globs: &[String], tests: &Tests) -> bool {
    !tests.failing.is_empty() && tests.failing.iter().all(|name| is_quarantined(globs, name))
}

/// Whether tests failed, and all of them are in quarantine.
pub fn holds_every_failure(globs: &[String], tests: &Tests) -> bool {
    holds_named_failures(globs, tests) && tests.names_every_failure()
}

/// Whether the failures are no more than limitations: the report is whole, and nothing else failed.
pub fn excuses(globs: &[String], tests: &Tests) -> bool {
    holds_every_failure(globs, tests) && why_not_whole(tests).is_none()
}

/// For failures that still count, although the check has a quarantine.
pub(super) fn why_no_excuse(globs: &[String], tests: &Tests) -> Option<String> {
    if globs.is_empty() || tests.failing.is_empty() {
        return None;
    }
    if !holds_named_failures(globs, tests) {
        let others: Vec<&String> = tests
            .failing
            .iter()
            .filter(|name| !is_quarantined(globs, name))
            .collect();
        return Some(format!("not in quarantine: {}", text::list(&others)));
    }
    Some(format!(
        "the quarantine does not apply, since {}",
        why_not_whole(tests)?
    ))
}

fn why_not_whole(tests: &Tests) -> Option<String> {
    if !tests.names_every_failure() {
        let failures = text::count(tests.failed, "failure");
        Some(format!(
            "only {} of {failures} are named",
            tests.failing.len()
        ))
    } else if tests.build_errors > 0 {
        Some("something could not be built or imported".to_owned())
    } else if !tests.ran_to_end {
        let unknown = "the receipt does not say that the command ran to its end";
        Some(
            tests
                .stopped_because
                .as_deref()
                .unwrap_or(unknown)
                .to_owned(),
        )
    } else {
        None
    }
}
