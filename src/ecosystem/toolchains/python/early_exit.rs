//! Notices a run of unittest that may have ended before it printed anything, where a program of the
//! project's own starts it. Neither the command nor the output shows that there was such a run.

use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::output::runners;
use crate::ecosystem::{folders, manifest, scripts};
use crate::model::receipt::Tests;

/// unittest turns a `SystemExit` in a test into an error, but cannot catch this.
const HARD_EXIT: &str = r"(?m)^\s*(?:[^#\n\x22']*[:;=]\s*)?(?:os\.)?_exit\((?:0\)|[^\d])";
/// Nor does it catch one while a module or a class is set up.
const EXIT_IN_SETUP: &str =
    r"def setUp(?:Module|Class)\(.*(?:\n[ \t]+.*)*?\b(?:exit\(0?\)|raise SystemExit(?:\(0?\))?\s)";

/// Says which file exits, if fewer tests ran than the sources define. Either alone is usual.
pub fn find(run: &CheckRun, tests: &Tests) -> Option<String> {
    let runner = runners::UNITTEST.runner;
    if !tests.has_runner(runner) || run.may_start(runner) {
        return None;
    }
    let (hard_exit, exit_in_setup) = (scripts::regex(HARD_EXIT), scripts::regex(EXIT_IN_SETUP));
    let test_method = scripts::regex(r"^\s+(?:async )?def test\w*\(self\b");
    let mut defined = 0;
    let mut exiting = None;
    for path in run.files().iter().filter_map(|path| path.to_str()) {
        if !path.ends_with(".py") || !folders::contains(&run.definition.directory, path) {
            continue;
        }
        let text = run.read(path).unwrap_or_default();
        if text.contains("TestCase") {
            defined += manifest::code_lines(&text)
                .filter(|line| test_method.is_match(line))
                .count() as u64;
        }
        // A child process is meant to end in that way.
        let has_children = text.contains("fork") || text.contains("multiprocessing");
        if (hard_exit.is_match(&text) && !has_children) || exit_in_setup.is_match(&text) {
            exiting.get_or_insert(path);
        }
    }
    let ran = tests.passed + tests.failed + tests.skipped;
    let path = exiting.filter(|_| ran < defined)?;
    Some(format!(
        "{ran} of {defined} tests ran, and {path} can end unittest without a word; if the check starts `python -m unittest` itself, that can be told"
    ))
}
