//! Tells whether an edit to a `package.json` changes a script that a command runs.

use super::commands::reaches_packages;
use super::package_json::{MANIFEST, PackageJson};
use crate::ecosystem::invocation::Invocation;
use crate::ecosystem::toolchain::EditedFile;
use std::path::Path;

pub fn edited_script<'i>(file: &EditedFile, invocation: &'i Invocation) -> Option<&'i String> {
    let folder = Path::new(file.path).parent()?;
    let after = PackageJson::parse(file.after).unwrap_or_default();
    let mut words = invocation.words.iter();

    let Some(before) = file.before else {
        // A new manifest counts only if it takes the place of one further up.
        let replaces_another = nearest_package(invocation, file.exists) == Some(folder)
            && nearest_package(invocation, file.existed).is_some();
        if !replaces_another {
            return None;
        }
        return words.find(|word| after.script(word).is_some());
    };

    if !may_run_scripts_in(folder, file, invocation) {
        return None;
    }
    let before = PackageJson::parse(before)?;
    words.find(|word| before.script(word).is_some() && before.script(word) != after.script(word))
}

/// Packages below the nearest one count too, because its script may run theirs.
fn may_run_scripts_in(folder: &Path, file: &EditedFile, invocation: &Invocation) -> bool {
    let nearest =
        nearest_package(invocation, file.existed).unwrap_or(Path::new(&invocation.directory));
    let is_named = invocation
        .named_paths()
        .iter()
        .any(|path| Path::new(path) == folder);

    folder.starts_with(nearest) || is_named || reaches_packages(&invocation.words)
}

/// A package manager uses the first manifest that it finds on the way up from its directory.
fn nearest_package<'i>(
    invocation: &'i Invocation,
    exists: &dyn Fn(&str) -> bool,
) -> Option<&'i Path> {
    let mut folders = Path::new(&invocation.directory).ancestors();
    folders.find(|folder| exists(&folder.join(MANIFEST).to_string_lossy()))
}
