//! Writes out the files of one repository through the required filters of its source.

use super::inside::resolve_inside;
use crate::model::error::{During, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::git::{BString, Filter, Repo};
use crate::sys::{clock, files, platform};
use std::thread;
use std::time::Duration;

/// File times come from a clock that can lag this much.
const CLOCK_LAG: Duration = Duration::from_millis(20);

/// Fills the empty working tree of `checkout`. A filter that fails, as one without its key does,
/// leaves its files as git stores them.
pub fn check_out(checkout: &Repo, tree: ObjectId, source: &Repo) -> Result<()> {
    let filters = source.required_filters();
    if filters.is_empty() {
        return checkout.check_out(tree);
    }

    copy_private_attributes(source, checkout)?;
    for filter in &filters {
        checkout.disable_filter(filter)?;
    }
    checkout.check_out(tree)?;
    let mut has_filtered_files = false;
    for filter in &filters {
        checkout.borrow_filter(filter, source)?;
        let paths = checkout.files_under_filter(filter)?;
        if !paths.is_empty() {
            apply(checkout, filter, &paths)?;
            has_filtered_files = true;
        }
    }
    if has_filtered_files {
        date_index_later(checkout)?;
    }
    Ok(())
}

/// Git cleans a file again if it is from the same second as the index. A filter that salts what it
/// encrypts would then make it look edited, and in a sandbox a filter may be out of reach.
fn date_index_later(checkout: &Repo) -> Result<()> {
    let into_second = clock::now().unix_millis().unsigned_abs() % 1000;
    thread::sleep(Duration::from_millis(1000 - into_second) + CLOCK_LAG);
    platform::touch(&checkout.git_dir().join("index")).during("date the index of a checkout")
}

/// They can put a file under a filter just as the tree's own can.
fn copy_private_attributes(source: &Repo, checkout: &Repo) -> Result<()> {
    const PATH: &str = "info/attributes";
    match files::read(&source.common_dir().join(PATH))? {
        Some(content) => files::replace(&checkout.git_dir().join(PATH), &content),
        None => Ok(()),
    }
}

fn apply(checkout: &Repo, filter: &Filter, paths: &[BString]) -> Result<()> {
    let applied = write_again(checkout, paths).or_log(format_args!("run filter {}", filter.name));
    if applied.is_none() {
        checkout.disable_filter(filter)?;
        write_again(checkout, paths)?;
    }
    Ok(())
}

/// Git passes over a file that is there and unchanged, so each is removed first.
fn write_again(checkout: &Repo, paths: &[BString]) -> Result<()> {
    for path in paths {
        if checkout.path_of(path.as_ref())?.exists() {
            files::remove_file(&resolve_inside(checkout.root()?, path)?);
        }
    }
    checkout.check_out_files(paths)
}
