//! Asks the two questions of one comparison, in the order that takes the fewest runs.

use super::chance;
use super::comparison::Comparison;
use super::edited_tests::{self, NewTest};
use super::new_tests::{self, NewOnesRan, WithoutChange};
use super::old_tests;
use super::trials::NoAnswer;
use super::wording::{self, Finding};
use crate::model::error::Result;
use crate::model::receipt::Digest;

#[derive(Clone, Copy, PartialEq)]
pub enum Questions {
    Both,
    OnlyNewTests,
    /// The same, with the further runs that it takes to be sure that the new tests pass on the base's code.
    WhetherNewTestsPass,
    /// It is asked only if test files or their settings changed. Otherwise the check's own run has answered it.
    OnlyOldTests,
}

/// How far the tests are known to pass on the base's code.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum OnOldCode {
    #[default]
    MayFail,
    /// No test fails there. The change may have no new ones, or they may not have run.
    NoneFails,
    /// The added and edited tests ran there and passed, and nothing suggests that they could fail.
    /// It is established only for `WhetherNewTestsPass`.
    NewOnesPass,
}

/// What one check shows of a change.
#[derive(Default)]
pub struct Answers {
    /// Set where the change has no code.
    pub without_code: Option<String>,
    /// Whether the change has a file or a line that this check depends on.
    pub is_concerned: bool,
    pub new_tests: Finding,
    pub old_tests: Finding,
    pub on_old_code: OnOldCode,
    /// Whether the change adds or edits a test file.
    pub edits_tests: bool,
    /// Known only where some test fails on the base's code.
    pub edited_tests: Vec<NewTest>,
    pub receipts: Vec<Digest>,
}

pub fn ask_with_code(
    comparison: &mut Comparison,
    questions: Questions,
    answers: &mut Answers,
) -> Result<()> {
    match questions {
        Questions::Both => ask_both(comparison, answers)?,
        Questions::OnlyOldTests => {
            let split = &comparison.split;
            if !split.tests.is_empty() || !split.test_settings().is_empty() {
                answers.old_tests = ask_old_tests(comparison)?;
            }
        }
        Questions::OnlyNewTests | Questions::WhetherNewTestsPass => {
            let now = comparison.trials.get(comparison.now);
            let answer = now.and_then(|now| new_tests::ask(comparison, now));
            note_new_tests(comparison, answer, questions, answers)?;
        }
    }
    Ok(())
}

fn ask_both(comparison: &mut Comparison, answers: &mut Answers) -> Result<()> {
    // If the change leaves the tests alone, its own trial is the second experiment, and gets the repeats of that.
    let with_old_tests = old_tests::files(comparison);
    let now = if with_old_tests.tree == comparison.now.tree {
        comparison.trials.get(with_old_tests)
    } else {
        comparison.trials.get(comparison.now)
    };

    // To blame an earlier test, the base has to pass after that test has failed. That run of the base can answer the first
    // question too if the change has no new test. So the second question goes first where it is likely to need that run:
    // if the change deletes tests, or leaves them alone and some fail.
    let has_failures = now
        .as_ref()
        .is_ok_and(|it| !it.failures(comparison.quarantine()).is_empty());
    let only_deletes_tests = comparison.split.only_deletes_tests();
    let old_go_first = only_deletes_tests || (comparison.split.tests.is_empty() && has_failures);
    if !old_go_first {
        let answer = now.and_then(|now| new_tests::ask(comparison, now));
        note_new_tests(comparison, answer, Questions::Both, answers)?;
        answers.old_tests = ask_old_tests(comparison)?;
        return Ok(());
    }

    answers.old_tests = ask_old_tests(comparison)?;
    let has_broken_test = !answers.old_tests.earlier_failed.is_empty();
    let answer = now.and_then(|now| {
        if only_deletes_tests && has_broken_test {
            new_tests::ask_beside_broken_test(comparison, now)
        } else {
            new_tests::ask(comparison, now)
        }
    });
    note_new_tests(comparison, answer, Questions::Both, answers)
}

