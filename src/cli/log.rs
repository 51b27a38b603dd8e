use super::show::Shown;
use super::{Terminal, warn_of_skipped};
use crate::config::Authority;
use crate::error::Result;
use crate::gate::list_receipts;
use crate::git::Repo;
use crate::render;
use crate::store::Store;
use std::process::ExitCode;

/// List receipts, newest first
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git receipt log -n 5\n  git receipt log main..HEAD")]
pub struct Args {
    /// Only those that cover this commit or these commits [default: those of the current branch]
    #[arg(value_name = "REV|RANGE", conflicts_with = "all")]
    revision: Option<String>,
    /// Every receipt, of any branch
    #[arg(long)]
    all: bool,
    /// No more than this many
    #[arg(short = 'n', long, value_name = "N")]
    max_count: Option<usize>,
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let commits = args.revision.as_deref().map(|spec| repo.resolve_range(spec)).transpose()?;
    let (store, ruling) = (Store::open(repo)?, Authority::resolve(repo, None)?.current()?);
    let (mut receipts, limit) = (Vec::new(), args.max_count.unwrap_or(usize::MAX));
    list_receipts(repo, &store, commits.as_deref(), args.all, &mut |signed| {
        receipts.push(Shown::judged(signed, &ruling));
        Ok(receipts.len() < limit)
    })?;
    receipts.truncate(limit);
    warn_of_skipped(&store, terminal);
    terminal.report_paged(&std::collections::BTreeMap::from([("receipts", &receipts)]), |page| {
        receipts
            .iter()
            .for_each(|shown| render::log_entry(page, &shown.signed, &shown.judgement, shown.standing.as_ref()));
        if receipts.is_empty() {
            page.line(if args.all {
                "No receipts. `git receipt run` makes one."
            } else {
                "No receipts here. `git receipt log --all` lists those of every branch."
            });
        }
    });
    Ok(ExitCode::SUCCESS)
}
