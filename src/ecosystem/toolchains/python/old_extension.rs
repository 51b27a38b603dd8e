//! Notices modules that were compiled in place, as an editable install does, before the last change
//! to the sources.

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::invocation::Invocation;
use crate::ecosystem::output::Cache;
use crate::ecosystem::{folders, listing, scripts};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const PROGRAMS: &[&str] = &["pytest", "python", "python3"];
const BUILDERS: &[&str] = &["cmake", "maturin", "meson", "ninja"];
/// What a build prints even if it finds nothing to do.
const BUILD_OUTPUT: &str =
    r"running build_ext|Building (?:editable|wheel)|Built (?:wheel|target)|ninja: no work to do";
/// In the rules that Make goes through for the tests.
const BUILD_RULE: &str = r"\.so\b|build_ext|-shared\b|SUFFIX|&& \$[({]MAKE|MAKE[)}] -C|\b(?:cmake|cython|maturin|meson|ninja)";
const SOURCES: &[&str] = &[
    "*.c", "*.cc", "*.cpp", "*.h", "*.hpp", "*.pyx", "*.pxd", "*.rs",
];

pub fn find(finished: &FinishedRun) -> Option<Cache> {
    let run = finished.check;
    if !run.may_start_any(PROGRAMS) {
        return None;
    }
    let files: Vec<&str> = run
        .files()
        .iter()
        .filter_map(|path| path.to_str())
        .filter(|path| folders::contains(&run.definition.directory, path))
        .collect();
    let sources: Vec<PathBuf> = files
        .iter()
        .filter(|path| is_source(path))
        .map(|path| run.root.join(path))
        .collect();
    // A build that finds nothing to do leaves the old dates.
    if sources.is_empty() || has_built(finished) {
        return None;
    }

    // Which module a source belongs to is not known. So it counts if it is newer than all of them.
    let written = |path: &PathBuf| Some(listing::examine(path)?.stat.changed);
    let built = compiled_modules(run, &files)
        .iter()
        .filter_map(written)
        .max()?;
    let edited = sources.iter().filter_map(written).max()?;
    (edited > built).then_some(Cache {
        tool: "python",
        cure: "build or install the package before the tests in the same command, since its compiled modules are older than a source",
    })
}

fn has_built(finished: &FinishedRun) -> bool {
    let run = finished.check;
    let mut sure = run.invocations.iter().filter(|it| it.always_runs);

    let build_rule = scripts::regex(BUILD_RULE);
    sure.any(builds)
        || run
            .reached_rules
            .iter()
            .any(|rule| build_rule.is_match(rule))
        || scripts::regex(BUILD_OUTPUT).is_match(finished.log_text())
}

/// pip is not among them, since it compiles anew whenever it installs the project.
fn builds(invocation: &Invocation) -> bool {
    BUILDERS.iter().any(|program| invocation.starts(program))
        || invocation.words.iter().any(|word| word == "build_ext")
}

fn compiled_modules(run: &CheckRun, files: &[&str]) -> Vec<PathBuf> {
    let packages: BTreeSet<&str> = files
        .iter()
        .filter(|path| folders::has_name(path, &["*.py", "*.pyx"]))
        .map(|path| folders::parent(path))
        .collect();
    let is_committed = |path: &Path| files.iter().any(|it| run.root.join(it) == path);
    packages
        .into_iter()
        .flat_map(|folder| listing::entries(&run.root.join(folder)))
        .filter(|path| is_compiled_module(path) && !is_committed(path))
        .collect()
}

fn is_source(path: &str) -> bool {
    let folder = folders::parent(path);
    folders::has_name(path, SOURCES)
        && !folders::is_auxiliary(folder)
        && folders::samples_around(folder).is_none()
}

/// Its name says which interpreters can load it.
fn is_compiled_module(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".so")
        && [".cpython-", ".abi3.", ".pypy"]
            .iter()
            .any(|tag| name.contains(tag))
}
