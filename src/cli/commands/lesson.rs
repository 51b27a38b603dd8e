use crate::cli::{Terminal, exit_code, places, render};
use crate::model::error::{Error, Result};
use crate::model::policy::FILE_NAME;
use crate::model::receipt::{Digest, contained};
use crate::model::verdict::Summary;
use crate::ops::lesson::{self, Draft, Lessons, Listed, State};
use crate::ops::lookup::find_receipt;
use crate::ops::run::Runner;
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::sys::process::{Sink, interrupt};
use crate::trust::config;
use serde::Serialize;
use serde_json::json;
use std::process::ExitCode;

/// Sign what was learnt, and see whether it still holds
///
/// A lesson goes stale when the files or tools in its scope change. It never affects a verdict.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt lesson add 'Dates must be UTC' --path src/time.rs --check test\n  git receipt lesson list src\n  git receipt lesson recheck"
)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Sign a lesson
    #[command(
        after_help = "Example:\n  git receipt lesson add 'Dates must be UTC' --path src/time.rs --check test"
    )]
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

#[derive(Serialize)]
struct Rechecked {
    #[serde(flatten)]
    summary: Summary,
    lessons: Vec<Listed>,
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    match &args.action {
        Action::Add(args) => add(repo, args, terminal)?,
        Action::List { path } => list(repo, path.as_deref(), terminal)?,
        Action::Recheck { lessons } => return recheck(repo, lessons, terminal),
    }
    Ok(ExitCode::SUCCESS)
}

fn add(repo: &Repo, args: &Add, terminal: &Terminal) -> Result<()> {
    let store = Store::open(repo)?;
    let draft = Draft {
        text: args.text.clone(),
        trigger: args.trigger.clone(),
        paths: args
            .path
            .iter()
            .map(|path| from_root(repo, path))
            .collect::<Result<_>>()?,
        tools: args.tool.clone(),
        supported_by: args
            .receipt
            .iter()
            .map(|name| Ok(find_receipt(repo, &store, Some(name))?.id()))
            .collect::<Result<_>>()?,
        check: args.check.clone(),
    };
    let id = lesson::add(repo, &Runner::new(repo, terminal), draft)?.id();
    terminal.report(&json!({ "id": id }), |page| {
        page.line(format!("Signed lesson {}.", id.short()))
    });
    Ok(())
}

fn list(repo: &Repo, path: Option<&str>, terminal: &Terminal) -> Result<()> {
    let path = path.map(|path| from_root(repo, path)).transpose()?;
    let lessons = Lessons::read(repo)?.list(path.as_deref())?;
    terminal.report_paged(&json!({ "lessons": lessons }), |page| {
        lessons
            .iter()
            .for_each(|lesson| render::lesson::entry(page, lesson));
        if lessons.is_empty() {
            page.line("No lessons here. `git receipt lesson add` signs one.");
        }
    });
    Ok(())
}

fn recheck(repo: &Repo, names: &[String], terminal: &Terminal) -> Result<ExitCode> {
    let lessons = Lessons::read(repo)?;
    let named: Vec<Digest> = names
        .iter()
        .map(|name| lessons.find(name))
        .collect::<Result<_>>()?;
    let mut due = lessons.list(None)?;
    due.retain(|lesson| match named.as_slice() {
        [] => lesson.state == State::NeedsRecheck && lesson.check.is_some(),
        named => named.contains(&lesson.id),
    });
    // A lesson outlives its check, and must not keep the others from being rechecked.
    if named.is_empty() && !due.is_empty() {
        let policy = config::definitions(repo, None)?.unwrap_or_default();
        due.retain(|lesson| {
            let gone = lesson
                .check
                .as_deref()
                .filter(|name| policy.check(name).is_none());
            if let Some(name) = gone {
                let id = lesson.id.short();
                terminal.warn(&format!(
                    "lesson {id} is skipped: its check `{name}` is gone; add it again with another"
                ));
            }
            gone.is_none()
        });
    }
    if due.is_empty() {
        // Nothing ran, so there is no verdict.
        let nothing = json!({ "checks": [], "lessons": [] });
        terminal.report(&nothing, |page| {
            page.line("No lesson that names a check needs a recheck.")
        });
        return Ok(ExitCode::SUCCESS);
    }
    let (runner, mut ran) = (Runner::new(repo, terminal), Vec::new());
    for lesson in due.iter().take_while(|_| !interrupt::requested()) {
        lesson::recheck(repo, &runner, lesson, &mut ran)?;
    }
    let (results, targets): (Vec<_>, Vec<_>) = ran.into_iter().unzip();
    let summary = Summary::of(format!("the working tree's {FILE_NAME}"), results, &[]);
    let mut lessons = Lessons::read(repo)?.list(None)?;
    lessons.retain(|lesson| due.iter().any(|due| due.id == lesson.id));
    let rechecked = Rechecked { summary, lessons };
    terminal.report(&rechecked, |page| {
        render::summary(page, &rechecked.summary, &places(repo, &targets));
        rechecked
            .lessons
            .iter()
            .for_each(|lesson| render::lesson::entry(page, lesson));
    });
    Ok(exit_code(rechecked.summary.overall.verdict))
}

/// A path as typed here, as the repository names it.
fn from_root(repo: &Repo, path: &str) -> Result<String> {
    let here = std::env::current_dir()
        .and_then(|here| here.canonicalize())
        .unwrap_or_default();
    match here
        .join(path)
        .strip_prefix(repo.root()?)
        .ok()
        .and_then(contained)
    {
        Some(path) if path.is_empty() => Ok(".".to_owned()),
        Some(path) => Ok(path),
        None => Err(Error::usage(
            format!("`{path}` is outside the repository"),
            "name a file or folder inside it",
        )),
    }
}
