//! ctest runs whatever programs its build folder holds, and builds nothing itself.

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::output::Cache;
use crate::ecosystem::toolchain::Names;
use crate::ecosystem::{listing, manifest};
use crate::sys::files;
use crate::sys::platform::FileTime;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const HEADER_EXTENSIONS: Names = &["h", "hh", "hpp", "hxx", "inl", "ipp"];

/// Says so if a source changed after the programs were built, and the command did not build them.
pub fn old_build(run: &FinishedRun) -> Option<Cache> {
    let check = run.check;
    if !check.may_start("ctest") && !check.may_start("make") && !check.may_start("ninja") {
        return None;
    }
    let log = run.log_text();
    let has_built = check
        .option_of("cmake", &["--build", "--workflow"])
        .is_some()
        || log.contains("Built target ")
        || log.contains("ninja: no work to do");
    if has_built {
        return None;
    }

    let is_old = build_folders(run)
        .iter()
        .any(|folder| is_older_than_sources(folder, check));
    is_old.then_some(Cache {
        tool: "ctest",
        cure: "build before it in the same command, with cmake --build",
    })
}

/// Says so if a build folder was made for other sources than the tree's.
pub fn foreign_builds(run: &FinishedRun) -> Vec<String> {
    let is_foreign =
        |folder: &PathBuf| source_folder(folder).is_some_and(|it| !it.starts_with(run.check.root));
    if build_folders(run).iter().any(is_foreign) {
        return vec!["ctest ran the build of another checkout".to_owned()];
    }
    Vec::new()
}

/// ctest starts with the line `Test project FOLDER`.
fn build_folders(run: &FinishedRun) -> Vec<PathBuf> {
    let log = run.log_text();
    let folders = log
        .lines()
        .filter_map(|line| line.strip_prefix("Test project "));
    folders.map(PathBuf::from).collect()
}

fn source_folder(build: &Path) -> Option<PathBuf> {
    let cache = build
        .ancestors()
        .find_map(|it| manifest::read(&it.join("CMakeCache.txt")))?;
    let mut lines = cache.lines();
    let folder = lines.find_map(|line| line.strip_prefix("CMAKE_HOME_DIRECTORY:INTERNAL="))?;
    listing::real_path(Path::new(folder))
}

/// A source is compared with its own object file, and a header with the latest of them.
fn is_older_than_sources(build: &Path, check: &CheckRun) -> bool {
    let mut objects: HashMap<OsString, FileTime> = HashMap::new();
    files::walk(build, &mut |path, _| {
        if path.extension().is_some_and(|it| it == "o")
            && let Some((source, file)) = path.file_stem().zip(listing::examine(path))
        {
            let built = objects.entry(source.to_owned()).or_default();
            *built = file.stat.modified.max(*built);
        }
    });
    let latest = objects.values().max();

    check.files().iter().any(|path| {
        let is_header = HEADER_EXTENSIONS
            .iter()
            .any(|known| path.extension().is_some_and(|it| it == *known));
        let built = if is_header {
            latest
        } else {
            path.file_name().and_then(|name| objects.get(name))
        };
        built.is_some_and(|built| {
            listing::examine(&check.root.join(path)).is_some_and(|file| file.stat.changed > *built)
        })
    })
}
