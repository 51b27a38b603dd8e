//! git-receipt: signed, replayable evidence that a command ran on exactly these files.
//!
//! Imports only ever point down this list. See docs/architecture.md.

// Terminal
mod cli;
mod render;

// Use cases
mod activity;
mod agent;
mod audit;
mod export;
mod gate;
mod ladder;
mod lesson;
mod record;
mod replay;
mod session;
mod setup;
mod sync;

// State
mod checkout;
mod config;
mod evidence;
mod ledger;
mod store;
mod workspace;

// Edges
mod files;
mod git;
#[cfg(test)]
mod mutation;
mod platform;
mod process;
mod signing;

// Pure
mod claims;
mod error;
mod policy;
mod protocol;
mod receipt;
mod redact;
mod report;
mod text;
mod verdict;

fn main() -> std::process::ExitCode {
    cli::main()
}
