//! What narrows a test run without showing in the check: variables, settings outside the tree, and
//! the state that earlier runs left.

use super::check_run::{CheckRun, FinishedRun};
use super::toolchain::FilterVariable;
use super::toolchains;
use crate::model::receipt::Tests;
use crate::sys::process::Launch;

/// What would choose the tests of a run that starts now. It is asked beforehand, since the run
/// changes that state.
pub fn by_state(run: &CheckRun, launch: &Launch) -> Vec<String> {
    let mut found = Vec::new();
    for toolchain in toolchains::all() {
        for filter in toolchain.filter_options() {
            if let Some(option) = run.option_of(filter.program, filter.options) {
                found.push(format!("`{} {option}`", filter.program));
            }
        }
        found.extend(toolchain.filtering_state(run, launch));
    }
    found
}

/// The variables and settings that chose among `tests`.
pub fn by_settings(run: &FinishedRun, tests: &Tests) -> Vec<String> {
    let is_set = |filter: &&FilterVariable| filter.narrows(&run.launch.variable(filter.name));
    let is_read = |filter: &&FilterVariable| {
        let reads = |name: &&str| tests.has_runner(name) || run.check.may_start(name);
        filter.read_by.iter().any(reads)
    };

    let mut found: Vec<String> = toolchains::all()
        .flat_map(|toolchain| toolchain.filter_variables())
        .filter(is_set)
        .filter(is_read)
        .filter(|filter| !run.check.declares(filter.name))
        .map(|filter| filter.name.to_owned())
        .collect();
    for toolchain in toolchains::all() {
        found.extend(toolchain.filtering_settings(run, tests));
    }
    found
}
