use crate::cli::{Terminal, exit_code, parse_duration, places, render};
use crate::model::error::{Error, Result};
use crate::model::policy::{Check, FILE_NAME};
use crate::model::receipt::{Actor, Definition, Expectation, Job, validate_glob};
use crate::model::text;
use crate::model::verdict::{Code, Summary};
use crate::ops::run::{Order, Runner};
use crate::ops::setup::hook;
use crate::sys::git::Repo;
use crate::sys::process::{Sink, interrupt};
use crate::trust::config;
use std::process::ExitCode;
use std::time::Duration;

/// Run the project's checks, or any command, and sign a receipt
///
/// The receipt covers the files as they are now, committed or not, and so any later commit of the same files.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt run\n  git receipt run lint test\n  git receipt run --expect file:dist/app.js -- npm run build"
)]
pub struct Args {
    /// Checks from .receipts.toml [default: all that are required]
    #[arg(value_name = "CHECK", conflicts_with = "command")]
    checks: Vec<String>,
    /// A command to run as it is given: here, and with no shell
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
    /// What must hold besides exit 0: exit, tests, change[:PATH], file:GLOB, output:REGEX or probe:CMD
    #[arg(
        long,
        value_name = "E",
        requires = "command",
        conflicts_with = "checks"
    )]
    expect: Vec<String>,
    /// JUnit XML files that the command writes
    #[arg(
        long,
        value_name = "GLOB",
        requires = "command",
        conflicts_with = "checks"
    )]
    junit: Option<String>,
    /// What the run is meant to show
    #[arg(long, value_name = "TEXT")]
    claim: Option<String>,
    /// What the run does not show; printed wherever its verdict is
    #[arg(long, value_name = "TEXT")]
    limit: Vec<String>,
    /// The id of the task in your tracker
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// End the command, and all that it started, after this long
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Pass standard input on; otherwise it is empty
    #[arg(long)]
    stdin: bool,
    /// Run in a fresh checkout, without ignored files and most variables
    #[arg(long)]
    clean: bool,
    /// Check out this revision in place of the working tree
    #[arg(long, requires = "clean")]
    rev: Option<String>,
    /// Skip what is PROVEN already
    #[arg(long)]
    reuse: bool,
    /// Take the definitions from this revision
    #[arg(long, value_name = "REV")]
    policy: Option<String>,
    /// What set this run off
    #[arg(long, value_parser = ["manual", "scheduled", "webhook", "hook"])]
    trigger: Option<String>,
    /// The agent that this run is made by
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let revision = args
        .rev
        .as_deref()
        .map(|revision| repo.resolve(revision))
        .transpose()?;
    let defined_by = args.policy.as_deref().or(args.rev.as_deref());
    let policy = config::definitions(repo, defined_by)?.unwrap_or_default();
    let checks: Vec<Check> = if args.command.is_empty() {
        policy.select(&args.checks)?.into_iter().cloned().collect()
    } else {
        let definition = args.ad_hoc_definition(repo)?;
        let rules = policy
            .check_defined_as(&definition)
            .map(|check| check.rules.clone())
            .unwrap_or_default();
        vec![Check {
            definition,
            rules,
            ..Check::default()
        }]
    };

    let (runner, ordered) = (Runner::new(repo, terminal), checks.len());
    let (mut results, mut targets) = (Vec::new(), Vec::new());
    for mut check in checks.into_iter().take_while(|_| !interrupt::requested()) {
        check.rules.clean |= args.clean;
        let (result, target) = runner.run(&Order {
            job: args.job(&check),
            check,
            revision,
            reuse: args.reuse,
        })?;
        results.push(result);
        targets.push(target);
    }
    let source =
        defined_by.map_or_else(|| format!("the working tree's {FILE_NAME}"), str::to_owned);
    let left_out = ordered - results.len();
    let cut_short = (left_out > 0).then(|| {
        Code::Interrupted.because(format!("{} did not start", text::count(left_out, "check")))
    });
    let summary = Summary::of(source, results, cut_short.as_slice());
    terminal.report(&summary, |page| {
        render::summary(page, &summary, &places(repo, &targets))
    });
    hook::switched_off(repo)
        .iter()
        .for_each(|warning| terminal.warn(warning));

    let recorded: Vec<String> = summary
        .checks
        .iter()
        .filter_map(|check| {
            Some(format!(
                "{} ({})",
                check.receipts.first()?.short(),
                check.verdict.name()
            ))
        })
        .collect();
    terminal.ensure_written(
        true,
        &format!(
            "the run was recorded all the same: {}",
            text::list(&recorded)
        ),
    )?;
    Ok(exit_code(summary.overall.verdict))
}

impl Args {
    fn ad_hoc_definition(&self, repo: &Repo) -> Result<Definition> {
        let here = std::env::current_dir()
            .and_then(|here| here.canonicalize())
            .unwrap_or_default();
        let directory = here
            .strip_prefix(repo.root()?)
            .map_or(Some(""), |directory| directory.to_str())
            .map(str::to_owned);
        let directory = directory.ok_or_else(|| {
            Error::usage(
                "the name of this folder is not UTF-8",
                "run the command from another folder",
            )
        })?;
        let invalid = |cause| Error::usage(cause, "see `git receipt run -h`");
        self.expect
            .iter()
            .try_for_each(|text| Expectation::validate(text, &directory))
            .map_err(invalid)?;
        self.junit
            .iter()
            .try_for_each(|pattern| validate_glob(pattern, &directory))
            .map_err(invalid)?;
        Ok(Definition {
            command: self.command.clone(),
            directory,
            expect: self.expect.clone(),
            junit: self.junit.clone(),
            ..Definition::default()
        })
    }

    fn job(&self, check: &Check) -> Job {
        let job = check.job();
        Job {
            claim: self.claim.clone().or(job.claim),
            limitations: [job.limitations, self.limit.clone()].concat(),
            task: self.task.clone(),
            actor: Actor {
                agent: self.agent.clone(),
                session: None,
                trigger: self.trigger.clone(),
            },
            timeout_ms: self
                .timeout
                .map(|timeout| timeout.as_millis() as u64)
                .or(job.timeout_ms),
            inherit_stdin: self.stdin,
            ..job
        }
    }
}
