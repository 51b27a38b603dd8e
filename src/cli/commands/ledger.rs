//! `git receipt ledger`.
use crate::cli::render::{self, BAD, PLAIN};
use crate::cli::terminal::Terminal;
use crate::cli::values::parse_moment;
use crate::model::error::Result;
use crate::model::receipt::{Timestamp, Trigger};
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::ledger::{By, Query, count_runs};
use crate::sys::process::Sink;
use std::process::ExitCode;

/// Count the runs that were started in this clone, and what came of them
///
/// A job that dies before it does anything shows here, and so does one that exits 0 having done
/// nothing.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  git receipt ledger --by week,check
  git receipt ledger --trigger scheduled --since 24h --min-proven 1")]
pub struct Args {
    /// Group by day, week, check, task, trigger or agent, or by several
    #[arg(long, value_name = "WHAT", default_value = "day")]
    #[arg(value_delimiter = ',', value_parser = parse_grouping)]
    by: Vec<By>,
    /// Only runs that started since this date, or this long ago
    #[arg(long, value_name = "WHEN", value_parser = parse_moment)]
    since: Option<Timestamp>,
    /// Only runs that started before this date, or this long ago
    #[arg(long, value_name = "WHEN", value_parser = parse_moment)]
    until: Option<Timestamp>,
    /// Only runs of this check
    #[arg(long, value_name = "NAME")]
    check: Option<String>,
    /// Only runs for this task
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// Only runs that were set off in this way
    #[arg(long, value_parser = Trigger::ALL.map(Trigger::name))]
    trigger: Option<String>,
    /// Only runs by this agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Exit 1 unless at least this many of them are PROVEN
    #[arg(long, value_name = "N")]
    min_proven: Option<u64>,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let query = Query {
        by: args.by.clone(),
        since: args.since,
        until: args.until,
        check: args.check.clone(),
        task: args.task.clone(),
        trigger: args.trigger.clone(),
        agent: args.agent.clone(),
    };
    let report = count_runs(context, &query)?;
    if report.unreadable_lines > 0 {
        let lines = text::count(report.unreadable_lines, "line");
        terminal.warn(&format!(
            "{lines} of the ledger could not be read; see `git receipt audit`"
        ));
    }
    let unmet = args.min_proven.filter(|least| report.total.proven < *least);
    terminal.report(&report, |page| {
        render::ledger::report(page, &report, &args.by);
        if let Some(least) = unmet {
            let found = format!(
                ": {} PROVEN, and --min-proven is {least}",
                text::count(report.total.proven, "run")
            );
            page.styled(&[(BAD, "too few"), (PLAIN, &found)]);
        }
    });
    Ok(if unmet.is_some() {
        ExitCode::FAILURE
    } else {
        ExitCode::SUCCESS
    })
}

fn parse_grouping(text: &str) -> Result<By, String> {
    let known = By::ALL.into_iter().find(|by| by.name() == text);
    known.ok_or_else(|| format!("choose from {}", By::ALL.map(By::name).join(", ")))
}
