//! `git receipt log`.
use crate::agent::session;
use crate::cli::render;
use crate::cli::terminal::Terminal;
use crate::cli::values::parse_moment;
use crate::model::error::Result;
use crate::model::receipt::Timestamp;
use crate::model::verdict::Verdict;
use crate::ops::context::Context;
use crate::ops::find_receipts::Selection;
use crate::ops::log::{Filter, flaky_tests, log};
use std::collections::BTreeMap;
use std::process::ExitCode;

/// List receipts, newest first
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt log -n 5\n  \
        git receipt log main..HEAD\n  \
    git receipt log --flaky --all --since 30d\n  \
    git receipt log --all --task app-12 --verdict unproven --since 7d")]
pub struct Args {
    /// Only those that cover this commit or these commits [default: those of the current branch]
    #[arg(value_name = "REV|RANGE", conflicts_with = "all")]
    revision: Option<String>,
    /// Every receipt, of any branch
    #[arg(long)]
    all: bool,
    /// List the tests that have both failed and passed on the same files, most often first
    #[arg(long, conflicts_with = "verdict")]
    flaky: bool,

    /// No more than this many
    #[arg(short = 'n', long, value_name = "N")]
    max_count: Option<usize>,
    /// Only those for this task
    #[arg(long, value_name = "ID")]
    task: Vec<String>,
    /// Only those of this check
    #[arg(long, value_name = "NAME")]
    check: Vec<String>,
    /// Only those of this coding agent
    #[arg(long, value_name = "NAME")]
    agent: Vec<String>,
    /// Only those of this agent session, on any branch: its id, or the start of that
    #[arg(long, value_name = "ID")]
    session: Vec<String>,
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

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let selection = match &args.revision {
        Some(spec) => Selection::Commits(context.repo.resolve_range(spec)?),
        None if args.all || !args.session.is_empty() => Selection::All,
        None => Selection::Branch,
    };
    let filter = Filter {
        tasks: args.task.clone(),
        checks: args.check.clone(),
        agents: args.agent.clone(),
        sessions: args.session.clone(),
        signers: args.signer.clone(),
        verdicts: args.verdict.clone(),
        since: args.since,
        until: args.until,
    };
    let limit = args.max_count.unwrap_or(usize::MAX);
    if args.flaky {
        let mut tests = flaky_tests(context, &selection, &filter)?;
        tests.truncate(limit);
        terminal.report_paged(&BTreeMap::from([("tests", &tests)]), |page| {
            render::flaky_tests(page, &tests, &selection)
        });
        return Ok(ExitCode::SUCCESS);
    }
    let receipts = log(context, &selection, &filter, limit)?;
    session::warn_of_open_turn(context);
    terminal.report_paged(&BTreeMap::from([("receipts", &receipts)]), |page| {
        for judged in &receipts {
            render::log_entry(page, judged);
        }
        if receipts.is_empty() {
            page.line(if filter != Filter::default() {
                "No receipt matches."
            } else if args.all {
                "No receipts. `git receipt run` makes one."
            } else {
                "No receipts here. `git receipt log --all` lists those of every branch."
            });
        }
    });
    Ok(ExitCode::SUCCESS)
}
