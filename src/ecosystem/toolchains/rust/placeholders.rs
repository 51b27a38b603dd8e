//! Cargo reads every manifest of a workspace, and refuses one whose targets have no source file.

use super::MANIFEST;
use crate::model::error::Result;
use crate::model::receipt::contained;
use crate::sys::git::{BString, ByteSlice, Repo, TreeEntry};
use std::path::Path;
use toml::{Table, Value};

/// An empty file would let a crate that is needed build as if it had nothing in it.
const TEXT: &str =
    "compile_error!(\"this file is not among the check's `inputs` in .receipts.toml\");\n";

/// The tables of a manifest that declare targets, and where Cargo looks for their sources.
const TARGET_FOLDERS: [(&str, &str); 4] = [
    ("bin", "src/bin"),
    ("test", "tests"),
    ("bench", "benches"),
    ("example", "examples"),
];

/// Sources for each package of which `files`, sorted by path, have the manifest and no Rust file.
pub fn find(repo: &Repo, files: &[TreeEntry]) -> Result<Vec<(BString, &'static str)>> {
    let is_manifest = |path: &BString| path.rsplit_str("/").next() == Some(MANIFEST.as_bytes());
    let manifests: Vec<&TreeEntry> = files
        .iter()
        .filter(|(path, item)| is_manifest(path) && item.is_regular_file())
        .collect();
    let folder_of = |manifest: &'_ BString| manifest[..manifest.len() - MANIFEST.len()].to_vec();
    let folders: Vec<Vec<u8>> = manifests.iter().map(|(path, _)| folder_of(path)).collect();

    let mut placeholders = Vec::new();
    for ((_, item), folder) in manifests.into_iter().zip(&folders) {
        let is_in_inner_package = |path: &BString| {
            folders
                .iter()
                .any(|other| other.len() > folder.len() && path.starts_with(other))
        };
        let first = files.partition_point(|(path, _)| path.as_slice() < folder.as_slice());
        let mut below = files[first..]
            .iter()
            .take_while(|(path, _)| path.starts_with(folder));
        if below.any(|(path, _)| path.ends_with(b".rs") && !is_in_inner_package(path)) {
            continue;
        }
        // Cargo itself will say what is wrong with a manifest that does not parse.
        let Ok(manifest) = repo.blob(item.id)?.to_str_lossy().parse::<Table>() else {
            continue;
        };
        for source in sources(&manifest) {
            if let Some(path) = contained(Path::new(&*folder.to_str_lossy()).join(source))
                && files
                    .binary_search_by(|(file, _)| file.as_slice().cmp(path.as_bytes()))
                    .is_err()
            {
                placeholders.push((path.into(), TEXT));
            }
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
