//! `git receipt run`.
use crate::cli::exit::{self, exit_code};
use crate::cli::render;
use crate::cli::render::Page;
use crate::cli::terminal::{ClosedPipe, Terminal};
use crate::cli::values::parse_duration;
use crate::model::error::Result;
use crate::model::receipt::{Actor, Trigger};
use crate::model::text;
use crate::model::verdict::{CheckResult, Code, Overall, Summary};
use crate::ops::context::Context;
use crate::ops::init::hooks;
use crate::ops::push_gate::PushDecision;
use crate::ops::report::Report;
use crate::ops::run::{self, AdHoc, Runs, Schedule};
use serde::Serialize;
use std::process::ExitCode;
use std::time::Duration;

/// Run the project's checks, or any command, and sign a receipt
///
/// The receipt covers the files as they are now, committed or not, and so any later commit of the
/// same files.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt run\n  \
        git receipt run lint test\n  \
        git receipt run --reuse --jobs 4\n  \
        git receipt run --rev main..HEAD\n  \
        git bisect run git receipt run --bisect test\n  \
        git receipt run --expect file:dist/app.js -- npm run build")]
pub struct Args {
    /// Checks from .receipts.toml [default: all that are required]
    #[arg(value_name = "CHECK", conflicts_with = "command")]
    checks: Vec<String>,
    /// A command to run as it is given: here, and with no shell
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
    /// What must hold besides exit 0: exit, tests, change[:PATH], file:GLOB, output:REGEX or
    /// probe:CMD
    #[arg(
        long,
        value_name = "E",
        requires = "command",
        conflicts_with = "checks"
    )]
    expect: Vec<String>,
    /// Report files that the command writes: JUnit, TRX, NUnit, xUnit.net or CTRF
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
    /// Check out this commit, or each commit of A..B that is not PROVEN yet, and leave the working tree alone
    #[arg(long)]
    rev: Option<String>,
    /// Skip what is PROVEN already; with --clean, only what has passed in a fresh checkout
    #[arg(long)]
    reuse: bool,
    /// Run this many checks at a time
    #[arg(long, short, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..), conflicts_with = "stdin")]
    jobs: u16,
    /// End the other checks as soon as one fails
    #[arg(long)]
    fail_fast: bool,
    /// For `git bisect run`: exit 0 if good, 1 if bad, 125 if it cannot tell
    #[arg(long, conflicts_with = "rev")]
    bisect: bool,
    /// Take the definitions from this revision
    #[arg(long, value_name = "REV")]
    policy: Option<String>,
    /// What set this run off
    #[arg(long, value_parser = Trigger::ALL.map(Trigger::name))]
    trigger: Option<String>,
    /// The agent that this run is made by
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
}

#[derive(Serialize)]
struct Output<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    /// The verdict for which the default branch would still refuse these files.
    #[serde(skip_serializing_if = "Option::is_none")]
    push: Option<&'a Overall>,
    /// The recorded durations of the runs that were reused.
    #[serde(skip_serializing_if = "Option::is_none")]
    saved_ms: Option<u64>,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let outcome = run_and_report(args, context, terminal);
    if !args.bisect {
        return outcome.map(|overall| exit_code(overall.verdict()));
    }
    let was_interrupted = context.cancellation.is_requested();
    Ok(ExitCode::from(match outcome {
        // The commit may not be to blame, where an LFS file or a submodule is not here.
        Ok(overall)
            if overall.refuted()
                && overall
                    .reasons()
                    .iter()
                    .any(|it| it.code == Code::FilesAbsent) =>
        {
            exit::BISECT_SKIP
        }
        Ok(overall) if overall.refuted() => exit::BISECT_BAD,
        Ok(_) if was_interrupted && !args.fail_fast => exit::BISECT_ABORT,
        Ok(overall) if overall.verdict().is_supported() => exit::BISECT_GOOD,
        Ok(_) => exit::BISECT_SKIP,
        // Git would take our usual code for trouble to mean that the commit is bad.
        Err(cause) => {
            terminal.fail(&cause);
            exit::BISECT_ABORT
        }
    }))
}

fn run_and_report(args: &Args, context: &Context, terminal: &Terminal) -> Result<Overall> {
    let Runs {
        report: Report { summary, places },
        refused_push,
    } = run::run(context, &args.request())?;
    let output = Output {
        summary: &summary,
        saved_ms: summary
            .checks
            .iter()
            .any(|check| check.reused)
            .then(|| summary.saved_ms()),
        push: refused_push
            .as_ref()
            .map(|refusal| &refusal.summary.overall),
    };
    terminal.report(&output, |page| {
        render::run_summary(page, &summary, &places);
        if let Some(refusal) = &refused_push {
            explain_refusal(page, refusal, &summary);
        }
    });
    hooks::warn_if_switched_off(context);

    let brief = |check: &CheckResult| {
        Some(format!(
            "{} ({})",
            check.receipts.first()?.short(),
            check.verdict().name()
        ))
    };
    let recorded: Vec<String> = summary.checks.iter().filter_map(brief).collect();
    terminal.ensure_written(
        ClosedPipe::IsError,
        &format!(
            "the run was recorded all the same: {}",
            text::list(&recorded)
        ),
    )?;
    Ok(summary.overall)
}

fn explain_refusal(page: &mut Page, refusal: &PushDecision, ran: &Summary) {
    let verdict = refusal.summary.overall.verdict().name();
    let cause = format!(
        "for {}, these files are {verdict} ({})",
        refusal.pushed,
        render::gaps_in_brief(&refusal.summary)
    );
    page.styled(&[
        (render::DOUBTFUL, "not enough to push: "),
        (render::PLAIN, &cause),
    ]);
    // Each check that ran has a note with its own cure.
    let mut others = refusal
        .summary
        .checks
        .iter()
        .filter(|check| ran.checks.iter().all(|it| it.name != check.name));
    if let Some(cure) = others
        .find_map(|check| check.cure.as_ref())
        .or(refusal.summary.cure.as_ref())
    {
        page.labelled("next", cure);
    }
}

impl Args {
    fn request(&self) -> run::RunRequest {
        let ad_hoc = if self.command.is_empty() {
            None
        } else {
            Some(AdHoc {
                command: self.command.clone(),
                expect: self.expect.clone(),
                junit: self.junit.clone(),
            })
        };
        run::RunRequest {
            names: self.checks.clone(),
            ad_hoc,
            claim: self.claim.clone(),
            limitations: self.limit.clone(),
            task: self.task.clone(),
            actor: Actor {
                agent: self.agent.clone(),
                session: None,
                subagent: None,
                trigger: self.trigger.clone(),
            },
            timeout: self.timeout,
            inherit_stdin: self.stdin,
            clean: self.clean,
            revision: self.rev.clone(),
            definitions_from: self.policy.clone(),
            reuse: self.reuse,
            schedule: Schedule {
                jobs: self.jobs.into(),
                fail_fast: self.fail_fast,
            },
            bisect: self.bisect,
        }
    }
}
