//! Sets up each check's comparison of a change with its base, in one place: here, or on one host.

use super::comparison::Comparison;
use super::edited_file::EditedFile;
use super::questions::{Answers, Questions, ask_with_code, ask_without_code};
use super::split::Split;
use super::trials::{Files, NoAnswer, Packages, TimeLimit, Trials};
use super::wording;
use crate::ecosystem::{change_parts, isolation};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::policy::Check;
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
        ask_with_code(&mut comparison, questions, &mut answers)?;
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
