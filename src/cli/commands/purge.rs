//! `git receipt purge`.
use crate::cli::terminal::Terminal;
use crate::cli::values::parse_moment;
use crate::model::error::Result;
use crate::model::receipt::Timestamp;
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::purge::{PurgeScope, Purged, purge};
use serde_json::json;
use std::process::ExitCode;

/// Remove logs, snapshots and rollbacks' backups; receipts stay
///
/// A backup may be the only copy of a file that a rollback took away. A remote has no backups.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt purge 7c1e09a4b2d3\n  \
        git receipt purge --older-than 30d --remote origin")]
pub struct Args {
    /// The receipts whose evidence is to go
    #[arg(value_name = "RECEIPT", required_unless_present_any = ["all", "older_than"])]
    names: Vec<String>,
    /// All evidence, and every backup that a rollback has made
    #[arg(long, conflicts_with = "names")]
    all: bool,
    /// The evidence from before this date, or from more than this long ago
    #[arg(long, value_name = "WHEN", value_parser = parse_moment, conflicts_with_all = ["names", "all"])]
    older_than: Option<Timestamp>,
    /// On this remote, and not here
    #[arg(long)]
    remote: Option<String>,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let scope = if args.all {
        PurgeScope::All
    } else if let Some(cutoff) = args.older_than {
        PurgeScope::OlderThan(cutoff)
    } else {
        PurgeScope::Receipts(args.names.clone())
    };
    let (removed, what) = match purge(context, &scope, args.remote.as_deref())? {
        Purged::Here { files, backups } => {
            let mut what = format!("{} here", text::count(files, "evidence file"));
            if backups > 0 {
                what += &format!(
                    ", and {} that rollbacks had backed up",
                    text::count(backups, "file")
                );
            }
            (files + backups, what)
        }
        Purged::Remote { name, refs } => (
            refs,
            format!("{} from {name}", text::count(refs, "evidence ref")),
        ),
    };
    terminal.report(&json!({ "removed": removed }), |page| {
        page.line(format!("Removed {what}. The receipts stay."))
    });
    Ok(ExitCode::SUCCESS)
}
