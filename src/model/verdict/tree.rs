//! The verdict on all runs of one definition on one tree. Clocks never order them: `after` does.

use super::compare::{Comparison, compare};
use super::{Code, Judgement, Reason, ReplayOutcome, Rules, Verdict, judge_run};
use crate::model::receipt::{Digest, Signed, Timestamp};
use crate::model::text;
use std::collections::{HashMap, HashSet};

/// What a signature is worth under a policy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Listed {
        name: String,
        human: bool,
    },
    /// The user's own key, which the policy does not list.
    Own,
    Refused(Reason),
}

impl Standing {
    pub fn trusted(&self) -> bool {
        !matches!(self, Self::Refused(_))
    }
}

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

struct JudgedRun<'a> {
    signed: &'a Signed,
    judgement: Judgement,
    /// For a replay whose original is here and trusted.
    comparison: Option<(&'a Signed, Comparison)>,
}

impl JudgedRun<'_> {
    /// A run on shifting files counts neither for nor against the tree.
    fn passed(&self) -> bool {
        self.judgement.supported() && !self.judgement.has(Code::WorkspaceChanged)
    }

    /// The verdict on it as a replay, where its original passed.
    fn divergence(&self) -> Option<&Judgement> {
        let (_, comparison) = self.comparison.as_ref()?;
        (comparison.outcome == ReplayOutcome::Diverged).then_some(&comparison.judgement)
    }

    fn refutation(&self) -> Option<&Judgement> {
        Some(self.divergence().unwrap_or(&self.judgement))
            .filter(|judgement| judgement.refuted() && !self.judgement.is_about_other_files())
    }

    fn failed_a_test(&self) -> bool {
        self.judgement.has(Code::TestsFailed)
    }
}

struct Runs<'a, 'b> {
    runs: Vec<JudgedRun<'a>>,
    rules: &'b Rules,
    standing: &'b dyn Fn(&Signed) -> Standing,
}

/// Judges `receipts`, newest first. `standing` is asked only about those that could matter.
pub fn judge_runs<'a>(
    receipts: &[&'a Signed],
    rules: &Rules,
    now: Timestamp,
    standing: &dyn Fn(&Signed) -> Standing,
) -> Option<Finding<'a>> {
    let original_of = |replay: &Signed| {
        let id = replay.receipt.replay_of?;
        receipts
            .iter()
            .copied()
            .find(|original| original.id() == id && standing(original).trusted())
    };
    let judged = receipts.iter().map(|&signed| JudgedRun {
        signed,
        judgement: judge_run(signed, rules, now),
        comparison: original_of(signed)
            .map(|original| (original, compare(original, signed, rules, now))),
    });
    let runs = Runs {
        runs: judged.collect(),
        rules,
        standing,
    };
    let mut finding = runs
        .refuted()
        .or_else(|| runs.supported())
        .or_else(|| runs.inconclusive())?;
    finding.replays = runs
        .runs
        .iter()
        .filter_map(|run| Some((run.signed, run.comparison.as_ref()?.1.outcome)))
        .collect();
    Some(finding)
}

