use super::ledger::parse_moment;
use super::show::Shown;
use crate::agent::session;
use crate::cli::{Terminal, render, warn_of_gaps};
use crate::model::error::{Error, Result};
use crate::model::policy::normalise_key;
use crate::model::receipt::{Signed, Timestamp};
use crate::model::text;
use crate::model::verdict::Verdict;
use crate::ops::lookup::list_receipts;
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use crate::trust::{Authority, Ruling};
use std::process::ExitCode;

/// List receipts, newest first
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt log -n 5\n  git receipt log main..HEAD\n  git receipt log --all --task app-12 --verdict unproven --since 7d"
)]
pub struct Args {
    /// Only those that cover this commit or these commits [default: those of the current branch]
    #[arg(value_name = "REV|RANGE", conflicts_with = "all")]
    revision: Option<String>,
    /// Every receipt, of any branch
    #[arg(long)]
    all: bool,
    /// No more than this many
    #[arg(short = 'n', long, value_name = "N")]
    max_count: Option<usize>,
    /// Only those for this task
    #[arg(long, value_name = "ID")]
    task: Vec<String>,
    /// Only those of this check
    #[arg(long, value_name = "NAME")]
    check: Vec<String>,
    /// Only those by this signer: a name in the policy, or a public key
    #[arg(long, value_name = "NAME|KEY")]
    signer: Vec<String>,
    /// Only those with this verdict: proven, partial, unproven or unavailable
    #[arg(long, value_delimiter = ',', value_parser = parse_verdict)]
    verdict: Vec<Verdict>,
    /// Only those that finished since this date, or this long ago
    #[arg(long, value_name = "WHEN", value_parser = parse_moment)]
    since: Option<Timestamp>,
    /// Only those that finished before this date, or this long ago
    #[arg(long, value_name = "WHEN", value_parser = parse_moment)]
    until: Option<Timestamp>,
}

fn parse_verdict(text: &str) -> Result<Verdict, String> {
    let verdicts = [
        Verdict::Proven,
        Verdict::Partial,
        Verdict::Unproven,
        Verdict::Unavailable,
    ];
    let named = verdicts
        .into_iter()
        .find(|verdict| verdict.name().eq_ignore_ascii_case(text));
    named.ok_or_else(|| "choose from proven, partial, unproven, unavailable".to_owned())
}

impl Args {
    fn signer_keys(&self, ruling: &Ruling) -> Result<Vec<String>> {
        let listed = || ruling.iter().flat_map(|trust| &trust.policy.signers);
        let mut keys = Vec::new();
        for wanted in &self.signer {
            let named = listed()
                .filter(|signer| signer.name == *wanted)
                .map(|signer| signer.key.clone());
            let found: Vec<String> = named.chain(normalise_key(wanted)).collect();
            if found.is_empty() {
                let hint = text::closest(wanted, listed().map(|signer| signer.name.as_str()))
                    .map_or_else(
                        || "give a name from .receipts.toml, or a whole public key".to_owned(),
                        |meant| format!("did you mean `{meant}`?"),
                    );
                return Err(Error::usage(
                    format!("the policy has no signer named `{wanted}`"),
                    hint,
                ));
            }
            keys.extend(found);
        }
        Ok(keys)
    }

    /// Every filter but the verdict, which costs a signature check.
    fn admits(&self, Signed { line, receipt }: &Signed, keys: &[String]) -> bool {
        let among = |wanted: &[String], given: Option<&String>| {
            wanted.is_empty() || given.is_some_and(|given| wanted.contains(given))
        };
        among(&self.task, receipt.task.as_ref())
            && among(&self.check, receipt.check.as_ref())
            && among(keys, Some(&line.key))
            && self
                .until
                .is_none_or(|until| receipt.finished_at.is_some_and(|at| at < until))
    }

    fn filters(&self) -> bool {
        self.task.len() + self.check.len() + self.signer.len() + self.verdict.len() > 0
            || self.since.or(self.until).is_some()
    }
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let commits = args
        .revision
        .as_deref()
        .map(|spec| repo.resolve_range(spec))
        .transpose()?;
    let (store, ruling) = (
        Store::open(repo)?,
        Authority::resolve(repo, None)?.current()?,
    );
    let (mut receipts, limit) = (Vec::new(), args.max_count.unwrap_or(usize::MAX));
    let keys = args.signer_keys(&ruling)?;
    list_receipts(repo, &store, commits.as_deref(), args.all, &mut |signed| {
        // They come newest first, so the rest are older still.
        if signed.receipt.finished_at < args.since {
            return Ok(false);
        }
        let shown = args
            .admits(&signed, &keys)
            .then(|| Shown::judged(signed, &ruling));
        receipts.extend(shown.filter(|shown| {
            args.verdict.is_empty() || args.verdict.contains(&shown.judgement.verdict())
        }));
        Ok(receipts.len() < limit)
    })?;
    receipts.truncate(limit);
    warn_of_gaps(&store, terminal);
    session::open_turn_notice(repo)
        .iter()
        .for_each(|notice| terminal.warn(notice));
    terminal.report_paged(
        &std::collections::BTreeMap::from([("receipts", &receipts)]),
        |page| {
            receipts.iter().for_each(|shown| {
                render::log_entry(
                    page,
                    &shown.signed,
                    &shown.judgement,
                    shown.standing.as_ref(),
                )
            });
            if receipts.is_empty() {
                page.line(if args.filters() {
                    "No receipt matches."
                } else if args.all {
                    "No receipts. `git receipt run` makes one."
                } else {
                    "No receipts here. `git receipt log --all` lists those of every branch."
                });
            }
        },
    );
    Ok(ExitCode::SUCCESS)
}
