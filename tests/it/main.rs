//! Tests through the real binary, with real git, real sshd and real test runners, in sealed temp folders.

mod support;

mod agent;
mod child_process;
mod fingerprint;
mod gates;
mod hosts;
mod judging;
mod layers;
mod manual;
mod recording;
mod replaying;
mod runners;
mod session;
mod setup;
mod sharing;
mod story;
mod trust;
