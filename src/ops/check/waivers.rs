//! The rules of a check on one tree: the policy's, and what human signers have waived there.

use crate::model::error::Result;
use crate::model::ids::StatedId;
use crate::model::policy::Check;
use crate::model::verdict::{Code, Rules};
use crate::storage::receipts::Store;
use crate::trust::{Authority, Trust};
use crate::worktree::Target;

pub fn rules_with_waivers(
    store: &Store,
    trust: &Trust,
    tree: StatedId,
    check: &Check,
) -> Result<Rules> {
    let Some(tree) = tree.get() else {
        return Ok(check.rules.clone());
    };
    let waivers = trust.waivers(store.covering(tree)?.iter(), &check.name);
    Ok(check.rules.excusing(waivers))
}

/// `check`, with the tree's own definition if a human signer has agreed to that.
pub fn check_in_force(
    store: &Store,
    authority: &Authority,
    trust: &Trust,
    target: &Target,
    check: &Check,
) -> Result<Check> {
    let waivers = trust.waivers(store.covering(target.tree)?.iter(), &check.name);
    let mut check = check.clone();
    if waivers.iter().any(|(code, _)| *code == Code::CheckChanged)
        && let Some(own) = authority.definition_in(target, &check.name)
    {
        check.definition = own;
    }
    Ok(check)
}
