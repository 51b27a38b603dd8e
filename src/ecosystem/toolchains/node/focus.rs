//! Finds an `it.only` that was left in a suite. No runner says that it left the other tests out.

use crate::ecosystem::check_run::FinishedRun;
use crate::ecosystem::scripts::regex;
use crate::ecosystem::toolchain::Names;
use crate::model::receipt::Tests;
use crate::model::text;
use anstream::adapter::strip_bytes;
use regex::Regex;
use std::path::Path;
use std::sync::LazyLock;

pub const EXTENSIONS: Names = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts"];

const STRING: &str = r#"'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`(?:\\[\s\S]|[^`\\])*`"#;

/// Comments and strings are matched too, so that a marker inside one is passed over.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let only = r"(?:it|test|specify|describe|suite|context)(?:\.\w+)*\.only";
    regex(&format!(
        r"//.*|/\*[\s\S]*?\*/|{STRING}|\b(?<marker>{only}|fit|fdescribe)\b"
    ))
});
static TITLE: LazyLock<Regex> = LazyLock::new(|| regex(&format!(r"^\(\s*({STRING})")));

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

struct Marker<'s> {
    name: &'s str,
    /// If it is plain text.
    title: Option<String>,
}

pub fn markers_in_effect(run: &FinishedRun, tests: &Tests) -> Vec<String> {
    let ran = |runners: Names| runners.iter().any(|runner| tests.has_runner(runner));
    if !(ran(SILENT_RUNNERS) || (ran(SKIPPING_RUNNERS) && tests.skipped > 0)) {
        return Vec::new();
    }
    let log = LazyLock::new(|| text::decode_output(&strip_bytes(run.log).into_vec()).into_owned());

    let mut found = Vec::new();
    for path in run
        .check
        .files()
        .iter()
        .filter(|path| is_test_script(run, path))
    {
        let source = run.check.read(path).unwrap_or_default();
        let is_in_effect = |marker: &Marker| {
            // Only Jest has `fit`. Elsewhere it is a function of the project.
            let is_known = marker.name.ends_with(".only")
                || (tests.has_runner("jest") && marker.title.is_some());
            is_known
                && match &marker.title {
                    Some(title) if tests.outcomes_digest.is_some() => shows_title(&log, title),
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

fn markers_in(source: &str) -> Vec<Marker<'_>> {
    if ![".only", "fit(", "fdescribe("]
        .iter()
        .any(|it| source.contains(it))
    {
        return Vec::new();
    }
    let markers = TOKEN
        .captures_iter(source)
        .filter_map(|token| token.name("marker"));
    markers
        .filter(|found| source[found.end()..].starts_with(['(', '.']))
        .map(|found| Marker {
            name: found.as_str(),
            title: plain_title(&source[found.end()..]),
        })
        .collect()
}

/// The first argument in `call`, unless the runner or a template fills something into it.
fn plain_title(call: &str) -> Option<String> {
    let quoted = TITLE.captures(call)?.get(1)?.as_str();
    let title = quoted[1..quoted.len() - 1]
        .replace("\\'", "'")
        .replace("\\\"", "\"");
    (!title.is_empty() && !title.contains(['$', '%', '\\', '\n'])).then_some(title)
}

fn is_test_script(run: &FinishedRun, path: &Path) -> bool {
    let name = path.to_string_lossy();
    path.starts_with(&run.check.definition.directory)
        && path
            .extension()
            .is_some_and(|it| EXTENSIONS.iter().any(|known| it == *known))
        && (name.contains("test") || name.contains("spec"))
}

/// Whether `title` stands in the log as whole words.
fn shows_title(log: &str, title: &str) -> bool {
    log.match_indices(title).any(|(start, _)| {
        let rest = &log[start + title.len()..];
        log[..start].ends_with([' ', '\n']) && rest.starts_with([' ', '\n', '\r'])
    })
}
