use crate::agent::session;
use crate::cli::{Terminal, render, warn_of_gaps};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::receipt::{Signed, Timestamp};
use crate::model::verdict::{Judgement, Standing};
use crate::ops::check::judge_receipt;
use crate::ops::lookup::find_receipt;
use crate::ops::sync;
use crate::storage::evidence::{Evidence, History, LOG};
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use crate::trust::{Authority, Ruling};
use serde::{Serialize, Serializer};
use serde_json::json;
use std::io::IsTerminal;
use std::process::ExitCode;

/// Show one receipt, the output that it recorded, or what it changed
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt show\n  git receipt show 7c1e09a4b2d3 --output\n  git receipt show --diff"
)]
pub struct Args {
    /// An id or its start, or a commit for its newest receipt [default: the newest on this branch]
    #[arg(value_name = "RECEIPT|REV")]
    name: Option<String>,
    /// Print the stored log, fetching it if it was shared
    #[arg(long)]
    output: bool,
    /// Print what the session or the run changed, as a patch
    #[arg(long, conflicts_with = "output")]
    diff: bool,
}

/// A receipt with its verdict, as `show` and `log` give it.
pub struct Shown {
    pub signed: Signed,
    pub judgement: Judgement,
    pub standing: Option<Standing>,
}

impl Shown {
    pub fn judged(signed: Signed, ruling: &Ruling) -> Self {
        let standing = ruling.as_ref().ok().map(|trust| trust.standing(&signed));
        Self {
            judgement: judge_receipt(&signed, ruling, Timestamp::now()),
            standing,
            signed,
        }
    }
}

impl Serialize for Shown {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Judgement {
            reasons,
            limitations,
        } = &self.judgement;
        json!({ "id": self.signed.id(), "receipt": self.signed.fields(), "verdict": self.judgement.verdict(), "reasons": reasons, "limitations": limitations })
            .serialize(serializer)
    }
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let store = Store::open(repo)?;
    let signed = find_receipt(repo, &store, args.name.as_deref());
    warn_of_gaps(&store, terminal);
    session::open_turn_notice(repo)
        .iter()
        .for_each(|notice| terminal.warn(notice));
    let signed = signed?;
    if args.output {
        print_log(repo, &signed, terminal)?;
    } else if args.diff {
        print_bytes(&signed, "diff", &History::patch(repo, &signed)?, terminal);
    } else {
        print_details(
            repo,
            &Shown::judged(signed, &Authority::resolve(repo, None)?.current()?),
            terminal,
        );
    }
    Ok(ExitCode::SUCCESS)
}

fn print_details(repo: &Repo, shown: &Shown, terminal: &Terminal) {
    let (receipt, mut report) = (&shown.signed.receipt, json!(shown));
    let shared = || sync::fetch_evidence(repo, receipt).map(|bundle| History::in_bundle(&bundle));
    let history = receipt
        .session
        .as_ref()
        .and_then(|_| History::of(repo, receipt).or_else(shared));
    if receipt.session.is_some() {
        report["actions"] = json!(history.as_ref().map(|history| &history.actions));
        report["unaccounted"] = json!(history.as_ref().map(|history| &history.changes.edits));
    }
    let rollbacks = History::rollbacks(repo, &shown.signed);
    if !rollbacks.is_empty() {
        report["rollbacks"] = json!(rollbacks);
    }
    terminal.report_paged(&report, |page| {
        render::receipt_details(
            page,
            &shown.signed,
            &shown.judgement,
            shown.standing.as_ref(),
        );
        render::timeline(page, &shown.signed, history.as_ref());
        rollbacks.iter().for_each(|id| {
            page.line(format!(
                "Rolled back, in whole or in part, by receipt {}.",
                id.short()
            ))
        });
    });
}

fn print_log(repo: &Repo, signed: &Signed, terminal: &Terminal) -> Result<()> {
    if signed.receipt.session.is_some() {
        let message = format!(
            "receipt {} is of a session, which has no output",
            signed.id().short()
        );
        return Err(Error::usage(
            message,
            "--diff prints what it changed; `git receipt log` lists the runs",
        ));
    }
    let bundle = Evidence::of(repo)
        .bundle(&signed.receipt)
        .or_else(|| sync::fetch_evidence(repo, &signed.receipt));
    let log = bundle.and_then(|mut bundle| bundle.parts.remove(LOG)).ok_or_else(|| {
        let message = format!("the log of receipt {} is not here, and was not shared", signed.id().short());
        Error::new(
            ErrorCode::EvidenceMissing,
            message,
            "logs stay in the clone that made them; there, `git receipt push --evidence` shares them",
        )
    })?;
    print_bytes(signed, "output", &log, terminal);
    Ok(())
}

/// `key` holds them under `--json`.
fn print_bytes(signed: &Signed, key: &str, bytes: &[u8], terminal: &Terminal) {
    if terminal.json {
        terminal.report(
            &json!({ "id": signed.id(), key: String::from_utf8_lossy(bytes) }),
            |_| (),
        );
    } else if std::io::stdout().is_terminal() {
        // They may be someone else's, and must not steer this terminal.
        terminal.write_paged(&anstream::adapter::strip_bytes(bytes).into_vec());
    } else {
        terminal.write(bytes);
    }
}
