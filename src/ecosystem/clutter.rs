//! Build products and environments that belong in `.gitignore`. Until they are ignored, they are
//! part of every fingerprint.

use super::toolchains;
use crate::sys::git::{BStr, ByteSlice, Selection};
use serde::Serialize;
use std::collections::BTreeMap;
use std::sync::LazyLock;

static PRODUCTS: LazyLock<Products> = LazyLock::new(Products::of_all_toolchains);

/// The toolchains' products, sorted by kind once, because a tree can have many untracked files.
#[derive(Default)]
struct Products {
    folders: Vec<&'static str>,
    folder_suffixes: Vec<&'static str>,
    files: Vec<&'static str>,
}

impl Products {
    fn of_all_toolchains() -> Self {
        let mut products = Self::default();
        for pattern in toolchains::names(|toolchain| toolchain.products()) {
            let Some(folder) = pattern.strip_suffix('/') else {
                products.files.push(pattern);
                continue;
            };
            match folder.strip_prefix('*') {
                Some(suffix) => products.folder_suffixes.push(suffix),
                None => products.folders.push(folder),
            }
        }
        products
    }

    /// The line of `.gitignore` for the outermost product that `path` is or lies in.
    fn pattern_for(&self, path: &BStr) -> Option<String> {
        let path = path.to_str_lossy();
        let (folders, file) = path.rsplit_once('/').unwrap_or(("", &path));
        for name in folders.split('/') {
            if self.folders.contains(&name) {
                return Some(format!("{name}/"));
            }
            if let Some(suffix) = self.folder_suffixes.iter().find(|it| name.ends_with(*it)) {
                return Some(format!("*{suffix}/"));
            }
        }
        self.files.contains(&file).then(|| file.to_owned())
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Clutter {
    /// The line to add to `.gitignore`.
    pub pattern: String,
    pub files: usize,
}

pub fn clutter<'a>(untracked: impl IntoIterator<Item = &'a BStr>) -> Vec<Clutter> {
    let mut counts: BTreeMap<String, usize> = BTreeMap::new();
    for path in untracked {
        if let Some(pattern) = PRODUCTS.pattern_for(path) {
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
    PRODUCTS.pattern_for(path).is_some()
}

/// For a file or a folder: whether it is clutter, or holds installed dependencies.
pub fn is_made_by_tools(path: &BStr) -> bool {
    let inside = [path.as_bytes(), b"/file"].concat();
    is_clutter(path)
        || is_clutter(inside.as_bstr())
        || super::dependencies::is_dependency_folder(path)
}

/// Selects what builds usually write, such as `dist/`. It is not clutter, since the same names may hold sources.
pub fn build_output() -> Selection {
    let patterns = toolchains::names(|toolchain| toolchain.build_output());
    Selection::new(&Vec::from_iter(patterns.map(str::to_owned)))
}
