//! `git receipt audit`.
use crate::cli::render;
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::ops::audit::{audit, repair};
use crate::ops::context::Context;
use indicatif::{ProgressBar, ProgressStyle};
use std::cell::Cell;
use std::process::ExitCode;

/// Check that no stored receipt or log is damaged, forged or missing
///
/// Exits 1 if anything failed, 3 if something is only unverifiable, and 0 otherwise.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git receipt audit\n  git receipt audit --repair")]
pub struct Args {
    /// First rebuild the refs and notes from whichever copy survives; nothing is deleted
    #[arg(long)]
    repair: bool,
    /// Trust this revision's signers, and not your own key
    #[arg(long, value_name = "REV")]
    policy: Option<String>,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let context = &context.with_policy(args.policy.as_deref());
    let style = ProgressStyle::with_template("{msg:8} {wide_bar} {percent:>3}%");
    let bar =
        ProgressBar::new(1).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let shown_stage = Cell::new("");
    let progress = |stage, done, total| {
        if shown_stage.replace(stage) != stage || done == 0 {
            bar.set_length(total);
            bar.set_message(stage);
        }
        bar.set_position(done);
    };
    let outcome = if args.repair {
        repair(context, &progress)
    } else {
        audit(context, &progress)
    };
    bar.finish_and_clear();

    let audit = outcome?;
    terminal.report(&audit, |page| render::audit::report(page, &audit));
    Ok(ExitCode::from(match (audit.failed, audit.unverifiable) {
        (1.., _) => 1,
        (_, 1..) => 3,
        _ => 0,
    }))
}
