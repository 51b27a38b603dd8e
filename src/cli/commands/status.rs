use crate::cli::{Terminal, render, warn_of_gaps};
use crate::model::error::{Error, Result};
use crate::ops::setup::hook;
use crate::ops::status::{Question, status};
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use crate::worktree::Target;
use std::process::ExitCode;

/// Show how far the work is: planned, implemented, validated, committed, pushed, deployed, accepted
///
/// Each rung has its own evidence, and none implies another. Nothing is run, and it always exits 0.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt status\n  git receipt status feature --task app-12 --remote"
)]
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

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    if let Some(name) = args
        .revision
        .as_ref()
        .filter(|name| args.remote && repo.remotes().contains(name))
    {
        return Err(Error::usage(
            format!("--remote takes no name, and `{name}` would be a revision"),
            "leave it out: the remote that `git push` would use is asked",
        ));
    }
    let base = args
        .base
        .as_deref()
        .map(|base| repo.resolve(base))
        .transpose()?;
    let (target, store) = (
        Target::named(repo, args.revision.as_deref())?,
        Store::open(repo)?,
    );
    let status = status(
        repo,
        &store,
        &target,
        &Question {
            task: args.task.clone(),
            base,
            ask_remote: args.remote,
        },
    )?;
    warn_of_gaps(&store, terminal);
    terminal.report(&status, |page| render::status::report(page, &status));
    hook::switched_off(repo)
        .iter()
        .for_each(|warning| terminal.warn(warning));
    Ok(ExitCode::SUCCESS)
}
