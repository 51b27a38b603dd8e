//! The full tier: tests that need an outside tool, such as sshd, a test runner or a browser, and
//! slow stress tests. `tests/run` installs the tools and runs both tiers. After that, `cargo test
//! --test full` runs this one alone.

#[allow(dead_code, reason = "the other tier uses the rest")]
#[path = "../support/mod.rs"]
mod support;

mod agent;
mod allowed_signers;
mod auditing;
mod change;
mod change_cost;
mod checkouts;
mod child_process;
mod compatibility;
mod crashes;
mod detection;
mod disagreeing_runs;
mod early_exits;
mod export;
mod fingerprint;
mod following_hints;
mod forges;
mod gates;
mod git_config;
mod git_ownership;
mod head_moves;
mod hook_managers;
mod hosts;
mod inputs;
mod inputs_soundness;
mod judging;
mod manual;
mod more_runners;
mod outside_settings;
mod partial_runs;
mod random_histories;
mod replaying;
mod runners;
mod session;
mod setup;
mod sharing;
mod ssh_clients;
mod stale_builds;
mod status;
mod store;
mod story;
mod trust;
mod wrappers;

const TIER: support::Tier = support::Tier::Full;
