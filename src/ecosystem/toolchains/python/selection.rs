//! How pytest, tox and nox can be made to leave tests out from outside the tree.

use super::environments::OVERRIDES_VARIABLE;
use super::pytest_report::{OPTIONS_VARIABLE, SETTINGS};
use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::manifest;
use crate::ecosystem::output::runners;
use crate::ecosystem::toolchain::{FilterOptions, FilterVariable, Names};
use crate::model::receipt::Tests;
use std::path::Path;

pub const LAST_FAILED: &str = "`pytest --lf`";
pub const STEPWISE: &str = "`pytest --sw`";

const PYTEST_OPTIONS: FilterVariable = FilterVariable {
    read_by: &[runners::PYTEST.runner],
    name: OPTIONS_VARIABLE,
    options: &[
        "-k",
        "-m",
        "-qk",
        "-vk",
        "-xk",
        "-sk",
        "-qm",
        "-vm",
        "-xm",
        "-c",
        "--config-file",
        "--pyargs",
        "--deselect",
        "--ignore",
        "--lf",
        "--last-failed",
        "--sw",
        "--stepwise",
        "--testmon",
        "--picked",
        "--splits",
        "--shard-id",
        "testpaths",
        "python_files",
        "python_classes",
        "python_functions",
    ],
};

const OPTIONS_WITH_PATH: Names = &[
    "--cov",
    "--cov-config",
    "--rootdir",
    "--basetemp",
    "--confcutdir",
    "--junitxml",
    "--junit-xml",
    "--log-file",
    "--html",
    "-p",
];

pub const VARIABLES: &[FilterVariable] = &[
    PYTEST_OPTIONS,
    FilterVariable {
        read_by: &["tox"],
        name: "TOX_SKIP_ENV",
        options: &[],
    },
    FilterVariable {
        read_by: &["tox"],
        name: "TOX_FACTORS",
        options: &[],
    },
    FilterVariable {
        read_by: &["tox"],
        name: "TOX_LABELS",
        options: &[],
    },
    FilterVariable {
        read_by: &["nox"],
        name: "NOXPYTHON",
        options: &[],
    },
];

pub const OPTIONS: &[FilterOptions] = &[FilterOptions {
    program: "pytest",
    options: &["--testmon", "--picked"],
}];

/// A variable that names environments, its tool, and the options that override it.
const OVERRIDDEN: &[(&str, &str, Names)] = &[
    ("TOXENV", "tox", &["-e"]),
    ("TOX_ENV", "tox", &["-e"]),
    (
        "NOXSESSION",
        "nox",
        &["-s", "-e", "--session", "--sessions"],
    ),
];

/// An option of pytest that narrows a run only while its file in the cache names a test.
struct CachedChoice {
    name: &'static str,
    options: Names,
    file: &'static str,
}

const CACHED_CHOICES: &[CachedChoice] = &[
    CachedChoice {
        name: LAST_FAILED,
        options: &["--lf", "--last-failed"],
        file: ".pytest_cache/v/cache/lastfailed",
    },
    CachedChoice {
        name: STEPWISE,
        options: &["--sw", "--stepwise", "--sw-skip", "--stepwise-skip"],
        file: ".pytest_cache/v/cache/stepwise",
    },
];

/// With `-q`, pytest prints no sign of these.
pub fn by_cache(run: &CheckRun) -> Vec<String> {
    let is_asked_for = |choice: &&CachedChoice| {
        run.option_of("pytest", choice.options).is_some()
            || run
                .folders_up()
                .any(|folder| has_default_option(folder, choice.options))
    };
    let names_test = |choice: &&CachedChoice| {
        run.folders_up()
            .any(|folder| manifest::mentions(&folder.join(choice.file), &[".py"]))
    };
    let choices = CACHED_CHOICES
        .iter()
        .filter(names_test)
        .filter(is_asked_for);
    choices.map(|choice| choice.name.to_owned()).collect()
}

/// Whether `addopts` in the settings of `folder` has one of `options`.
fn has_default_option(folder: &Path, options: Names) -> bool {
    let mut words = settings_in(folder).flat_map(|text| default_options(&text));
    words.any(|word| options.contains(&word.as_str()))
}

fn settings_in(folder: &Path) -> impl Iterator<Item = String> {
    SETTINGS
        .iter()
        .filter_map(|name| manifest::read(&folder.join(name)))
}

/// The words of `addopts`, whose value goes on over indented lines in INI and TOML files alike.
fn default_options(settings: &str) -> Vec<String> {
    let mut lines = settings
        .lines()
        .skip_while(|line| !line.starts_with("addopts"));
    let first = lines.next();
    first
        .into_iter()
        .chain(lines.take_while(|line| line.starts_with([' ', '\t'])))
        .filter_map(|line| line.split('#').next())
        .flat_map(|line| line.split([' ', '\t', '=', '"', '\'', ',', '[', ']']))
        .map(str::to_owned)
        .collect()
}

pub fn by_settings(run: &FinishedRun, tests: &Tests) -> Vec<String> {
    let mut found = Vec::new();
    for (variable, tool, options) in OVERRIDDEN {
        let mut invocations = run.check.invocations.iter().filter(|it| it.starts(tool));
        let reads_it = invocations.any(|invocation| {
            let is_choice = |word: &String| options.iter().any(|option| word.starts_with(option));
            !invocation.words.iter().any(is_choice)
        });
        if reads_it && run.has_undeclared(variable) {
            found.push((*variable).to_owned());
        }
    }

    let overrides = run.launch.variable(OVERRIDES_VARIABLE);
    let replaces_commands = overrides.contains(".commands=") || overrides.contains("env_list");
    if replaces_commands && run.check.may_start("tox") && run.has_undeclared(OVERRIDES_VARIABLE) {
        found.push(OVERRIDES_VARIABLE.to_owned());
    }

    if tests.has_runner(runners::PYTEST.runner) {
        if run.names_test_files(OPTIONS_VARIABLE, OPTIONS_WITH_PATH) {
            found.push(OPTIONS_VARIABLE.to_owned());
        }
        if is_narrowed_from_above(run.check) {
            found.push("pytest's settings in a folder above the tree".to_owned());
        }
    }
    found
}

/// pytest takes the first settings that it finds on the way up, also beyond the repository.
fn is_narrowed_from_above(run: &CheckRun) -> bool {
    let has_settings = |folder: &&Path| {
        SETTINGS.iter().any(|name| {
            let path = folder.join(name);
            path.exists()
                && (name.contains("pytest")
                    || manifest::mentions(&path, &["[pytest]", "[tool.pytest", "[tool:pytest]"]))
        })
    };
    let Some(folder) = run.directory.ancestors().find(has_settings) else {
        return false;
    };
    !folder.starts_with(run.root)
        && settings_in(folder).any(|text| PYTEST_OPTIONS.narrows(&default_options(&text).join(" ")))
}
