//! The user's own key, and the keys that the policy lists.

mod show;
mod trust_and_revoke;

pub use show::show;
pub use trust_and_revoke::{Revocation, Role, revoke, trust};
