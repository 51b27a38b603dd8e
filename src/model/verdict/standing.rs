//! Whose word a receipt is.

use super::reason::Reason;
use super::summary::Attribution;
use crate::model::receipt::Receipt;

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
    pub fn is_human(&self) -> bool {
        matches!(self, Self::Listed { human: true, .. })
    }

    /// The signer, for a sentence.
    pub fn name(&self) -> &str {
        match self {
            Self::Listed { name, .. } => name,
            Self::Own => "you",
            Self::Refused(_) => "an untrusted key",
        }
    }

    /// For a receipt with this standing.
    pub fn attribution(&self, receipt: &Receipt) -> Attribution {
        Attribution {
            signer: self.name().to_owned(),
            host: receipt.environment.host.clone(),
        }
    }

    pub fn trusted(&self) -> bool {
        !matches!(self, Self::Refused(_))
    }
}
