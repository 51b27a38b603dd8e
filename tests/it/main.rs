//! The quick tier, which plain `cargo test` runs: the real binary in sealed temp folders, with only
//! git and sh. A test that needs an outside tool, or that takes many seconds, belongs in
//! `tests/full`.

#[allow(dead_code, reason = "the other tier uses the rest")]
#[path = "../support/mod.rs"]
mod support;

mod agent;
mod auditing;
mod change;
mod check_keys;
mod child_process;
mod compatibility;
mod crashes;
mod detection;
mod disagreeing_runs;
mod earlier_hooks;
mod export;
mod filters;
mod fingerprint;
mod gates;
mod history;
mod hook_trial;
mod inputs;
mod interface;
mod jobs_and_ranges;
mod judging;
mod layers;
mod ledger;
mod left_out;
mod lessons;
mod manual;
mod newcomers;
mod one_answer;
mod one_answer_toolchains;
mod open_gates;
mod protected_refs;
mod publishing;
mod push_destinations;
mod recording;
mod repairing;
mod replaying;
mod report_files;
mod secrets;
mod separate_repository;
mod session;
mod setup;
mod sharing;
mod snapshots;
mod status;
mod store;
mod story;
mod trust;

const TIER: support::Tier = support::Tier::Quick;
