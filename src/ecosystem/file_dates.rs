//! Build tools such as Cargo and Make take a file for unchanged if its date is older than their
//! last build. `mv`, `cp -p`, `tar` and `rsync` put other bytes in place under an old date, and the
//! tests then run the wrong code.

use super::check_run::CheckRun;
use super::{folders, listing, scripts, sources, toolchains};
use crate::model::error::OrLog;
use crate::sys::platform::{self, FileKind, FileStat};
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::Path;

/// An editor that saves by renaming takes less than this, and no build fits into it.
const MAX_SAVE_MILLIS: i64 = 20;

/// Gives today's date to each file that may have been put in place later than its date says. Says
/// whether there was any. Of the `untracked` files only sources are touched, as the rest may be the
/// user's own documents.
pub fn correct(run: &CheckRun, untracked: &HashSet<&Path>) -> bool {
    let builders: Vec<_> = toolchains::all()
        .filter(|it| it.trusts_file_dates(run))
        .collect();
    if builders.is_empty() {
        return false;
    }
    let is_input = |path: &&Path| {
        !untracked.contains(path) || sources::is_source(path.as_os_str().as_encoded_bytes())
    };
    let paths: Vec<&Path> = run.files().iter().map(Path::new).filter(is_input).collect();
    let moved_folders = moved_folders(run.root, &paths);
    let mut files = oldest_first(run.root, paths);
    spare_dated_test_data(run, &mut files);

    let is_doubtful = |(stat, path): &(FileStat, &Path)| {
        is_backdated(*stat) || path.ancestors().any(|it| moved_folders.contains(it))
    };
    let Some(first) = files.iter().position(is_doubtful) else {
        return false;
    };

    // A committed file that is generated from another must stay the newer of the two, or the build
    // would call a generator that may not be installed.
    let targets: HashSet<String> = builders
        .iter()
        .flat_map(|it| it.build_targets(run))
        .collect();
    let mut touched_stems = HashSet::new();
    for file @ (_, path) in &files[first..] {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = name.split(['.', '_']).next().unwrap_or_default().to_owned();
        if is_doubtful(file) || touched_stems.contains(&stem) || targets.contains(&*name) {
            touch(run.root, path);
            touched_stems.insert(stem);
        }
    }
    for folder in &moved_folders {
        touch(run.root, folder);
    }
    true
}

/// Leaves out a backdated data file if a script or source looks at dates and names the file or its
/// folder, since a test may then depend on its date. One that is built from is never left out.
fn spare_dated_test_data(run: &CheckRun, files: &mut Vec<(FileStat, &Path)>) {
    let is_code = |path: &Path| sources::is_source(path.as_os_str().as_encoded_bytes());
    let is_data = |path: &Path| !is_code(path) && folders::holds_test_data(&path.to_string_lossy());
    if !files
        .iter()
        .any(|(stat, path)| is_backdated(*stat) && is_data(path))
    {
        return;
    }
    let reads_dates = scripts::regex(
        r"(?i)mtime|\bmodified\(|last_?(?:modified|write_?time)|ModTime|\bstat -|\bdate -r| -(?:nt|ot|newer) ",
    );
    let is_build_file = |path: &Path| {
        folders::has_name(
            &path.to_string_lossy(),
            &[
                "*akefile",
                "*.mk",
                "CMakeLists.txt",
                "meson.build",
                "build.rs",
                "*.inc",
                "*.make",
                "*.cmake",
                "Makefile.am",
                "*.ninja",
            ],
        )
    };
    let embeds = scripts::regex(r"include_(?:str|bytes|dir)!|#\s*(?:include|embed)\b|\.incbin");
    let mut watchers = Vec::new();

    let mut inputs = String::new();
    for path in run
        .files()
        .iter()
        .filter(|path| is_code(path) || is_build_file(path))
    {
        let text = run.read(path).unwrap_or_default();
        inputs.extend(
            text.lines()
                .filter(|line| is_build_file(path) || embeds.is_match(line)),
        );
        if reads_dates.is_match(&text) {
            watchers.push(text);
        }
    }
    files.retain(|(_, path)| {
        let text = path.to_string_lossy();
        let name = folders::file_name(&text);
        let folder = folders::file_name(folders::parent(&text));
        let is_watched = |watcher: &String| {
            watcher.contains(name)
                || watcher.contains(&format!("{folder}/*"))
                || watcher.contains(&format!("{folder}\""))
        };
        !is_data(path) || inputs.contains(name) || !watchers.iter().any(is_watched)
    });
}

fn oldest_first<'p>(root: &Path, paths: Vec<&'p Path>) -> Vec<(FileStat, &'p Path)> {
    let mut files: Vec<_> = paths
        .into_par_iter()
        .filter_map(|path| {
            let file = listing::examine(&root.join(path))?;
            matches!(file.kind, FileKind::File { .. }).then_some((file.stat, path))
        })
        .collect();
    // Of files that were checked out in the same instant, a backdated one comes first.
    files.sort_by_key(|(stat, path)| (stat.modified, !is_backdated(*stat), *path));
    files
}

fn touch(root: &Path, path: &Path) {
    platform::touch(&root.join(path)).or_log(format_args!("touch {}", path.display()));
}

/// Renaming a folder changes no time of the files in it.
fn moved_folders<'p>(root: &Path, files: &[&'p Path]) -> HashSet<&'p Path> {
    let mut folders: HashSet<&Path> = files.iter().flat_map(|it| it.ancestors().skip(1)).collect();
    folders.retain(|folder| {
        listing::examine(&root.join(folder)).is_some_and(|it| is_backdated(it.stat))
    });
    folders
}

/// The change time is the kernel's own, and no program can set it back. `chmod` moves it too, and
/// cannot be told from a `cp -p` that restored the file.
fn is_backdated(stat: FileStat) -> bool {
    stat.changed_millis() - stat.modified_millis() > MAX_SAVE_MILLIS
}
