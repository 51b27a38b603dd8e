//! Notices modules that were compiled in place, as an editable install does, before the last change
//! to the sources.

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::invocation::Invocation;
use crate::ecosystem::output::Cache;
use crate::ecosystem::{folders, listing, scripts, toolchains};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const PROGRAMS: &[&str] = &["pytest", "python", "python3"];
const BUILDERS: &[&str] = &["cmake", "maturin", "meson", "ninja"];
/// What a build prints even if it finds nothing to do.
const BUILD_OUTPUT: &str =
    r"running build_ext|Building (?:editable|wheel)|Built (?:wheel|target)|ninja: no work to do";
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

    let modules = compiled_modules(run, &files);
    let is_old = if makes_modules(run) {
        // Make builds a module from the sources that it needs, but only if the tests ask for it.
        sources.iter().any(|source| {
            let namesakes = modules
                .iter()
                .filter(|it| it.file_prefix() == source.file_prefix());
            is_newer_than_all([source], namesakes)
        })
    } else {
        // Which module a source belongs to is not known.
        is_newer_than_all(&sources, &modules)
    };
    is_old.then_some(Cache {
        tool: "python",
        cure: "build or install the package before the tests in the same command, since its compiled modules are older than a source",
    })
}

/// A makefile has recipes for more than the tests, so there only the output tells.
fn has_built(finished: &FinishedRun) -> bool {
    let mut sure = finished
        .check
        .invocations
        .iter()
        .filter(|it| it.always_runs);
    sure.any(builds) || scripts::regex(BUILD_OUTPUT).is_match(finished.log_text())
}

fn builds(invocation: &Invocation) -> bool {
    let installs_project = invocation.arguments_of("pip").is_some_and(|arguments| {
        arguments
            .iter()
            .any(|word| word.starts_with('.') || word.starts_with("-e"))
    });
    installs_project
        || BUILDERS.iter().any(|program| invocation.starts(program))
        || invocation.words.iter().any(|word| word == "build_ext")
}

fn makes_modules(run: &CheckRun) -> bool {
    let mut targets = toolchains::all().flat_map(|toolchain| toolchain.build_targets(run));
    targets.any(|target| target.ends_with(".so") || target.contains("SUFFIX"))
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

/// Whether there are `modules`, and one of `sources` was written after all of them.
fn is_newer_than_all<'p>(
    sources: impl IntoIterator<Item = &'p PathBuf>,
    modules: impl IntoIterator<Item = &'p PathBuf>,
) -> bool {
    let written = |path: &PathBuf| Some(listing::examine(path)?.stat.changed);
    let built = modules.into_iter().filter_map(written).max();
    built.is_some() && sources.into_iter().filter_map(written).max() > built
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
