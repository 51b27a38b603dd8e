//! `git receipt status`.
use crate::cli::render;
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::ops::context::Context;
use crate::ops::init::hooks;
use crate::ops::status::{Question, status};
use std::process::ExitCode;

/// Show how far the work is: tested, committed, pushed and more
///
/// The seven stages are planned, implemented, validated, committed, pushed, deployed and accepted.
/// Each has its own evidence, and none implies another. Nothing is run, and it always exits 0.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt status\n  \
        git receipt status feature --task app-12 --remote")]
pub struct Args {
    /// [default: the working tree]
    #[arg(value_name = "REV")]
    revision: Option<String>,
    /// The task that this work is for [default: from `run --task`, or a `Task:` commit trailer]
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// What the work is a change to [default: where it left the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Ask the remote what it has now, and do not go by the last fetch
    #[arg(long)]
    remote: bool,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let question = Question {
        revision: args.revision.clone(),
        task: args.task.clone(),
        base: args.base.clone(),
        ask_remote: args.remote,
    };
    let status = status(context, &question)?;
    terminal.report(&status, |page| render::status::report(page, &status));
    hooks::warn_if_switched_off(context);
    Ok(ExitCode::SUCCESS)
}
