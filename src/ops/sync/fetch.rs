//! `fetch`: gets receipts from a remote or a fork.

use super::remote::{Transfer, remotes};
use crate::model::error::Result;
use crate::ops::context::Context;
use crate::trust::config;

/// From the remote that is named, or else from those that receipts go to.
pub fn fetch(context: &Context, named: Option<&str>) -> Result<Vec<Transfer>> {
    // In CI the policy is named, and fetching another branch would bring all of its history.
    let needs_default_branch =
        context.repo.setting("receipt.policy").is_none() || !context.repo.is_shallow();
    let mut transfers = Vec::new();
    for remote in remotes(context, named)? {
        transfers.push(remote.clone().for_receipts().fetch()?);
        if config::default_remote(&context.repo) == Some(remote.name())
            && needs_default_branch
            && let Err(cause) = remote.learn_default_branch()
        {
            context.sink.warn(&cause.message);
        }
    }
    Ok(transfers)
}
