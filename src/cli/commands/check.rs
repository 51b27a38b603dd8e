use crate::cli::render::{self, DIM, PLAIN};
use crate::cli::{Terminal, exit_code, places, warn_of_gaps};
use crate::model::error::Result;
use crate::ops::check::Judge;
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::trust::Authority;
use crate::worktree::Target;
use std::process::ExitCode;

/// Judge the stored receipts; nothing is run
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt check\n  git receipt check origin/main..HEAD --policy origin/main"
)]
pub struct Args {
    /// A commit, or a range for every commit in it [default: the working tree]
    #[arg(value_name = "REV|RANGE")]
    revision: Option<String>,
    /// Judge by this revision's checks and signers, and do not trust your own key
    #[arg(long, value_name = "REV")]
    policy: Option<String>,
    /// Only this check [default: all that are required]
    #[arg(long, value_name = "NAME")]
    check: Vec<String>,
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let targets = match &args.revision {
        Some(spec) => repo
            .resolve_range(spec)?
            .into_iter()
            .map(|commit| Target::of_commit(repo, commit))
            .collect::<Result<_>>()?,
        None => vec![Target::working(repo)?],
    };
    let (store, authority) = (
        Store::open(repo)?,
        Authority::resolve(repo, args.policy.as_deref())?,
    );
    let summary = Judge::new(repo, &store, &authority).judge(&targets, &args.check)?;
    warn_of_gaps(&store, terminal);
    terminal.report(&summary, |page| {
        render::summary(page, &summary, &places(repo, &targets));
        let (verdict, policy) = (
            summary.overall.verdict,
            format!("policy: {}", summary.policy),
        );
        match summary.checks.len() {
            0 | 1 => page.styled(&[(DIM, &policy)]),
            _ => page.styled(&[
                (render::verdict_style(verdict), verdict.name()),
                (PLAIN, " overall · "),
                (DIM, &policy),
            ]),
        }
    });
    // Freeing thousands of receipts one by one would take a tenth of the time.
    std::mem::forget(store);
    Ok(exit_code(summary.overall.verdict))
}
