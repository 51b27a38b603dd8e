//! A policy's signers in a form that threads can share, for checking many receipts at once.

use super::Authority;
use super::config::key_file;
use crate::model::error::Result;
use crate::model::policy::Policy;
use crate::model::receipt::Signed;
use crate::model::verdict::{Reason, Standing};
use crate::sys::git::Repo;

pub struct Signers {
    /// Or why there is none to judge by.
    pub policy: std::result::Result<Policy, Reason>,
    /// For the output: where the policy is from.
    pub name: String,
    own_key: Option<String>,
}

impl Signers {
    /// `given` is `--policy`, under which the user's own key counts for nothing.
    pub fn resolve(repo: &Repo, given: Option<&str>) -> Result<Self> {
        let authority = Authority::resolve(repo, given)?;
        let own_key = given
            .is_none()
            .then(|| key_file(Some(repo)).ok()?.public())
            .flatten();
        Ok(Self {
            policy: authority.current()?.map(|trust| trust.policy.clone()),
            name: authority.name,
            own_key,
        })
    }

    /// What the key is worth at the receipt's date. The signature is for the caller to check.
    pub fn standing_of_key(&self, signed: &Signed) -> Standing {
        match &self.policy {
            Ok(policy) => policy.standing(
                &signed.line.key,
                signed.receipt.finished_at,
                self.own_key.as_deref(),
            ),
            Err(reason) => Standing::Refused(reason.clone()),
        }
    }
}
