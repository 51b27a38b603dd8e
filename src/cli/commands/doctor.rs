//! `git receipt doctor`.
use crate::cli::render::{BAD, BOLD, GOOD, PLAIN};
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::ops::context::Context;
use crate::ops::doctor;
use std::process::ExitCode;

/// Check the set-up, here or on a replay host, and give the cure for each fault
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
    let findings = doctor::doctor(context, &args.host);
    let ok = findings.iter().all(|finding| finding.ok);
    terminal.report(
        &serde_json::json!({ "ok": ok, "findings": findings }),
        |page| {
            let mut rows = Vec::new();
            for finding in &findings {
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
                rows.extend(finding.cure.iter().map(|cure| {
                    vec![
                        (PLAIN, String::new()),
                        (PLAIN, String::new()),
                        (PLAIN, format!("next: {cure}")),
                    ]
                }));
            }
            page.table(&rows);
        },
    );
    Ok(ExitCode::from(u8::from(!ok)))
}
