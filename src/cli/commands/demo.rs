//! `git receipt demo`.
use crate::cli::render::{BOLD, DIM, Page};
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use anstream::{AutoStream, ColorChoice};
use std::process::ExitCode;

/// Watch a false "done" get caught, fixed, signed and replayed, in a temp folder
///
/// It needs only git and sh, and touches nothing of yours.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git receipt demo")]
pub struct Args {}

pub fn run(terminal: &Terminal) -> Result<ExitCode> {
    let colour = !terminal.json && AutoStream::choice(&std::io::stdout()) != ColorChoice::Never;
    let mut number = 0;
    let steps = crate::cli::demo_script::demo(colour, &mut |step| {
        number += 1;
        if !terminal.json {
            terminal.report(&(), |page| {
                page.styled(&[(BOLD, &format!("{number}. {}", step.title))]);
                page.styled(&[(DIM, &format!("$ {}", step.command))]);
            });
            // This is our own output, made safe already.
            terminal.write(format!("{}\n", step.output).as_bytes());
        }
    })?;
    terminal.report(&serde_json::json!({ "steps": steps }), |page: &mut Page| {
        page.line("The temp folder is gone. In a project of yours: git receipt init --agent claude (or codex)");
    });
    Ok(ExitCode::SUCCESS)
}
