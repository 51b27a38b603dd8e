use super::Terminal;
use crate::error::Result;
use crate::git::Repo;
use crate::render::{DOUBTFUL, GOOD, PLAIN};
use crate::setup;
use std::process::ExitCode;

/// Set up a key, .receipts.toml, the pre-push hook and the fetch refspec
///
/// It is safe to repeat, and keeps a .receipts.toml that exists. In a bare repository it installs the pre-receive hook.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git receipt init")]
pub struct Args {
    /// Remove the hook and the git config again; every receipt stays
    #[arg(long)]
    undo: bool,
    /// Install the hook even where core.hooksPath shares the folder, as husky does
    #[arg(long, conflicts_with = "undo")]
    shared_hooks: bool,
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let outcome = if args.undo { setup::undo(repo)? } else { setup::init(repo, args.shared_hooks)? };
    terminal.report(&outcome, |page| {
        outcome.done.iter().for_each(|step| page.styled(&[(GOOD, "✓ "), (PLAIN, step)]));
        if outcome.done.is_empty() {
            page.line(if args.undo { "There was nothing to undo." } else { "Everything was set up already." });
        }
        outcome.advice.iter().for_each(|advice| page.styled(&[(DOUBTFUL, "! "), (PLAIN, advice)]));
        if !args.undo && !repo.is_bare() {
            page.line("Next: git receipt run");
        }
    });
    Ok(ExitCode::SUCCESS)
}
