//! Finds the failed tests of a runner to which each script is one test.

use super::shows_build_error;
use crate::ecosystem::output::runners;
use crate::model::receipt::{TestOutcome, Tests, is_script};

/// A failure under the name of a script usually means that it did not load. But node-tap reports each script as one test,
/// and there only the log can show that.
pub fn failed_scripts(tests: &Tests, outcomes: &[(String, TestOutcome)], log: &str) -> Vec<String> {
    let scripts_are_tests =
        tests.runner == runners::TAP.runner && outcomes.iter().all(|(name, _)| is_script(name));
    if !scripts_are_tests || shows_build_error(log) {
        return Vec::new();
    }
    let failed = outcomes.iter().filter(|it| it.1 == TestOutcome::Failed);
    failed.map(|(name, _)| name.clone()).collect()
}
