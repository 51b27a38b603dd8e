//! Finds an `it.only` that was left in a suite. No runner says that it left the other tests out.

use super::test_source::{TestCall, calls_in, test_scripts};
use crate::ecosystem::check_run::FinishedRun;
use crate::ecosystem::toolchain::Names;
use crate::model::receipt::Tests;

/// These runners drop every other test, and do not count them.
const SILENT_RUNNERS: Names = &["mocha", "tap", "bun"];
/// These count the file's other tests as skipped.
const SKIPPING_RUNNERS: Names = &["jest", "vitest"];

/// Files in these are most often a test's data, or another runner's.
const OTHER_FOLDERS: Names = &[
    "fixture",
    "fixtures",
    "__fixtures__",
    "example",
    "examples",
    "templates",
    "node_modules",
    "e2e",
    "cypress",
    "playwright",
];

pub fn markers_in_effect(run: &FinishedRun, tests: &Tests) -> Vec<String> {
    let ran = |runners: Names| runners.iter().any(|runner| tests.has_runner(runner));
    if !(ran(SILENT_RUNNERS) || (ran(SKIPPING_RUNNERS) && tests.skipped > 0)) {
        return Vec::new();
    }

    let mut found = Vec::new();
    for path in test_scripts(run.check) {
        let source = run.check.read(path).unwrap_or_default();
        let is_in_effect = |marker: &TestCall| {
            // Only Jest has `fit`. Elsewhere it is a function of the project.
            let is_known = marker.name.contains(".only")
                || (tests.has_runner("jest") && marker.title.is_some());
            is_known
                && match &marker.title {
                    Some(title) if tests.outcomes_digest.is_some() => {
                        shows_title(run.log_text(), title)
                    }
                    // Where the output shows no titles, any file of the suite may have been run.
                    _ => !path
                        .iter()
                        .any(|part| OTHER_FOLDERS.iter().any(|it| part == *it)),
                }
        };
        if let Some(marker) = markers_in(&source).into_iter().find(is_in_effect) {
            found.push(format!("`{}` in {}", marker.name, path.display()));
        }
    }
    found
}

fn markers_in(source: &str) -> Vec<TestCall<'_>> {
    if ![".only", "fit(", "fdescribe("]
        .iter()
        .any(|it| source.contains(it))
    {
        return Vec::new();
    }
    let mut calls = calls_in(source);
    calls.retain(|call| {
        call.name
            .split('.')
            .any(|part| ["only", "fit", "fdescribe"].contains(&part))
    });
    calls
}

/// Whether `title` stands in the log as whole words.
fn shows_title(log: &str, title: &str) -> bool {
    log.match_indices(title).any(|(start, _)| {
        let rest = &log[start + title.len()..];
        log[..start].ends_with([' ', '\n']) && rest.starts_with([' ', '\n', '\r'])
    })
}
