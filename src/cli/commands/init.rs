//! `git receipt init`.

use crate::agent::install;
use crate::agent::protocols::{Settings, all_settings};
use crate::cli::render::{DOUBTFUL, GOOD, PLAIN};
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::ops::context::Context;
use crate::ops::init::{Checks, SharedHooks, write_workflow};
use crate::ops::publish::ForgeKind;
use clap::builder::PossibleValue;
use std::process::ExitCode;
use std::sync::LazyLock;

/// Find the project's tests, and set up a key, .receipts.toml and the pre-push hook
///
/// It is safe to repeat, and keeps a .receipts.toml that exists. In a bare repository it
/// installs the pre-receive hook.
#[derive(clap::Args)]
#[command(after_help = examples())]
pub struct Args {
    /// Remove the hook and the git config again; every receipt stays
    #[arg(long)]
    undo: bool,
    /// Write a check for each package of a workspace, with the inputs that it needs
    #[arg(long, conflicts_with = "undo")]
    per_package: bool,
    /// Install the hook even where core.hooksPath shares the folder, as husky does
    #[arg(long, conflicts_with = "undo")]
    shared_hooks: bool,
    /// Also write a CI workflow that runs only what receipts do not prove
    #[arg(long, value_name = "FORGE", conflicts_with = "undo")]
    ci: Option<ForgeKind>,
    /// Also have this coding agent's "done" checked; with --undo, remove only that
    #[arg(long, value_name = "NAME")]
    agent: Vec<&'static Settings>,
}

impl clap::ValueEnum for ForgeKind {
    fn value_variants<'a>() -> &'a [Self] {
        &[Self::GitHub, Self::GitLab, Self::Gitea]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(match self {
            Self::GitHub => "github",
            Self::GitLab => "gitlab",
            Self::Gitea => "gitea",
        }))
    }
}

static AGENTS: LazyLock<Vec<&Settings>> = LazyLock::new(|| all_settings().collect());

impl clap::ValueEnum for &'static Settings {
    fn value_variants<'a>() -> &'a [Self] {
        &AGENTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.agent))
    }
}

fn examples() -> String {
    let agent = AGENTS[0].agent;
    format!(
        "Examples:\n  git receipt init\n  git receipt init --per-package\n  git receipt init --ci github\n  git receipt init --agent {agent}"
    )
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let shared_hooks = if args.shared_hooks {
        SharedHooks::Install
    } else {
        SharedHooks::Leave
    };
    let checks = if args.per_package {
        Checks::PerPackage
    } else {
        Checks::PerProject
    };
    let mut outcome = if args.undo {
        install::undo(context, &args.agent)?
    } else {
        install::init(context, checks, shared_hooks, &args.agent)?
    };

    if let Some(forge) = args.ci {
        write_workflow(context, forge, &mut outcome)?;
    }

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
        for check in &outcome.checks {
            if args.per_package {
                let place = match check.directory.as_str() {
                    "" => String::new(),
                    folder => format!(", in {folder}/"),
                };
                page.line(format!("`{}` runs `{}`{place}", check.name, check.run));
            } else {
                page.line(format!("Why `{}` runs that:", check.name));
            }
            for why in &check.why {
                page.line(format!("  {why}"));
            }
        }
        if !outcome.left_out.is_empty() {
            page.line("Left out:");
        }
        for note in &outcome.left_out {
            page.line(format!("  {}: {}", note.what, note.why));
        }
        for advice in &outcome.advice {
            page.styled(&[(DOUBTFUL, "! "), (PLAIN, advice)]);
        }
        if !args.undo && !context.repo.is_bare() {
            let reuse = if args.per_package { " --reuse" } else { "" };
            page.line(format!("Next: git receipt run{reuse}"));
        }
    });
    Ok(ExitCode::SUCCESS)
}
