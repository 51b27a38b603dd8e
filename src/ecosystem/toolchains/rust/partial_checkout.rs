//! What Cargo needs in a checkout of only some files: a source for every manifest, and to be told
//! when a build could have read a file that is gone.

use super::detect::MANIFEST;
use crate::ecosystem::manifest;
use crate::model::build_unit::BuildUnit;
use crate::model::error::Result;
use crate::model::receipt::{Digest, contained};
use crate::sys::git::{BString, ByteSlice, Item, Repo, TreeEntry};
use std::collections::BTreeMap;
use std::path::Path;
use toml::{Table, Value};

/// An empty file would let a crate that is needed build as if it had nothing in it.
const TEXT: &str = "compile_error!(\"this file is not among the check's `inputs` \");\n";

/// The tables of a manifest that declare targets, and where Cargo looks for their sources.
const TARGET_FOLDERS: [(&str, &str); 4] = [
    ("bin", "src/bin"),
    ("test", "tests"),
    ("bench", "benches"),
    ("example", "examples"),
];

/// Cargo finds targets in these without being told.
const FOUND_TARGETS: [&str; 6] = [
    "src/lib.rs",
    "src/main.rs",
    "src/bin/",
    "tests/",
    "benches/",
    "examples/",
];

/// Each manifest, and its folder, which is empty or ends in a slash.
fn manifests(files: &[TreeEntry]) -> impl Iterator<Item = (&[u8], Item)> {
    files.iter().filter_map(|(path, item)| {
        let folder = path.strip_suffix(MANIFEST.as_bytes())?;
        let is_manifest = (folder.is_empty() || folder.ends_with(b"/")) && item.is_regular_file();
        is_manifest.then_some((folder, *item))
    })
}

/// A build script or a macro can read a file without telling Cargo. So a package is built again
/// when its own folder, or what lies outside all other packages, has other files in it. If its
/// build script leads out of that folder, any change to another file will do.
pub fn build_units(repo: &Repo, files: &[TreeEntry]) -> Result<Vec<BuildUnit>> {
    let mut packages: BTreeMap<&[u8], Vec<&BString>> = manifests(files)
        .map(|(folder, _)| (folder, Vec::new()))
        .collect();
    if packages.is_empty() {
        return Ok(Vec::new());
    }
    let mut outside = Vec::new();
    for (path, _) in files {
        let mut folders = path.rfind_iter("/").map(|slash| &path[..=slash]);
        match folders.find(|folder| packages.contains_key(folder)) {
            Some(folder) => packages.entry(folder).or_default().push(path),
            None => outside.push(path),
        }
    }

    let mut units = Vec::new();
    for (folder, own) in &packages {
        let own = if folder.is_empty() { &outside } else { own };
        let sources: Vec<Vec<u8>> = own
            .iter()
            .filter(|path| path.ends_with(b".rs"))
            .map(|path| path.to_vec())
            .collect();
        let mut in_sight: Vec<&[u8]> = own
            .iter()
            .chain(&outside)
            .map(|path| path.as_slice())
            .collect();
        if reads_outside(repo, files, folder)? {
            let others = files.iter().filter(|(path, _)| !path.starts_with(folder));
            in_sight.extend(others.flat_map(|(path, item)| [path.as_slice(), item.id.as_bytes()]));
        }
        if !sources.is_empty() {
            units.push(BuildUnit {
                name: format!("{}{MANIFEST}", folder.as_bstr()),
                files_in_sight: Digest::of(in_sight.join(&0)),
                sources,
            });
        }
    }
    Ok(units)
}

/// Whether the build script of the package in `folder` names a folder above its own.
fn reads_outside(repo: &Repo, files: &[TreeEntry], folder: &[u8]) -> Result<bool> {
    let mut named = None;
    if let Some((_, item)) = manifests(files).find(|(it, _)| *it == folder) {
        let manifest = manifest::toml(&repo.blob(item.id)?.to_str_lossy()).unwrap_or_default();
        named = manifest["package"]["build"].as_str().map(str::to_owned);
    }
    let name = named
        .as_deref()
        .unwrap_or("build.rs")
        .trim_start_matches("./");
    let scripts = [name, "build/main.rs"].map(|name| [folder, name.as_bytes()].concat());
    for (_, item) in files
        .iter()
        .filter(|(path, item)| item.is_regular_file() && scripts.contains(path))
    {
        let script = repo.blob(item.id)?;
        if ["\"..", "/..", ".parent()", ".pop()", ".ancestors()"]
            .iter()
            .any(|sign| script.contains_str(sign))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Sources for each package of which `files`, sorted by path, have the manifest and no target.
pub fn placeholders(repo: &Repo, files: &[TreeEntry]) -> Result<Vec<(BString, &'static str)>> {
    let has_source_at = |start: &str| {
        let first = files.partition_point(|(path, _)| path.as_slice() < start.as_bytes());
        let mut below = files[first..]
            .iter()
            .take_while(|(path, _)| path.starts_with(start.as_bytes()));
        below.any(|(path, _)| path.ends_with(b".rs"))
    };
    let mut placeholders = Vec::new();
    for (folder, item) in manifests(files) {
        let folder = folder.to_str_lossy();
        // Cargo itself will say what is wrong with a manifest that does not parse.
        let Ok(manifest) = repo.blob(item.id)?.to_str_lossy().parse::<Table>() else {
            continue;
        };
        let declared: Vec<String> = sources(&manifest)
            .into_iter()
            .filter_map(|source| contained(Path::new(&*folder).join(source)))
            .collect();
        let has_target = FOUND_TARGETS
            .iter()
            .any(|target| has_source_at(&format!("{folder}{target}")))
            || declared.iter().any(|path| has_source_at(path));
        if !has_target {
            placeholders.extend(declared.into_iter().map(|path| (path.into(), TEXT)));
        }
    }
    placeholders.sort();
    placeholders.dedup();
    Ok(placeholders)
}

fn sources(manifest: &Table) -> Vec<String> {
    let Some(package) = manifest.get("package") else {
        return Vec::new();
    };
    let text = |table: &Value, key: &str| table.get(key)?.as_str().map(str::to_owned);
    let library = manifest.get("lib").and_then(|lib| text(lib, "path"));
    let mut sources = vec![library.unwrap_or_else(|| "src/lib.rs".to_owned())];

    for (kind, folder) in TARGET_FOLDERS {
        for target in manifest
            .get(kind)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
        {
            let by_name = || Some(format!("{folder}/{}.rs", text(target, "name")?));
            sources.extend(text(target, "path").or_else(by_name));
        }
    }
    sources.extend(
        text(package, "default-run")
            .map(|name| format!("src/bin/{name}.rs"))
            .filter(|_| !manifest.contains_key("bin")),
    );
    // A package that links a native library must have a build script.
    if package.get("links").is_some() {
        sources.push(text(package, "build").unwrap_or_else(|| "build.rs".to_owned()));
    }
    sources
}
