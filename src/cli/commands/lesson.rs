//! `git receipt lesson`.
use crate::cli::exit::exit_code;
use crate::cli::render;
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::model::verdict::Summary;
use crate::ops::context::Context;
use crate::ops::lesson::{self, Draft, LessonStatus};
use crate::ops::report::Report;
use serde::Serialize;
use serde_json::json;
use std::process::ExitCode;

/// Sign what was learnt, and see whether it still holds
///
/// A lesson goes stale when the files or tools in its scope change. It never affects a verdict.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt lesson add 'Dates must be UTC' --path src/time.rs --check test\n  \
        git receipt lesson list src\n  \
        git receipt lesson recheck")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Sign a lesson
    #[command(after_help = "Example:\n  \
        git receipt lesson add 'Dates must be UTC' --path src/time.rs --check test")]
    Add(Add),
    /// List lessons, each as current or in need of a recheck
    #[command(after_help = "Example:\n  git receipt lesson list src")]
    List {
        /// Only those that bear on this file or folder
        path: Option<String>,
    },
    /// Run the checks of lessons, and sign whether they held
    #[command(after_help = "Example:\n  git receipt lesson recheck")]
    Recheck {
        /// Ids or their starts [default: all that need it and name a check]
        #[arg(value_name = "LESSON")]
        lessons: Vec<String>,
    },
}

#[derive(clap::Args)]
struct Add {
    /// What was learnt
    text: String,
    /// The situation in which it applies
    #[arg(long, value_name = "TEXT")]
    trigger: Option<String>,
    /// A file or folder that it depends on
    #[arg(long)]
    path: Vec<String>,
    /// A command that prints a version that it depends on; those of its check are added
    #[arg(long, value_name = "COMMAND")]
    tool: Vec<String>,
    /// A receipt that supports it
    #[arg(long)]
    receipt: Vec<String>,
    /// The check that revalidates it
    #[arg(long, value_name = "NAME")]
    check: Option<String>,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    match &args.action {
        Action::Add(args) => add(args, context, terminal),
        Action::List { path } => list(path.as_deref(), context, terminal),
        Action::Recheck { lessons } => recheck(lessons, context, terminal),
    }
}

fn add(args: &Add, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let draft = Draft {
        text: args.text.clone(),
        trigger: args.trigger.clone(),
        paths: args.path.clone(),
        tools: args.tool.clone(),
        supported_by: args.receipt.clone(),
        check: args.check.clone(),
    };
    let id = lesson::add(context, draft)?.id();
    terminal.report(&json!({ "id": id }), |page| {
        page.line(format!("Signed lesson {}.", id.short()))
    });
    Ok(ExitCode::SUCCESS)
}

fn list(path: Option<&str>, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let lessons = lesson::list(context, path)?;
    terminal.report_paged(&json!({ "lessons": lessons }), |page| {
        for lesson in &lessons {
            render::lesson::entry(page, lesson);
        }
        if lessons.is_empty() {
            page.line("No lessons here. `git receipt lesson add` signs one.");
        }
    });
    Ok(ExitCode::SUCCESS)
}

fn recheck(names: &[String], context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    #[derive(Serialize)]
    struct Json<'a> {
        #[serde(flatten)]
        summary: &'a Summary,
        lessons: &'a [LessonStatus],
    }

    let Some(rechecked) = lesson::recheck(context, names)? else {
        // Nothing ran, so there is no verdict.
        terminal.report(&json!({ "checks": [], "lessons": [] }), |page| {
            page.line("No lesson that names a check needs a recheck.")
        });
        return Ok(ExitCode::SUCCESS);
    };
    let Report { summary, places } = &rechecked.report;
    let lessons = &rechecked.lessons;
    terminal.report(&Json { summary, lessons }, |page| {
        render::summary(page, summary, places);
        for lesson in lessons {
            render::lesson::entry(page, lesson);
        }
    });
    Ok(exit_code(summary.overall.verdict()))
}
