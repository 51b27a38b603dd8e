//! The rungs that rest on receipts: validated, deployed and accepted.

use super::Rung;
use crate::model::error::Result;
use crate::model::policy::Rung as CheckRung;
use crate::model::receipt::{Body, Signed};
use crate::model::verdict::{Advice, CheckResult, Code, Overall, Situation, Standing, cure};
use crate::ops::check::Judge;
use crate::trust::Ruling;
use crate::worktree::Target;

pub struct Checked<'a> {
    pub judge: &'a Judge<'a>,
    pub ruling: &'a Ruling,
    pub target: &'a Target,
}

impl Checked<'_> {
    /// The required checks for validated; all of its checks for deployed.
    pub fn rung(&self, name: &'static str, rung: CheckRung) -> Result<Rung> {
        let trust = match self.ruling {
            Ok(trust) => trust,
            Err(reason) => return Ok(Rung::missed(name, reason.clone())),
        };
        let is_deployment = rung == CheckRung::Deployed;
        let mut results = Vec::new();
        for check in trust
            .policy
            .checks
            .iter()
            .filter(|check| check.rung == rung && (check.required || is_deployment))
        {
            results.extend(self.judge.judge_check(self.target, trust, check)?);
        }
        if results.is_empty() && is_deployment {
            let reason = Code::NoChecks.because("the policy has no check with rung = \"deployed\"");
            return Ok(Rung::missed(name, reason).with_cure(Advice::AddDeployedCheck));
        }
        let overall = Overall::of(results.iter().map(|result| result.overall.clone()));
        let rung = Rung::new(
            name,
            results.iter().map(describe).collect(),
            overall.reasons().to_vec(),
        );
        Ok(Rung {
            overall,
            limitations: results
                .iter()
                .flat_map(|result| result.limitations.clone())
                .collect(),
            receipts: results
                .iter()
                .flat_map(|result| result.receipts.clone())
                .collect(),
            cure: results
                .iter()
                .find_map(|result| result.cure.clone())
                .or(rung.cure),
            ..rung
        })
    }

    fn situation(&self) -> Situation {
        let named = self.target.named_commit();
        Situation {
            revision: named.map(|commit| commit.short()),
            ..Situation::default()
        }
    }

    pub fn accepted(&self) -> Result<Rung> {
        const NAME: &str = "accepted";
        let trust = match self.ruling {
            Ok(trust) => trust,
            Err(reason) => return Ok(Rung::missed(NAME, reason.clone())),
        };
        let covering = self.judge.store.covering(self.target.tree)?;

        let acceptances = covering
            .iter()
            .filter(|signed| matches!(signed.receipt.body(), Body::Acceptance));
        let mut rung = Rung::new(NAME, Vec::new(), Vec::new());
        let mut discounted = None;
        for signed in acceptances {
            let why_not = match (trust.standing(signed), signed.unknown_format()) {
                (Standing::Refused(reason), _) => reason.detail,
                (_, Some(what)) => format!("it has {what}, which needs a newer git-receipt"),
                (Standing::Listed { name, human: true }, None) => {
                    let claim = signed
                        .receipt
                        .claim
                        .as_ref()
                        .map(|claim| format!(": {claim}"))
                        .unwrap_or_default();
                    rung.evidence
                        .push(format!("by {name}{claim} · {}", reference(signed)));
                    rung.receipts.push(signed.id());
                    rung.limitations.extend(signed.receipt.limitations.clone());
                    continue;
                }
                _ => "its key does not have the `human` role".to_owned(),
            };
            discounted.get_or_insert_with(|| {
                format!("receipt {} does not count: {why_not}", signed.id().short())
            });
        }
        if rung.receipts.is_empty() {
            rung = Rung::missed(
                NAME,
                Code::NotAccepted.because(
                    discounted
                        .unwrap_or_else(|| "no human signer has accepted these files".to_owned()),
                ),
            );
            rung.cure = cure(&rung.reasons(), &self.situation());
        }
        Ok(rung)
    }
}

fn reference(signed: &Signed) -> String {
    let date = signed
        .receipt
        .finished_at
        .map(|at| format!(" · {}", at.brief()))
        .unwrap_or_default();
    format!("receipt {}{date}", signed.id().short())
}

fn describe(result: &CheckResult) -> String {
    let seen = result.decisive.as_ref().map(|signed| {
        let outcome = signed.receipt.tests.as_ref().map_or_else(
            || signed.receipt.ending().to_string(),
            |tests| tests.counts(),
        );
        format!(" · {outcome} · {}", reference(signed))
    });
    format!(
        "{}: {}{}",
        result.label(),
        result.verdict().name(),
        seen.unwrap_or_default()
    )
}
