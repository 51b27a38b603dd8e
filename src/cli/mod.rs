//! Arguments in, text or JSON out: one file per command.

mod commands;
mod debug_log;
mod demo_script;
mod render;
mod terminal;

use crate::model::error::{Error, Result};
use crate::model::verdict::Verdict;
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use crate::worktree::Target;
use clap::error::ErrorKind;
use clap::{ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand};
use commands::{
    accept, audit, check, claims, completions, demo, doctor, export, fetch, guard, hook,
    hook_agent, import, init, key, ledger, lesson, log, man, purge, push, rollback, run, show,
    status, verify,
};
use render::Places;
use std::process::ExitCode;
use terminal::Terminal;

/// The tool could not do its job.
const TROUBLE: u8 = 2;

/// Signed, replayable evidence that a command ran on exactly these files
#[derive(Parser)]
#[command(
    name = "git-receipt",
    bin_name = "git receipt",
    version,
    max_term_width = 100
)]
#[command(
    after_help = "Exit codes: 0 PROVEN, 1 UNPROVEN, 3 PARTIAL, 4 UNAVAILABLE, 2 the tool could not do its job."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long, global = true, display_order = 900)]
    json: bool,
    /// When to use colour
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        display_order = 901
    )]
    color: ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    Run(run::Args),
    Check(check::Args),
    Verify(verify::Args),
    Status(status::Args),
    Log(log::Args),
    Show(show::Args),
    Ledger(ledger::Args),
    Audit(audit::Args),
    Claims(claims::Args),
    Guard(guard::Args),
    Rollback(rollback::Args),
    Push(push::Args),
    Fetch(fetch::Args),
    Key(key::Args),
    Accept(accept::Args),
    Lesson(lesson::Args),
    Export(export::Args),
    Import(import::Args),
    Purge(purge::Args),
    Doctor(doctor::Args),
    Completions(completions::Args),
    Man(man::Args),
    Demo(demo::Args),
    Hook(hook::Args),
    /// Replay what `verify --host` sends; SSH runs this on the host
    #[command(
        after_help = "Example, in authorized_keys:\n  restrict,command=\"git-receipt serve\" ssh-ed25519 AAAA…"
    )]
    Serve,
}

pub fn main() -> ExitCode {
    debug_log::start();
    let mut command = Cli::command();
    if let Some(colour) = colour_asked_for() {
        command = command.color(colour);
    }
    let cli = match command
        .try_get_matches()
        .and_then(|matches| Cli::from_arg_matches(&matches))
    {
        Ok(cli) => cli,
        Err(cause) => return usage_error(&cause),
    };
    terminal::choose_colour(cli.color);
    let terminal = &Terminal::new(cli.json);
    let outcome = match cli.command {
        Command::Init(args) => init::run(&args, terminal),
        Command::Run(args) => run::run(&args, terminal),
        Command::Check(args) => check::run(&args, terminal),
        Command::Verify(args) => verify::run(&args, terminal),
        Command::Status(args) => status::run(&args, terminal),
        Command::Log(args) => log::run(&args, terminal),
        Command::Show(args) => show::run(&args, terminal),
        Command::Ledger(args) => ledger::run(&args, terminal),
        Command::Audit(args) => audit::run(&args, terminal),
        Command::Claims(args) => claims::run(&args, terminal),
        Command::Guard(args) => guard::run(&args, terminal),
        Command::Rollback(args) => rollback::run(&args, terminal),
        Command::Push(args) => push::run(&args, terminal),
        Command::Fetch(args) => fetch::run(&args, terminal),
        Command::Key(args) => key::run(&args, terminal),
        Command::Accept(args) => accept::run(&args, terminal),
        Command::Lesson(args) => lesson::run(&args, terminal),
        Command::Export(args) => export::run(&args, terminal),
        Command::Import(args) => import::run(&args, terminal),
        Command::Purge(args) => purge::run(&args, terminal),
        Command::Doctor(args) => doctor::run(&args, terminal),
        Command::Completions(args) => Ok(completions::run(&args, terminal)),
        Command::Man(args) => man::run(&args, terminal),
        Command::Demo(args) => demo::run(&args, terminal),
        Command::Hook(args) => hook::run(&args, terminal),
        Command::Serve => crate::ops::verify::serve(std::io::stdout()).map(|()| ExitCode::SUCCESS),
    };
    outcome
        .and_then(|code| {
            terminal
                .ensure_written(false, "send it somewhere that can take it")
                .map(|()| code)
        })
        .unwrap_or_else(|error| {
            terminal.fail(&error);
            if hook_agent::is_running() {
                ExitCode::FAILURE
            } else {
                ExitCode::from(TROUBLE)
            }
        })
}

/// Help and usage errors are printed before there is a parsed `--color`.
fn colour_asked_for() -> Option<ColorChoice> {
    let words: Vec<String> = own_arguments()
        .flat_map(|word| word.splitn(2, '=').map(str::to_owned).collect::<Vec<_>>())
        .collect();
    words.windows(2).rfind(|pair| pair[0] == "--color")?[1]
        .parse()
        .ok()
}

fn own_arguments() -> impl Iterator<Item = String> {
    std::env::args_os()
        .map(|word| word.to_string_lossy().into_owned())
        .take_while(|word| word != "--")
}

fn usage_error(cause: &clap::Error) -> ExitCode {
    if hook_agent::is_running() && cause.use_stderr() {
        let _ = cause.print();
        return ExitCode::FAILURE;
    }
    let wants_json = own_arguments().any(|argument| argument == "--json");
    if !wants_json
        || matches!(
            cause.kind(),
            ErrorKind::DisplayHelp | ErrorKind::DisplayVersion
        )
    {
        cause.exit();
    }
    let text = cause.to_string();
    let message = text
        .split("\n\n")
        .next()
        .unwrap_or_default()
        .trim_start_matches("error: ");
    Terminal::new(true).fail(&Error::usage(
        message.split_whitespace().collect::<Vec<_>>().join(" "),
        "see `git receipt -h`",
    ));
    ExitCode::from(TROUBLE)
}

fn exit_code(verdict: Verdict) -> ExitCode {
    ExitCode::from(match verdict {
        Verdict::Proven => 0,
        Verdict::Unproven => 1,
        Verdict::Partial => 3,
        Verdict::Unavailable => 4,
    })
}

fn places<'a>(repo: &Repo, targets: impl IntoIterator<Item = &'a Target>) -> Places {
    let uncommitted = |target: &Target| {
        Some((
            target.tree.to_string(),
            target.fingerprint.as_ref()?.uncommitted(repo).ok()?.len(),
        ))
    };
    Places {
        head: repo.tip("HEAD").map(|commit| commit.to_string()),
        uncommitted: targets.into_iter().filter_map(uncommitted).collect(),
    }
}

/// One line for whatever a reader had to skip or never had.
fn warn_of_gaps(store: &Store, terminal: &Terminal) {
    if let Some(remote) = store.never_fetched_from() {
        terminal.warn(&format!(
            "this clone does not fetch receipts from {remote} yet: git receipt init"
        ));
    }
    if let Some(first) = store.take_problems().first() {
        terminal.warn(&format!(
            "part of the store was skipped ({first}); see `git receipt audit`"
        ));
    }
}

fn parse_duration(text: &str) -> Result<std::time::Duration, String> {
    let seconds = text.parse().map(std::time::Duration::from_secs);
    seconds
        .or_else(|_| humantime::parse_duration(text))
        .map_err(|_| "write a duration such as 90s, 10m or 2h".to_owned())
}
