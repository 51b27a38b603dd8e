//! The runs of one `EvidenceKey`, and which of them answers which. Clocks never order them: each
//! receipt names in `after` those that were known when it began.

use super::compare_replay::{Comparison, ReplayOutcome, compare};
use super::judgement::Judgement;
use super::one_run::judge_run;
use super::reason::Reason;
use super::rules::Rules;
use super::standing::Standing;
use crate::model::receipt::{Digest, Signed, Timestamp};
use crate::model::text;
use crate::model::verdict::Code;
use std::collections::{HashMap, HashSet};

pub struct SeveralRuns<'a> {
    /// Newest first.
    pub(super) runs: Vec<JudgedRun<'a>>,
    pub(super) rules: &'a Rules,
    /// It may cost a signature check, so it is asked only about runs that could matter.
    pub(super) standing: &'a dyn Fn(&Signed) -> Standing,
}

pub(super) struct JudgedRun<'a> {
    pub signed: &'a Signed,
    /// On this run by itself.
    pub judgement: Judgement,
    /// For a replay whose original is here and trusted.
    pub replayed: Option<Replayed<'a>>,
}

pub(super) struct Replayed<'a> {
    pub original: &'a Signed,
    pub comparison: Comparison,
}

impl JudgedRun<'_> {
    /// A run on files that were changing counts neither for nor against the tree.
    pub fn passed(&self) -> bool {
        self.judgement.supported() && !self.judgement.has(Code::WorkspaceChanged)
    }

    pub fn matched(&self) -> bool {
        self.replayed
            .as_ref()
            .is_some_and(|replayed| replayed.comparison.outcome == ReplayOutcome::Match)
    }

    /// The verdict on it as a replay, if it did not bear out its original.
    pub fn divergence(&self) -> Option<&Judgement> {
        let comparison = &self.replayed.as_ref()?.comparison;
        if comparison.outcome == ReplayOutcome::Diverged {
            Some(&comparison.judgement)
        } else {
            None
        }
    }

    /// Why it is evidence against the tree, if it is.
    pub fn refutation(&self) -> Option<&Judgement> {
        let judgement = match &self.replayed {
            Some(replayed) => &replayed.comparison.judgement,
            None => &self.judgement,
        };
        if judgement.refuted() && !self.judgement.is_about_other_files() {
            Some(judgement)
        } else {
            None
        }
    }
}

impl<'a> SeveralRuns<'a> {
    /// `receipts` come newest first.
    pub fn new(
        receipts: &[&'a Signed],
        rules: &'a Rules,
        now: Timestamp,
        standing: &'a dyn Fn(&Signed) -> Standing,
    ) -> Self {
        let replayed = |replay: &Signed| {
            let id = replay.receipt.replay_of?;
            let original = receipts
                .iter()
                .copied()
                .find(|original| original.id() == id && standing(original).trusted())?;
            Some(Replayed {
                original,
                comparison: compare(original, replay, rules, now),
            })
        };
        let judged = receipts.iter().map(|&signed| JudgedRun {
            signed,
            judgement: judge_run(signed, rules, now),
            replayed: replayed(signed),
        });
        Self {
            runs: judged.collect(),
            rules,
            standing,
        }
    }

    pub(super) fn is_trusted(&self, run: &JudgedRun) -> bool {
        (self.standing)(run.signed).trusted()
    }

    pub(super) fn trusted<'s>(
        &'s self,
        wanted: impl Fn(&JudgedRun) -> bool + 's,
    ) -> impl Iterator<Item = &'s JudgedRun<'a>> {
        self.runs
            .iter()
            .filter(move |run| wanted(run) && self.is_trusted(run))
    }

    pub(super) fn failures(&self) -> impl Iterator<Item = &JudgedRun<'a>> {
        self.trusted(|run| run.refutation().is_some())
    }

    /// The receipts that some trusted run of the `wanted` sort follows, directly or through others.
    pub(super) fn followed_by(&self, wanted: impl Fn(&JudgedRun) -> bool) -> HashSet<Digest> {
        let trusted: HashMap<Digest, &JudgedRun> = self
            .trusted(|_| true)
            .map(|run| (run.signed.id(), run))
            .collect();
        let mut pending: Vec<&JudgedRun> = trusted
            .values()
            .copied()
            .filter(|run| wanted(run))
            .collect();
        let mut followed = HashSet::new();
        while let Some(run) = pending.pop() {
            let receipt = &run.signed.receipt;
            for earlier in receipt.after.iter().chain(&receipt.replay_of) {
                if followed.insert(*earlier) {
                    pending.extend(trusted.get(earlier));
                }
            }
        }
        followed
    }

    /// The newest failure that no pass follows. Only failures and passes `in_scope` are looked at.
    /// This is the one place that says whether a pass answers a failure.
    pub(super) fn unanswered_failure(
        &self,
        in_scope: impl Fn(&Signed) -> bool,
    ) -> Option<&JudgedRun<'a>> {
        let mut failures = self
            .failures()
            .filter(|run| in_scope(run.signed))
            .peekable();
        // Without a failure, the signatures of the passes need not be checked.
        failures.peek()?;
        let answered = self.followed_by(|run| run.passed() && in_scope(run.signed));
        failures.find(|run| !answered.contains(&run.signed.id()))
    }

    /// Tests that failed on these files although a run passed. A clean pass explains a failure that
    /// was not clean: the workspace was at fault.
    pub(super) fn flakiness(&self) -> Option<Reason> {
        let mut failures: Vec<&JudgedRun> = self
            .failures()
            .filter(|run| run.judgement.has(Code::TestsFailed))
            .collect();
        if failures.is_empty() {
            return None;
        }
        let explained = self.followed_by(|run| run.passed() && run.signed.receipt.clean);
        failures.retain(|run| run.signed.receipt.clean || !explained.contains(&run.signed.id()));

        let tests = failures.first()?.signed.receipt.tests.as_ref()?;
        let which = if tests.failing.is_empty() {
            tests.counts()
        } else {
            text::list(&tests.failing)
        };
        let runs = text::count(failures.len(), "earlier run");
        let ids: Vec<String> = failures.iter().map(|run| run.signed.id().short()).collect();
        Some(Code::Flaky.because(format!(
            "{runs} on these same files failed ({which}): {}",
            text::list(&ids)
        )))
    }
}
