//! `git receipt man`.
use crate::cli::terminal::Terminal;
use crate::model::error::{During, Error, Result};
use crate::model::text;
use crate::sys::{files, platform};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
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
    let folder = given.clone().map_or_else(beside_program, Ok)?.join("man1");
    let (mut pending, mut written) = (vec![&root], Vec::new());
    while let Some(command) = pending.pop() {
        let path = folder.join(Man::new(command.clone()).get_filename());
        files::replace(&path, &page(command)?).map_err(|cause| Error {
            hint:
                "name a folder that you can write to: git receipt man --install ~/.local/share/man"
                    .to_owned(),
            ..cause
        })?;
        written.push(path.display().to_string());
        pending.extend(
            command
                .get_subcommands()
                .filter(|below| !below.is_hide_set()),
        );
    }
    terminal.report(&serde_json::json!({ "pages": written }), |page| {
        page.line(format!(
            "Installed {} in {}.",
            text::count(written.len(), "page"),
            folder.display()
        ));
    });
    Ok(ExitCode::SUCCESS)
}

/// `man` searches `../share/man` from every folder on PATH, so nothing has to be configured.
fn beside_program() -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&path).map(|folder| folder.join("git-receipt"));
    let program = on_path
        .filter(|program| program.is_absolute())
        .find(|program| platform::is_executable(program));
    let program = program
        .map_or_else(std::env::current_exe, Ok)
        .during("find this program")?;
    Ok(program
        .ancestors()
        .nth(2)
        .unwrap_or(Path::new("/"))
        .join("share/man"))
}

fn page(command: &clap::Command) -> Result<Vec<u8>> {
    let man = Man::new(command.clone().after_help(None).after_long_help(None))
        .source(concat!("git-receipt ", env!("CARGO_PKG_VERSION")))
        .manual("git-receipt manual")
        // The generator drops an empty date, and the fields after it would shift.
        .date("\"\"");
    let mut page = Vec::new();
    man.render(&mut page).during("write a manual page")?;
    // The generator would run the examples together as one paragraph.
    let closing = command
        .get_after_long_help()
        .or(command.get_after_help())
        .map(ToString::to_string);
    let mut roff = Roff::new();
    match closing.as_deref().map(|text| {
        (
            text,
            text.strip_prefix("Examples:\n")
                .or(text.strip_prefix("Example:\n")),
        )
    }) {
        Some((_, Some(examples))) => {
            roff.control("SH", ["EXAMPLES"]).control("nf", []);
            examples
                .lines()
                .for_each(|line| _ = roff.text([roman(line.trim_start())]));
            roff.control("fi", []);
        }
        Some((notes, None)) => _ = roff.control("SH", ["NOTES"]).text([roman(notes)]),
        None => {}
    }
    page.extend(roff.to_roff().into_bytes());
    Ok(page)
}
