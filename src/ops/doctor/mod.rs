//! `doctor`: looks at each part of the set-up, and gives the cure for what is wrong.

mod gates;
mod host;
mod inputs;
mod part;
mod policy;
mod repository;

pub use part::PartStatus;

use crate::ops::context::Context;

/// Examines these replay hosts, or this repository if there is none.
pub fn doctor(context: &Context, hosts: &[String]) -> Vec<PartStatus> {
    if !hosts.is_empty() {
        return hosts
            .iter()
            .flat_map(|name| host::examine_host(context, name))
            .collect();
    }
    let mut parts = vec![PartStatus::of("git", repository::git_version())];
    if context.repo.is_bare() {
        parts.push(PartStatus::of("policy", policy::server_policy(context)));
        parts.extend(gates::examine_gates(context));
    } else {
        parts.push(PartStatus::of("key", policy::key(context)));
        parts.push(PartStatus::of("policy", policy::policy(context)));
        parts.extend(inputs::examine_inputs(&context.repo));
        parts.extend(gates::examine_gates(context));
        parts.push(PartStatus::of("refspec", repository::refspec(context)));
        parts.extend(repository::trial_push(context).map(|it| PartStatus::of("push", it)));
    }
    parts.push(PartStatus::of("store", repository::store(context)));
    parts
}
