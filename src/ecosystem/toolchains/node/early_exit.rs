//! Notices a test file that exits with 0 half way under `node --test`. Node then reports the tests
//! that it has heard of, and gives no sign that there were more.

use super::test_source::{calls_in, test_scripts};
use crate::ecosystem::check_run::FinishedRun;
use crate::ecosystem::scripts::regex;
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// With these, Node leaves tests out of a file that it runs.
const CHOOSING_OPTIONS: &[&str] = &[
    "--test-name-pattern",
    "--test-skip-pattern",
    "--test-only",
    "--test-rerun-failures",
];

struct TestFile<'r> {
    path: &'r Path,
    titles: HashSet<String>,
    /// The titles of the tests and suites that it surely defines.
    sure_titles: Vec<String>,
}

/// Says which file began, and gave no result for a test that it surely defines.
pub fn find(run: &FinishedRun) -> Option<String> {
    if !run.is_log_whole || run.check.hides_output_of("node") || chooses_tests(run) {
        return None;
    }
    // TAP escapes a `#`.
    let log = run.log_text().replace("\\#", "#");
    let results = results_in(&log);
    let files: Vec<TestFile> = test_scripts(run.check)
        .filter_map(|path| TestFile::read(run, path))
        .collect();
    let begun: Vec<&TestFile> = files
        .iter()
        .filter(|file| file.has_begun(run, &files, &results))
        .collect();
    // Files may share a title, and then each of them owes a result.
    let is_missing = |title: &&String| {
        let owed = begun
            .iter()
            .filter(|file| file.sure_titles.contains(title))
            .count();
        results
            .get(title.as_str())
            .is_none_or(|given| *given < owed)
    };
    let short_of_results = |file: &&&TestFile| file.sure_titles.iter().filter(is_missing).count();
    let file = begun.iter().max_by_key(short_of_results)?;
    let missing = file.sure_titles.iter().find(is_missing)?;
    Some(format!(
        "{} ended before `{missing}` did",
        file.path.display()
    ))
}

fn chooses_tests(run: &FinishedRun) -> bool {
    let variable = run.launch.variable("NODE_OPTIONS");
    let mut texts = run.check.words().chain([&*variable]);
    texts.any(|text| CHOOSING_OPTIONS.iter().any(|option| text.contains(option)))
}

/// How many tests, suites and files of each title ended, in TAP or as the spec reporter has them.
fn results_in(log: &str) -> HashMap<&str, usize> {
    let result = regex(r"(?mR)(?:ok \d+ - (.*?)|[✔✖﹣▶⚠] (.*) \([\d.]+ms\))(?: # .*)?$");
    let mut results = HashMap::new();
    for found in result.captures_iter(log) {
        *results.entry(found.extract::<1>().1[0].trim()).or_default() += 1;
    }
    results
}

impl<'r> TestFile<'r> {
    fn read(run: &FinishedRun, path: &'r Path) -> Option<Self> {
        let source = run
            .check
            .read(path)
            .filter(|text| text.contains("node:test"))?;
        let mut file = Self {
            path,
            titles: HashSet::new(),
            sure_titles: Vec::new(),
        };
        for call in calls_in(&source) {
            // That would be taken for a directive.
            let Some(title) = call.title.filter(|title| !title.contains(" # ")) else {
                continue;
            };
            let title = title.trim().to_owned();
            if call.is_top_level && ["test", "it", "describe", "suite"].contains(&call.name) {
                file.sure_titles.push(title.clone());
            }
            file.titles.insert(title);
        }
        Some(file)
    }

    /// Node reports a file from which it heard nothing as one test. The command may leave files
    /// out, so any other is known by a title that it alone has.
    fn has_begun(&self, run: &FinishedRun, all: &[Self], results: &HashMap<&str, usize>) -> bool {
        let on_disk = run.check.root.join(self.path);
        let has_no_result = |file: &Self| {
            !file
                .titles
                .iter()
                .any(|title| results.contains_key(title.as_str()))
        };
        let is_named = |name: &&str| {
            // Packages often have files of one name, and it is the one with no results that is meant.
            let namesakes = all
                .iter()
                .filter(|it| run.check.root.join(it.path).ends_with(name));
            name.contains('.')
                && on_disk.ends_with(name)
                && (namesakes.clone().count() == 1
                    || (has_no_result(self)
                        && namesakes.filter(|it| has_no_result(it)).count() == 1))
        };
        let is_own =
            |title: &&String| all.iter().filter(|it| it.titles.contains(*title)).count() == 1;
        results.keys().any(is_named)
            || self
                .titles
                .iter()
                .filter(is_own)
                .any(|title| results.contains_key(title.as_str()))
    }
}
