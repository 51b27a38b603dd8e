//! The verdict on all the runs of one check on one tree.

use super::compare_replay::ReplayOutcome;
use super::flaky_or_disputed::{Failure, Weight};
use super::judgement::Judgement;
use super::platforms::Platform;
use super::reason::Reason;
use super::rules::Rules;
use super::several_runs::{JudgedRun, SeveralRuns};
use super::standing::Standing;
use super::test_by_test::{Reran, reran};
use crate::model::receipt::{Environment, Signed, Timestamp};
use crate::model::verdict::Code;
use std::cmp::Reverse;

#[derive(Debug)]
pub struct Finding<'a> {
    pub judgement: Judgement,
    /// The run that the verdict rests on.
    pub decisive: &'a Signed,
    /// Whether trusted runs showed a pass or a failure, which no weaker evidence can change.
    pub established: bool,
    /// Failures that a later pass has answered, and that cost nothing.
    pub earlier_failures: Vec<&'a Signed>,
    /// The failures and the replays that keep it from being PROVEN, newest first.
    pub obstacles: Vec<&'a Signed>,
    /// The newest trusted pass, even if a failure refutes it.
    pub pass: Option<&'a Signed>,
    /// The check's platforms that have no pass without gaps.
    pub open_platforms: Vec<Platform>,
    pub replays: Vec<(&'a Signed, ReplayOutcome)>,
}

impl<'a> Finding<'a> {
    fn established(decisive: &'a Signed, judgement: Judgement) -> Self {
        Self {
            judgement,
            decisive,
            established: true,
            earlier_failures: Vec::new(),
            obstacles: Vec::new(),
            pass: None,
            open_platforms: Vec::new(),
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
        let failures = self.weighed_failures();
        let mut finding = self
            .refuted(&failures)
            .or_else(|| self.supported(&failures))
            .or_else(|| self.inconclusive())?;
        finding
            .judgement
            .add_limitations(&self.retraction_limitations(|_| true));
        finding.open_platforms = self.platforms_without(|pass| pass.judgement.reasons.is_empty());
        for run in &self.runs {
            if let Some(replayed) = &run.replayed {
                finding
                    .replays
                    .push((run.signed, replayed.comparison.outcome));
            }
        }
        Some(finding)
    }

    fn refuted(&self, failures: &[Failure<'_, 'a>]) -> Option<Finding<'a>> {
        let standing: Vec<&JudgedRun<'a>> = failures
            .iter()
            .filter(|failure| matches!(failure.weight, Weight::Refutes))
            .map(|failure| failure.run)
            .collect();
        let newest = standing.first()?;
        let mut judgement = newest.refutation()?.clone();
        let pass = self
            .trusted(|run| run.passed())
            .next()
            .map(|run| run.signed);
        if let Some(pass) = pass
            && reran(pass, newest.signed) != Reran::Yes
        {
            judgement.limitations.push(format!(
                "run {} passed, but is not known to have run the tests that failed",
                pass.id().short()
            ));
        }
        let mut obstacles: Vec<&Signed> = standing.iter().map(|run| run.signed).collect();
        if judgement.has(Code::ReplayFailed) {
            // What made this replay fail has most likely made the others diverge.
            obstacles.extend(
                self.open_divergences()
                    .into_iter()
                    .map(|(replay, _)| replay),
            );
        }
        Some(Finding {
            obstacles,
            pass,
            ..Finding::established(newest.signed, judgement)
        })
    }

    /// Rests on the best pass of each platform, and is told by the one with the most gaps.
    fn supported(&self, failures: &[Failure<'_, 'a>]) -> Option<Finding<'a>> {
        let mut passes = match self.rules.platforms.as_slice() {
            [] => Vec::from_iter(self.best_pass(|_| true)),
            platforms => platforms
                .iter()
                .filter_map(|platform| self.best_pass(|machine| platform.includes(machine)))
                .collect(),
        };
        passes.sort_by_key(|pass| Reverse(pass.judgement.reasons.len()));
        let (best, others) = passes.split_first()?;

        let mut judgement = best.judgement.clone();
        for other in others
            .iter()
            .filter(|other| other.signed.id() != best.signed.id())
        {
            self.add_other_platform(&mut judgement, other);
        }
        let (doubts, limitations) = self.doubts(failures, best.signed);
        for gap in doubts
            .into_iter()
            .chain(self.missing_platforms())
            .chain(self.missing_replicas())
        {
            self.rules.add(&mut judgement, gap);
        }
        judgement.add_limitations(&limitations);

