//! Asks the two questions of a change, in one place: here, or on one host.

use super::chance;
use super::comparison::Comparison;
use super::edited_file::EditedFile;
use super::edited_tests::{self, NewTest};
use super::new_tests::{self, WithoutChange};
use super::old_tests;
use super::split::Split;
use super::trial::Trial;
use super::trials::{Files, NoAnswer, Packages, TimeLimit, Trials};
use super::wording::{self, Finding};
use crate::ecosystem::{change_parts, isolation};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::policy::Check;
use crate::model::receipt::Digest;
use crate::model::verdict::{Code, Reason};
use crate::ops::context::Context;
use crate::ops::record;
use crate::ops::verify::replayer::{Checkouts, Location, Replayer};
use crate::trust::Trust;
use crate::worktree::Target;
use std::collections::HashSet;

/// The files that a change started from.
#[derive(Clone, Copy, PartialEq)]
pub struct Base {
    pub tree: ObjectId,
    /// The commit that they are, or were edited from.
    pub commit: Option<ObjectId>,
}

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

pub struct Experiments<'r> {
    context: &'r Context<'r>,
    target: &'r Target,
    trust: &'r Trust,
    replayer: Replayer<'r>,
    time_limit: TimeLimit,
}

impl<'r> Experiments<'r> {
    pub fn here(
        context: &'r Context<'r>,
        target: &'r Target,
        trust: &'r Trust,
        time_limit: TimeLimit,
    ) -> Self {
        Self::at(&Location::Local, context, target, trust, time_limit)
    }

    pub(super) fn at(
        location: &'r Location,
        context: &'r Context<'r>,
        target: &'r Target,
        trust: &'r Trust,
        time_limit: TimeLimit,
    ) -> Self {
        Self {
            context,
            target,
            trust,
            replayer: Replayer::new(context, location, Checkouts::Remove),
            time_limit,
        }
    }

    pub fn finish(self) {
        self.replayer.finish();
    }

