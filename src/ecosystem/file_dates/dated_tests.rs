//! Whether a project's tests may depend on the date of a file.

use super::input::{Input, is_build_file, is_source};
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::{folders, scripts, sources};
use std::path::Path;

/// The ways in which languages and shell tools ask for the date of a file, or compare two.
const READS_DATES: &str = r"(?i)mtim|\bmodified\(|last[-_]?(?:modified|write_?time)|ModTime|modification_?(?:time|date)|\bf?l?stat(?:Sync)?\b[ (]|\bdate\b.* (?:-\w*r|--reference)\b|\s-(?:nt|ot|newer\w*|mmin)\s|\bls -\w*[lt]|-M [$\x22']|\((?:-M|TIMESTAMP) |IS_NEWER_THAN";

/// True if a test, a recipe or the command reads dates itself, or if a test names one of the
/// `backdated` files, or a folder above it, and other code of the project reads dates.
pub(super) fn may_read_dates(run: &CheckRun, backdated: &[&Input]) -> bool {
    let reads_dates = scripts::regex(READS_DATES);
    let started: Vec<&str> = run.words().collect();
    if reads_dates.is_match(&started.join(" ")) {
        return true;
    }

    let (mut other_code_reads_dates, mut test_names_one) = (false, false);
    for path in run.files() {
        if !is_source(path) && !is_build_file(path) {
            continue;
        }
        let text = run.read(path).unwrap_or_default();
        if !is_build_file(path) && !holds_tests(path, &text) {
            other_code_reads_dates = other_code_reads_dates || reads_dates.is_match(&text);
        } else if reads_dates.is_match(&text) {
            return true;
        } else {
            test_names_one = test_names_one || backdated.iter().any(|it| names(&text, it.path));
        }
    }
    other_code_reads_dates && test_names_one
}

fn holds_tests(path: &Path, text: &str) -> bool {
    let path = path.to_string_lossy().to_lowercase();
    ["test", "spec", "check"].iter().any(|it| path.contains(it))
        || folders::holds_test_data(&path)
        || sources::TEST_DEFINITION.is_match(text.as_bytes())
}

fn names(text: &str, path: &Path) -> bool {
    folders::holds_test_data(&path.to_string_lossy())
        || path
            .iter()
            .any(|name| text.contains(&*name.to_string_lossy()))
}
