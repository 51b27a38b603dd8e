//! The one reader of manifests and of the other files that configure a toolchain.

use crate::model::error::OrLog;
use crate::model::text;
use jsonc_parser::ParseOptions;
use quick_xml::events::Event;
use serde_json::Value;
use std::fs;
use std::path::Path;
use yaml_rust2::{Yaml, YamlLoader};

/// The file's text, or nothing if it is absent or cannot be read.
pub fn read(path: &Path) -> Option<String> {
    let bytes = fs::read(path).or_log(format_args!("read {}", path.display()))?;
    Some(text::decode(&bytes).into_owned())
}

/// Whether the file holds any of `words`.
pub fn mentions(path: &Path, words: &[&str]) -> bool {
    read(path).is_some_and(|text| words.iter().any(|word| text.contains(word)))
}

/// The lines that are not wholly a comment.
pub fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| {
        let line = line.trim_start();
        !["#", "//", "<!--"].iter().any(|it| line.starts_with(it))
    })
}

/// Gives what a text holds, or one line on what is wrong with it.
pub type Parser<T> = fn(&str) -> Result<T, String>;

/// As JSON, so that all manifests are looked into in one way.
pub fn toml(text: &str) -> Result<Value, String> {
    toml::from_str(text).map_err(|cause| {
        let offset = cause.span().map_or(0, |span| span.start);
        let line = text.bytes().take(offset).filter(|it| *it == b'\n').count() + 1;
        format!("{} at line {line}", cause.message().replace('\n', "; "))
    })
}

pub fn json(text: &str) -> Result<Value, String> {
    serde_json::from_str(text).map_err(|cause| cause.to_string())
}

pub fn json_with_comments(text: &str) -> Result<Value, String> {
    jsonc_parser::parse_to_serde_value(text, &ParseOptions::default())
        .map_err(|cause| cause.to_string())
}

pub fn yaml(text: &str) -> Result<Yaml, String> {
    let documents = YamlLoader::load_from_str(text).map_err(|cause| cause.to_string())?;
    Ok(documents.into_iter().next().unwrap_or(Yaml::Null))
}

/// Only checks that its tags match.
pub fn xml(text: &str) -> Result<(), String> {
    let mut reader = quick_xml::Reader::from_str(text);
    let mut depth = 0;
    loop {
        match reader.read_event().map_err(|cause| cause.to_string())? {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            Event::Eof if depth == 0 => return Ok(()),
            Event::Eof => return Err("an element is never closed".to_owned()),
            _ => {}
        }
    }
}

/// The strings of a list, or the one string that stands in its place.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        other => Vec::from_iter(other.as_str()),
    }
}

/// The keys of a table; none for anything else.
pub fn keys(value: &Value) -> impl Iterator<Item = &str> {
    let entries = value.as_object().into_iter().flatten();
    entries.map(|(key, _)| key.as_str())
}
