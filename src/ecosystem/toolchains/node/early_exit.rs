//! Notices a test file that exits with 0 half way under `node --test`. Node then reports the tests
//! that it has heard of, and gives no sign that there were more.

use super::test_source::{calls_in, test_scripts};
use crate::ecosystem::check_run::FinishedRun;
use crate::ecosystem::scripts::regex;
use std::collections::HashSet;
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
    if !run.is_log_whole || chooses_tests(run) {
        return None;
    }
    let results = results_in(run.log_text());
    let files: Vec<TestFile> = test_scripts(run.check)
        .filter_map(|path| TestFile::read(run, path))
        .collect();
    files.iter().find_map(|file| {
        let missing = file
            .sure_titles
            .iter()
            .find(|title| !results.contains(title.as_str()))?;
        let path = file.path.display();
        file.has_begun(run, &files, &results)
            .then(|| format!("{path} ended before `{missing}` did"))
    })
}

fn chooses_tests(run: &FinishedRun) -> bool {
    let variable = run.launch.variable("NODE_OPTIONS");
    let words = run.check.invocations.iter().flat_map(|it| &it.words);
    let mut texts = words.map(String::as_str).chain([&*variable]);
    texts.any(|text| CHOOSING_OPTIONS.iter().any(|option| text.contains(option)))
}

/// The titles of the tests, suites and files that ended, in TAP or as the spec reporter has them.
fn results_in(log: &str) -> HashSet<&str> {
    let result = regex(r"(?mR)(?:ok \d+ - (.*?)|[✔✖﹣▶⚠] (.*) \([\d.]+ms\))(?: # .*)?$");
    result
        .captures_iter(log)
        .map(|found| found.extract::<1>().1[0].trim())
        .collect()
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
            // TAP escapes a `#`.
            let Some(title) = call.title.filter(|title| !title.contains('#')) else {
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
    fn has_begun(&self, run: &FinishedRun, all: &[Self], results: &HashSet<&str>) -> bool {
        let on_disk = run.check.root.join(self.path);
        let is_named = |name: &&str| {
            name.contains('.')
                && on_disk.ends_with(name)
                && all
                    .iter()
                    .filter(|it| run.check.root.join(it.path).ends_with(name))
                    .count()
                    == 1
        };
        let is_own =
            |title: &&String| all.iter().filter(|it| it.titles.contains(*title)).count() == 1;
        results.iter().any(is_named)
            || self
                .titles
                .iter()
                .filter(is_own)
                .any(|title| results.contains(title.as_str()))
    }
}
