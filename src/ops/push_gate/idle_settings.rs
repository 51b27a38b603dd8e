//! Holds the `[push]` table against the branches and tags that there are.

use super::updates::{PushedRef, RefUpdate};
use crate::model::error::OrLog;
use crate::model::policy::{FILE_NAME, IdlePattern, KnownRefs, Policy};
use crate::ops::context::Context;
use crate::sys::git::Repo;
use crate::trust::{Authority, config};
use crate::worktree::Target;

/// The entries that protect nothing in the working tree's file, or else in the policy that judges.
/// Each problem starts with the name of its file.
pub fn idle_settings_here(context: &Context) -> Vec<IdlePattern> {
    let repo = &context.repo;
    let found_in = |file: &str, policy: &Policy| {
        let mut idle = idle_settings(repo, policy, &[]);
        for entry in &mut idle {
            entry.problem = format!("{file}: {}", entry.problem);
        }
        idle
    };
    if let Some(Some(own)) =
        config::definitions(repo, None).or_log("read the working tree's policy")
    {
        let idle = found_in(FILE_NAME, &own);
        if !idle.is_empty() {
            return idle;
        }
    }
    let Some(authority) = context.authority().or_log("find the policy") else {
        return Vec::new();
    };
    let Some(policy) = policy_after(repo, &authority, &[]) else {
        return Vec::new();
    };
    let mut idle = found_in(&format!("the policy of {}", authority.name), &policy);
    for entry in &mut idle {
        entry.fix += ", and push that to the default branch";
    }
    idle
}

/// The entries of `policy` that protect nothing, once `updates` have been pushed.
fn idle_settings(repo: &Repo, policy: &Policy, updates: &[RefUpdate]) -> Vec<IdlePattern> {
    if policy.protect.is_none() && policy.protect_tags.is_empty() {
        return Vec::new();
    }
    let mut known = known_refs(repo);
    for (pushed, _) in updates.iter().filter_map(RefUpdate::pushed) {
        match pushed {
            PushedRef::Branch(branch) => known.branches.push(branch),
            PushedRef::Tag(tag) => known.tags.push(tag),
            PushedRef::Review(_) => {}
        }
    }
    policy.idle_patterns(&known)
}

/// Of the policy as it will be after the push, so that the push which fixes it is not warned of.
pub fn warn_of_idle_settings(context: &Context, authority: &Authority, updates: &[RefUpdate]) {
    let Some(policy) = policy_after(&context.repo, authority, updates) else {
        return;
    };
    for IdlePattern { problem, fix } in idle_settings(&context.repo, &policy, updates) {
        context.sink.warn(&format!("{FILE_NAME}: {problem}: {fix}"));
    }
}

fn policy_after(repo: &Repo, authority: &Authority, updates: &[RefUpdate]) -> Option<Policy> {
    let default = authority.default_branch.clone().map(PushedRef::Branch);
    let mut pushed = updates.iter().filter_map(RefUpdate::pushed);
    match pushed.find(|(name, _)| Some(name) == default.as_ref()) {
        Some((_, tip)) => {
            authority.proposed_by(&Target::of_commit(repo, tip).or_log("read a tip")?)
        }
        None => Some(
            authority
                .current()
                .or_log("read the policy")?
                .ok()?
                .policy
                .clone(),
        ),
    }
}

/// The branches are the remote's where any are known, since a local one may be long out of date.
fn known_refs(repo: &Repo) -> KnownRefs {
    let names_under = |prefix: &str| -> Vec<String> {
        let refs = repo
            .refs_under(prefix)
            .or_log("list refs")
            .unwrap_or_default();
        refs.iter()
            .map(|(name, _)| name[prefix.len()..].to_owned())
            .collect()
    };
    let remote = config::default_remote(repo).filter(|_| !repo.is_bare());
    let fetched =
        remote.and_then(|remote| Some((config::default_branch(repo, &remote)?.0, remote)));
    let (default_branch, mut branches) = match fetched {
        Some((default, remote)) => (
            Some(default),
            names_under(&format!("refs/remotes/{remote}/")),
        ),
        None => {
            let base = config::base_branch(repo).filter(|_| !repo.is_bare());
            let default = base.map(|(branch, _)| branch).or(repo.head().branch);
            (default, names_under("refs/heads/"))
        }
    };
    branches.extend(default_branch.clone());
    KnownRefs {
        default_branch,
        branches,
        tags: names_under("refs/tags/"),
        remotes: repo.remotes(),
    }
}
