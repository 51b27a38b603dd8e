use super::{Terminal, warn_of_skipped};
use crate::config::{Authority, Ruling};
use crate::error::{Error, ErrorCode, Result};
use crate::evidence::{Evidence, LOG};
use crate::gate::{find_receipt, judge_receipt};
use crate::git::Repo;
use crate::receipt::{Signed, Timestamp};
use crate::store::Store;
use crate::verdict::{Judgement, Standing};
use crate::{render, sync};
use serde::{Serialize, Serializer};
use serde_json::json;
use std::io::IsTerminal;
use std::process::ExitCode;

/// Show one receipt, or the output that it recorded
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git receipt show\n  git receipt show 7c1e09a4b2d3 --output")]
pub struct Args {
    /// An id or its start, or a commit for its newest receipt [default: the newest on this branch]
    #[arg(value_name = "RECEIPT|REV")]
    name: Option<String>,
    /// Print the stored log, fetching it if it was shared
    #[arg(long)]
    output: bool,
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
        Self { judgement: judge_receipt(&signed, ruling, Timestamp::now()), standing, signed }
    }
}

impl Serialize for Shown {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Judgement { reasons, limitations } = &self.judgement;
        json!({ "id": self.signed.id(), "receipt": self.signed.fields(), "verdict": self.judgement.verdict(), "reasons": reasons, "limitations": limitations })
            .serialize(serializer)
    }
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let store = Store::open(repo)?;
    let signed = find_receipt(repo, &store, args.name.as_deref())?;
    warn_of_skipped(&store, terminal);
    if args.output {
        print_log(repo, &signed, terminal)?;
    } else {
        let shown = Shown::judged(signed, &Authority::resolve(repo, None)?.current()?);
        terminal.report_paged(&shown, |page| {
            render::receipt_details(page, &shown.signed, &shown.judgement, shown.standing.as_ref())
        });
    }
    Ok(ExitCode::SUCCESS)
}

fn print_log(repo: &Repo, signed: &Signed, terminal: &Terminal) -> Result<()> {
    let bundle = Evidence::of(repo).bundle(&signed.receipt).or_else(|| sync::fetch_evidence(repo, &signed.receipt));
    let log = bundle.and_then(|mut bundle| bundle.parts.remove(LOG)).ok_or_else(|| {
        let message = format!("the log of receipt {} is not here, and was not shared", signed.id().short());
        Error::new(
            ErrorCode::EvidenceMissing,
            message,
            "logs stay in the clone that made them; there, `git receipt push --evidence` shares them",
        )
    })?;
    if terminal.json {
        terminal.report(&json!({ "id": signed.id(), "output": String::from_utf8_lossy(&log) }), |_| ());
    } else if std::io::stdout().is_terminal() {
        // The log may be someone else's, and must not steer this terminal.
        terminal.write_paged(&anstream::adapter::strip_bytes(&log).into_vec());
    } else {
        terminal.write(&log);
    }
    Ok(())
}
