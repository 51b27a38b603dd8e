//! `git receipt guard`.
use crate::agent::guard::{ToolClaim, guard};
use crate::cli::exit::exit_code;
use crate::cli::input::read_input;
use crate::cli::terminal::Terminal;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::text;
use crate::model::verdict::{Advice, Code, Situation, cure};
use crate::ops::context::Context;
use std::process::ExitCode;

/// Check a tool's claim to have changed a file
///
/// The claim comes on standard input as {"name": TOOL, "path": FILE}. It holds if the tool is
/// allowed, the path is inside the repository, and the bytes differ.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
        echo '{\"name\": \"write_file\", \"path\": \"src/a.rs\"}' | git receipt guard")]
pub struct Args {
    /// What the bytes must differ from [default: the agent's last recorded state, else HEAD]
    #[arg(long, value_name = "RECEIPT|REV")]
    since: Option<String>,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let claim = read_claim()?;
    let guarded = guard(context, &claim, args.since.as_deref())?;
    let verdict = guarded.judgement.verdict();
    let reasons = &guarded.judgement.reasons;
    terminal.report(&guarded, |page| {
        let path = guarded
            .path
            .as_ref()
            .map_or(claim.path.as_str(), |path| path.name());
        let Some(first) = reasons.first() else {
            return page.verdict(
                verdict,
                &claim.name,
                &format!("{path} differs from {}", guarded.since),
            );
        };
        page.verdict(verdict, &claim.name, path);
        page.grounds(reasons, &[]);
        let next = match first.code {
            Code::NameNotAllowlisted | Code::PathEscapesRoot => {
                cure(reasons, &Situation::default())
            }
            _ => None,
        };
        page.labelled("next", next.unwrap_or(Advice::MakeVisibleChange));
    });
    Ok(exit_code(verdict))
}

fn read_claim() -> Result<ToolClaim> {
    serde_json::from_str(&text::decode(&read_input()?)).map_err(|cause| {
        let cause = text::clip(&cause.to_string(), 200);
        Error::new(
            ErrorCode::BadInput,
            format!("the input is not a tool's claim: {cause}"),
            r#"pipe in one object, such as {"name": "write_file", "path": "a.txt"}"#,
        )
    })
}
