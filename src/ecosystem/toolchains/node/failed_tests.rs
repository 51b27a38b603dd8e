//! What the sources of tests show of a failure that the output does not.

use super::test_source::{calls_in, test_scripts};
use crate::ecosystem::check_run::FinishedRun;
use crate::ecosystem::toolchain::shared_name;
use crate::model::receipt::Tests;
use std::collections::HashMap;

/// A suite may stop itself at a failure, and most runners name a failed test without its suite.
pub fn in_sources(run: &FinishedRun, tests: &Tests) -> Option<String> {
    let mut titles: HashMap<String, usize> = HashMap::new();
    for path in test_scripts(run.check) {
        let source = run.check.read(path).unwrap_or_default();
        if source.contains("this.bail(") {
            return Some(format!(
                "{} stops its tests at a failure; take out `this.bail`",
                path.display()
            ));
        }
        let calls = calls_in(&source).into_iter();
        let test_calls = calls.filter(|call| ["it", "test", "specify"].contains(&call.name));
        for title in test_calls.filter_map(|call| call.title) {
            *titles.entry(title).or_default() += 1;
        }
    }
    let shared = tests
        .failing
        .iter()
        .find(|name| titles.get(*name) > Some(&1))?;
    Some(shared_name(shared))
}
