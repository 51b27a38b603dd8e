//! Parses the arguments, makes the context, runs one command, and reports its error.

use super::arguments::{Cli, Command, colour_asked_for, own_arguments};
use super::exit::TROUBLE;
use super::terminal::{ClosedPipe, Terminal};
use super::{colour, commands, debug_log, mcp, overview};
use crate::model::error::{During, Error, OrLog, Result};
use crate::ops::context::Context;
use crate::ops::verify::serve;
use crate::sys::notice;
use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches};
use std::path::PathBuf;
use std::process::ExitCode;

pub fn main() -> ExitCode {
    debug_log::start();
    notice::print_with(super::terminal::print_warning);
    let cli = match parse_arguments() {
        Ok(cli) => cli,
        Err(cause) => return usage_error(&cause),
    };
    colour::choose_colour(cli.color);
    let terminal = &if cli.json {
        Terminal::for_scripts()
    } else {
        Terminal::for_people()
    };

    let outcome = dispatch(&cli.command, terminal).and_then(|code| {
        terminal.ensure_written(ClosedPipe::IsFine, "send it somewhere that can take it")?;
        Ok(code)
    });
    outcome.unwrap_or_else(|error| report_error(&error, terminal))
}

fn parse_arguments() -> Result<Cli, clap::Error> {
    let mut parser = Cli::command();
    if let Some(colour) = colour_asked_for() {
        parser = parser.color(colour);
    }
    let matches = match parser.try_get_matches_from_mut(std::env::args_os()) {
        // Laying the groups out takes time, so it is done only when help is to be printed.
        Err(cause)
            if matches!(
                cause.kind(),
                ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
            ) =>
        {
            overview::with_grouped_commands(parser).try_get_matches()
        }
        outcome => outcome,
    };
    Cli::from_arg_matches(&matches?)
}

fn dispatch(command: &Command, terminal: &Terminal) -> Result<ExitCode> {
    let context = || open_context(terminal);
    match command {
        Command::Init(args) => commands::init::run(args, context()?, terminal),
        Command::Run(args) => commands::run::run(args, context()?, terminal),
        Command::Check(args) => commands::check::run(args, context()?, terminal),
        Command::Verify(args) => commands::verify::run(args, context()?, terminal),
        Command::Status(args) => commands::status::run(args, context()?, terminal),
        Command::Log(args) => commands::log::run(args, context()?, terminal),
        Command::Show(args) => commands::show::run(args, context()?, terminal),
        Command::Ledger(args) => commands::ledger::run(args, context()?, terminal),
        Command::Audit(args) => commands::audit::run(args, context()?, terminal),
        Command::Claims(args) => commands::claims::run(args, context()?, terminal),
        Command::Guard(args) => commands::guard::run(args, context()?, terminal),
        Command::Rollback(args) => commands::rollback::run(args, context()?, terminal),
        Command::Push(args) => commands::push::run(args, context()?, terminal),
        Command::Fetch(args) => commands::fetch::run(args, context()?, terminal),
        Command::Publish(args) => commands::publish::run(args, context()?, terminal),
        Command::Accept(args) => commands::accept::run(args, context()?, terminal),
        Command::Retract(args) => commands::retract::run(args, context()?, terminal),
        Command::Lesson(args) => commands::lesson::run(args, context()?, terminal),
        Command::Export(args) => commands::export::run(args, context()?, terminal),
        Command::Import(args) => commands::import::run(args, context()?, terminal),
        Command::Purge(args) => commands::purge::run(args, context()?, terminal),
        Command::Doctor(args) => commands::doctor::run(args, context()?, terminal),

        // These can do without a repository, or find their own.
        Command::Key(args) => commands::key::run(args, context(), terminal),
        Command::Hook(args) => commands::hook::run(args, context, terminal),
        Command::Completions(args) => {
            Ok(commands::completions::run(args, Cli::command(), terminal))
        }
        Command::Man(args) => commands::man::run(args, Cli::command(), terminal),
        Command::Demo(_) => commands::demo::run(terminal),
        Command::Mcp => mcp::serve(current_directory()?).map(|()| ExitCode::SUCCESS),
        Command::Serve => serve(std::io::stdout()).map(|()| ExitCode::SUCCESS),
    }
}

/// The context is never dropped: freeing thousands of receipts one by one can take a tenth of a
/// command's time, and the process is about to end.
fn open_context(terminal: &Terminal) -> Result<&Context<'_>> {
    let context = Context::discover(&current_directory()?, terminal)?;
    Ok(Box::leak(Box::new(context)))
}

fn current_directory() -> Result<PathBuf> {
    std::env::current_dir().during("read the current directory")
}

fn report_error(error: &Error, terminal: &Terminal) -> ExitCode {
    terminal.fail(error);
    if is_agent_hook() {
        ExitCode::FAILURE
    } else {
        ExitCode::from(TROUBLE)
    }
}

fn usage_error(cause: &clap::Error) -> ExitCode {
    if is_agent_hook() && cause.use_stderr() {
        cause.print().or_log("print the usage error");
        return ExitCode::FAILURE;
    }

    let wants_json = own_arguments().any(|argument| argument == "--json");
    let is_help_or_version = matches!(
        cause.kind(),
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion
    );
    if !wants_json || is_help_or_version {
        cause.exit();
    }

    let text = cause.to_string();
    let first_paragraph = text.split("\n\n").next().unwrap_or_default();
    let words: Vec<&str> = first_paragraph
        .trim_start_matches("error: ")
        .split_whitespace()
        .collect();
    Terminal::for_scripts().fail(&Error::usage(words.join(" "), "see `git receipt -h`"));
    ExitCode::from(TROUBLE)
}

fn is_agent_hook() -> bool {
    commands::hook_agent::is_running(&Cli::command(), own_arguments().skip(1))
}
