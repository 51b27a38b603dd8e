//! Paths within a project, and what the usual names of folders say of their content.

use crate::model::error::OrLog;
use crate::model::receipt::contained;
use glob::{MatchOptions, Pattern};

const FOREIGN: &str = "node_modules vendor vendored third_party third-party thirdparty 3rdparty \
    external extern deps testdata fixtures fixture site-packages venv";
const SAMPLES: &str = "example examples sample samples demo demos template templates playground \
    playgrounds sandbox doc docs documentation website bench benches benchmark benchmarks fuzz \
    fuzzing";
const AUXILIARY: &str = "test tests spec e2e tools scripts contrib support android ios editors \
    bindings packaging ci";

fn is_among(names: &str, name: &str) -> bool {
    let name = name.trim_matches('_');
    names
        .split_whitespace()
        .any(|known| name.eq_ignore_ascii_case(known))
}

/// Whether `folder` is or lies in a hidden folder, fixtures, or a copy of other people's code.
pub fn holds_foreign_code(folder: &str) -> bool {
    folder
        .split('/')
        .any(|name| name.starts_with('.') || is_among(FOREIGN, name))
}

/// The outermost folder of examples, documentation or benchmarks that `folder` is or lies in.
pub fn samples_around(folder: &str) -> Option<String> {
    let names: Vec<&str> = folder.split('/').collect();
    let position = names.iter().position(|name| is_among(SAMPLES, name))?;
    Some(names[..=position].join("/"))
}

/// Whether the first name of `folder` is that of examples, documentation or benchmarks. A package
/// such as `packages/template` is part of the product.
pub fn starts_with_samples(folder: &str) -> bool {
    samples_around(folder).is_some_and(|samples| !samples.contains('/'))
}

/// Whether a project in `folder` most likely serves the one above it.
pub fn is_auxiliary(folder: &str) -> bool {
    folder.split('/').any(|name| is_among(AUXILIARY, name))
}

/// Whether `path` lies in a folder of tests or of their data.
pub fn holds_test_data(path: &str) -> bool {
    parent(path)
        .split('/')
        .any(|name| is_among("t test tests spec testdata fixtures fixture data", name))
}

/// Either part may be empty.
pub fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() || path.is_empty() {
        return format!("{folder}{path}");
    }
    format!("{folder}/{path}")
}

/// Empty for a file at the top.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Whether the file's name is one of `names`, each of which is a name or `*suffix`.
pub fn has_name(path: &str, names: &[&str]) -> bool {
    let name = file_name(path);
    names.iter().any(|known| match known.strip_prefix('*') {
        Some(suffix) => name.ends_with(suffix),
        None => name == *known,
    })
}

/// Whether `path` is `folder` or lies in it. The empty folder contains everything.
pub fn contains(folder: &str, path: &str) -> bool {
    let rest = path.strip_prefix(folder);
    folder.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Without a leading `./` or a final slash; empty for `.`.
pub fn tidy(path: &str) -> &str {
    let path = path.trim_start_matches("./").trim_end_matches('/');
    if path == "." { "" } else { path }
}

/// Whether one of a workspace's globs matches `folder`.
pub fn matches_any(globs: &[&str], folder: &str) -> bool {
    let options = MatchOptions {
        require_literal_separator: true,
        ..MatchOptions::new()
    };
    globs.iter().any(|glob| {
        let glob = tidy(glob);
        let pattern = Pattern::new(glob).or_log(format_args!("read the glob {glob}"));
        glob.strip_suffix("/**") == Some(folder)
            || pattern.is_some_and(|pattern| pattern.matches_with(folder, options))
    })
}

/// `path` as seen from `folder`, without `.` and `..`. Nothing if it leaves the repository.
pub fn resolve(folder: &str, path: &str) -> Option<String> {
    if path.starts_with('/') {
        return None;
    }
    contained(join(folder, path))
}

/// The deepest of `folders` that is or holds `path`.
pub fn innermost<'f>(folders: impl IntoIterator<Item = &'f str>, path: &str) -> Option<&'f str> {
    let around = folders.into_iter().filter(|folder| contains(folder, path));
    around.max_by_key(|folder| folder.len())
}
