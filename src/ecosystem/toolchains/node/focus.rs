//! Finds an `it.only` that was left in a suite. No runner says that it left the other tests out.

use crate::ecosystem::check_run::FinishedRun;
use crate::ecosystem::toolchain::Names;
use crate::model::error::OrLog;
use crate::model::receipt::Tests;
use crate::model::text;
use anstream::adapter::strip_bytes;
use regex::Regex;
use std::path::Path;

pub const EXTENSIONS: Names = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts"];

/// The marker and, if it is plain text, the title that follows it.
const MARKER: &str = r#"(?m)(?:^|[;{])[ \t]*((?:it|test|specify|describe|suite|context)(?:\.\w+)*\.only|fit|fdescribe)(?:\.each)?\(\s*(?:['"`]([^'"`$\\%\n]+)['"`])?"#;

/// These runners drop every other test, and do not count them.
const SILENT_RUNNERS: Names = &["mocha", "tap", "bun"];
/// These count the file's other tests as skipped.
const SKIPPING_RUNNERS: Names = &["jest", "vitest"];

/// Files in these are a test's data, and are not run by the suite itself.
const DATA_FOLDERS: Names = &["fixture", "example", "node_modules", "template", "snapshot"];

pub fn markers_in_effect(run: &FinishedRun, tests: &Tests) -> Vec<String> {
    let ran = |runners: Names| runners.iter().any(|runner| tests.has_runner(runner));
    if !(ran(SILENT_RUNNERS) || (ran(SKIPPING_RUNNERS) && tests.skipped > 0)) {
        return Vec::new();
    }
    let scripts = run
        .check
        .files()
        .iter()
        .filter(|path| is_test_script(run, path));
    let suspects: Vec<(&Path, String)> = scripts
        .filter_map(|path| Some((path.as_path(), run.check.read(path)?)))
        .filter(|(_, source)| {
            [".only", "fit(", "fdescribe("]
                .iter()
                .any(|it| source.contains(it))
        })
        .collect();
    if suspects.is_empty() {
        return Vec::new();
    }

    let Some(pattern) = Regex::new(MARKER).or_log("compile the pattern for `.only`") else {
        return Vec::new();
    };
    let log = strip_bytes(run.log).into_vec();
    let log = text::decode_output(&log);
    // Where the output shows no titles, any file of the suite is taken to have been run.
    let may_have_run = |title: Option<&str>| match title {
        Some(title) if tests.outcomes_digest.is_some() => shows_title(&log, title),
        _ => true,
    };

    let mut found = Vec::new();
    for (path, source) in suspects {
        let mut markers = pattern.captures_iter(&source);
        let in_effect = markers.find(|marker| {
            let title = marker.get(2).map(|title| title.as_str());
            // A function of the project may be called `fit` too.
            let is_marker = marker[1].ends_with(".only") || title.is_some();
            is_marker && is_code(&source[..marker.get_match().start()]) && may_have_run(title)
        });
        if let Some(marker) = in_effect {
            found.push(format!("`{}` in {}", &marker[1], path.display()));
        }
    }
    found
}

fn is_test_script(run: &FinishedRun, path: &Path) -> bool {
    let name = path.to_string_lossy();
    path.starts_with(&run.check.definition.directory)
        && path
            .extension()
            .is_some_and(|it| EXTENSIONS.iter().any(|known| it == *known))
        && (name.contains("test") || name.contains("spec"))
        && !DATA_FOLDERS.iter().any(|folder| name.contains(folder))
}

/// Whether what follows `before` is outside any template string and block comment.
fn is_code(before: &str) -> bool {
    let in_template = before.matches('`').count() % 2 == 1;
    let in_comment = before.rfind("/* ").or(before.rfind("/*\n")) > before.rfind("*/");
    !in_template && !in_comment
}

/// Whether `title` stands in the log as whole words.
fn shows_title(log: &str, title: &str) -> bool {
    log.match_indices(title).any(|(start, _)| {
        let rest = &log[start + title.len()..];
        log[..start].ends_with([' ', '\n']) && rest.starts_with([' ', '\n', '\r'])
    })
}
