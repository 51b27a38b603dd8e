//! `git receipt show`.
use crate::agent::session;
use crate::agent::whole_session::WholeSession;
use crate::cli::render;
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::model::text;
use crate::ops::check::JudgedReceipt;
use crate::ops::context::Context;
use crate::ops::show::{self, Attachment, Details};
use crate::storage::evidence::History;
use serde_json::{Value, json};
use std::io::IsTerminal;
use std::process::ExitCode;

/// Show one receipt, the output that it recorded, or what it changed
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt show\n  \
        git receipt show 7c1e09a4b2d3 --output\n  \
        git receipt show --diff\n  \
        git receipt show --session")]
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
    /// Show every turn of an agent's session, by its id or its start [default: the latest]
    #[arg(long, value_name = "ID", num_args = 0..=1, default_missing_value = "")]
    #[arg(conflicts_with_all = ["name", "output", "diff"])]
    session: Option<String>,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    session::warn_of_open_turn(context);
    let name = args.name.as_deref();
    if let Some(id) = &args.session {
        print_session(&WholeSession::find(context, id)?, terminal);
    } else if args.output {
        print_bytes(&show::output(context, name)?, "output", terminal);
    } else if args.diff {
        print_bytes(&show::diff(context, name)?, "diff", terminal);
    } else {
        print_details(&show::details(context, name)?, terminal);
    }
    Ok(ExitCode::SUCCESS)
}

fn print_session(session: &WholeSession, terminal: &Terminal) {
    let mut turns = Vec::new();
    for turn in &session.turns {
        let mut entry = receipt_json(&turn.judged, turn.history.as_ref());
        entry["bounces"] = turn
            .bounces
            .iter()
            .map(|bounce| json!(bounce.id()))
            .collect();
        turns.push(entry);
    }
    let mut report = json!(session.verdict());
    report["session"] = json!(session.id);
    report["turns"] = json!(turns);
    terminal.report_paged(&report, |page| render::whole_session(page, session));
}

fn receipt_json(judged: &JudgedReceipt, history: Option<&History>) -> Value {
    let mut report = json!(judged);
    if judged.signed.receipt.session.is_some() {
        report["actions"] = json!(history.map(|history| &history.actions));
        report["unaccounted"] = json!(history.map(|history| &history.changes.edits));
    }
    report
}

fn print_details(details: &Details, terminal: &Terminal) {
    let Details {
        judged,
        history,
        rollbacks,
        change,
    } = details;
    let mut report = receipt_json(judged, history.as_ref());
    if !rollbacks.is_empty() {
        report["rollbacks"] = json!(rollbacks);
    }
    if let Some(change) = change {
        report["change"] = json!(change);
    }
    terminal.report_paged(&report, |page| {
        render::receipt_details(page, judged);
        render::timeline(page, &judged.signed, history.as_ref());
        if let Some(change) = change {
            page.line("");
            render::change(page, change);
        }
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
