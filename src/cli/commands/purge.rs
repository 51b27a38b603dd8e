//! `git receipt purge`.
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::purge::{PurgeScope, Purged, purge};
use serde_json::json;
use std::process::ExitCode;

/// Remove logs and snapshots, here or on a remote; receipts stay
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt purge 7c1e09a4b2d3\n  \
        git receipt purge --all --remote origin")]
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

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let scope = if args.all {
        PurgeScope::All
    } else {
        PurgeScope::Receipts(args.names.clone())
    };
    let (removed, noun, place) = match purge(context, &scope, args.remote.as_deref())? {
        Purged::Here { files } => (files, "evidence file", "here".to_owned()),
        Purged::Remote { name, refs } => (refs, "evidence ref", format!("from {name}")),
    };
    terminal.report(&json!({ "removed": removed }), |page| {
        page.line(format!(
            "Removed {} {place}. The receipts stay.",
            text::count(removed, noun)
        ))
    });
    Ok(ExitCode::SUCCESS)
}
