//! `git receipt show`.
use crate::agent::session;
use crate::cli::render;
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::show::{self, Attachment, Details};
use serde_json::json;
use std::io::IsTerminal;
use std::process::ExitCode;

/// Show one receipt, the output that it recorded, or what it changed
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt show\n  \
        git receipt show 7c1e09a4b2d3 --output\n  \
        git receipt show --diff")]
pub struct Args {
    /// An id or its start, or a commit for its newest receipt [default: the newest on this branch]
    #[arg(value_name = "RECEIPT|REV")]
    name: Option<String>,
    /// Print the stored log, fetching it if it was shared
    #[arg(long)]
    output: bool,
    /// Print what the session or the run changed, as a patch
    #[arg(long, conflicts_with = "output")]
    diff: bool,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    session::warn_of_open_turn(context);
    let name = args.name.as_deref();
    if args.output {
        print_bytes(&show::output(context, name)?, "output", terminal);
    } else if args.diff {
        print_bytes(&show::diff(context, name)?, "diff", terminal);
    } else {
        print_details(&show::details(context, name)?, terminal);
    }
    Ok(ExitCode::SUCCESS)
}

fn print_details(details: &Details, terminal: &Terminal) {
    let Details {
        judged,
        history,
        rollbacks,
    } = details;
    let mut report = json!(judged);
    if judged.signed.receipt.session.is_some() {
        report["actions"] = json!(history.as_ref().map(|history| &history.actions));
        report["unaccounted"] = json!(history.as_ref().map(|history| &history.changes.edits));
    }
    if !rollbacks.is_empty() {
        report["rollbacks"] = json!(rollbacks);
    }
    terminal.report_paged(&report, |page| {
        render::receipt_details(page, judged);
        render::timeline(page, &judged.signed, history.as_ref());
        for id in rollbacks {
            page.line(format!(
                "Rolled back, in whole or in part, by receipt {}.",
                id.short()
            ));
        }
    });
}

/// `key` holds them under `--json`.
fn print_bytes(attachment: &Attachment, key: &str, terminal: &Terminal) {
    let Attachment { receipt, bytes } = attachment;
    if terminal.json {
        terminal.report(
            &json!({ "id": receipt, key: text::decode_output(bytes) }),
            |_| (),
        );
    } else if std::io::stdout().is_terminal() {
        // They may be someone else's, and must not steer this terminal.
        terminal.write_paged(&anstream::adapter::strip_bytes(bytes).into_vec());
    } else {
        terminal.write(bytes);
    }
}
