//! Which refs are protected, with a readable policy and without one.

use super::updates::PushedRef;
use crate::model::error::OrLog;
use crate::model::ids::ObjectId;
use crate::model::policy::{FILE_NAME, Policy};
use crate::sys::git::Repo;
use crate::trust::config;

/// How many versions of the policy file are tried in search of a readable one.
const MAX_VERSIONS: &str = "--max-count=20";

/// `policy` is the one that judges, if it can be read. `commit` is the one that is pushed.
pub fn is_protected(
    repo: &Repo,
    policy: Option<&Policy>,
    default_branch: Option<&str>,
    pushed: &PushedRef,
    commit: Option<ObjectId>,
) -> bool {
    let protects = |policy: &Policy| match pushed {
        PushedRef::Branch(branch) => policy.protects(branch, default_branch),
        PushedRef::Tag(tag) => policy.protects_tag(tag),
        PushedRef::Review(_) => false,
    };
    if let Some(policy) = policy {
        return protects(policy);
    }
    // No gate comes after the server's.
    if repo.is_bare() {
        return !matches!(pushed, PushedRef::Review(_));
    }

    // In a clone, someone else's mistake in the policy must not stop work on other branches.
    let stand_in = last_readable_policy(repo, commit).unwrap_or_default();
    let may_be_default = match (pushed, default_branch) {
        (PushedRef::Branch(branch), Some(default)) => branch == default,
        (PushedRef::Branch(_), None) => stand_in.protect.is_none(),
        _ => false,
    };
    may_be_default || protects(&stand_in)
}

/// In the history of `commit`, or else of HEAD.
fn last_readable_policy(repo: &Repo, commit: Option<ObjectId>) -> Option<Policy> {
    let tip = commit.or_else(|| repo.tip("HEAD"))?.to_string();
    let changes = repo.list_commits(&[MAX_VERSIONS, &tip, "--", FILE_NAME].map(str::to_owned));
    let changes = changes.or_log("list the versions of the policy")?;
    changes.iter().find_map(|commit| {
        config::definitions(repo, Some(&commit.to_string())).or_log("read an earlier policy")?
    })
}
