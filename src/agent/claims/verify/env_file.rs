//! Claims that a variable is set in an env file. No value leaves this module.

use super::files;
use super::named_file::NamedFile;
use super::observed::Observed;
use super::work::Work;
use crate::model::error::{During, OrLog, Result};
use crate::model::text::{self, path_name};
use crate::model::verdict::Code;
use crate::sys::platform;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 4 << 20;

pub fn sets(work: &Work, file: &NamedFile, name: &str) -> Result<Observed> {
    let mut found = file.on_disk(work)?;
    found.extend(file.ignored_matches(work)?);
    let Some(first) = found.first() else {
        return Ok(files::missing(file));
    };

    let mut observed = Observed::because(
        Code::VariableUnset,
        format!("{} does not set {name}", path_name(first)),
    );
    for path in &found {
        let shown = path_name(path);
        let Some(real) = regular_file_inside(work, path)? else {
            observed = Observed::unchecked(format!(
                "{shown} is not a regular file inside the repository"
            ));
            continue;
        };
        let text = read_text(&real).during(format_args!("read {shown}"))?;

        match text.lines().rev().find_map(|line| value_of(name, line)) {
            Some("" | "\"\"" | "''") => {
                return Ok(Observed::holds(format!("{shown} sets {name}, to nothing")));
            }
            Some(_) => return Ok(Observed::holds(format!("{shown} sets {name}"))),
            None if is_commented_out(name, &text) => {
                observed = Observed::unchecked(format!("{shown} has {name} only in a comment"));
            }
            None => {}
        }
    }
    Ok(observed)
}

/// Where `path` leads through any symlinks, if that is a regular file in the working tree.
fn regular_file_inside(work: &Work, path: &[u8]) -> Result<Option<PathBuf>> {
    let root = work.repo.root()?;
    let real = work
        .repo
        .path_of(path.into())?
        .canonicalize()
        .or_log("resolve the path of an env file");
    Ok(real.filter(|real| real.starts_with(root) && real.is_file()))
}

fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    platform::open_regular(path)?
        .take(MAX_BYTES)
        .read_to_end(&mut bytes)?;
    Ok(text::decode(&bytes).into_owned())
}

fn is_commented_out(name: &str, text: &str) -> bool {
    text.lines()
        .any(|line| value_of(name, line.trim_start_matches(['#', ' '])).is_some())
}

fn value_of<'a>(name: &str, line: &'a str) -> Option<&'a str> {
    let line = line.trim();
    let rest = line
        .strip_prefix("export ")
        .unwrap_or(line)
        .trim_start()
        .strip_prefix(name)?
        .trim_start();
    if rest.is_empty() {
        return Some("");
    }
    rest.strip_prefix(['=', ':']).map(str::trim)
}
