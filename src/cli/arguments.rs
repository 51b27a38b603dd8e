//! The command line: the options of every command, and the list of commands.

use super::commands::{
    accept, audit, check, claims, completions, demo, doctor, export, fetch, guard, hook, import,
    init, key, ledger, lesson, log, man, publish, purge, push, retract, rollback, run, show,
    status, verify,
};
use clap::{ColorChoice, Parser, Subcommand};

pub const MAX_HELP_WIDTH: usize = 100;

/// Signed, replayable evidence that a command ran on exactly these files
#[derive(Parser)]
#[command(
    name = "git-receipt",
    bin_name = "git receipt",
    version,
    max_term_width = MAX_HELP_WIDTH
)]
#[command(after_help = "To begin: `git receipt init`, then `git receipt run`. \
                  `git receipt COMMAND -h` tells more.\n\
                  Exit codes: 0 PROVEN, 1 UNPROVEN, 3 PARTIAL, 4 UNAVAILABLE, \
                  2 the tool could not do its job.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long, global = true, display_order = 900)]
    pub json: bool,
    /// When to use colour
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        display_order = 901
    )]
    pub color: ColorChoice,
}

#[derive(Subcommand)]
pub enum Command {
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
    Publish(publish::Args),
    Key(key::Args),
    Accept(accept::Args),
    Retract(retract::Args),
    Lesson(lesson::Args),
    Export(export::Args),
    Import(import::Args),
    Purge(purge::Args),
    Doctor(doctor::Args),
    Completions(completions::Args),
    Man(man::Args),
    Demo(demo::Args),
    Hook(hook::Args),
    /// Serve a coding agent the checks, verdicts and lessons, as an MCP server
    #[command(after_help = "Example:\n  claude mcp add git-receipt -- git-receipt mcp")]
    Mcp,
    /// Replay what `verify --host` sends; SSH runs this on the host
    #[command(after_help = "Example, in authorized_keys:\n  \
        restrict,command=\"git-receipt serve\" ssh-ed25519 AAAA…")]
    Serve,
}

/// Help and usage errors are printed before there is a parsed `--color`.
pub fn colour_asked_for() -> Option<ColorChoice> {
    let arguments: Vec<String> = own_arguments().collect();
    let words: Vec<&str> = arguments
        .iter()
        .flat_map(|argument| argument.splitn(2, '='))
        .collect();
    let last_option = words.windows(2).rfind(|pair| pair[0] == "--color")?;
    last_option[1].parse().ok()
}

/// The words before `--`. Those after it belong to the command that is to be run.
pub fn own_arguments() -> impl Iterator<Item = String> {
    std::env::args_os()
        .map(|word| word.to_string_lossy().into_owned())
        .take_while(|word| word != "--")
}
