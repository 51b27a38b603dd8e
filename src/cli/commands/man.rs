//! `git receipt man`.
use crate::cli::terminal::Terminal;
use crate::model::error::{During, Error, Result};
use crate::model::text;
use crate::sys::{files, platform};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Print the manual page, or install all pages so that `git receipt --help` works
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git receipt man --install\n  git receipt man | man -l -")]
pub struct Args {
    /// Write a page for every command to DIR/man1 [default: share/man beside this program's folder]
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    install: Option<Option<PathBuf>>,
}

pub fn run(args: &Args, command: clap::Command, terminal: &Terminal) -> Result<ExitCode> {
    let mut root = command.disable_help_subcommand(true);
    root.build();
    let Some(given) = &args.install else {
        terminal.document("page", &page(&root)?);
        return Ok(ExitCode::SUCCESS);
    };

    let folder = match given {
        Some(folder) => folder.join("man1"),
        None => beside_program()?.join("man1"),
    };
    let written = install(&root, &folder)?;

    terminal.report(&serde_json::json!({ "pages": written }), |page| {
        page.line(format!(
            "Installed {} in {}.",
            text::count(written.len(), "page"),
            folder.display()
        ));
    });
    Ok(ExitCode::SUCCESS)
}

/// Writes the pages of `root` and of all commands below it, and gives their paths.
fn install(root: &clap::Command, folder: &Path) -> Result<Vec<String>> {
    const HINT: &str =
        "name a folder that you can write to: git receipt man --install ~/.local/share/man";

    let mut pending = vec![root];
    let mut written = Vec::new();
    while let Some(command) = pending.pop() {
        let path = folder.join(Man::new(command.clone()).get_filename());
        files::replace(&path, &page(command)?).map_err(|cause| Error {
            hint: HINT.to_owned(),
            ..cause
        })?;
        written.push(path.display().to_string());
        pending.extend(
            command
                .get_subcommands()
                .filter(|below| !below.is_hide_set()),
        );
    }
    Ok(written)
}

/// `man` searches `../share/man` from every folder on PATH, so nothing has to be configured.
fn beside_program() -> Result<PathBuf> {
    let program = match program_on_path() {
        Some(program) => program,
        None => env::current_exe().during("find this program")?,
    };
    let prefix = program.parent().and_then(Path::parent);
    Ok(prefix.unwrap_or(Path::new("/")).join("share/man"))
}

fn program_on_path() -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    env::split_paths(&path)
        .map(|folder| folder.join("git-receipt"))
        .find(|program| program.is_absolute() && platform::is_executable(program))
}

fn page(command: &clap::Command) -> Result<Vec<u8>> {
    let man = Man::new(command.clone().after_help(None).after_long_help(None))
        .source(concat!("git-receipt ", env!("CARGO_PKG_VERSION")))
        .manual("git-receipt manual")
        // The generator drops an empty date, and the fields after it would shift.
        .date("\"\"");
    let mut page = Vec::new();
    man.render(&mut page).during("write a manual page")?;
    if let Some(closing) = command.get_after_long_help().or(command.get_after_help()) {
        page.extend(closing_section(&closing.to_string()).into_bytes());
    }
    Ok(page)
}

/// The generator would run the examples together as one paragraph, so this section is written here.
fn closing_section(text: &str) -> String {
    let examples = text
        .strip_prefix("Examples:\n")
        .or(text.strip_prefix("Example:\n"));

    let mut roff = Roff::new();
    if let Some(examples) = examples {
        roff.control("SH", ["EXAMPLES"]).control("nf", []);
        for line in examples.lines() {
            roff.text([roman(line.trim_start())]);
        }
        roff.control("fi", []);
    } else {
        roff.control("SH", ["NOTES"]).text([roman(text)]);
    }
    roff.to_roff()
}
