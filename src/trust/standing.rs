//! What a receipt's signature is worth under a policy.

use crate::model::policy::Policy;
use crate::model::receipt::{Body, Digest, Signed, Timestamp};
use crate::model::verdict::{Attribution, Code, People, Reason, Standing};
use crate::trust::signing::{self, Signature};
use parking_lot::Mutex;
use rayon::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;

/// A policy, or why there is none to judge by.
pub type Ruling = Result<Arc<Trust>, Reason>;

/// A policy, with what is needed to say whose receipts count under it.
pub struct Trust {
    pub policy: Policy,
    /// It counts although the policy does not list it.
    pub(super) own_key: Option<String>,
    pub(super) signatures: Arc<Signatures>,
}

/// The signatures that were checked already.
#[derive(Default)]
pub(super) struct Signatures(Mutex<HashMap<(Digest, Digest), Signature>>);

impl Signatures {
    pub fn check(&self, signed: &Signed) -> Signature {
        // One receipt can be stored with several signatures, of which some are forged.
        let line = &signed.line;
        let id = (
            line.id,
            Digest::of([line.key.as_str(), &line.signature].join("\n")),
        );
        if let Some(known) = self.0.lock().get(&id) {
            return *known;
        }
        let signature = signing::verify(signed);
        self.0.lock().insert(id, signature);
        signature
    }

    pub fn check_on_all_cores(&self, receipts: &[&Signed]) {
        receipts.par_iter().for_each(|signed| {
            // An SSH signature costs a process, and its key may not even be trusted.
            if !signing::is_ssh(&signed.line.key) {
                self.check(signed);
            }
        });
    }
}

impl Trust {
    pub fn in_own_key_only(own_key: Option<String>) -> Self {
        Self {
            policy: Policy::default(),
            own_key,
            signatures: Arc::default(),
        }
    }

    /// The gaps that human signers have waived for `check`, with who did. `covering` are the
    /// receipts about one tree.
    pub fn waivers<'a>(
        &self,
        covering: impl Iterator<Item = &'a Signed>,
        check: &str,
    ) -> Vec<(Code, String)> {
        let mut waivers = Vec::new();
        for signed in covering {
            if let Body::Waiver(waived) = signed.receipt.body()
                && signed.receipt.check.as_deref() == Some(check)
                && signed.unknown_format().is_none()
                && let Standing::Listed { name, human: true } = self.standing(signed)
            {
                let codes = waived.iter().filter_map(|code| Code::gap_named(code).ok());
                waivers.extend(codes.map(|code| (code, format!("waived by {name}"))));
            }
        }
        waivers
    }

    pub fn standing(&self, signed: &Signed) -> Standing {
        let standing = self.standing_of_key(signed);
        if !standing.trusted() {
            return standing;
        }
        let id = signed.id().short();
        match self.signatures.check(signed) {
            Signature::Good => standing,
            Signature::Bad => Standing::Refused(
                Code::BadSignature.because(format!("the signature on receipt {id} is wrong")),
            ),
            Signature::Uncheckable => {
                let detail = format!(
                    "the signature on receipt {id} cannot be checked here; SSH keys need ssh-keygen"
                );
                Standing::Refused(Code::UnknownFormat.because(detail))
            }
        }
    }

    /// Nothing for the user's own receipt.
    pub fn attribution(&self, signed: &Signed) -> Option<Attribution> {
        if self.own_key.as_ref() == Some(&signed.line.key) {
            return None;
        }
        Some(self.standing(signed).attribution(&signed.receipt))
    }

    /// Those of the user and the policy's signers whose key `is_able`, as it stands at `now`.
    pub fn people(&self, now: Timestamp, is_able: impl Fn(&str, &Standing) -> bool) -> People {
        let own_key = self.own_key.as_deref();
        let can = |key: &str| {
            let standing = self.policy.standing(key, Some(now), own_key);
            standing.trusted() && is_able(key, &standing)
        };
        let mut others: Vec<String> = Vec::new();
        for signer in &self.policy.signers {
            if Some(signer.key.as_str()) != own_key
                && can(&signer.key)
                && !others.contains(&signer.name)
            {
                others.push(signer.name.clone());
            }
        }
        People {
            includes_reader: own_key.is_some_and(can),
            others,
        }
    }

    pub fn has_own_key(&self) -> bool {
        self.own_key.is_some()
    }

    fn standing_of_key(&self, signed: &Signed) -> Standing {
        self.policy.standing(
            &signed.line.key,
            signed.receipt.finished_at,
            self.own_key.as_deref(),
        )
    }
}

/// What the key is worth at the receipt's date. The signature is for the caller to check.
pub fn standing_of_key(ruling: &Ruling, signed: &Signed) -> Standing {
    match ruling {
        Ok(trust) => trust.standing_of_key(signed),
        Err(reason) => Standing::Refused(reason.clone()),
    }
}

/// What a receipt is worth where there may be no policy to judge by.
pub fn standing(ruling: &Ruling, signed: &Signed) -> Standing {
    match ruling {
        Ok(trust) => trust.standing(signed),
        Err(reason) => Standing::Refused(reason.clone()),
    }
}
