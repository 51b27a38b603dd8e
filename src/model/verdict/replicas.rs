//! What replays add to a pass: replicas that bear it out, and divergences that do not.

use super::judgement::Judgement;
use super::reason::{Reason, Verdict};
use super::several_runs::{JudgedRun, SeveralRuns};
use crate::model::receipt::{Environment, Signed};
use crate::model::text;
use crate::model::verdict::Code;

/// Who made a run, and where.
#[derive(Clone, Copy)]
pub struct Party<'a> {
    pub key: &'a str,
    pub machine: &'a Environment,
}

impl<'a> Party<'a> {
    pub fn of(signed: &'a Signed) -> Self {
        Self {
            key: &signed.line.key,
            machine: &signed.receipt.environment,
        }
    }

    /// A replay is a replica only with a key and a machine of its own.
    pub fn is_independent_of(&self, other: &Party) -> bool {
        self.key != other.key && !self.machine.same_machine(other.machine)
    }
}

impl<'a> SeveralRuns<'a> {
    /// Nothing if there are as many replicas as the rules ask for.
    pub(super) fn missing_replicas(&self) -> Option<Reason> {
        let wanted = self.rules.replicas;
        if wanted == 0 {
            return None;
        }
        let mut originals = Vec::new();
        let mut replicas = Vec::new();
        let mut discounted = Vec::new();
        for run in self.runs.iter().filter(|run| run.matched()) {
            let Some(replayed) = &run.replayed else {
                continue;
            };
            match self.why_no_replica(run, replayed.original) {
                Some(why) => discounted.push(why),
                None => {
                    originals.push(Party::of(replayed.original));
                    replicas.push(Party::of(run.signed));
                }
            }
        }

        // Counted from one original at a time, or two parties could vouch for each other and count
        // as two.
        let counts = originals
            .into_iter()
            .map(|original| count_independent(original, &replicas));
        let found = counts.max().unwrap_or(0);
        if found >= wanted {
            return None;
        }
        discounted.dedup();
        discounted.insert(0, format!("{found} of {}", text::count(wanted, "replica")));
        Some(Code::NeedsReplica.because(discounted.join("; ")))
    }

    fn why_no_replica(&self, replay: &JudgedRun, original: &Signed) -> Option<String> {
        let party = Party::of(replay.signed);
        let host = &party.machine.host;
        if !self.is_trusted(replay) {
            let command = shell_words::join(["git", "receipt", "key", "trust", host, party.key]);
            Some(format!("the key of {host} is not trusted (`{command}`)"))
        } else if !party.is_independent_of(&Party::of(original)) {
            Some(format!(
                "the replay on {host} has the same key or machine as the original"
            ))
        } else if replay.judgement.verdict() != Verdict::Proven {
            Some(format!("the replay on {host} has gaps of its own"))
        } else {
            None
        }
    }

    /// Replays that did not bear out a pass, unless their machine has matched since.
    pub(super) fn open_divergences(&self) -> Vec<(&'a Signed, &Judgement)> {
        let mut open = Vec::new();
        for run in &self.runs {
            if let Some(divergence) = run.divergence()
                && !divergence.refuted()
                && run.retractions.is_empty()
                && self.is_trusted(run)
                && self.original_passed(run)
                && !self.machine_matched_since(run)
            {
                open.push((run.signed, divergence));
            }
        }
        open
    }

    fn original_passed(&self, replay: &JudgedRun) -> bool {
        let original = replay
            .replayed
            .as_ref()
            .map(|replayed| replayed.original.id());
        self.runs
            .iter()
            .any(|run| Some(run.signed.id()) == original && run.passed())
    }

    fn machine_matched_since(&self, replay: &JudgedRun) -> bool {
        let machine = &replay.signed.receipt.environment;
        let settled = self.followed_by(|later| {
            later.matched() && later.signed.receipt.environment.same_machine(machine)
        });
        settled.contains(&replay.signed.id())
    }
}

/// How many of `replicas` are independent of `original` and of each other.
fn count_independent<'a>(original: Party<'a>, replicas: &[Party<'a>]) -> usize {
    let mut parties = vec![original];
    for replica in replicas {
        if parties.iter().all(|party| replica.is_independent_of(party)) {
            parties.push(*replica);
        }
    }
    parties.len() - 1
}
