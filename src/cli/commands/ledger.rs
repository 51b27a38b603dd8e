//! `git receipt ledger`.
use crate::cli::render::{self, BAD, PLAIN};
use crate::cli::terminal::Terminal;
use crate::cli::values::parse_moment;
use crate::model::error::Result;
use crate::model::receipt::{Timestamp, Trigger};
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::ledger::{By, Query, activity};
use crate::sys::process::Sink;
use std::process::ExitCode;

/// Count the runs that were started in this clone, and what came of them
///
/// A job that dies before it does anything shows here, and so does one that exits 0 having done nothing.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt ledger --by week,check\n  git receipt ledger --trigger scheduled --since 24h --min-proven 1"
)]
pub struct Args {
    /// Group by day, week, check, task, trigger or agent, or by several
    #[arg(long, value_name = "WHAT", value_delimiter = ',', default_value = "day", value_parser = parse_grouping)]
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
    let activity = activity(context, &query)?;
    if activity.unreadable_lines > 0 {
        let lines = text::count(activity.unreadable_lines, "line");
        terminal.warn(&format!(
            "{lines} of the ledger could not be read; see `git receipt audit`"
        ));
    }
    let unmet = args
        .min_proven
        .filter(|least| activity.total.proven < *least);
    terminal.report(&activity, |page| {
        render::ledger::report(page, &activity, &args.by);
        if let Some(least) = unmet {
            let found = format!(
                ": {} PROVEN, and --min-proven is {least}",
                text::count(activity.total.proven, "run")
            );
            page.styled(&[(BAD, "too few"), (PLAIN, &found)]);
        }
    });
    Ok(ExitCode::from(u8::from(unmet.is_some())))
}

fn parse_grouping(text: &str) -> Result<By, String> {
    let known = By::ALL.into_iter().find(|by| by.name() == text);
    known.ok_or_else(|| format!("choose from {}", By::ALL.map(By::name).join(", ")))
}
