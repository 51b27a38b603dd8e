//! `fetch`: gets receipts from a remote or a fork.

use super::remote::{Transfer, remotes};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::ops::context::Context;
use crate::trust::config;
use crate::worktree::{Target, evidence_key};
use std::collections::BTreeSet;

/// From the remote that is named, or else from those that receipts go to. Given `revisions`, it fetches only
/// what the verdicts on them rest on.
pub fn fetch(
    context: &Context,
    named: Option<&str>,
    revisions: &[String],
) -> Result<Vec<Transfer>> {
    // In CI the policy is named, and fetching another branch would bring all of its history.
    let needs_default_branch =
        context.repo.setting("receipt.policy").is_none() || !context.repo.is_shallow();
    let mut transfers = Vec::new();
    for remote in remotes(context, named)? {
        if revisions.is_empty() {
            transfers.push(remote.clone().for_receipts().fetch()?);
        }
        if config::default_remote(&context.repo) == Some(remote.name())
            && needs_default_branch
            && let Err(cause) = remote.learn_default_branch()
        {
            context.sink.warn(&cause.message);
        }
        // Which notes count depends on the policy, which may be known only now.
        if !revisions.is_empty() {
            transfers.push(
                remote
                    .for_receipts()
                    .fetch_notes(&notes_for(context, revisions)?)?,
            );
        }
    }
    Ok(transfers)
}

/// The trees whose notes `check` reads for these commits: their own, and the inputs of each check, as the
/// policy defines it and as the commit does.
fn notes_for(context: &Context, revisions: &[String]) -> Result<BTreeSet<ObjectId>> {
    let authority = context.authority()?;
    let mut trees = BTreeSet::new();
    for revision in revisions {
        let target = Target::named(&context.repo, Some(revision))?;
        trees.insert(target.tree);
        let ruling = authority.over(&target)?;
        let proposed = authority.proposed_by(&target);
        let policies = ruling.iter().map(|trust| &trust.policy).chain(&proposed);
        for check in policies.flat_map(|policy| &policy.checks) {
            trees.insert(evidence_key(&context.repo, target.tree, &check.definition)?.note());
        }
    }
    Ok(trees)
}
