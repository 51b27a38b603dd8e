//! Notices a run of unittest that may have ended before it printed anything, where a program of the
//! project's own starts it. Neither the command nor the output shows that there was such a run.

use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::invocation::Invocation;
use crate::ecosystem::output::runners;
use crate::ecosystem::{folders, manifest, scripts};
use crate::model::receipt::Tests;
use std::collections::HashSet;

/// unittest turns a `SystemExit` in a test into an error, but cannot catch this.
const HARD_EXIT: &str = r"(?m)^\s*(?:[^#\n\x22']*[:;=]\s*)?(?:os\.)?_exit\((?:0\)|[^\d])";
/// Nor does it catch one while a module or a class is set up.
const EXIT_IN_SETUP: &str =
    r"def setUp(?:Module|Class)\(.*(?:\n+[ \t]+.*)*?\b(?:exit\(0?\)|raise SystemExit(?:\(0?\))?\s)";

/// Says which file exits, if fewer tests ran than the sources define. Either alone is usual.
pub fn find(run: &CheckRun, tests: &Tests) -> Option<String> {
    let runner = runners::UNITTEST.runner;
    if !tests.has_runner(runner) || run.may_start(runner) || !may_start_several_runs(run) {
        return None;
    }
    let sources: Vec<(&str, String)> = run
        .files()
        .iter()
        .filter_map(|path| path.to_str())
        .filter(|path| path.ends_with(".py") && folders::contains(&run.definition.directory, path))
        .filter_map(|path| Some((path, run.read(path)?)))
        .collect();
    let test_files = sources.iter().filter(|(_, text)| text.contains("TestCase"));
    let test_lines: Vec<&str> = test_files
        .flat_map(|(_, text)| manifest::code_lines(text))
        .collect();
    let test_method = scripts::regex(r"^\s+(?:async )?def test\w*\(self\b");
    let defined = test_lines
        .iter()
        .filter(|line| test_method.is_match(line))
        .count() as u64;
    if tests.total() >= defined {
        return None;
    }

    let imports = test_lines.iter().filter(|line| line.contains("import "));
    let imported: HashSet<&str> = imports
        .flat_map(|line| line.split([' ', '.', ',', '(', ')']))
        .collect();
    let (hard_exit, exit_in_setup) = (scripts::regex(HARD_EXIT), scripts::regex(EXIT_IN_SETUP));
    let (path, _) = sources.iter().find(|(path, text)| {
        let is_loaded = text.contains("TestCase")
            || imported.contains(folders::file_name(path).trim_end_matches(".py"));
        // A child process is meant to end in that way.
        let has_children = text.contains("fork") || text.contains("multiprocessing");
        is_loaded && ((hard_exit.is_match(text) && !has_children) || exit_in_setup.is_match(text))
    })?;
    Some(format!(
        "{} of {defined} tests ran, and {path} can end unittest without a word; have the check start `python -m unittest` itself",
        tests.total()
    ))
}

/// A single run that ends early gives no summary at all, and is noticed by that.
fn may_start_several_runs(run: &CheckRun) -> bool {
    let pythons: Vec<&Invocation> = run
        .invocations
        .iter()
        .filter(|it| it.starts("python") || it.starts("python3") || it.words[0].ends_with(".py"))
        .collect();
    let starts_programs = |path: &String| {
        path.ends_with(".py")
            && manifest::mentions(&run.root.join(path), &["subprocess", "os.system"])
    };
    run.may_start_any(&["tox", "nox", "xargs", "find", "parallel"])
        || pythons.len() > 1
        || pythons.iter().any(|it| !it.always_runs)
        || run
            .invocations
            .iter()
            .any(|it| it.named_paths().iter().any(starts_programs))
}
