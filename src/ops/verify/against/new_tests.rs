//! The first question: does a test that passes now fail on the base's code?

use super::comparison::Comparison;
use super::edited_file::{EditedFile, names};
use super::trial::Trial;
use super::trials::{Files, NoAnswer, inconclusive};
use crate::ecosystem::change_parts::{self, test_blocks};
use crate::model::receipt::TestOutcome;
use crate::model::text;
use crate::model::verdict::Code;

const MIX: &str = "the base's code with the new tests";

pub enum WithoutChange {
    TestsFail {
        names: Vec<String>,
        /// The runner named only some of its failures.
        may_be_more: bool,
        /// The log shows a failed import, which may be all that is wrong with them.
        may_only_fail_to_import: bool,
    },
    /// The new tests cannot be built or loaded there. This says how that showed.
    TestsDoNotBuild(String),
    NoTestFails {
        passed: u64,
        /// Every test that runs now ran there too, and passed.
        is_certain: bool,
        /// The failures that do not count, and why.
        remarks: Vec<String>,
    },
}

pub fn ask(comparison: &mut Comparison) -> Result<WithoutChange, NoAnswer> {
    let now = comparison.trials.any(comparison.now)?;
    if now.obstacle().is_some() || now.tests.passed == 0 {
        return Err(inconclusive("no test passes with the change", &now).into());
    }
    let (files, without) = run_without_change(comparison)?;

    let mut failures = without.failures(comparison.quarantine());
    let now = if failures.is_empty() && !without.is_broken() {
        now
    } else {
        comparison.counterpart(comparison.now, &without)?
    };
    let mut remarks = Vec::new();
    let mut keep = |failures: &mut Vec<String>, counts: &dyn Fn(&str) -> bool, why_not: &str| {
        let dropped: Vec<String> = failures.extract_if(.., |name| !counts(name)).collect();
        if !dropped.is_empty() {
            remarks.push(format!("{why_not}: {}", text::list(&dropped)));
        }
    };
    let passes_now = |name: &str| now.outcome_of(name, &without) == Some(TestOutcome::Passed);
    keep(
        &mut failures,
        &passes_now,
        "failed without the change, but not known to pass with it",
    );

    // A test that the change did not touch is more likely to have failed by chance.
    if !failures.is_empty()
        && !failures
            .iter()
            .any(|name| is_defined_in(name, &comparison.split.tests))
    {
        let again = comparison.trials.another(files)?;
        let fails_again =
            |name: &str| again.outcome_of(name, &without) == Some(TestOutcome::Failed);
        keep(
            &mut failures,
            &fails_again,
            "failed only sometimes without the change",
        );
    }

    if !failures.is_empty() {
        return Ok(WithoutChange::TestsFail {
            names: failures,
            may_be_more: !without.names_every_failure(),
            may_only_fail_to_import: change_parts::shows_build_error(&without.log),
        });
    }
    if without.is_broken() {
        if !now.builds() {
            return Err(inconclusive(
                "in a fresh checkout, the tests do not build with the change either",
                &now,
            )
            .into());
        }
        return Ok(WithoutChange::TestsDoNotBuild(without.summary()));
    }
    without_failure(comparison, &without, &now, remarks)
}

/// Tries the new dependencies first, and the base's own if its code cannot work with those.
fn run_without_change(comparison: &mut Comparison) -> Result<(Files, Trial), NoAnswer> {
    let Comparison {
        trials,
        mixes,
        split,
        base,
        ..
    } = comparison;
    for mix in &mixes.without_change {
        let name = if split.tests.is_empty() {
            base.name
        } else {
            MIX
        };
        let files = Files {
            tree: mix.tree,
            name,
            ..*base
        };
        let trial = trials.any(files)?;
        if let Some(obstacle) = trial.obstacle() {
            if mix.has_new_dependencies && obstacle.code == Code::SetupFailed {
                continue;
            }
            return Err(inconclusive(&format!("{name} could not be tested"), &trial).into());
        }
        if trial.judgement.supported() {
            return Ok((files, trial));
        }

        let control = Files {
            tree: mix.control,
            ..*base
        };
        if mix.has_new_dependencies {
            let name = "the base with the new dependencies";
            if trials
                .isolated(Files { name, ..control })?
                .judgement
                .supported()
                || !split.base_has_tests
            {
                return Ok((files, trial));
            }
            continue;
        }
        if !split.dependencies.is_empty() && change_parts::lacks_package(&trial.log) {
            let what = format!(
                "a test may fail without the change only for want of a dependency in {}",
                names(&split.dependencies)
            );
            return Err(inconclusive(&what, &trial).into());
        }
        if trial.is_broken() && split.base_has_tests {
            let of_base = trials.isolated(control)?;
            if !of_base.builds() {
                return Err(inconclusive(
                    "the base does not build or load its own tests",
                    &of_base,
                )
                .into());
            }
        }
        return Ok((files, trial));
    }
    unreachable!("the last mix has the base's own dependencies")
}

fn without_failure(
    comparison: &Comparison,
    without: &Trial,
    now: &Trial,
    mut remarks: Vec<String>,
) -> Result<WithoutChange, NoAnswer> {
    let split = &comparison.split;
    let only_now = now.passes_missing_from(without).unwrap_or_default();
    let own_name = |name: &str| name.rsplit("::").next().unwrap_or_default().to_owned();
    let not_moved = only_now
        .iter()
        .filter(|name| without.lacks_test_called(&own_name(name)));
    let in_new_code: Vec<&String> = not_moved
        .filter(|name| split.tests_in_new_code.contains(&own_name(name)))
        .collect();
    if !in_new_code.is_empty() {
        return Ok(WithoutChange::TestsDoNotBuild(format!(
            "they are inside files that it lacks: {}",
            text::list(&in_new_code)
        )));
    }

    let has_hidden_test =
        |file: &&EditedFile| file.added_lines().any(change_parts::is_line_of_test);
    let mixed: Vec<&EditedFile> = split.code.iter().filter(has_hidden_test).collect();
    if !mixed.is_empty() {
        let cause = format!(
            "no test file notices the change, but there are new tests among its code, which cannot be run without it: {}",
            names(mixed)
        );
        return Err(Code::NotCheckable.because(cause).into());
    }
    if !without.ran_every_test() {
        return Err(inconclusive("not every test ran without the change", without).into());
    }

    let is_certain = without.tests.failed == 0
        && without.tests.passed >= now.tests.passed
        && only_now.is_empty();
    if without.tests.ran() < now.tests.ran() {
        remarks.push(format!(
            "{} that run now did not run without the change",
            text::count(now.tests.ran() - without.tests.ran(), "test")
        ));
    }
    Ok(WithoutChange::NoTestFails {
        passed: without.tests.passed,
        is_certain,
        remarks,
    })
}

fn is_defined_in(name: &str, files: &[EditedFile]) -> bool {
    files.iter().any(|file| {
        name.contains(&file.name)
            || test_blocks(&file.after)
                .iter()
                .any(|block| block.is_called(name))
    })
}
