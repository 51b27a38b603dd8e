use crate::cli::Terminal;
use crate::model::error::{Error, Result};
use crate::model::receipt::{Kind, Receipt, Timestamp};
use crate::model::text;
use crate::model::verdict::{Code, Standing};
use crate::ops::check::Judge;
use crate::ops::record;
use crate::ops::run::Runner;
use crate::storage::evidence::Bundle;
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::trust::Authority;
use crate::worktree::Target;
use std::process::ExitCode;

/// Sign, as a person, that you accept these files or excuse a gap in their evidence
///
/// It takes a key with the `human` role in the policy, and holds for exactly this tree.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt accept\n  git receipt accept feature --check test --waive check-changed"
)]
pub struct Args {
    /// [default: the working tree]
    #[arg(value_name = "REV")]
    revision: Option<String>,
    /// Excuse this PARTIAL reason, in place of accepting the work
    #[arg(long, value_name = "CODE", value_parser = Code::gap_named)]
    waive: Vec<Code>,
    /// The check that the waiver is for [default: each that has that reason]
    #[arg(long, value_name = "NAME", requires = "waive")]
    check: Vec<String>,
    /// What you accept, or why the gap is excused
    #[arg(long, value_name = "TEXT")]
    claim: Option<String>,
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let target = Target::named(repo, args.revision.as_deref())?;
    let (store, authority) = (Store::open(repo)?, Authority::resolve(repo, None)?);
    let trust = authority
        .over(&target)?
        .map_err(|reason| Error::usage(reason.detail, "see `git receipt doctor`"))?;
    let runner = Runner::new(repo, terminal);
    let recorder = runner.recorder()?;
    if !matches!(
        trust
            .policy
            .standing(recorder.key.public(), Some(Timestamp::now()), None),
        Standing::Listed { human: true, .. }
    ) {
        let message = format!(
            "your key does not have the `human` role in the policy ({})",
            authority.name
        );
        return Err(Error::usage(
            message,
            "ask someone whose key has, or get `git receipt key trust NAME --human` merged",
        ));
    }

    let waives: Vec<String> = args
        .waive
        .iter()
        .map(|code| code.name().to_owned())
        .collect();
    let mut checks = vec![None];
    if !waives.is_empty() {
        let judged = Judge::new(repo, &store, &authority)
            .judge(std::slice::from_ref(&target), &args.check)?
            .checks
            .into_iter();
        let wanted = judged.filter(|check| {
            !args.check.is_empty()
                || check
                    .reasons
                    .iter()
                    .any(|reason| args.waive.contains(&reason.code))
        });
        checks = wanted.map(|check| check.name).collect();
    }
    if checks.is_empty() {
        return Err(Error::usage(
            format!(
                "no check on these files has the reason {}",
                waives.join(" or ")
            ),
            "see `git receipt check`, or name one with --check",
        ));
    }
    let claim = args.claim.as_deref().map(record::masker());
    let issue = |check| {
        recorder.issue(
            Receipt {
                check,
                waives: waives.clone(),
                claim: claim.clone(),
                ..recorder.statement(Kind::Acceptance, &target)
            },
            Bundle::default(),
        )
    };
    let issued = checks.into_iter().map(issue).collect::<Result<Vec<_>>>()?;

    let ids: Vec<_> = issued.iter().map(|signed| signed.id()).collect();
    terminal.report(
        &serde_json::json!({ "tree": target.tree.to_string(), "receipts": ids }),
        |page| {
            for signed in &issued {
                let what = signed
                    .receipt
                    .check
                    .as_ref()
                    .map_or("Accepted".to_owned(), |check| {
                        format!("Waived {} for {check} on", waives.join(", "))
                    });
                page.line(format!(
                    "{what} tree {} · receipt {}",
                    text::short(&signed.receipt.workspace_before),
                    signed.id().short()
                ));
            }
        },
    );
    Ok(ExitCode::SUCCESS)
}
