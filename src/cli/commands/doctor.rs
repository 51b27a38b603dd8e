//! `git receipt doctor`.
use crate::agent::client_status::examine_clients;
use crate::cli::render::Page;
use crate::cli::render::{BAD, BOLD, GOOD, PLAIN};
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::ops::context::Context;
use crate::ops::doctor::{self, PartStatus};
use std::process::ExitCode;

/// Check the set-up, here or on a replay host, and say how to fix each fault
///
/// It exits 1 if anything is wrong.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git receipt doctor\n  git receipt doctor --host ci-box")]
pub struct Args {
    /// Check this host in place of this clone
    #[arg(long)]
    host: Vec<String>,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let mut findings = doctor::doctor(context, &args.host);
    if args.host.is_empty() && !context.repo.is_bare() {
        findings.extend(examine_clients(context));
    }
    let ok = findings.iter().all(|finding| finding.ok);
    terminal.report(
        &serde_json::json!({ "ok": ok, "findings": findings }),
        |page| report(page, &findings),
    );
    Ok(if ok {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn report(page: &mut Page, findings: &[PartStatus]) {
    let mut rows = Vec::new();
    for finding in findings {
        let mark = if finding.ok {
            (GOOD, "✓".to_owned())
        } else {
            (BAD, "✗".to_owned())
        };
        rows.push(vec![
            mark,
            (BOLD, finding.name.clone()),
            (PLAIN, finding.detail.clone()),
        ]);
        if let Some(cure) = &finding.cure {
            let blank = (PLAIN, String::new());
            rows.push(vec![blank.clone(), blank, (PLAIN, format!("next: {cure}"))]);
        }
    }
    page.table(&rows);
}
