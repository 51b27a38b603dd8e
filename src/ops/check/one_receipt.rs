//! The verdict on one receipt by itself, as `show`, `log`, `import` and `export` give it.

use super::judge::Judge;
use super::redefinition::Redefinition;
use super::waivers::rules_with_waivers;
use crate::model::error::Result;
use crate::model::policy::Check;
use crate::model::receipt::Kind;
use crate::model::receipt::{Definition, Signed, Timestamp};
use crate::model::verdict::{
    EvidenceKey, Judgement, Reason, Rules, SeveralRuns, Standing, judge_run,
};
use crate::trust::{Ruling, Trust};
use serde::{Serialize, Serializer};
use serde_json::json;

/// A receipt, and what it is worth by itself.
pub struct JudgedReceipt {
    pub signed: Signed,
    pub judgement: Judgement,
    /// None where there is no policy to judge by.
    pub standing: Option<Standing>,
    /// Its signer is trusted, and is not the user.
    pub is_by_another: bool,
}

impl JudgedReceipt {
    pub fn trusted(&self) -> bool {
        self.standing.as_ref().is_some_and(Standing::trusted)
    }

    /// The word that people see in the place of PROVEN for a lesson. Its signature shows who said it, and
    /// not that it is true.
    pub fn word_for_lesson(&self) -> Option<&'static str> {
        let is_lesson = self.signed.receipt.kind == Kind::Lesson;
        (is_lesson && self.judgement.supported()).then_some("SIGNED")
    }
}

impl Serialize for JudgedReceipt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Judgement {
            reasons,
            limitations,
        } = &self.judgement;
        let fields = json!({
            "id": self.signed.id(),
            "receipt": self.signed.fields(),
            "verdict": self.judgement.verdict(),
            "reasons": reasons,
            "limitations": limitations,
        });
        fields.serialize(serializer)
    }
}

impl Judge<'_> {
    /// By the rules of its check. Other runs have no say here, and nor has a waiver of a gap.
    pub fn judge_receipt(&self, signed: Signed, ruling: &Ruling) -> Result<JudgedReceipt> {
        let refused = |reason: &Reason| Judgement {
            reasons: vec![reason.clone()],
            limitations: signed.receipt.limitations.clone(),
        };
        let trust = match ruling {
            Ok(trust) => trust,
            Err(reason) => {
                return Ok(JudgedReceipt {
                    judgement: refused(reason),
                    standing: None,
                    is_by_another: false,
                    signed,
                });
            }
        };
        let standing = trust.standing(&signed);
        let mut judgement = match &standing {
            Standing::Refused(reason) => refused(reason),
            _ => self.judge_by_its_check(&signed, trust, self.now)?,
        };
        if standing.trusted() && !judgement.supported() {
            let of_this_run =
                |runs: &SeveralRuns| runs.retraction_limitations(|run| run.id() == signed.id());
            judgement.add_limitations(
                &self
                    .ask_runs_like(&signed, trust, of_this_run)?
                    .unwrap_or_default(),
            );
        }
        Ok(JudgedReceipt {
            is_by_another: standing.trusted() && trust.attribution(&signed).is_some(),
            signed,
            judgement,
            standing: Some(standing),
        })
    }

    /// Asks about all the runs of the same command on the same files. Nothing if `run` is no run.
    pub fn ask_runs_like<T>(
        &self,
        run: &Signed,
        trust: &Trust,
        ask: impl FnOnce(&SeveralRuns) -> T,
    ) -> Result<Option<T>> {
        let Some(key) = EvidenceKey::of(&run.receipt) else {
            return Ok(None);
        };
        let policy = &trust.policy;
        let check = policy
            .check_of(&run.receipt)
            .or(policy.check_named_by(&run.receipt));
        let rules = check.map(|check| check.rules.clone()).unwrap_or_default();
        let matches = self.store.runs_and_retractions(key)?;
        let receipts: Vec<&Signed> = matches.iter().collect();
        let standing = |signed: &Signed| trust.standing(signed);
        Ok(Some(ask(&SeveralRuns::new(
            &receipts, &rules, self.now, &standing,
        ))))
    }

    /// As of `now`, and whoever signed it.
    pub fn judge_by_its_check(
        &self,
        signed: &Signed,
        trust: &Trust,
        now: Timestamp,
    ) -> Result<Judgement> {
        let receipt = &signed.receipt;
        if let Some(ran_as) = receipt.executed()
            && let Some(check) = trust.policy.check_named_by(receipt)
            && check.definition != *ran_as
        {
            return self.judge_redefined(signed, ran_as, check, trust, now);
        }
        let rules = trust.policy.check_of(receipt).map(|check| &check.rules);
        Ok(judge_run(signed, rules.unwrap_or(&Rules::default()), now))
    }

    /// For a run that bears the name of `check`, and that ran as something else.
    fn judge_redefined(
        &self,
        signed: &Signed,
        ran_as: &Definition,
        check: &Check,
        trust: &Trust,
        now: Timestamp,
    ) -> Result<Judgement> {
        let tree = signed.receipt.covered_tree();
        let own = tree
            .get()
            .and_then(|tree| self.authority.check_in_tree(tree, &check.name));
        if let Some(own) = &own
            && own.definition == *ran_as
            && self.authority.judges_each_tree_by_its_own_file()
        {
            return Ok(judge_run(signed, &own.rules, now));
        }

        let changed = Redefinition {
            ran_as,
            own_definition: own.as_ref().map(|own| &own.definition),
            check,
        };
        let mut judgement = judge_run(signed, &check.rules, now);
        if judgement.supported() {
            // This waiver does count, since it puts the tree's own definition in force.
            let rules = changed.narrow(&rules_with_waivers(&self.store, trust, tree, check)?);
            rules.add(&mut judgement, changed.gap());
        }
        Ok(judgement)
    }
}
