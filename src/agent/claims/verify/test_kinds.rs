//! Whether "the unit tests" are all the tests that a project has.

use super::suites::Suite;
use super::work::Work;
use crate::ecosystem::scripts;
use crate::model::error::OrLog;
use crate::model::text;
use crate::sys::files;
use crate::sys::git::ByteSlice;

/// In a path or a command. Cargo calls the files of `tests/` integration tests, and Maven `*IT.java`.
const OTHER_KINDS: &str = r"(?i:integ|e2e|end.to.end|acceptance|functional|smoke|system|playwright|cypress|instrumented|androidTest|\.feature$)|(?:^|/)tests/.*\.rs$|IT\.(?:java|kt)$";

/// True also if that cannot be told. `failing` are the names of the tests that failed, where a
/// documentation test of Rust has its line.
pub fn has_other_than_unit<'a>(
    work: &Work,
    suite: &Suite,
    mut failing: impl Iterator<Item = &'a String>,
) -> bool {
    let other_kind = scripts::regex(OTHER_KINDS);
    let Some(paths) = work.files().or_log("list the files") else {
        return true;
    };
    let commands = suite.checks.iter().map(|it| it.definition.command_line());
    // Where some tests are set apart as unit tests, the rest are not.
    let mut names = paths
        .iter()
        .map(|path| path.to_str_lossy().into_owned())
        .chain(commands);
    let sets_apart = scripts::regex(r"(?i)(?:^|[/._-])unit(?:[/._-]|tests?/)");
    // pytest's markers are declared in its settings.
    let settings = ["pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"].map(|name| {
        let text = work
            .repo
            .root()
            .and_then(|root| files::read(&root.join(name)))
            .or_log("read pytest's settings");
        text::decode(&text.flatten().unwrap_or_default()).into_owned()
    });
    let in_words = scripts::regex(
        r"(?i)\b(?:integration|end-to-end|acceptance|smoke|functional|system|doc) ?(?:tests?|suites?|specs?)\b|\be2e\b|\bmarkers *=",
    );
    suite.checks.len() > 1
        || in_words.is_match(work.request.message)
        || settings.iter().any(|text| in_words.is_match(text))
        || names.any(|name| other_kind.is_match(&name) || sets_apart.is_match(&name))
        || failing.any(|name| other_kind.is_match(name) || name.contains(" (line "))
}
