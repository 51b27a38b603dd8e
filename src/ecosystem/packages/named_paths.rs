//! Finds the files that a source names by a relative path, such as `../../testdata/a.json`. It is
//! a guess, and a safe one: a check that lacks a file fails.

use crate::ecosystem::project::Project;
use crate::ecosystem::{folders, scripts, toolchains};
use regex::Regex;
use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::sync::LazyLock;

/// A larger file is data, or generated.
const MAX_BYTES: u64 = 256 * 1024;
const OTHER_EXTENSIONS: &[&str] = &["json", "jsonc", "sh", "yaml", "yml"];

/// Remembers each file, since many checks share a package.
#[derive(Default)]
pub struct NamedPaths(RefCell<HashMap<String, Vec<String>>>);

impl NamedPaths {
    /// The files and folders that `file` names or links to. Tests run in `home`, the folder of its
    /// package, so a path may start there as well.
    pub fn in_file(&self, root: &Project, file: &str, home: &str) -> Vec<String> {
        let mut known = self.0.borrow_mut();
        let paths = known.entry(file.to_owned());
        paths.or_insert_with(|| search(root, file, home)).clone()
    }
}

fn search(root: &Project, file: &str, home: &str) -> Vec<String> {
    static PATH: LazyLock<Regex> = LazyLock::new(|| scripts::regex(r"(?-u)(?:\.\.?/)+[\w@./-]+"));

    let folder = folders::parent(file);
    if let Ok(target) = fs::read_link(root.on_disk(file)) {
        let target = folders::resolve(folder, &target.to_string_lossy());
        return Vec::from_iter(target.filter(|it| root.holds(it)));
    }
    let Some(text) = is_worth_reading(root, file)
        .then(|| root.read(file))
        .flatten()
    else {
        return Vec::new();
    };

    // A `#` with no space after it may start an attribute, as in `#![doc = include_str!(…)]`.
    let is_comment = |line: &str| ["//", "* ", "# "].iter().any(|it| line.starts_with(it));
    let lines = text.lines().filter(|line| !is_comment(line.trim_start()));
    let mut found = Vec::new();
    for written in lines.flat_map(|line| PATH.find_iter(line)) {
        let paths = [folder, home].into_iter();
        let mut paths = paths.filter_map(|start| folders::resolve(start, written.as_str()));
        found.extend(paths.find_map(|path| existing(root, &path)));
    }
    found
}

/// Whether only a package's own tests use this file of it.
pub fn is_for_tests(path: &str) -> bool {
    let name = folders::file_name(path);
    let is_test = ["_test.", ".test.", ".spec."]
        .iter()
        .any(|it| name.contains(it));
    is_test || folders::holds_test_data(path) || folders::is_auxiliary(folders::parent(path))
}

fn is_worth_reading(root: &Project, file: &str) -> bool {
    let extension = file.rsplit_once('.').map_or("", |(_, it)| it);
    let is_source = OTHER_EXTENSIONS.contains(&extension)
        || toolchains::names(|it| it.source_extensions()).any(|it| it == extension);
    // The root's scripts and lock files name much that no test needs.
    let is_index = file == "package.json"
        || toolchains::names(|it| it.lock_files()).any(|it| it == folders::file_name(file));
    let is_small = |it: fs::Metadata| it.is_file() && it.len() <= MAX_BYTES;
    is_source && !is_index && root.on_disk(file).metadata().is_ok_and(is_small)
}

/// An import may leave out the extension, or give that of the compiled file.
fn existing(root: &Project, path: &str) -> Option<String> {
    if root.holds(path) {
        return Some(path.to_owned());
    }
    let stem = [".js", ".mjs"].iter().find_map(|it| path.strip_suffix(it));
    let extensions = toolchains::names(|it| it.source_extensions()).chain(["json"]);
    extensions
        .map(|extension| format!("{}.{extension}", stem.unwrap_or(path)))
        .find(|path| root.holds(path))
}
