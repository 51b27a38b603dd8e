use super::show::Shown;
use crate::cli::{Terminal, render};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::text;
use crate::ops::import::{Countersigner, Imported, Intake};
use crate::ops::run::Runner;
use crate::sys::git::Repo;
use crate::trust::Authority;
use crate::worktree::Target;
use serde::Serialize;
use std::path::PathBuf;
use std::process::ExitCode;

/// Take in the receipts of an exported folder; nothing is run
///
/// With --sign, a CI job that holds the key vouches for the job that ran the checks and never saw it.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt import ../evidence\n  git receipt import ../evidence --sign --rev HEAD --policy origin/main"
)]
pub struct Args {
    /// A folder from `git receipt export`
    #[arg(value_name = "FOLDER", value_hint = clap::ValueHint::DirPath)]
    folder: PathBuf,
    /// Repeat its runs and replays under your own key
    #[arg(long, requires = "rev")]
    sign: bool,
    /// The only revision to sign for
    #[arg(long, requires = "sign")]
    rev: Option<String>,
    /// Take the checks and signers from this revision, and do not trust your own key
    #[arg(long, value_name = "REV")]
    policy: Option<String>,
}

#[derive(Serialize)]
struct Listed {
    outcome: Intake,
    #[serde(flatten)]
    shown: Shown,
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let authority = Authority::resolve(repo, args.policy.as_deref())?;
    let exports = crate::ops::import::unpack(&args.folder)?;
    let (imported, ruling) = match &args.rev {
        None => {
            let ruling = authority.current()?;
            (
                crate::ops::import::import(repo, &exports, terminal)?,
                ruling,
            )
        }
        Some(revision) => {
            let commit = repo.resolve(revision)?;
            let trust = authority
                .over(&Target::of_commit(repo, commit)?)?
                .map_err(|reason| {
                    Error::new(
                        ErrorCode::BadConfig,
                        reason.detail,
                        "name the revision that holds the policy with --policy",
                    )
                })?;
            let runner = Runner::new(repo, terminal);
            (
                Countersigner::new(runner.recorder()?, &trust, commit)?.countersign(&exports)?,
                Ok(trust),
            )
        }
    };
    let list = |Imported { signed, intake }| Listed {
        outcome: intake,
        shown: Shown::judged(signed, &ruling),
    };
    let listed: Vec<Listed> = imported.into_iter().rev().map(list).collect();
    terminal.report(&serde_json::json!({ "receipts": listed }), |page| {
        let new: Vec<&Shown> = listed
            .iter()
            .filter(|it| it.outcome != Intake::Known)
            .map(|it| &it.shown)
            .collect();
        new.iter().for_each(|shown| {
            render::log_entry(
                page,
                &shown.signed,
                &shown.judgement,
                shown.standing.as_ref(),
            )
        });
        let known = match listed.len() - new.len() {
            0 => String::new(),
            known => format!("; {known} already here"),
        };
        let verb = if args.sign {
            "Countersigned"
        } else {
            "Imported"
        };
        page.line(format!(
            "{verb} {}{known}.",
            text::count(new.len(), "new receipt")
        ));
    });
    Ok(ExitCode::SUCCESS)
}
