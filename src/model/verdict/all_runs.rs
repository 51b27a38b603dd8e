//! The verdict on all the runs of one check on one tree.

use super::compare_replay::ReplayOutcome;
use super::flaky::{JudgedRun, SeveralRuns};
use super::judgement::Judgement;
use super::rules::Rules;
use super::standing::Standing;
use crate::model::receipt::{Signed, Timestamp};
use crate::model::verdict::Code;

#[derive(Debug)]
pub struct Finding<'a> {
    pub judgement: Judgement,
    /// The run that the verdict rests on.
    pub decisive: &'a Signed,
    /// Whether trusted runs showed a pass or a failure, which no weaker evidence can change.
    pub established: bool,
    /// Failures that a later pass followed.
    pub earlier_failures: Vec<&'a Signed>,
    pub replays: Vec<(&'a Signed, ReplayOutcome)>,
}

impl<'a> Finding<'a> {
    fn established(decisive: &'a Signed, judgement: Judgement) -> Self {
        Self {
            judgement,
            decisive,
            established: true,
            earlier_failures: Vec::new(),
            replays: Vec::new(),
        }
    }

    fn inconclusive(decisive: &'a Signed, judgement: Judgement) -> Self {
        Self {
            established: false,
            ..Self::established(decisive, judgement)
        }
    }
}

/// Judges `receipts`, which come newest first. Nothing if there is none.
pub fn judge_runs<'a>(
    receipts: &[&'a Signed],
    rules: &'a Rules,
    now: Timestamp,
    standing: &'a dyn Fn(&Signed) -> Standing,
) -> Option<Finding<'a>> {
    SeveralRuns::new(receipts, rules, now, standing).finding()
}

impl<'a> SeveralRuns<'a> {
    pub fn finding(&self) -> Option<Finding<'a>> {
        let mut finding = self
            .refuted()
            .or_else(|| self.supported())
            .or_else(|| self.inconclusive())?;
        for run in &self.runs {
            if let Some(replayed) = &run.replayed {
                finding
                    .replays
                    .push((run.signed, replayed.comparison.outcome));
            }
        }
        Some(finding)
    }

    fn refuted(&self) -> Option<Finding<'a>> {
        let failure = self.unanswered_failure(|_| true)?;
        Some(Finding::established(
            failure.signed,
            failure.refutation()?.clone(),
        ))
    }

    /// Rests on the trusted pass with the fewest gaps, and on an original rather than its replay.
    fn supported(&self) -> Option<Finding<'a>> {
        let mut passes: Vec<&JudgedRun> = self.runs.iter().filter(|run| run.passed()).collect();
        passes.sort_by_key(|run| {
            (
                run.judgement.reasons.len(),
                run.signed.receipt.replay_of.is_some(),
            )
        });
        let best = passes.into_iter().find(|run| self.is_trusted(run))?;

        let mut judgement = best.judgement.clone();
        for gap in self.flakiness().into_iter().chain(self.missing_replicas()) {
            self.rules.add(&mut judgement, gap);
        }
        for divergence in self.open_divergences() {
            let gaps = divergence
                .reasons
                .iter()
                .filter(|reason| matches!(reason.code, Code::ReplayDiffers | Code::NotReproduced));
            judgement.reasons.extend(gaps.cloned());
            judgement.add_limitations(&divergence.limitations);
        }
        Some(Finding {
            earlier_failures: self.failures().map(|run| run.signed).collect(),
            ..Finding::established(best.signed, judgement)
        })
    }

    /// No trusted run passed or failed, so this gives the nearest thing to evidence.
    fn inconclusive(&self) -> Option<Finding<'a>> {
        let mut candidates = self
            .trusted(|run| run.judgement.supported())
            .chain(self.trusted(|_| true));
        if let Some(run) = candidates.next() {
            let mut judgement = run.judgement.clone();
            if judgement.refuted() {
                judgement.reasons.retain(|reason| !reason.code.refutes());
                let detail = "the only run failed, on files that were not quite these";
                judgement.reasons.insert(0, Code::NoReceipt.because(detail));
            }
            return Some(Finding::inconclusive(run.signed, judgement));
        }
        let run = self.runs.first()?;
        match (self.standing)(run.signed) {
            Standing::Refused(reason) => Some(Finding::inconclusive(run.signed, reason.into())),
            _ => None,
        }
    }
}
