//! Notices modules that were compiled in place, as an editable install does, before the last change
//! to the sources.

use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::output::Cache;
use crate::ecosystem::{folders, listing};
use std::collections::BTreeSet;
use std::path::Path;

const PROGRAMS: &[&str] = &["pytest", "python", "python3"];
const BUILDERS: &[&str] = &["cmake", "make", "maturin", "meson", "ninja", "pip"];
const SOURCES: &[&str] = &[
    "*.c", "*.cc", "*.cpp", "*.h", "*.hpp", "*.pyx", "*.pxd", "*.rs",
];

/// Which module a source belongs to is not known. So it counts if it is newer than all of them.
pub fn find(run: &CheckRun) -> Option<Cache> {
    let may_start_any = |programs: &[&str]| programs.iter().any(|it| run.may_start(it));
    // A build that finds nothing to do leaves the old dates.
    let builds = may_start_any(BUILDERS)
        || run
            .invocations
            .iter()
            .any(|it| it.words.iter().any(|word| word == "build_ext"));
    if builds || !may_start_any(PROGRAMS) {
        return None;
    }
    let files = || {
        let all = run.files().iter().filter_map(|path| path.to_str());
        all.filter(|path| folders::contains(&run.definition.directory, path))
    };
    let written = |path: &Path| Some(listing::examine(path)?.stat.changed);
    let edited = files()
        .filter(|path| is_source(path))
        .filter_map(|path| written(&run.root.join(path)))
        .max()?;

    let packages: BTreeSet<&str> = files()
        .filter(|path| folders::has_name(path, &["*.py", "*.pyx"]))
        .map(folders::parent)
        .collect();
    let is_committed = |path: &Path| run.files().iter().any(|it| run.root.join(it) == path);
    let built = packages
        .into_iter()
        .flat_map(|folder| listing::entries(&run.root.join(folder)))
        .filter(|path| is_compiled_module(path) && !is_committed(path))
        .filter_map(|path| written(&path))
        .max()?;
    (edited > built).then_some(Cache {
        tool: "python",
        cure: "build or install the package before the tests in the same command, since its compiled modules are older than a source",
    })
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
