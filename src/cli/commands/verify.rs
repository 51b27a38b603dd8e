use crate::cli::terminal::HostLine;
use crate::cli::{Terminal, exit_code, parse_duration, places, render, warn_of_gaps};
use crate::model::error::{Error, Result};
use crate::model::verdict::{Reason, Summary};
use crate::ops::lookup::{Named, find_named};
use crate::ops::verify::{self, Options, Planned, Planner, Shard, Venue};
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::sys::platform;
use crate::sys::process::Sink;
use crate::trust::{Authority, config};
use crate::worktree::Target;
use serde_json::json;
use std::process::ExitCode;
use std::time::Duration;

/// Replay a run in a clean checkout, here or on other hosts, and compare
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt verify --host ci-box\n  git receipt verify 7c1e09a4b2d3 --local --explain"
)]
pub struct Args {
    /// A commit, for the policy's checks on it, or one receipt [default: the working tree]
    #[arg(value_name = "REV|RECEIPT")]
    name: Option<String>,
    /// Only this check [default: all that are required]
    #[arg(long, value_name = "NAME")]
    check: Vec<String>,
    /// Replay there, over SSH; repeat it for several [default: git config receipt.host, else this machine]
    #[arg(long)]
    host: Vec<String>,
    /// Replay on this machine
    #[arg(long)]
    local: bool,
    /// Find the cause of a divergence by experiment, on this machine
    #[arg(long)]
    explain: bool,
    /// Leave the checkout in place, to look at
    #[arg(long)]
    keep: bool,
    /// End each command after this long [default: the check's timeout]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Run the command of a receipt whose signer the policy does not trust
    #[arg(long)]
    allow_untrusted: bool,
    /// Take the checks and signers from this revision, and do not trust your own key
    #[arg(long, value_name = "REV")]
    policy: Option<String>,
    /// Replay here whatever on the fetched branches still lacks a replica
    #[arg(long, conflicts_with_all = ["name", "host", "allow_untrusted"])]
    pending: bool,
    /// Take only share I of N of what is pending
    #[arg(long, value_name = "I/N", requires = "pending", value_parser = parse_shard)]
    shard: Option<Shard>,
}

fn parse_shard(text: &str) -> Result<Shard, String> {
    let shard = text.split_once('/').and_then(|(number, count)| {
        Some(Shard {
            number: number.parse().ok()?,
            count: count.parse().ok()?,
        })
    });
    shard
        .filter(|shard| (1..=shard.count).contains(&shard.number))
        .ok_or_else(|| "write it as 2/4, counting from 1".to_owned())
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let mut hosts = if args.host.is_empty() && !args.local && !args.pending {
        repo.settings("receipt.host")
    } else {
        args.host.clone()
    };
    hosts.dedup();
    let key = (args.local || hosts.is_empty())
        .then(|| config::key_file(Some(repo))?.open())
        .transpose()?;
    let venues: Vec<Venue> = key
        .iter()
        .map(Venue::Local)
        .chain(hosts.into_iter().map(Venue::Host))
        .collect();

    let (store, authority) = (
        Store::open(repo)?,
        Authority::resolve(repo, args.policy.as_deref())?,
    );
    warn_of_gaps(&store, terminal);
    let planner = Planner {
        repo,
        store: &store,
        authority: &authority,
        allow_untrusted: args.allow_untrusted,
        sink: terminal,
    };
    let mut target = None;
    let plan: Result<Vec<Planned>, Reason> = match args
        .name
        .as_deref()
        .map(|name| find_named(repo, &store, name))
        .transpose()?
    {
        _ if args.pending => {
            let own_key = key.as_ref().map_or("", |key| key.public());
            planner.pending(
                &args.check,
                own_key,
                args.shard.unwrap_or(Shard {
                    number: 1,
                    count: 1,
                }),
            )?
        }
        Some(Named::Receipt(_)) if !args.check.is_empty() => {
            return Err(Error::usage(
                "--check goes with a revision, and this is a receipt",
                "leave one of them out",
            ));
        }
        Some(Named::Receipt(signed)) => Ok(vec![planner.receipt(&signed)?]),
        Some(Named::Commit(commit)) => {
            planner.checks(target.insert(Target::of_commit(repo, commit)?), &args.check)?
        }
        None => planner.checks(target.insert(Target::working(repo)?), &args.check)?,
    };
    let (mut planned, general) = plan.map_or_else(
        |reason| (Vec::new(), vec![reason]),
        |planned| (planned, Vec::new()),
    );
    for replay in planned.iter_mut().flat_map(|planned| &mut planned.replay) {
        replay.job.timeout_ms = args
            .timeout
            .map(|timeout| timeout.as_millis() as u64)
            .or(replay.job.timeout_ms);
    }

    let names: Vec<String> = venues.iter().map(|venue| venue.name().to_owned()).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let lines = if names.len() > 1 {
        HostLine::for_each(&names)
    } else {
        Vec::new()
    };
    let sinks = lines
        .iter()
        .map(|line| line as &dyn Sink)
        .chain([terminal as &dyn Sink]);
    let trust = target
        .as_ref()
        .map_or_else(|| authority.current(), |target| authority.over(target))?
        .ok();
    let options = Options {
        keep: args.keep,
        explain: args.explain,
    };
    let results = verify::verify(
        repo,
        &planned,
        &venues.into_iter().zip(sinks).collect::<Vec<_>>(),
        trust.as_deref(),
        options,
    )?;
    drop(lines);

    if args.pending && planned.is_empty() && general.is_empty() {
        // Nothing ran, so there is no verdict.
        terminal.report(&json!({ "policy": authority.name, "checks": [] }), |page| {
            page.line("Nothing on the fetched branches lacks a replica that this key and machine could give.")
        });
        return Ok(ExitCode::SUCCESS);
    }
    let mut summary = Summary::of(authority.name.clone(), results, &general);
    // Scripts get the host's name, as from `check`.
    let replays = summary
        .checks
        .iter_mut()
        .flat_map(|check| &mut check.replays);
    replays
        .filter(|it| terminal.json && it.host == verify::LOCAL)
        .for_each(|it| it.host = platform::host_name());
    terminal.report(&summary, |page| {
        render::summary(page, &summary, &places(repo, &target));
        if names.len() > 1 {
            render::host_table(page, &summary, &names);
        }
    });
    Ok(exit_code(summary.overall.verdict))
}
