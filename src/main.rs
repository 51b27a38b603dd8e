//! git-receipt: signed, replayable evidence that a command ran on exactly these files.
//!
//! The folders are layers. docs/reference/architecture.md gives their order, and what each holds.

mod agent;
mod cli;
mod ecosystem;
mod model;
mod ops;
mod storage;
mod sys;
mod trust;
mod worktree;

fn main() -> std::process::ExitCode {
    cli::main()
}
