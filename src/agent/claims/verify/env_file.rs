//! Claims that a variable is set in an env file. No value leaves this module.

use super::files;
use super::named_file::NamedFile;
use super::observed::Observed;
use super::work::Work;
use crate::model::env_file;
use crate::model::error::{During, OrLog, Result};
use crate::model::text::path_name;
use crate::model::verdict::Code;
use crate::worktree::env_files;
use std::path::PathBuf;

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
        let text = env_files::read(&real).during(format_args!("read {shown}"))?;
        let mut settings = env_file::settings(&text);
        settings.retain(|setting| setting.name == name);

        match settings.iter().rfind(|setting| !setting.is_commented_out) {
            Some(setting) if setting.value.is_empty() => {
                return Ok(Observed::holds(format!("{shown} sets {name}, to nothing")));
            }
            Some(_) => return Ok(Observed::holds(format!("{shown} sets {name}"))),
            None if !settings.is_empty() => {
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
