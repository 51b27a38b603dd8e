//! Claims that a variable is set in an env file. No value leaves this module.

use super::files::{self, Named};
use super::observed::Observed;
use super::work::Work;
use crate::model::error::{During, Result};
use crate::model::text::path_name;
use crate::model::verdict::Code;
use std::io::Read;

const MAX_BYTES: u64 = 4 << 20;

pub fn sets(work: &Work, file: &Named, name: &str) -> Result<Observed> {
    let mut found = file.on_disk(work)?;
    found.extend(files::ignored_namesakes(work, file)?);
    let Some(first) = found.first() else {
        return Ok(files::missing(file));
    };
    let mut observed = Observed::because(
        Code::VariableUnset,
        format!("{} does not set {name}", path_name(first)),
    );
    for path in &found {
        let (shown, root) = (path_name(path), work.repo.root()?);
        let real = work.repo.path_of(path.as_ref())?.canonicalize().ok();
        let Some(real) = real.filter(|real| real.starts_with(root) && real.is_file()) else {
            observed = Observed::unchecked(format!(
                "{shown} is not a regular file inside the repository"
            ));
            continue;
        };
        let mut bytes = Vec::new();
        let read = crate::sys::platform::open_regular(&real)
            .and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes));
        read.during(format_args!("read {shown}"))?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        match text
            .lines()
            .filter_map(|line| value_of(name, line))
            .next_back()
        {
            Some("" | "\"\"" | "''") => {
                return Ok(Observed::holds(format!("{shown} sets {name}, to nothing")));
            }
            Some(_) => return Ok(Observed::holds(format!("{shown} sets {name}"))),
            None if text
                .lines()
                .any(|line| value_of(name, line.trim_start_matches(['#', ' '])).is_some()) =>
            {
                observed = Observed::unchecked(format!("{shown} has {name} only in a comment"));
            }
            None => {}
        }
    }
    Ok(observed)
}

fn value_of<'a>(name: &str, line: &'a str) -> Option<&'a str> {
    let line = line.trim();
    let rest = line
        .strip_prefix("export ")
        .unwrap_or(line)
        .trim_start()
        .strip_prefix(name)?
        .trim_start();
    rest.strip_prefix(['=', ':'])
        .map(str::trim)
        .or(rest.is_empty().then_some(""))
}
