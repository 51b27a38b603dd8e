//! The report of `log --flaky`.

use super::page::{BOLD, DIM, PLAIN, Page};
use crate::model::policy::FILE_NAME;
use crate::model::text;
use crate::ops::find_receipts::Selection;
use crate::ops::log::FlakyTest;

pub fn flaky_tests(page: &mut Page, tests: &[FlakyTest], selection: &Selection) {
    if tests.is_empty() {
        page.line(match selection {
            Selection::Branch => "No test has both failed and passed on the same files here. --all looks at every branch.",
            _ => "No test has both failed and passed on the same files.",
        });
        return;
    }
    let row = |test: &FlakyTest| {
        let last = test.last_failed.map(|at| format!("last {}", at.brief()));
        let state = if test.quarantined {
            " (in quarantine)"
        } else {
            ""
        };
        vec![
            (
                PLAIN,
                format!(
                    "{} on {}",
                    text::count(test.failures, "failure"),
                    text::count(test.trees, "tree")
                ),
            ),
            (DIM, last.unwrap_or_default()),
            (
                BOLD,
                test.check.clone().unwrap_or_else(|| "ad hoc".to_owned()),
            ),
            (PLAIN, format!("{}{state}", test.name)),
        ]
    };
    page.table(&Vec::from_iter(tests.iter().map(row)));

    if let Some(test) = tests.iter().find(|test| !test.quarantined)
        && let Some(check) = &test.check
    {
        // A subtest takes its parent with it, so the tests that failed in the same runs are named too.
        let together = tests
            .iter()
            .filter(|other| !other.quarantined && other.receipts == test.receipts);
        let names = toml::Value::from(Vec::from_iter(together.map(|other| other.name.as_str())));
        page.line(format!(
            "Until it is fixed, under [check.{check}] in {FILE_NAME}: quarantine = {names}"
        ));
    }
}
