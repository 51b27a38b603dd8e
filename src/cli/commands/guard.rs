use crate::cli::{Terminal, exit_code};
use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::text;
use crate::model::verdict::{Situation, cure};
use crate::ops::lookup::{Named, find_named};
use crate::storage::receipts::Store;
use crate::sys::git::{ObjectId, Repo};
use crate::trust::Authority;
use std::process::ExitCode;

/// Check a tool's claim to have changed a file
///
/// The claim comes on standard input as {"name": TOOL, "path": FILE}. It holds if the tool is allowed, the path is
/// inside the repository, and the bytes differ.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  echo '{\"name\": \"write_file\", \"path\": \"src/a.rs\"}' | git receipt guard"
)]
pub struct Args {
    /// What the bytes must differ from [default: the agent's last recorded state, else HEAD]
    #[arg(long, value_name = "RECEIPT|REV")]
    since: Option<String>,
}

#[derive(serde::Deserialize)]
struct Claim {
    name: String,
    path: String,
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let input = super::hook::read_input()?;
    let claim = serde_json::from_str::<Claim>(&text::decode(&input)).map_err(|cause| {
        let message = format!(
            "the input is not a tool's claim: {}",
            text::clip(&cause.to_string(), 200)
        );
        Error::new(
            ErrorCode::BadInput,
            message,
            r#"pipe in one object, such as {"name": "write_file", "path": "a.txt"}"#,
        )
    })?;
    let since = args
        .since
        .as_deref()
        .map(|name| tree_named(repo, name))
        .transpose()?;
    let trust = Authority::resolve(repo, None)?
        .current()?
        .map_err(|reason| {
            Error::new(
                ErrorCode::BadConfig,
                reason.detail,
                "see `git receipt doctor`",
            )
        })?;
    let path = std::env::current_dir()
        .during("read the current directory")?
        .join(&claim.path);
    let guarded = crate::agent::guard::guard(repo, &trust.policy.agent, &claim.name, &path, since)?;

    let (verdict, reasons) = (guarded.judgement.verdict(), &guarded.judgement.reasons);
    terminal.report(&guarded, |page| {
        let path = guarded.path.as_ref().unwrap_or(&claim.path);
        let seen = if reasons.is_empty() {
            format!("{path} differs from {}", guarded.since)
        } else {
            path.clone()
        };
        page.verdict(verdict, &claim.name, &seen);
        page.grounds(reasons, &[]);
        let mend = "make the change to a file that git sees, or drop the claim".to_owned();
        let of_guard = |code| {
            matches!(
                code,
                crate::model::verdict::Code::NameNotAllowlisted
                    | crate::model::verdict::Code::PathEscapesRoot
            )
        };
        if let Some(first) = reasons.first() {
            page.labelled(
                "next",
                cure(reasons, &Situation::default())
                    .filter(|_| of_guard(first.code))
                    .unwrap_or(mend),
            );
        }
    });
    Ok(exit_code(verdict))
}

/// The files of a commit, or those that a receipt ended with.
fn tree_named(repo: &Repo, name: &str) -> Result<(ObjectId, String)> {
    match find_named(repo, &Store::open(repo)?, name)? {
        Named::Commit(commit) => Ok((repo.commit(commit)?.tree, name.to_owned())),
        Named::Receipt(signed) => {
            let name = format!("receipt {}", signed.id().short());
            let tree = repo
                .format()
                .parse(&signed.receipt.workspace_after)
                .filter(|tree| repo.entries(*tree).is_ok());
            let missing = format!("the files of {name} are not here");
            Ok((
                tree.ok_or_else(|| {
                    Error::new(ErrorCode::EvidenceMissing, missing, "name a commit instead")
                })?,
                name,
            ))
        }
    }
}