    pub fn ask(&mut self, check: &Check, base: Base, questions: Questions) -> Result<Answers> {
        let Self {
            context, target, ..
        } = *self;
        let repo = &context.repo;
        let unanswered = |reason: Reason| Answers {
            is_concerned: true,
            old_tests: reason.into(),
            ..Answers::default()
        };
        if let Some(files) = target
            .fingerprint
            .as_ref()
            .filter(|_| target.commit.is_none())
            && !record::keep_snapshot(context, files)
        {
            let cause = "the uncommitted files could not be copied; commit or ignore the large ones, or raise git config receipt.snapshotLimit";
            return Ok(unanswered(Code::SnapshotMissing.because(cause)));
        }
        let split = match Split::of(repo, check, base.tree, target.tree)? {
            Ok(split) => split,
            Err(reason) => return Ok(unanswered(reason)),
        };
        let mut answers = Answers {
            is_concerned: true,
            ..Answers::default()
        };
        if !split.changes_code() {
            answers.without_code = Some(wording::without_code(&split));
            answers.is_concerned = !split.tests.is_empty() || !split.docs.is_empty();
            answers.old_tests.judgement.limitations = wording::remarks_without_code(&split);
            let is_data = |file: &EditedFile| change_parts::is_data_among_docs(&file.name);
            if matches!(
                questions,
                Questions::OnlyNewTests | Questions::WhetherNewTestsPass
            ) || !(split.may_weaken_tests() || split.docs.iter().any(is_data))
            {
                return Ok(answers);
            }
        }

        let packages_now = if split.dependencies.is_empty() {
            Packages::OfBase
        } else {
            Packages::OfChange
        };
        let shares_path = isolation::may_share_path(&check.definition, &split.built_files());
        let mut comparison = Comparison {
            mixes: split.mix(repo, base.tree, target.tree)?,
            split,
            base: Files {
                tree: base.tree,
                head: base.commit,
                name: "the base",
                packages: Packages::OfBase,
                reuses_failures_after: None,
                repeats_of_failures: 0,
            },
            now: Files {
                tree: target.tree,
                head: target.base(),
                name: "the change",
                packages: packages_now,
                reuses_failures_after: None,
                repeats_of_failures: 0,
            },
            trials: Trials {
                context,
                check,
                trust: self.trust,
                replayer: &mut self.replayer,
                time_limit: self.time_limit,
                used: Vec::new(),
                unlisted_host: None,
                installed: HashSet::new(),
                shares_path,
            },
        };
        if answers.without_code.is_some() {
            match ask_without_code(&mut comparison, &mut answers.old_tests) {
                // It is still a change of only tests or docs.
                Ok(()) | Err(NoAnswer::Because(_)) => {}
                Err(NoAnswer::Error(error)) => return Err(error),
            }
            answers.receipts = comparison.trials.used;
            return Ok(answers);
        }
        let may_hide_tests =
            !comparison.split.tests.is_empty() || !comparison.split.test_settings().is_empty();
        let asks_old_tests = questions == Questions::Both
            || (questions == Questions::OnlyOldTests && may_hide_tests);
        let now = (questions != Questions::OnlyOldTests)
            .then(|| trial_of_change(&mut comparison, asks_old_tests));
        // To blame an earlier test, the base has to pass after that test has failed. If the change has no new test, the
        // same run of the base can answer the first question, so the second is asked before it.
        let split = &comparison.split;
        let old_go_first = split.tests.is_empty() || split.only_deletes_tests();
        let ask_old_tests = |comparison: &mut Comparison| {
            finding(old_tests::ask(comparison).map(wording::of_old_tests))
        };
        if asks_old_tests && old_go_first {
            answers.old_tests = ask_old_tests(&mut comparison)?;
        }
        if let Some(now) = now {
            let has_broken_test = !answers.old_tests.earlier_failed.is_empty();
            let answer = now.and_then(|now| new_tests::ask(&mut comparison, now, has_broken_test));
            note_new_tests(&mut comparison, answer, questions, &mut answers)?;
        }
        if asks_old_tests && !old_go_first {
            answers.old_tests = ask_old_tests(&mut comparison)?;
        }
        let on_trust =
            |host| format!("it takes the word of {host}, whose key the policy does not list");
        answers
            .old_tests
            .judgement
            .limitations
            .extend(comparison.trials.unlisted_host.map(on_trust));
        answers.receipts = comparison.trials.used;
        Ok(answers)
    }
}

/// Both questions need it. If the change leaves the tests alone, it is also the second experiment, and gets the repeats of that.
fn trial_of_change(comparison: &mut Comparison, asks_old_tests: bool) -> Result<Trial, NoAnswer> {
    let with_old_tests = old_tests::files(comparison);
    let files = if asks_old_tests && with_old_tests.tree == comparison.now.tree {
        with_old_tests
    } else {
        comparison.now
    };
    comparison.trials.get(files)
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
fn ask_without_code(comparison: &mut Comparison, finding: &mut Finding) -> Result<(), NoAnswer> {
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
    new_ones_ran: Option<bool>,
) -> bool {
    let split = &comparison.split;
    if split.tests.is_empty()
        || split.changes_only_comments()
        || !split.helpers().is_empty()
        || edited_tests::some_may_depend_on_chance(&split.tests)
    {
        return false;
    }
    // Where tests have no names, more of them than on the base show that new ones ran.
    new_ones_ran.unwrap_or_else(|| {
        let of_base = comparison.trials.get(comparison.base);
        of_base.is_ok_and(|it| {
            it.ran_every_test() && it.tests.ran() < passed && it.tests.skipped >= skipped
        })
    })
}

fn finding(answer: Result<Finding, NoAnswer>) -> Result<Finding> {
    match answer {
        Ok(finding) => Ok(finding),
        Err(NoAnswer::Because(reason)) => Ok(reason.into()),
        Err(NoAnswer::Error(error)) => Err(error),
    }
}
