//! The verdict on one receipt by itself, as `show`, `log`, `import` and `export` give it.

use super::redefinition::Redefinition;
use crate::model::receipt::{Signed, Timestamp};
use crate::model::verdict::{Judgement, Standing, judge_run};
use crate::trust::Ruling;
use serde::{Serialize, Serializer};
use serde_json::json;

/// A receipt, and what it is worth by itself.
pub struct JudgedReceipt {
    pub signed: Signed,
    pub judgement: Judgement,
    /// None where there is no policy to judge by.
    pub standing: Option<Standing>,
}

impl JudgedReceipt {
    pub fn new(signed: Signed, ruling: &Ruling, now: Timestamp) -> Self {
        let standing = ruling.as_ref().ok().map(|trust| trust.standing(&signed));
        Self {
            judgement: judge_receipt(&signed, ruling, now),
            standing,
            signed,
        }
    }

    pub fn as_its_check(signed: Signed, ruling: &Ruling, now: Timestamp) -> Self {
        Self {
            judgement: judge_as_its_check(&signed, ruling, now),
            ..Self::new(signed, ruling, now)
        }
    }

    pub fn trusted(&self) -> bool {
        self.standing.as_ref().is_some_and(Standing::trusted)
    }
}

impl Serialize for JudgedReceipt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Judgement {
            reasons,
            limitations,
        } = &self.judgement;
        json!({ "id": self.signed.id(), "receipt": self.signed.fields(), "verdict": self.judgement.verdict(), "reasons": reasons, "limitations": limitations }).serialize(serializer)
    }
}

/// What one receipt is worth by itself under a policy.
pub fn judge_receipt(signed: &Signed, ruling: &Ruling, now: Timestamp) -> Judgement {
    let refused = |reason| Judgement {
        reasons: vec![reason],
        limitations: signed.receipt.limitations.clone(),
    };
    let trust = match ruling {
        Ok(trust) => trust,
        Err(reason) => return refused(reason.clone()),
    };
    if let Standing::Refused(reason) = trust.standing(signed) {
        return refused(reason);
    }
    let check = signed
        .receipt
        .definition
        .as_ref()
        .and_then(|definition| trust.policy.check_defined_as(definition));
    judge_run(
        signed,
        &check.map(|check| check.rules.clone()).unwrap_or_default(),
        now,
    )
}

/// The same, for a receipt that will stand under its check's name.
pub fn judge_as_its_check(signed: &Signed, ruling: &Ruling, now: Timestamp) -> Judgement {
    let mut judgement = judge_receipt(signed, ruling, now);
    let named = ruling
        .as_ref()
        .ok()
        .and_then(|trust| trust.policy.check(signed.receipt.check.as_ref()?));
    if let Some((check, ran_as)) = named.zip(signed.receipt.executed())
        && check.definition != *ran_as
        && judgement.supported()
    {
        check.rules.add(
            &mut judgement,
            Redefinition {
                ran_as,
                own_definition: None,
                check,
            }
            .gap(),
        );
    }
    judgement
}