        let mut finding = Finding {
            pass: Some(best.signed),
            ..Finding::established(best.signed, judgement)
        };
        for Failure { run, weight } in failures {
            match weight {
                Weight::Flaky if finding.judgement.has(Code::Flaky) => {
                    finding.obstacles.push(run.signed)
                }
                Weight::Disputed(_) if finding.judgement.has(Code::Disputed) => {
                    finding.obstacles.push(run.signed)
                }
                Weight::Flaky | Weight::Answered => finding.earlier_failures.push(run.signed),
                Weight::Disputed(_) | Weight::Outweighed(_) | Weight::Refutes => {}
            }
        }
        self.add_divergences(&mut finding, best.signed);
        Some(finding)
    }

    /// The trusted pass with the fewest gaps, and an original rather than its replay.
    fn best_pass(&self, is_wanted: impl Fn(&Environment) -> bool) -> Option<&JudgedRun<'a>> {
        let mut passes: Vec<&JudgedRun> = self
            .runs
            .iter()
            .filter(|run| run.passed() && is_wanted(&run.signed.receipt.environment))
            .collect();
        passes.sort_by_key(|run| {
            (
                run.judgement.reasons.len(),
                run.signed.receipt.replay_of.is_some(),
            )
        });
        passes.into_iter().find(|run| self.is_trusted(run))
    }

    fn add_other_platform(&self, judgement: &mut Judgement, pass: &JudgedRun) {
        let platform = pass.signed.receipt.environment.platform();
        for gap in &pass.judgement.reasons {
            judgement
                .reasons
                .push(gap.code.because(format!("on {platform}: {}", gap.detail)));
        }
        judgement.add_limitations(&pass.judgement.limitations);
        judgement.limitations.push(format!(
            "for {platform}, this rests on run {} {}",
            pass.signed.id().short(),
            self.whose(pass.signed)
        ));
    }

    fn platforms_without(&self, is_enough: impl Fn(&JudgedRun) -> bool) -> Vec<Platform> {
        let lacks_pass = |platform: &&Platform| {
            !self
                .best_pass(|machine| platform.includes(machine))
                .is_some_and(&is_enough)
        };
        self.rules
            .platforms
            .iter()
            .filter(lacks_pass)
            .cloned()
            .collect()
    }

    fn missing_platforms(&self) -> Option<Reason> {
        let missing = self.platforms_without(|_| true);
        if missing.is_empty() {
            return None;
        }
        Some(
            Code::NeedsPlatform
                .because(format!("no run has passed on {}", Platform::list(&missing))),
        )
    }

    fn add_divergences(&self, finding: &mut Finding<'a>, best: &Signed) {
        for (replay, divergence) in self.open_divergences() {
            for gap in &divergence.reasons {
                if !matches!(gap.code, Code::ReplayDiffers | Code::NotReproduced) {
                    continue;
                }
                let mut gap = gap.clone();
                if replay.line.key != best.line.key {
                    gap.detail +=
                        &format!(" (replay {} {})", replay.id().short(), self.whose(replay));
                }
                finding.judgement.reasons.push(gap);
                finding.obstacles.push(replay);
            }
            finding.judgement.add_limitations(&divergence.limitations);
        }
    }

    /// No trusted run passed or failed, so this gives the nearest thing to evidence.
    fn inconclusive(&self) -> Option<Finding<'a>> {
        let counts = |run: &JudgedRun| run.retractions.is_empty();
        let mut candidates = self
            .trusted(|run| counts(run) && run.judgement.supported())
            .chain(self.trusted(counts));
        if let Some(run) = candidates.next() {
            let mut judgement = run.judgement.clone();
            if judgement.refuted() {
                judgement.reasons.retain(|reason| !reason.code.refutes());
                let detail = "the only run failed, on files that were not quite these";
                judgement.reasons.insert(0, Code::NoReceipt.because(detail));
            }
            return Some(Finding::inconclusive(run.signed, judgement));
        }
        if let Some(run) = self.trusted(|_| true).next() {
            let reason = Code::NoReceipt.because("every run on these files was retracted");
            return Some(Finding::inconclusive(run.signed, reason.into()));
        }
        let run = self.runs.first()?;
        match (self.standing)(run.signed) {
            Standing::Refused(reason) => Some(Finding::inconclusive(run.signed, reason.into())),
            _ => None,
        }
    }
}
