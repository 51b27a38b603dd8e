//! Has Jest, Vitest or Mocha run only some tests. A script of the package usually starts the runner,
//! so the arguments are added inside the runner's own process.

use super::exit_watcher::{OPTIONS_VARIABLE, option_to_load};
use super::test_source::test_scripts;
use crate::ecosystem::output::runners;
use crate::ecosystem::toolchain::{ChosenTests, HELPER_FILE, Names};
use crate::model::error::OrLog;
use crate::sys::files;
use crate::sys::process::Launch;
use std::collections::BTreeSet;

/// The ways in which a project chooses tests by their names.
const FILTER_OPTIONS: Names = &[
    "--grep",
    "-g",
    "--fgrep",
    "-f",
    "--invert",
    "--testNamePattern",
    "-t",
];
const FILTER_SETTINGS: Names = &["grep\"", "grep'", "grep:", "--grep", "testNamePattern"];
const SETTINGS: Names = &[
    "package.json",
    ".mocharc*",
    "mocha.opts",
    "jest.config.*",
    "vite.config.*",
    "vitest.*",
];

/// It follows a line that defines `filter` and `files`. A runner would add the files to any paths that it was given,
/// so they are left out where an argument may be one. It takes itself out of the variable, so that no test sees it.
const ADDER: &str = r#"
if (/[\\/](jest|vitest|_?mocha)(\.[cm]?js)?$/.test(process.argv[1] || "")) {
  const given = process.argv.slice(/vitest[^\\/]*$/.test(process.argv[1]) && process.argv[2] === "run" ? 3 : 2)
  const hasPaths = given.some(word => !word.startsWith("-") || /^--test-?path-?pattern/i.test(word))
  process.argv.push(filter, ...(hasPaths ? [] : files))
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS.replace(/ ?--require "[^"]*single_tests\.cjs"/, "")
}
"#;

pub fn command(chosen: &ChosenTests, launch: &mut Launch) -> Option<Vec<String>> {
    let titles = chosen.parts(title_of);
    let patterns = Vec::from_iter(titles.iter().map(|title| regex::escape(title)));
    let pattern = format!("(?:{})$", patterns.join("|"));
    if chosen.has_option(FILTER_OPTIONS) || chosen.has_setting(SETTINGS, FILTER_SETTINGS) {
        return None;
    }
    let (filter, test_files) = if chosen.are_of(&runners::MOCHA) {
        (format!("--grep={pattern}"), BTreeSet::new())
    } else if chosen.are_of(&runners::JEST) || chosen.are_of(&runners::VITEST) {
        // These two would set up every other file, only to skip its tests.
        (
            format!("--testNamePattern={pattern}"),
            files_with(chosen, &titles).unwrap_or_default(),
        )
    } else {
        return None;
    };

    let file = chosen.folder.join(HELPER_FILE).join("single_tests.cjs");
    let script = format!(
        "const [filter, files] = {}{ADDER}",
        serde_json::json!([filter, test_files])
    );
    files::replace(&file, script.as_bytes()).or_log("write a file for Node")?;
    launch.add_options(OPTIONS_VARIABLE, &option_to_load(&file));
    Some(chosen.run.definition.command.clone())
}

/// A test's own title, without its file and its suites.
fn title_of(name: &str) -> &str {
    let separators = [" › ", " > ", "::"].into_iter();
    separators.fold(name, |rest, it| rest.rsplit(it).next().unwrap_or(rest))
}

/// The names of the test files that have one of `titles`. Nothing if one is in none, since it is then made
/// as the tests run.
fn files_with(chosen: &ChosenTests, titles: &[&str]) -> Option<BTreeSet<String>> {
    let mut unseen = BTreeSet::from_iter(titles.iter().copied());
    let mut names = BTreeSet::new();
    for path in test_scripts(chosen.run) {
        let source = chosen.run.read(path).unwrap_or_default();
        for title in titles.iter().filter(|title| source.contains(*title)) {
            unseen.remove(title);
            names.insert(path.file_name()?.to_str()?.to_owned());
        }
    }
    unseen.is_empty().then_some(names)
}
