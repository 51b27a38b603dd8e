//! Tells a test that notices a difference between two trees from one that fails by chance.
//!
//! No number of runs rules chance out, and each run costs. So the many runs that make it unlikely
//! are spent only on tests that give a sign of it.

use super::edited_file::EditedFile;
use super::trial::Trial;
use super::trials::{Files, NoAnswer, Trials, inconclusive};
use crate::ecosystem::change_parts::{self, test_blocks};
use crate::model::receipt::TestOutcome;

/// With these, a test that fails by chance gets through in less than one try of 400, whatever its odds.
const FAILURES: usize = 7;
const PASSES: usize = 3;

/// What has been seen of some tests so far: they failed on one tree, and passed once on another.
pub struct Difference<'t> {
    pub fails_on: Files,
    pub first_failure: &'t Trial,
    pub failures_so_far: usize,
    pub passes_on: Files,
}

/// Runs both trees again and again. Gives those of `tests` whose outcome was not the same each time.
pub fn unsteady_tests(
    trials: &mut Trials,
    difference: &Difference,
    mut tests: Vec<String>,
) -> Result<Vec<String>, NoAnswer> {
    let failures =
        (difference.failures_so_far..FAILURES).map(|_| (difference.fails_on, TestOutcome::Failed));
    let passes = (1..PASSES).map(|_| (difference.passes_on, TestOutcome::Passed));
    let mut unsteady = Vec::new();
    for (files, expected) in failures.chain(passes) {
        if tests.is_empty() {
            break;
        }
        let again = trials.get_another(files)?;
        let outcome = |name: &str| again.outcome_of(name, difference.first_failure);
        // A run that did not get to a test says nothing of it, least of all that it is unsteady.
        if tests.iter().any(|name| outcome(name).is_none()) && !again.ran_every_test() {
            let what = format!("{} could not be tried again", files.name);
            return Err(inconclusive(&what, &again).into());
        }
        unsteady.extend(tests.extract_if(.., |name| outcome(name) != Some(expected)));
    }
    Ok(unsteady)
}

/// Whether either version of the test called `name`, or the imports of its file, has a sign of chance.
pub fn looks_unsteady(name: &str, files: &[EditedFile]) -> bool {
    let has_sign = |file: &EditedFile, source: &str| {
        let blocks = test_blocks(source);
        let mut lines: Vec<&str> = blocks
            .iter()
            .filter(|block| block.is_called(name))
            .flat_map(|block| block.heading.iter().chain(&block.body).copied())
            .collect();
        let all_lines = source.lines().map(str::trim);
        if !lines.is_empty() {
            lines.extend(all_lines.filter(|line| change_parts::is_import(&file.name, line)));
        } else if blocks.is_empty() && name.contains(&file.name) {
            // The file is itself one test, as a shell script is.
            lines.extend(all_lines);
        }
        lines.into_iter().any(change_parts::may_depend_on_chance)
    };
    files
        .iter()
        .any(|file| has_sign(file, &file.before) || has_sign(file, &file.after))
}
