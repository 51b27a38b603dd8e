//! `git receipt init`.
use crate::agent::install::{self, Agent};
use crate::cli::render::{DOUBTFUL, GOOD, PLAIN};
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::ops::context::Context;
use crate::ops::init::SharedHooks;
use std::process::ExitCode;

/// Set up a key, .receipts.toml, the pre-push hook and the fetch refspec
///
/// It is safe to repeat, and keeps a .receipts.toml that exists. In a bare repository it installs the pre-receive hook.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git receipt init\n  git receipt init --agent claude")]
pub struct Args {
    /// Remove the hook and the git config again; every receipt stays
    #[arg(long)]
    undo: bool,
    /// Install the hook even where core.hooksPath shares the folder, as husky does
    #[arg(long, conflicts_with = "undo")]
    shared_hooks: bool,
    /// Also have this coding agent's "done" checked; with --undo, remove only that
    #[arg(long, value_name = "NAME")]
    agent: Vec<Agent>,
}

impl clap::ValueEnum for Agent {
    fn value_variants<'a>() -> &'a [Self] {
        &Self::ALL
    }

    fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
        Some(clap::builder::PossibleValue::new(match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }))
    }
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let shared_hooks = if args.shared_hooks {
        SharedHooks::Install
    } else {
        SharedHooks::Leave
    };
    let outcome = if args.undo {
        install::undo(context, &args.agent)?
    } else {
        install::init(context, shared_hooks, &args.agent)?
    };
    terminal.report(&outcome, |page| {
        for step in &outcome.done {
            page.styled(&[(GOOD, "✓ "), (PLAIN, step)]);
        }
        if outcome.done.is_empty() {
            page.line(if args.undo {
                "There was nothing to undo."
            } else {
                "Everything was set up already."
            });
        }
        for advice in &outcome.advice {
            page.styled(&[(DOUBTFUL, "! "), (PLAIN, advice)]);
        }
        if !args.undo && !context.repo.is_bare() {
            page.line("Next: git receipt run");
        }
    });
    Ok(ExitCode::SUCCESS)
}
