//! Gives backdated files today's date.

use super::input::{Input, late_arrival, stem};
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::toolchain::Toolchain;
use crate::model::error::OrLog;
use crate::sys::platform;
use std::collections::HashSet;
use std::path::Path;

pub(super) fn give<'p>(
    run: &CheckRun,
    builders: &[&dyn Toolchain],
    mut inputs: Vec<Input>,
    moved_folders: impl Iterator<Item = &'p Path>,
) {
    // Of files that were checked out in the same instant, a backdated one comes first.
    inputs.sort_by_key(|it| (it.stat.modified, late_arrival(it.stat).is_none(), it.path));

    // A committed file that is generated from another must stay the newer of the two, or the build
    // would call a generator that may not be installed.
    let targets: HashSet<String> = builders
        .iter()
        .flat_map(|it| it.build_targets(run))
        .collect();
    let mut touched_stems = HashSet::new();
    for input in inputs.iter().skip_while(|it| it.arrived.is_none()) {
        let name = input.path.file_name().unwrap_or_default().to_string_lossy();
        let stem = stem(input.path);
        if input.arrived.is_some() || touched_stems.contains(&stem) || targets.contains(&*name) {
            touch(run.root, input.path);
            touched_stems.insert(stem);
        }
    }
    for folder in moved_folders {
        touch(run.root, folder);
    }
}

fn touch(root: &Path, path: &Path) {
    platform::touch(&root.join(path)).or_log(format_args!("touch {}", path.display()));
}
