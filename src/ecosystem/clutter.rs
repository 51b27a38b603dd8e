//! Build products and environments that belong in `.gitignore`: unignored, they are part of every fingerprint.

use crate::sys::git::{BStr, ByteSlice};
use serde::Serialize;
use std::collections::BTreeMap;

const FOLDERS: &[&str] = &[
    ".venv",
    "venv",
    "node_modules",
    "target",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".tox",
    ".nox",
    ".gradle",
    ".next",
    ".nyc_output",
    "htmlcov",
    ".hypothesis",
];
const FILES: &[&str] = &[".DS_Store", ".coverage"];

#[derive(Clone, Debug, Serialize)]
pub struct Clutter {
    /// The line to add to `.gitignore`.
    pub pattern: String,
    pub files: usize,
}

pub fn clutter<'a>(untracked: impl IntoIterator<Item = &'a BStr>) -> Vec<Clutter> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for path in untracked {
        let path = path.to_str_lossy();
        let (folders, file) = path.rsplit_once('/').unwrap_or(("", &path));
        let folder = folders.split('/').find_map(|name| match name {
            _ if FOLDERS.contains(&name) => Some(format!("{name}/")),
            _ => name
                .ends_with(".egg-info")
                .then(|| "*.egg-info/".to_owned()),
        });
        if let Some(pattern) = folder.or_else(|| FILES.contains(&file).then(|| file.to_owned())) {
            *counts.entry(pattern).or_default() += 1;
        }
    }
    counts
        .into_iter()
        .map(|(pattern, files)| Clutter { pattern, files })
        .collect()
}

/// Whether `path`, a file or a folder with its slash, is or lies in a build product.
pub fn is_clutter(path: &BStr) -> bool {
    !clutter([path]).is_empty()
}