fn ask_old_tests(comparison: &mut Comparison) -> Result<Finding> {
    finding(old_tests::ask(comparison).map(wording::of_old_tests))
}

/// Puts the answer to the first question into `answers`.
fn note_new_tests(
    comparison: &mut Comparison,
    answer: Result<WithoutChange, NoAnswer>,
    questions: Questions,
    answers: &mut Answers,
) -> Result<()> {
    answers.edits_tests = !comparison.split.tests.is_empty();
    match answer {
        Ok(WithoutChange::TestsFail {
            ref names,
            may_be_more: false,
            ..
        }) => answers.edited_tests = edited_tests::with_outcomes(names, &comparison.split.tests),
        Ok(WithoutChange::NoTestFails {
            all_passed: true,
            passed,
            skipped,
            new_ones_ran,
            files,
            ref new_names,
            ..
        }) => {
            let is_shown = questions == Questions::WhetherNewTestsPass
                && new_ones_surely_pass(comparison, passed, skipped, new_ones_ran)
                && new_cases_ran(comparison, new_names)
                && chance::keep_passing(&mut comparison.trials, files, new_names)
                    .is_ok_and(|it| it);
            answers.on_old_code = if is_shown {
                OnOldCode::NewOnesPass
            } else {
                OnOldCode::NoneFails
            };
        }
        _ => {}
    }
    answers.new_tests = finding(answer.map(|it| wording::of_new_tests(&it, &comparison.split)))?;
    Ok(())
}

/// A change with no code can hide a test that was failing already, or break one that reads a doc.
pub fn ask_without_code(
    comparison: &mut Comparison,
    finding: &mut Finding,
) -> Result<(), NoAnswer> {
    let old_tests = old_tests::ask(comparison)?;
    if !old_tests.broken.is_empty() {
        *finding = wording::of_old_tests(old_tests);
        return Ok(());
    }
    let limitations = &mut finding.judgement.limitations;
    limitations.extend(old_tests.hidden_failures);
    if !comparison.split.tests.is_empty() {
        limitations.extend(old_tests::switched_off(comparison)?);
    }
    Ok(())
}

/// For a trial of the base's code in which all `passed` tests passed.
fn new_ones_surely_pass(
    comparison: &mut Comparison,
    passed: u64,
    skipped: u64,
    new_ones_ran: NewOnesRan,
) -> bool {
    let split = &comparison.split;
    if split.tests.is_empty()
        || split.changes_only_comments()
        || !split.helpers().is_empty()
        || edited_tests::some_may_depend_on_chance(&split.tests)
        || edited_tests::some_may_leave_out_cases(&split.tests)
    {
        return false;
    }
    match new_ones_ran {
        NewOnesRan::Yes => true,
        NewOnesRan::No => false,
        // The counts can show it: more ran than on the base, and no more were skipped.
        NewOnesRan::NotShownByNames => comparison.trials.get(comparison.base).is_ok_and(|it| {
            it.ran_every_test() && it.tests.ran() < passed && it.tests.skipped >= skipped
        }),
    }
}

/// Whether each earlier test with an edited table has passed under one of `new_names` that the base does not have.
fn new_cases_ran(comparison: &mut Comparison, new_names: &[String]) -> bool {
    let tests = edited_tests::with_edited_cases(&comparison.split.tests);
    if tests.is_empty() {
        return true;
    }
    let Ok(of_base) = comparison.trials.get(comparison.base) else {
        return false;
    };
    // Where tests have no names, the counts have shown it.
    of_base.passed_names().is_none_or(|earlier| {
        let added = Vec::from_iter(new_names.iter().filter(|it| !earlier.contains(*it)));
        tests
            .iter()
            .all(|test| added.iter().any(|name| test.is_called(name)))
    })
}

fn finding(answer: Result<Finding, NoAnswer>) -> Result<Finding> {
    match answer {
        Ok(finding) => Ok(finding),
        Err(NoAnswer::Because(reason)) => Ok(reason.into()),
        Err(NoAnswer::Error(error)) => Err(error),
    }
}
