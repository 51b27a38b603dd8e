//! `git receipt export`.
use crate::cli::render;
use crate::cli::terminal::Terminal;
use crate::model::error::{Error, Result};
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::export::{self, ExportSet, HtmlDetails};
use clap::{ValueEnum, ValueHint};
use serde::Serialize;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Write receipts out as a folder, a report or a standard format
///
/// It exits 0 whatever the verdict is; `check` is the gate.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt export 7c1e09a4b2d3 -o ../evidence\n  \
        git receipt export origin/main..HEAD --format markdown")]
pub struct Args {
    /// [default: HEAD; for a folder, the newest receipt on this branch]
    #[arg(value_name = "RECEIPT|REV|RANGE")]
    name: Option<String>,
    /// What to write
    #[arg(long, default_value = "dir")]
    format: Format,
    /// Where to write it [default: standard output; for a folder, a new one here]
    #[arg(short, long, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    output: Option<PathBuf>,
    /// Judge by this revision's checks and signers, and do not trust your own key
    #[arg(long, value_name = "REV")]
    policy: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
enum Format {
    /// A folder that `import` reads and stock tools can check
    Dir,
    /// A summary for a pull request or a CI job
    Markdown,
    /// One self-contained page
    Html,
    /// JUnit XML
    Junit,
    /// A signed in-toto attestation of the test result
    InToto,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let context = &context.with_policy(args.policy.as_deref());
    let gather = || ExportSet::named(context, args.name.as_deref().unwrap_or("HEAD"));
    let content = match args.format {
        Format::Dir => return folder(args, context, terminal),
        Format::Markdown => render::markdown(&gather()?),
        Format::Html => {
            let export_set = gather()?;
            render::html(&export_set, &HtmlDetails::gather(context, &export_set)?)
        }
        Format::Junit => export::junit(&context.repo, &gather()?)?,
        Format::InToto => export::in_toto(context, &gather()?)?,
    };
    match &args.output {
        Some(path) if path != Path::new("-") => {
            export::write_file(context, path, &content)?;
            let path = path.display().to_string();
            terminal.report(&json!({ "format": args.format, "path": path }), |page| {
                page.line(format!("Wrote {path}."))
            });
        }
        _ if terminal.json => terminal.report(
            &json!({ "format": args.format, "content": content }),
            |_| (),
        ),
        _ => terminal.write(content.as_bytes()),
    }
    Ok(ExitCode::SUCCESS)
}

fn folder(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    if let Some(path) = &args.output {
        ensure_names_a_folder(path)?;
    }
    let exported = export::export_folder(context, args.name.as_deref(), args.output.as_deref())?;
    let path = exported.path.display().to_string();
    let report = json!({ "format": Format::Dir, "path": path, "receipts": exported.receipts });
    terminal.report(&report, |page| {
        let receipts = text::count(exported.receipts.len(), "receipt");
        page.line(format!("Exported {receipts} to {path}."));
    });
    Ok(ExitCode::SUCCESS)
}

fn ensure_names_a_folder(path: &Path) -> Result<()> {
    if path == Path::new("-") {
        return Err(Error::usage(
            "a folder cannot go to standard output",
            "give -o a path, or choose a --format",
        ));
    }
    let extension = path.extension().and_then(|extension| extension.to_str());
    if matches!(extension, Some("html" | "md" | "xml" | "json")) {
        let path = path.display();
        return Err(Error::usage(
            format!("{path} looks like a file, and the default format is a folder"),
            "choose a --format",
        ));
    }
    Ok(())
}
