use crate::agent::install::Agent;
use crate::cli::Terminal;
use crate::cli::render::{DOUBTFUL, GOOD, PLAIN};
use crate::model::error::Result;
use crate::ops::setup::{self, Outcome};
use crate::sys::git::Repo;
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

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let outcome = if args.undo {
        undo(repo, &args.agent)?
    } else {
        init(repo, args)?
    };
    terminal.report(&outcome, |page| {
        outcome
            .done
            .iter()
            .for_each(|step| page.styled(&[(GOOD, "✓ "), (PLAIN, step)]));
        if outcome.done.is_empty() {
            page.line(if args.undo {
                "There was nothing to undo."
            } else {
                "Everything was set up already."
            });
        }
        outcome
            .advice
            .iter()
            .for_each(|advice| page.styled(&[(DOUBTFUL, "! "), (PLAIN, advice)]));
        if !args.undo && !repo.is_bare() {
            page.line("Next: git receipt run");
        }
    });
    Ok(ExitCode::SUCCESS)
}

fn init(repo: &Repo, args: &Args) -> Result<Outcome> {
    let mut outcome = setup::init(repo, args.shared_hooks)?;
    args.agent
        .iter()
        .try_for_each(|agent| crate::agent::install::install(repo, *agent, &mut outcome))?;
    Ok(outcome)
}

fn undo(repo: &Repo, only: &[Agent]) -> Result<Outcome> {
    let mut outcome = if only.is_empty() {
        setup::undo(repo)?
    } else {
        Outcome::default()
    };
    for agent in Agent::ALL
        .into_iter()
        .filter(|agent| !repo.is_bare() && (only.is_empty() || only.contains(agent)))
    {
        match crate::agent::install::remove(repo, agent, &mut outcome) {
            Err(cause) if only.is_empty() => outcome.advice.push(cause.message),
            other => other?,
        }
    }
    Ok(outcome)
}
