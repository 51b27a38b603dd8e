//! The names that runners give to tests.

use crate::model::error::OrLog;
use regex::Regex;
use std::sync::LazyLock;

const MAX_NAME_BYTES: usize = 1024;
const SCRIPT_EXTENSIONS: [&str; 8] = ["js", "cjs", "mjs", "ts", "cts", "mts", "jsx", "tsx"];

/// An absolute path. Group 1 is what stands before it, and group 2 or 3 is its last part.
static ABSOLUTE_PATH: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let part = r#"[^/ \t\]\)'",]+"#;
    let start = r#"(^|[ \[\(='",]|-)"#;
    let local = format!("/(?:home|Users|root|tmp|private|var/(?:folders|tmp))(?:/{part})*");
    let file = format!(r"(?:/{part}){{2,}}/({part}\.[a-z]+)");
    Regex::new(&format!("{start}(?:{file}|{local}/({part}))"))
        .or_log("compile the pattern for paths in test names")
});

/// The name as any checkout would give it. Tests made from data files are often named after
/// their absolute paths, of which only the last part is kept.
pub(super) fn portable(name: &str) -> String {
    let mut name = without_folders(name);
    if name.len() > MAX_NAME_BYTES {
        name.truncate(name.floor_char_boundary(MAX_NAME_BYTES));
        name.shrink_to_fit();
    }
    name
}

fn without_folders(name: &str) -> String {
    if name.contains('/')
        && let Some(path) = &*ABSOLUTE_PATH
    {
        return path.replace_all(name, "${1}…/${2}${3}").into_owned();
    }
    name.to_owned()
}

/// Whether a test is named like a script. That is how JavaScript runners report a file that has no
/// tests, or that does not load.
pub(super) fn is_test_file(name: &str) -> bool {
    let Some((_, extension)) = name.rsplit_once('.') else {
        return false;
    };
    SCRIPT_EXTENSIONS.contains(&extension) && (name.starts_with('/') || !name.contains(' '))
}
