//! `git receipt demo`.
use crate::cli::demo_script::{Step, demo};
use crate::cli::render::{BOLD, DIM};
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use anstream::{AutoStream, ColorChoice};
use serde_json::json;
use std::io;
use std::process::ExitCode;

/// Watch a false "done" get caught, fixed, signed and replayed, in a temp folder
///
/// It needs only git and sh, and touches nothing of yours.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git receipt demo")]
pub struct Args {}

const CLOSING: &str = "The temp folder is gone. In a project of yours: \
                       git receipt init --agent claude (or codex, gemini, cursor, copilot)";

pub fn run(terminal: &Terminal) -> Result<ExitCode> {
    let colour = if terminal.json {
        ColorChoice::Never
    } else {
        AutoStream::choice(&io::stdout())
    };

    let mut number = 0;
    let steps = demo(colour, &mut |step| {
        number += 1;
        if !terminal.json {
            show_step(terminal, number, step);
        }
    })?;

    terminal.report(&json!({ "steps": steps }), |page| page.line(CLOSING));
    Ok(ExitCode::SUCCESS)
}

fn show_step(terminal: &Terminal, number: usize, step: &Step) {
    terminal.report(&(), |page| {
        page.styled(&[(BOLD, &format!("{number}. {}", step.title))]);
        page.styled(&[(DIM, &format!("$ {}", step.command))]);
    });
    // This program printed that output, so control characters in it are escaped already.
    terminal.write(format!("{}\n", step.output).as_bytes());
}
