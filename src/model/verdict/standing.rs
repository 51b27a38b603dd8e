//! Whose word a receipt is.

use super::reason::Reason;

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
