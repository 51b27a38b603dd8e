//! The runs of one `EvidenceKey`, each judged alone, and which of them follows which. Clocks never
//! order them: each receipt names in `after` those that were known when it began.

use super::compare_replay::{Comparison, ReplayOutcome, compare};
use super::judgement::Judgement;
use super::one_run::judge_run;
use super::rules::Rules;
use super::standing::Standing;
use super::summary::Attribution;
use crate::model::receipt::{Digest, Kind, Signed, Timestamp};
use crate::model::verdict::Code;
use std::cell::OnceCell;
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
    /// Those that count. With one, the run has no say.
    pub retractions: Vec<&'a Signed>,
    is_trusted: OnceCell<bool>,
}

pub(super) struct Replayed<'a> {
    pub original: &'a Signed,
    pub comparison: Comparison,
}

impl JudgedRun<'_> {
    /// A run on files that were changing counts neither for nor against the tree.
    pub fn passed(&self) -> bool {
        self.judgement.supported()
            && !self.judgement.has(Code::WorkspaceChanged)
            && self.retractions.is_empty()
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
    /// `receipts` are the runs and the retractions, newest first.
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
        let counts = |signed: &&&Signed| {
            signed.receipt.kind != Kind::Retraction
                && rules.wrong_platform(&signed.receipt.environment).is_none()
        };
        let judged = receipts.iter().filter(counts).map(|&signed| JudgedRun {
            signed,
            judgement: judge_run(signed, rules, now),
            replayed: replayed(signed),
            retractions: Vec::new(),
            is_trusted: OnceCell::new(),
        });
        let mut runs = Self {
            runs: judged.collect(),
            rules,
            standing,
        };
        runs.apply_retractions(receipts);
        runs
    }

    pub(super) fn is_trusted(&self, run: &JudgedRun) -> bool {
        *run.is_trusted
            .get_or_init(|| (self.standing)(run.signed).trusted())
    }

    pub(super) fn whose(&self, signed: &Signed) -> Attribution {
        (self.standing)(signed).attribution(&signed.receipt)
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
        self.trusted(|run| run.refutation().is_some() && run.retractions.is_empty())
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
            for earlier in run.signed.receipt.follows() {
                if followed.insert(*earlier) {
                    pending.extend(trusted.get(earlier));
                }
            }
        }
        followed
    }
}
