//! Variables through which a shell can narrow a test run without changing its command.

use crate::model::receipt::Definition;
use crate::sys::process::Variables;
use std::ffi::OsStr;

/// A runner, the variable that it takes options from, and the starts of those that leave tests out.
const FILTERS: &[(&str, &str, &[&str])] = &[
    (
        "pytest",
        "PYTEST_ADDOPTS",
        &[
            "-k",
            "-m",
            "--deselect",
            "--ignore",
            "--lf",
            "--last-failed",
            "--sw",
            "--stepwise",
        ],
    ),
    (
        "go",
        "GOFLAGS",
        &["-run", "--run", "-skip", "--skip", "-short", "--short"],
    ),
    (
        "rspec",
        "SPEC_OPTS",
        &[
            "-e",
            "-E",
            "-t",
            "-P",
            "--example",
            "--tag",
            "--pattern",
            "--exclude",
            "--only",
        ],
    ),
    (
        "mocha",
        "MOCHA_OPTIONS",
        &["-g", "-f", "--grep", "--fgrep", "--ignore", "--exclude"],
    ),
];

/// Those that narrow one of `runners`, and that the definition does not declare.
pub fn undeclared(runners: &[&str], definition: &Definition, variables: &Variables) -> Vec<String> {
    let is_declared = |name: &str| {
        definition
            .env
            .iter()
            .any(|entry| entry.split('=').next() == Some(name))
    };
    let narrows = |name: &str, options: &[&str]| {
        let value = variables
            .get(OsStr::new(name))
            .map(|value| value.to_string_lossy())
            .unwrap_or_default();
        value.split_whitespace().any(|word| {
            options
                .iter()
                .any(|it| word.trim_start_matches(['"', '\'']).starts_with(it))
        })
    };
    let found = FILTERS.iter().filter(|(runner, name, options)| {
        runners.contains(runner) && !is_declared(name) && narrows(name, options)
    });
    found.map(|(_, name, _)| (*name).to_owned()).collect()
}
