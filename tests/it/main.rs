//! Tests through the real binary, with real git, real sshd and real test runners, in sealed temp folders.

mod support;

mod activity;
mod agent;
mod auditing;
mod child_process;
mod compatibility;
mod crashes;
mod export;
mod fingerprint;
mod gates;
mod hosts;
mod interface;
mod judging;
mod ladder;
mod layers;
mod lessons;
mod manual;
mod newcomers;
mod recording;
mod repairing;
mod replaying;
mod runners;
mod session;
mod setup;
mod sharing;
mod snapshots;
mod story;
mod trust;
