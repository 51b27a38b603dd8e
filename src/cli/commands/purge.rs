use crate::cli::Terminal;
use crate::model::error::Result;
use crate::model::receipt::{Digest, Signed};
use crate::model::text;
use crate::ops::lookup::find_receipt;
use crate::ops::sync::{self, Remote};
use crate::storage::evidence::{Evidence, History};
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use std::process::ExitCode;

/// Remove logs and snapshots, here or on a remote; receipts stay
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt purge 7c1e09a4b2d3\n  git receipt purge --all --remote origin"
)]
pub struct Args {
    /// The receipts whose evidence is to go
    #[arg(value_name = "RECEIPT", required_unless_present = "all")]
    names: Vec<String>,
    /// All evidence
    #[arg(long, conflicts_with = "names")]
    all: bool,
    /// On this remote, and not here
    #[arg(long)]
    remote: Option<String>,
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let store = Store::open(repo)?;
    let receipts: Vec<Signed> = args
        .names
        .iter()
        .map(|name| find_receipt(repo, &store, Some(name)))
        .collect::<Result<_>>()?;
    let (removed, noun, place) = match args
        .remote
        .as_deref()
        .map(|address| Remote::new(repo, address))
    {
        Some(remote) => {
            let digests: Vec<Digest> = receipts
                .iter()
                .filter_map(|signed| signed.receipt.evidence)
                .collect();
            (
                sync::purge_remote_evidence(&remote, (!args.all).then_some(&digests))?,
                "ref",
                format!("from {}", remote.name()),
            )
        }
        None if args.all => (Evidence::of(repo).purge_all()?, "file", "here".to_owned()),
        None => {
            let edited = |signed: &Signed| {
                History::of(repo, &signed.receipt).map_or(0, |history| history.purge(repo))
            };
            let purge = |signed| edited(signed) + Evidence::of(repo).purge(&signed.receipt);
            (receipts.iter().map(purge).sum(), "file", "here".to_owned())
        }
    };
    terminal.report(&serde_json::json!({ "removed": removed }), |page| {
        page.line(format!(
            "Removed {} {place}. The receipts stay.",
            text::count(removed, &format!("evidence {noun}"))
        ));
    });
    Ok(ExitCode::SUCCESS)
}
