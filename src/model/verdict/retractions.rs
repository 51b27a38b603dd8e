//! Who may say that a failed run shows nothing about the code, and what follows when they do.

use super::rules::Rules;
use super::several_runs::{JudgedRun, SeveralRuns};
use super::standing::Standing;
use crate::model::receipt::{Body, Digest, Signed};

/// Those who may retract one run.
pub struct Retractors<'a> {
    /// Besides every signer with the `human` role.
    keys: Vec<&'a str>,
}

impl Retractors<'_> {
    /// In words.
    pub fn rule(&self) -> &'static str {
        match self.keys.len() {
            0 => "its check has retract = \"human\", so that takes a signer with that role",
            1 => "that takes the key that signed it, or a signer with the `human` role",
            _ => {
                "that takes the key that signed it or its original, or a signer with the `human` role"
            }
        }
    }

    pub fn include(&self, key: &str, standing: &Standing) -> bool {
        standing.is_human() || (standing.trusted() && self.keys.contains(&key))
    }
}

impl<'a> JudgedRun<'a> {
    /// A pass is evidence that nobody needs to take back, unless it is a replay that diverged.
    fn can_be_retracted(&self) -> bool {
        !self.judgement.supported() || self.divergence().is_some()
    }

    fn retractors(&self, rules: &Rules) -> Retractors<'a> {
        let mut keys = Vec::new();
        if !rules.only_humans_retract {
            keys.push(self.signed.line.key.as_str());
            keys.extend(
                self.replayed
                    .as_ref()
                    .map(|replayed| replayed.original.line.key.as_str()),
            );
        }
        Retractors { keys }
    }
}

impl<'a> SeveralRuns<'a> {
    /// Marks each run that one of `receipts` retracts with the right to do so.
    pub(super) fn apply_retractions(&mut self, receipts: &[&'a Signed]) {
        for &retraction in receipts {
            let Body::Retraction(id) = retraction.receipt.body() else {
                continue;
            };
            if retraction.unknown_format().is_some() {
                continue;
            }
            for run in self.runs.iter_mut().filter(|run| run.signed.id() == id) {
                let standing = (self.standing)(retraction);
                if run.can_be_retracted()
                    && run
                        .retractors(self.rules)
                        .include(&retraction.line.key, &standing)
                {
                    run.retractions.push(retraction);
                }
            }
        }
    }

    /// Nothing if that is no run of these, or is a pass.
    pub fn retractors_of(&self, id: Digest) -> Option<Retractors<'a>> {
        let run = self
            .runs
            .iter()
            .find(|run| run.signed.id() == id && run.can_be_retracted())?;
        Some(run.retractors(self.rules))
    }

    /// The retractions of that run that count.
    pub fn retractions_of(&self, id: Digest) -> Vec<&'a Signed> {
        let runs = self.runs.iter().filter(|run| run.signed.id() == id);
        runs.flat_map(|run| run.retractions.iter().copied())
            .collect()
    }

    /// What is printed with every verdict that the run would otherwise have had a say in.
    pub fn retraction_limitations(&self, wanted: impl Fn(&Signed) -> bool) -> Vec<String> {
        let mut limitations = Vec::new();
        for run in &self.runs {
            if run.retractions.is_empty() || !wanted(run.signed) || !self.is_trusted(run) {
                continue;
            }
            for retraction in &run.retractions {
                limitations.push(format!(
                    "run {} {} was retracted by {}: {}",
                    run.signed.id().short(),
                    self.whose(run.signed),
                    (self.standing)(retraction).name(),
                    retraction
                        .receipt
                        .claim
                        .as_deref()
                        .unwrap_or("no reason given")
                ));
            }
        }
        limitations
    }
}
