//! Has pytest or unittest run only some tests.

use super::environments;
use super::pytest_report::{OPTIONS_VARIABLE, SETTINGS};
use crate::ecosystem::check_run::is_named_in;
use crate::ecosystem::manifest;
use crate::ecosystem::output::runners;
use crate::ecosystem::toolchain::ChosenTests;
use crate::sys::process::Launch;
use std::collections::BTreeSet;
use std::ffi::OsStr;

pub fn command(chosen: &ChosenTests, launch: &mut Launch) -> Option<Vec<String>> {
    let functions = chosen.parts(function_of);
    if chosen.are_of(&runners::UNITTEST) {
        let mut words = chosen
            .run
            .plain_call_of("unittest")
            .or_else(|| unittest_through_tox(chosen, launch))?;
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

/// The check's call of tox, to which options for unittest can be added.
fn unittest_through_tox(chosen: &ChosenTests, launch: &mut Launch) -> Option<Vec<String>> {
    let mut words = chosen.run.plain_call_of("tox")?;
    let settings = manifest::read(&chosen.run.directory.join("tox.ini"))?;
    if !takes_filter_for_unittest(&settings) || chosen.has_option(&["--", "-c", "--conf"]) {
        return None;
    }

    install_nothing_for_repeat(chosen, launch);
    words.push("--".to_owned());
    Some(words)
}

/// tox puts our arguments wherever `tox_ini` has `{posargs}` or `[]`. So only unittest may have that, and with no default
/// that ours would replace. The project may have no filter of its own, since unittest runs what matches any of them.
fn takes_filter_for_unittest(tox_ini: &str) -> bool {
    let takes_arguments = |line: &&str| line.contains("{posargs") || line.contains("[]");
    let lines = Vec::from_iter(manifest::code_lines(tox_ini).filter(takes_arguments));
    let is_for_unittest =
        |line: &&str| line.contains("-m unittest") && line.trim_end().ends_with(" {posargs}");
    !lines.is_empty() && lines.iter().all(is_for_unittest) && !tox_ini.contains(" -k")
}

fn install_nothing_for_repeat(chosen: &ChosenTests, launch: &mut Launch) {
    if chosen.kept_between_repeats.is_some() {
        environments::skip_reinstalling(launch);
    }
}

/// Has tox pass our filter on to pytest, and install nothing for a repeat.
fn prepare_tox(chosen: &ChosenTests, launch: &mut Launch) {
    install_nothing_for_repeat(chosen, launch);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tox_gets_a_filter_only_if_it_adds_it_to_unittest_and_to_nothing_else() {
        for (commands, expected) in [
            ("python -m unittest -v {posargs}", true),
            (
                "coverage run -m unittest {posargs}\r\n  coverage report",
                true,
            ),
            ("python -m unittest {posargs}\n  # lint {posargs}", true),
            ("python -m unittest", false),
            ("python -m unittest {posargs:tests.unit}", false),
            ("python -m unittest -k quick {posargs}", false),
            ("python -m unittest {posargs}\n  lint {posargs}", false),
            ("python -m unittest {posargs}\n  lint []", false),
        ] {
            let tox_ini = format!("[testenv]\ncommands =\n  {commands}\n");
            assert_eq!(takes_filter_for_unittest(&tox_ini), expected, "{commands}");
        }
    }
}
