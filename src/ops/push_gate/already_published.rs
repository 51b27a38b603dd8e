//! Bringing a fork up to date copies what the policy's remote has already, and is not gated.

use super::allow_or_refuse::PushDecision;
use super::updates::{Destination, PushedRef, RefUpdate};
use crate::model::error::OrLog;
use crate::ops::context::Context;
use crate::ops::sync::Remote;
use crate::sys::git::Repo;
use crate::trust::config;

/// Turns the refusals of what the policy's remote has under the same name into warnings, if the
/// push goes elsewhere.
pub fn excuse_copies(
    context: &Context,
    to: &Destination,
    updates: &[RefUpdate],
    decisions: &mut [PushDecision],
) {
    if !decisions.iter().any(PushDecision::refuses) {
        return;
    }
    let repo = &context.repo;
    let Some(home) = config::default_remote(repo) else {
        return;
    };
    let url = to.url.as_deref().unwrap_or(&to.remote);
    if to.remote == home
        || Remote::new(context, &home)
            .destination_by_address(url)
            .is_some()
    {
        return;
    }

    let is_refused_tag = |decision: &PushDecision| {
        decision.refuses() && matches!(decision.pushed, PushedRef::Tag(_))
    };
    // A clone keeps no record of which tags a remote has.
    let tags = if decisions.iter().any(is_refused_tag) {
        let tags = repo.remote_refs(&home, &["refs/tags/*"]);
        tags.or_log("list the remote's tags").unwrap_or_default()
    } else {
        Vec::new()
    };
    for update in updates {
        let Some((pushed, id)) = update.pushed() else {
            continue;
        };
        let is_copy = match &pushed {
            PushedRef::Branch(branch) => {
                catches_up(repo, update, &format!("refs/remotes/{home}/{branch}"))
            }
            _ => tags.contains(&(update.name.clone(), id)),
        };
        for decision in decisions
            .iter_mut()
            .filter(|it| is_copy && it.pushed == pushed)
        {
            decision.protected = false;
        }
    }
}

/// Whether `update` moves a branch to the tip of `tracked`, or forward to one of its ancestors.
fn catches_up(repo: &Repo, update: &RefUpdate, tracked: &str) -> bool {
    let (Some(new), Some(theirs)) = (update.new, repo.tip(tracked)) else {
        return false;
    };
    let is_ancestor = |older, newer| repo.merge_base(older, newer) == Some(older);
    new == theirs
        || (is_ancestor(new, theirs) && update.old.is_none_or(|old| is_ancestor(old, new)))
}
