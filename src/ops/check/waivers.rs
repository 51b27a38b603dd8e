//! The rules of a check on one tree: the policy's, and what human signers have waived there.

use crate::model::error::Result;
use crate::model::ids::StatedId;
use crate::model::policy::Check;
use crate::model::verdict::Rules;
use crate::storage::receipts::Store;
use crate::trust::Trust;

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
