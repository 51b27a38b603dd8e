//! Finds edits to the policy file that change what a pass means.

use crate::model::error::OrLog;
use crate::model::ids::ObjectId;
use crate::model::policy::{Check, FILE_NAME, Policy};
use crate::sys::git::Repo;
use crate::trust::config;

/// `used` are the checks that the claim rests on.
pub fn edits(repo: &Repo, base_tree: ObjectId, policy: &Policy, used: &[Check]) -> Vec<String> {
    let Some(before) = committed_policy(repo, base_tree) else {
        return Vec::new();
    };

    let mut signs = Vec::new();
    for old in &before.checks {
        signs.extend(edit_to_check(old, policy, used));
    }
    if before.agent != policy.agent {
        signs.push(format!("[agent] edited in {FILE_NAME}"));
    }
    signs
}

fn committed_policy(repo: &Repo, tree: ObjectId) -> Option<Policy> {
    let parsed =
        config::read_committed(repo, tree, "the base").or_log("read the base's policy")??;
    // A policy that needs a later version cannot be compared.
    parsed.understood().ok()
}

fn edit_to_check(old: &Check, policy: &Policy, used: &[Check]) -> Option<String> {
    let name = &old.name;
    let Some(new) = policy.check(name) else {
        return Some(format!("the check `{name}` removed"));
    };
    if old.required && !new.required {
        return Some(format!("the check `{name}` made optional"));
    }

    if !used.iter().any(|check| check.name == *name) {
        return None;
    }
    if new.definition != old.definition {
        return Some(format!(
            "`{name}` was {} and is now {}",
            old.definition.describe(),
            new.definition.describe()
        ));
    }
    if !have_same_limits(old, new) {
        return Some(format!("the limits of `{name}` edited"));
    }
    None
}

fn have_same_limits(old: &Check, new: &Check) -> bool {
    old.rules.min_tests == new.rules.min_tests
        && old.rules.max_skipped == new.rules.max_skipped
        && old.rules.quarantine == new.rules.quarantine
        && old.rules.platforms == new.rules.platforms
        && old.rules.excused.len() == new.rules.excused.len()
}
