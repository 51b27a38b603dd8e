//! The one reader of manifests and of the other files that configure a toolchain.

use crate::model::error::OrLog;
use crate::model::text;
use std::fs;
use std::path::Path;

/// The file's text, or nothing if it is absent or cannot be read.
pub fn read(path: &Path) -> Option<String> {
    let bytes = fs::read(path).or_log(format_args!("read {}", path.display()))?;
    Some(text::decode(&bytes).into_owned())
}

/// Whether the file holds any of `words`.
pub fn mentions(path: &Path, words: &[&str]) -> bool {
    read(path).is_some_and(|text| words.iter().any(|word| text.contains(word)))
}

/// Empty if `text` is malformed. The toolchain explains that better when it is run.
pub fn parse_toml(text: &str) -> toml::Table {
    text.parse::<toml::Table>()
        .or_log("parse a TOML manifest")
        .unwrap_or_default()
}
