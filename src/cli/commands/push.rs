use crate::cli::Terminal;
use crate::model::error::{Error, Result};
use crate::model::receipt::{Digest, Receipt, Signed};
use crate::model::text;
use crate::ops::lookup::find_receipt;
use crate::ops::sync;
use crate::storage::ledger::Ledger;
use crate::storage::receipts::{Catalog, Store};
use crate::sys::git::Repo;
use serde_json::json;
use std::process::ExitCode;

/// How many of this clone's latest receipts a bare `--evidence` covers. Each is a ref that every fetch is told of.
const RECENT: usize = 100;

/// Send receipts to a remote; `git push` does this by itself
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt push\n  git receipt push --evidence --only 7c1e09a4b2d3"
)]
pub struct Args {
    /// A remote or an address [default: git config receipt.remote]
    remote: Option<String>,
    /// Also share the logs and uncommitted files of this clone's last 100 receipts
    #[arg(long)]
    evidence: bool,
    /// Share the evidence of this receipt only
    #[arg(long, value_name = "RECEIPT", requires = "evidence")]
    only: Vec<String>,
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let store = Store::open(repo)?;
    // Git would take `sha256:…` for an SSH address.
    if let Some(name) = args
        .remote
        .as_ref()
        .filter(|name| Digest::typed_prefix(name).is_some() && !repo.remotes().contains(name))
        && Catalog::open(&store)?.find(name)?.is_some()
    {
        let hint = format!(
            "`git receipt push` sends all receipts; add `--evidence --only {name}` for its evidence"
        );
        return Err(Error::usage(
            format!("`{name}` is a receipt, not a remote"),
            hint,
        ));
    }
    let mut shared: Vec<Receipt> = args
        .only
        .iter()
        .map(|name| Ok(*find_receipt(repo, &store, Some(name))?.receipt))
        .collect::<Result<_>>()?;
    if args.evidence && shared.is_empty() {
        shared.extend(
            Ledger::of(repo)
                .finishes()
                .take(RECENT)
                .filter_map(|finish| Some(*Signed::open(finish.line).ok()?.receipt)),
        );
    }
    let mut sent = Vec::new();
    for remote in sync::remotes(repo, args.remote.as_deref())?
        .into_iter()
        .flat_map(sync::Remote::destinations)
    {
        sent.push((
            remote.push(&[], true)?,
            if args.evidence {
                sync::push_evidence(&remote, &shared)?
            } else {
                0
            },
        ));
    }
    let remotes: Vec<_> = sent.iter().map(|(transfer, evidence)| json!({ "remote": transfer.remote, "new_receipts": transfer.receipts, "evidence": evidence })).collect();
    terminal.report(&json!({ "remotes": remotes }), |page| {
        for (transfer, evidence) in &sent {
            let with = if args.evidence {
                format!(", and the evidence of {}", text::count(*evidence, "run"))
            } else {
                String::new()
            };
            page.line(format!(
                "Sent {} to {}{with}.",
                transfer.counted(),
                transfer.remote
            ));
        }
    });
    Ok(ExitCode::SUCCESS)
}
