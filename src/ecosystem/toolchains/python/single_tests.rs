//! Has pytest or unittest run only some tests.

use super::environments;
use super::pytest_report::{OPTIONS_VARIABLE, SETTINGS};
use crate::ecosystem::check_run::is_named_in;
use crate::ecosystem::output::runners;
use crate::ecosystem::toolchain::ChosenTests;
use crate::sys::process::Launch;
use std::collections::BTreeSet;
use std::ffi::OsStr;

pub fn command(chosen: &ChosenTests, launch: &mut Launch) -> Option<Vec<String>> {
    let functions = chosen.parts(function_of);
    if chosen.are_of(&runners::UNITTEST) {
        let mut words = chosen.run.plain_call_of("unittest")?;
        words.extend(functions.iter().map(|name| format!("-k*.{name}")));
        return Some(words);
    }
    let has_filter = launch
        .variable(OPTIONS_VARIABLE)
        .split(' ')
        .any(|it| it.starts_with("-k"))
        || chosen.has_setting(SETTINGS, &[" -k", "\t-k", "\"-k", "'-k", "=-k"]);
    if !chosen.are_of(&runners::PYTEST) || has_filter {
        return None;
    }

    if chosen.run.may_start("tox") {
        prepare_tox(chosen, launch);
    }

    let mut options = vec!["-k".to_owned(), functions.join(" or ")];
    // Collecting the other files would take most of the time.
    let files: Option<BTreeSet<String>> =
        chosen.names.iter().map(|it| file_of(chosen, it)).collect();
    if let Some(files) = files {
        let files = Vec::from_iter(files).join(" ");
        options.extend(["-o".to_owned(), format!("python_files={files}")]);
    }
    launch.add_options(OPTIONS_VARIABLE, &shell_words::join(options));
    Some(chosen.run.definition.command.clone())
}

/// Has tox pass our filter on to pytest, and install nothing for a repeat.
fn prepare_tox(chosen: &ChosenTests, launch: &mut Launch) {
    if chosen.kept_between_repeats.is_some() {
        environments::skip_reinstalling(launch);
    }
    // With names from the console, tox has kept back our request for a report. That must stay so, or the tests would
    // get other names. Nor may options get through that the check, or a script around tox, puts in the variable.
    let is_from_console = chosen.names.iter().all(|name| name.contains(".py::"));
    let definition = chosen.run.definition;
    let is_ours_alone = chosen.run.plain_call_of("tox").is_some()
        && !definition.command_line().contains(OPTIONS_VARIABLE)
        && !is_named_in(&definition.env, OPTIONS_VARIABLE);
    if is_from_console && is_ours_alone {
        launch.variables.remove(OsStr::new(OPTIONS_VARIABLE));
        environments::pass_through_tox(launch, OPTIONS_VARIABLE);
    }
}

/// `test_b` in `tests/test_a.py::Suite::test_b[1]` or in `tests.test_a.Suite.test_b`.
fn function_of(name: &str) -> &str {
    let plain = name.split(['[', ' ']).next().unwrap_or(name);
    plain.rsplit([':', '.']).next().unwrap_or(plain)
}

/// `test_a.py` for the same, where pytest's report has `tests.test_a.Suite::test_b`.
fn file_of(chosen: &ChosenTests, name: &str) -> Option<String> {
    let (place, _) = name.split_once("::")?;
    let files = chosen.run.files();
    let parts = place.trim_end_matches(".py").rsplit(['.', '/']);
    parts.map(|part| format!("{part}.py")).find(|file| {
        files
            .iter()
            .any(|it| it.file_name() == Some(OsStr::new(file)))
    })
}