impl<'a> Runs<'a, '_> {
    fn trusted<'s>(
        &'s self,
        wanted: impl Fn(&JudgedRun) -> bool + 's,
    ) -> impl Iterator<Item = &'s JudgedRun<'a>> {
        self.runs
            .iter()
            .filter(move |run| wanted(run) && (self.standing)(run.signed).trusted())
    }

    fn failures(&self) -> impl Iterator<Item = &JudgedRun<'a>> {
        self.trusted(|run| run.refutation().is_some())
    }

    /// The receipts that some trusted run of the `wanted` sort follows, directly or through others.
    fn followed_by(&self, wanted: impl Fn(&JudgedRun) -> bool) -> HashSet<Digest> {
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
            for earlier in run
                .signed
                .receipt
                .after
                .iter()
                .chain(&run.signed.receipt.replay_of)
            {
                if followed.insert(*earlier) {
                    pending.extend(trusted.get(earlier));
                }
            }
        }
        followed
    }

    fn refuted(&self) -> Option<Finding<'a>> {
        self.failures().next()?;
        let followed = self.followed_by(|run| run.passed());
        let failure = self
            .failures()
            .find(|run| !followed.contains(&run.signed.id()))?;
        Some(finding(failure, failure.refutation()?.clone(), true))
    }

    fn supported(&self) -> Option<Finding<'a>> {
        let mut passes: Vec<&JudgedRun> = self.runs.iter().filter(|run| run.passed()).collect();
        passes.sort_by_key(|run| {
            (
                run.judgement.reasons.len(),
                run.signed.receipt.replay_of.is_some(),
            )
        });
        let best = passes
            .into_iter()
            .find(|run| (self.standing)(run.signed).trusted())?;
        let mut finding = finding(best, best.judgement.clone(), true);
        finding.earlier_failures = self.failures().map(|run| run.signed).collect();
        for gap in self.flakiness().into_iter().chain(self.missing_replicas()) {
            self.rules.add(&mut finding.judgement, gap);
        }
        for divergence in self.open_divergences() {
            let is_divergence =
                |reason: &&Reason| matches!(reason.code, Code::ReplayDiffers | Code::NotReproduced);
            finding
                .judgement
                .reasons
                .extend(divergence.reasons.iter().filter(is_divergence).cloned());
            let excused = divergence
                .limitations
                .iter()
                .filter(|text| !finding.judgement.limitations.contains(text));
            finding
                .judgement
                .limitations
                .extend(excused.cloned().collect::<Vec<_>>());
        }
        Some(finding)
    }

    /// A clean pass explains a failure that was not clean: the workspace was at fault.
    fn flakiness(&self) -> Option<Reason> {
        self.failures().find(|run| run.failed_a_test())?;
        let explained = self.followed_by(|run| run.passed() && run.signed.receipt.clean);
        let unexplained =
            |run: &&JudgedRun| run.signed.receipt.clean || !explained.contains(&run.signed.id());
        let failures: Vec<&JudgedRun> = self
            .failures()
            .filter(|run| run.failed_a_test())
            .filter(unexplained)
            .collect();
        let tests = failures.first()?.signed.receipt.tests.as_ref()?;
        let ids: Vec<String> = failures.iter().map(|run| run.signed.id().short()).collect();
        let which = if tests.failing.is_empty() {
            tests.counts()
        } else {
            text::list(&tests.failing)
        };
        let runs = text::count(failures.len(), "earlier run");
        Some(Code::Flaky.because(format!(
            "{runs} on these same files failed ({which}): {}",
            text::list(&ids)
        )))
    }

    /// Replays that did not bear out a pass, unless that machine has matched since.
    fn open_divergences(&self) -> Vec<&Judgement> {
        let original_passed = |run: &JudgedRun| {
            let original = run.comparison.as_ref().map(|(original, _)| original.id());
            self.runs
                .iter()
                .any(|other| Some(other.signed.id()) == original && other.passed())
        };
        let diverged = self.trusted(|run| {
            run.divergence()
                .is_some_and(|judgement| !judgement.refuted())
        });
        let open = diverged.filter(|run| original_passed(run)).filter(|run| {
            let machine = &run.signed.receipt.environment;
            let settled = self.followed_by(|later| {
                matched(later) && later.signed.receipt.environment.same_machine(machine)
            });
            !settled.contains(&run.signed.id())
        });
        open.filter_map(JudgedRun::divergence).collect()
    }

    fn missing_replicas(&self) -> Option<Reason> {
        let wanted = self.rules.replicas;
        if wanted == 0 {
            return None;
        }
        let independent = |a: &Signed, b: &Signed| {
            a.line.key != b.line.key && !a.receipt.environment.same_machine(&b.receipt.environment)
        };
        let mut sound: Vec<(&Signed, &Signed)> = Vec::new();
        let mut discounted = Vec::new();
        for run in self.runs.iter().filter(|run| matched(run)) {
            let Some((original, _)) = run.comparison else {
                continue;
            };
            let host = &run.signed.receipt.environment.host;
            if !(self.standing)(run.signed).trusted() {
                let trust = shell_words::join([
                    "git",
                    "receipt",
                    "key",
                    "trust",
                    host,
                    &run.signed.line.key,
                ]);
                discounted.push(format!("the key of {host} is not trusted (`{trust}`)"));
            } else if !independent(run.signed, original) {
                discounted.push(format!(
                    "the replay on {host} is an echo: the same key or machine as the original"
                ));
            } else if run.judgement.verdict() != Verdict::Proven {
                discounted.push(format!("the replay on {host} has gaps of its own"));
            } else {
                sound.push((original, run.signed));
            }
        }
        // Counted from one original at a time, or two parties could vouch for each other and count as two.
        let counted_from = |original: &Signed| {
            let mut parties = vec![original];
            for (_, replay) in &sound {
                if parties.iter().all(|party| independent(replay, party)) {
                    parties.push(replay);
                }
            }
            parties.len() - 1
        };
        let replicas = sound
            .iter()
            .map(|(original, _)| counted_from(original))
            .max()
            .unwrap_or(0);
        discounted.dedup();
        discounted.insert(
            0,
            format!("{} of {}", replicas, text::count(wanted, "replica")),
        );
        (replicas < wanted).then(|| Code::NeedsReplica.because(discounted.join("; ")))
    }

    /// No trusted run passed or failed: say what the nearest thing to evidence is.
    fn inconclusive(&self) -> Option<Finding<'a>> {
        let mut candidates = self
            .trusted(|run| run.judgement.supported())
            .chain(self.trusted(|_| true));
        if let Some(run) = candidates.next() {
            let mut judgement = run.judgement.clone();
            if judgement.refuted() {
                judgement.reasons.retain(|reason| !reason.code.refutes());
                judgement.reasons.insert(
                    0,
                    Code::NoReceipt
                        .because("the only run failed, on files that were not quite these"),
                );
            }
            return Some(finding(run, judgement, false));
        }
        let run = self.runs.first()?;
        match (self.standing)(run.signed) {
            Standing::Refused(reason) => Some(finding(run, reason.into(), false)),
            _ => None,
        }
    }
}

fn matched(run: &JudgedRun) -> bool {
    run.comparison
        .as_ref()
        .is_some_and(|(_, comparison)| comparison.outcome == ReplayOutcome::Match)
}

fn finding<'a>(run: &JudgedRun<'a>, judgement: Judgement, established: bool) -> Finding<'a> {
    Finding {
        judgement,
        decisive: run.signed,
        established,
        earlier_failures: Vec::new(),
        replays: Vec::new(),
    }
}
