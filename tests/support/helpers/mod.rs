//! Helpers for the topics that have tests in both tiers. Each file is named after the test module
//! that it serves.

pub mod agent;
pub mod auditing;
pub mod checkouts;
pub mod child_process;
pub mod export;
pub mod fingerprint;
pub mod gates;
pub mod gits;
pub mod inputs;
pub mod judging;
pub mod manual;
pub mod replaying;
pub mod session;
pub mod sharing;
pub mod status;
pub mod team;
