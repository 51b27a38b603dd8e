//! Recognises what looks the same in every language: numbers, paths, URLs, names and hashes.

use super::class::*;
use super::patterns::Grammar;

const LOOPBACK: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

pub fn classify(grammar: &Grammar, text: &str) -> Classes {
    if text.is_empty() || (text.contains(char::is_whitespace) && !text.contains('=')) {
        return 0;
    }
    if let Some(value) = number(text) {
        return match value {
            0 => ZERO,
            _ if text.contains('/') => NUMBER | ALL,
            100..=599 if text.len() == 3 => NUMBER | STATUS,
            _ if is_hash(text) => HASH,
            _ => NUMBER,
        };
    }
    if text
        .split_once('/')
        .is_some_and(|(a, b)| number(a).and(number(b)).is_some())
    {
        return SHORTFALL;
    }
    if text.trim_end_matches(['m', 's']).parse::<f32>().is_ok() && text.ends_with('s') {
        return DURATION;
    }
    if looks_like_url(text) {
        return loopback_url(text).map_or(0, |_| URL);
    }
    let path = path(text);
    if is_file(grammar, path) {
        let name = file_name(path);
        let holds_variables = name.starts_with(".env") || name.ends_with(".env");
        let mut words = path.split(['/', '.', '_', '-']);
        let holds_tests =
            words.any(|word| matches!(word, "test" | "tests" | "spec") || word.ends_with("Test"));
        return match (holds_variables, holds_tests) {
            (true, _) => PATH | ENV_FILE,
            (_, true) => PATH | TEST_FILE,
            _ => PATH,
        };
    }
    if is_hash(text) {
        HASH
    } else if is_variable(text) {
        NAME
    } else if text.starts_with('/') && !text.contains([':', '{', '<', '[', '*', ' ']) {
        ROUTE
    } else if text.contains('/') {
        SLASHED
    } else {
        0
    }
}

/// "1,204", or "12/12", which says that all twelve did.
pub fn number(text: &str) -> Option<u64> {
    let digits = match text.split_once('/') {
        Some((done, all)) if done == all => done,
        _ => text,
    };
    if !digits.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let grouped = digits.split(',').skip(1).all(|group| group.len() == 3);
    digits.replace(',', "").parse().ok().filter(|_| grouped)
}

/// A path without its `:12`, `:12-30` or `#L12`.
pub fn path(text: &str) -> &str {
    let is_position = |suffix: &str| {
        let digits = suffix.trim_start_matches('L');
        digits.starts_with(|c: char| c.is_ascii_digit())
    };
    match text.split_once([':', '#']) {
        Some((path, suffix)) if is_position(suffix) => path,
        _ => text,
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The name in `NAME` or `NAME=value`.
pub fn variable(text: &str) -> &str {
    text.split('=').next().unwrap_or(text)
}

fn is_variable(text: &str) -> bool {
    let name = variable(text);
    text.len() >= 3
        && name.starts_with(|c: char| c.is_ascii_uppercase())
        && name
            .chars()
            .all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'))
}

fn is_hash(text: &str) -> bool {
    (7..=64).contains(&text.len())
        && text.chars().all(|c| matches!(c, '0'..='9' | 'a'..='f'))
        && text.contains(|c: char| c.is_ascii_digit())
}

fn is_file(grammar: &Grammar, path: &str) -> bool {
    let name = file_name(path);
    let plain = |c: char| c.is_alphanumeric() || "._-/+[]()@$".contains(c);
    if !path.contains(|c: char| c.is_ascii_alphabetic())
        || !path.chars().all(plain)
        || path.starts_with(['@', '-', '$'])
        || path.contains("...")
        // "/sitemap.xml" is a route.
        || (path.starts_with('/') && path.matches('/').count() < 3)
        || grammar.is(path, Role::NotFile)
    {
        return false;
    }
    if name.starts_with(".env.") || grammar.is(name, Role::FileName) {
        return true;
    }
    // Under a folder any extension will do, but "example.com/a.b" is an address and "/a/b/c.d" may be a route.
    let top = path
        .trim_start_matches("./")
        .split_once('/')
        .map(|(top, _)| top);
    let in_folder =
        top.is_some_and(|top| !top.is_empty() && !top.trim_start_matches('.').contains('.'));
    name.rsplit_once('.').is_some_and(|(stem, extension)| {
        let is_plausible = in_folder
            && extension.starts_with(|c: char| c.is_ascii_lowercase())
            && !extension.contains(['_', '(']);
        !stem.is_empty()
            && match extension.contains(char::is_uppercase) {
                true => in_folder && matches!(extension, "R" | "Rmd" | "S" | "F90"),
                false => is_plausible || grammar.is(extension, Role::Extension),
            }
    })
}

pub fn looks_like_url(text: &str) -> bool {
    let has_port = |host: &&str| {
        let port = text
            .strip_prefix(*host)
            .and_then(|rest| rest.strip_prefix(':'));
        port.is_some_and(|port| port.starts_with(|c: char| c.is_ascii_digit()))
    };
    text.starts_with("http://") || text.starts_with("https://") || LOOPBACK.iter().any(has_port)
}

/// The origin and the rest of a URL on this machine that has no placeholder in it.
pub fn loopback_url(text: &str) -> Option<(String, &str)> {
    let (scheme, rest) = match text.split_once("://") {
        Some((scheme @ ("http" | "https"), rest)) => (scheme, rest),
        _ => ("http", text),
    };
    let (authority, route) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let port = LOOPBACK
        .iter()
        .find_map(|host| authority.strip_prefix(host))?;
    let valid = port.is_empty() || port.strip_prefix(':')?.parse::<u16>().is_ok();
    let concrete = !route.contains(['{', '<', '[', '*', ' ', '$']) && !route.contains("/:");
    (valid && concrete).then(|| (format!("{scheme}://{authority}"), route))
}
