//! Tells a test that notices a difference between two trees from one that fails by chance.
//!
//! No number of runs rules chance out, and each run costs. So the many runs that make it unlikely
//! are spent only on tests that give a sign of it.

use super::edited_file::text_of;
use super::split::Split;
use super::trial::Trial;
use super::trials::{Files, NoAnswer, Trials, inconclusive};
use crate::ecosystem::change_parts::{self, last_word, test_blocks};
use crate::ecosystem::sources;
use crate::model::receipt::TestOutcome;
use crate::sys::git::Repo;
use std::collections::HashSet;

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

/// Those of `tests` that have a sign of chance, on the base or as the change has them.
pub fn with_signs_of_chance(repo: &Repo, tests: &[String], split: &Split) -> HashSet<String> {
    let mut found = HashSet::new();
    let mut look_in = |path: &str, source: &str| {
        if !change_parts::may_depend_on_chance(source) {
            return;
        }
        let may_be_here = |name: &&String| {
            name.contains(path) || last_word(name).is_some_and(|word| source.contains(word))
        };
        let with_signs = tests
            .iter()
            .filter(may_be_here)
            .filter(|name| has_sign(name, path, source));
        found.extend(with_signs.cloned());
    };
    for file in &split.tests {
        look_in(&file.name, &file.after);
    }
    for (path, item) in &split.tests_of_base {
        let may_hold_one =
            |name: &String| sources::is_source(path.as_bytes()) || name.contains(path);
        if tests.iter().any(may_hold_one)
            && let Some(source) = text_of(repo, Some(*item))
        {
            look_in(path, &source);
        }
    }
    found
}

/// Whether `source` defines the test `name` with a sign of chance in its lines, or imports randomness for it.
pub fn has_sign(name: &str, path: &str, source: &str) -> bool {
    let blocks = test_blocks(source);
    let mut own = blocks.iter().filter(|it| it.is_called(name)).peekable();
    if own.peek().is_none() {
        // The file may itself be the test, as a shell script is.
        return blocks.is_empty()
            && name.contains(path)
            && source.lines().any(change_parts::may_depend_on_chance);
    }
    own.flat_map(|block| block.heading.iter().chain(&block.body).copied())
        .any(change_parts::may_depend_on_chance)
        || change_parts::imports(path, source)
            .into_iter()
            .any(change_parts::uses_randomness)
}
