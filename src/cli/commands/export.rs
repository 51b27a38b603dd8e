use crate::cli::{Terminal, render, warn_of_gaps};
use crate::model::error::{During, Error, Result};
use crate::model::text;
use crate::ops::export::{self, ExportSet, Scope, Surroundings};
use crate::ops::lookup::find_receipt;
use crate::storage::receipts::Store;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use crate::trust::{Authority, config};
use clap::{ValueEnum, ValueHint};
use serde::Serialize;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Write receipts out as a folder, a report or a standard format
///
/// It exits 0 whatever the verdict is; `check` is the gate.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt export 7c1e09a4b2d3 -o ../evidence\n  git receipt export origin/main..HEAD --format markdown"
)]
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

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let (store, authority) = (
        Store::open(repo)?,
        Authority::resolve(repo, args.policy.as_deref())?,
    );
    let scope = match &args.name {
        None if args.format == Format::Dir => {
            Scope::Receipt(Box::new(find_receipt(repo, &store, None)?))
        }
        name => Scope::named(repo, &store, name.as_deref().unwrap_or("HEAD"))?,
    };
    let export_set = ExportSet::gather(repo, &store, &authority, scope)?;
    warn_of_gaps(&store, terminal);
    let content = match args.format {
        Format::Dir => return folder(repo, &export_set, args.output.as_deref(), terminal),
        Format::Markdown => render::markdown(&export_set),
        Format::Html => render::html(
            &export_set,
            &Surroundings::gather(repo, &store, &export_set)?,
        ),
        Format::Junit => export::junit(repo, &export_set)?,
        Format::InToto => export::in_toto(repo, &export_set, &config::key_file(Some(repo))?)?,
    };
    match args
        .output
        .as_deref()
        .filter(|path| *path != Path::new("-"))
    {
        Some(path) => {
            write_file(path, &content)?;
            if is_fingerprinted(repo, path) == Some(true) {
                terminal.warn("that file is now part of the working tree, which no receipt covers; move or ignore it");
            }
            let path = path.display().to_string();
            terminal.report(&json!({ "format": args.format, "path": path }), |page| {
                page.line(format!("Wrote {path}."))
            });
        }
        None if terminal.json => terminal.report(
            &json!({ "format": args.format, "content": content }),
            |_| (),
        ),
        None => terminal.write(content.as_bytes()),
    }
    Ok(ExitCode::SUCCESS)
}

fn is_fingerprinted(repo: &Repo, path: &Path) -> Option<bool> {
    let path = path
        .canonicalize()
        .ok()
        .filter(|path| !path.starts_with(repo.git_dir()))?;
    let name = path
        .strip_prefix(repo.root().ok()?)
        .ok()?
        .as_os_str()
        .as_encoded_bytes();
    Some(
        !repo
            .path_rules(&repo.index().ok()?)
            .ok()?
            .ignores(name.into(), false)
            .ok()?,
    )
}

/// A device or a pipe is written to, where a file would be replaced.
fn write_file(path: &Path, content: &str) -> Result<()> {
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return std::fs::write(path, content).during(format_args!("write {}", path.display()));
    }
    files::replace(&Path::new(".").join(path), content.as_bytes())
}

fn folder(
    repo: &Repo,
    export_set: &ExportSet,
    output: Option<&Path>,
    terminal: &Terminal,
) -> Result<ExitCode> {
    if output == Some(Path::new("-")) {
        return Err(Error::usage(
            "a folder cannot go to standard output",
            "give -o a path, or choose a --format",
        ));
    }
    if let Some(path) = output.filter(|path| {
        path.extension().is_some_and(|it| {
            ["html", "md", "xml", "json"]
                .iter()
                .any(|known| it == *known)
        })
    }) {
        return Err(Error::usage(
            format!(
                "{} looks like a file, and the default format is a folder",
                path.display()
            ),
            "choose a --format",
        ));
    }
    let default = || match export_set
        .receipts()
        .next()
        .filter(|_| export_set.of_one_receipt)
    {
        Some(judged) => format!("receipt-{}", judged.signed.id().short()),
        None => format!(
            "receipts-{}",
            export_set
                .subjects
                .first()
                .map_or("", |subject| text::short(&subject.tree))
        ),
    };
    let path = output.map_or_else(|| default().into(), Path::to_owned);
    let ids = export::write_folder(repo, export_set, &path, terminal)?;
    let path = path.display().to_string();
    terminal.report(
        &json!({ "format": Format::Dir, "path": path, "receipts": ids }),
        |page| {
            page.line(format!(
                "Exported {} to {path}.",
                text::count(ids.len(), "receipt")
            ));
        },
    );
    Ok(ExitCode::SUCCESS)
}
