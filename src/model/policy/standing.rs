//! Whether the policy trusts a signature.

use super::contents::Policy;
use super::signer::Signer;
use crate::model::receipt::Timestamp;
use crate::model::verdict::{Code, Standing};

impl Policy {
    /// What a good signature by `key`, dated `signed_at`, is worth.
    pub fn standing(
        &self,
        key: &str,
        signed_at: Option<Timestamp>,
        own_key: Option<&str>,
    ) -> Standing {
        if let Some(signer) = self.signers_with(key).find(|signer| signer.revoked) {
            return refused(format!("the key of {} is revoked", signer.name));
        }

        // A key may be listed more than once, and then an entry with the human role wins.
        let valid = self
            .signers_with(key)
            .filter(|signer| signer.valid_at(signed_at));
        if let Some(signer) = valid.max_by_key(|signer| signer.human) {
            return Standing::Listed {
                name: signer.name.clone(),
                human: signer.human,
            };
        }
        if own_key == Some(key) {
            return Standing::Own;
        }

        match self.signers_with(key).next() {
            Some(signer) => refused(format!(
                "the key of {} was not valid when it signed",
                signer.name
            )),
            None => refused(format!(
                "signed by a key that the policy does not list: {key}"
            )),
        }
    }

    fn signers_with(&self, key: &str) -> impl Iterator<Item = &Signer> {
        self.signers.iter().filter(move |signer| signer.key == key)
    }
}

fn refused(detail: String) -> Standing {
    Standing::Refused(Code::UntrustedSigner.because(detail))
}
