//! ctest runs whatever programs its build folder holds, and builds nothing itself.

use crate::ecosystem::check_run::FinishedRun;
use crate::ecosystem::output::Cache;
use crate::ecosystem::toolchain::Names;
use crate::ecosystem::{listing, manifest};
use crate::model::text;
use crate::sys::files;
use crate::sys::platform::{FileKind, FileTime};
use std::path::{Path, PathBuf};

/// Besides `CMakeLists.txt`, the files that go into a program.
const INPUT_EXTENSIONS: Names = &[
    "c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inl", "ipp", "cu", "f90", "cmake",
];

/// Says so if a source changed after the programs were built, and the command did not build them.
pub fn old_build(run: &FinishedRun) -> Option<Cache> {
    let check = run.check;
    if !check.may_start("ctest") && !check.may_start("make") && !check.may_start("ninja") {
        return None;
    }
    let log = text::decode_output(run.log);
    let has_built = check
        .option_of("cmake", &["--build", "--workflow"])
        .is_some()
        || log.contains("Built target ")
        || log.contains("ninja: no work to do");
    if has_built {
        return None;
    }

    let built = build_folders(run)
        .iter()
        .filter_map(|it| newest_program(it))
        .min()?;
    let mut inputs = check.files().iter().filter(|path| is_input(path));
    let is_newer = |path: &PathBuf| {
        listing::examine(&check.root.join(path)).is_some_and(|file| file.stat.changed > built)
    };
    inputs.any(is_newer).then_some(Cache {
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
    let log = text::decode_output(run.log);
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

/// When the latest program or library was built. CMake's own trial programs do not count.
fn newest_program(build: &Path) -> Option<FileTime> {
    let mut newest = None;
    files::walk(build, &mut |path, _| {
        if !path.iter().any(|part| part == "CMakeFiles")
            && let Some(file) = listing::examine(path)
            && file.kind == (FileKind::File { executable: true })
        {
            newest = newest.max(Some(file.stat.modified));
        }
    });
    newest
}

fn is_input(path: &Path) -> bool {
    let has_extension = |known: &&str| path.extension().is_some_and(|it| it == *known);
    path.ends_with("CMakeLists.txt") || INPUT_EXTENSIONS.iter().any(has_extension)
}
