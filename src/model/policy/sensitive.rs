//! Matches paths against the list `sensitive`, whose patterns are as in `.gitignore`.

use super::value::glob_pattern;
use crate::model::error::OrLog;
use glob::{MatchOptions, Pattern};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::sync::OnceLock;

/// Checks one pattern, and gives it as a glob from the root. As in `.gitignore`, one with no slash
/// but at its end matches at any depth. Unlike there, a final slash does not exclude files.
pub(super) fn path_pattern(text: String) -> Result<Pattern, String> {
    let pattern = text.trim_end_matches('/');
    let depth = if pattern.contains('/') { "" } else { "**/" };
    let relative = pattern.trim_start_matches("./").trim_start_matches('/');
    glob_pattern(&format!("{depth}{relative}"), &text)
}

#[derive(Clone, Debug)]
pub(super) struct SensitivePaths {
    patterns: Vec<Pattern>,
    /// Built on first use, since every command reads the policy and few ask about a path.
    matcher: OnceLock<Box<Matcher>>,
}

impl SensitivePaths {
    /// `patterns` are from `path_pattern`.
    pub fn new(patterns: Vec<Pattern>) -> Self {
        Self {
            patterns,
            matcher: OnceLock::new(),
        }
    }

    /// Whether a pattern matches `path`, or a folder that it is in.
    pub fn contains(&self, path: &str) -> bool {
        let matcher = self
            .matcher
            .get_or_init(|| Box::new(Matcher::new(&self.patterns)));
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        matcher.matches(path) || folders.any(|folder| matcher.matches(folder))
    }
}

impl PartialEq for SensitivePaths {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

#[derive(Clone, Debug)]
struct Matcher {
    gitignore: Gitignore,
    /// The patterns that mean something else as plain globs. Version 0.1 reads them so, and a path
    /// that is sensitive to it must stay sensitive, so both meanings count.
    globs: Vec<Pattern>,
}

impl Matcher {
    fn new(patterns: &[Pattern]) -> Self {
        let mut builder = GitignoreBuilder::new(".");
        let mut globs = Vec::new();
        for pattern in patterns {
            // The slash anchors it, and keeps a first `!` or `#` an ordinary character.
            let added = builder.add_line(None, &format!("/{pattern}"));
            if added
                .or_log("read a sensitive path as in .gitignore")
                .is_none()
                || has_two_meanings(pattern.as_str())
            {
                globs.push(pattern.clone());
            }
        }

        match builder.build().or_log("compile the sensitive paths") {
            Some(gitignore) => Self { gitignore, globs },
            None => Self {
                gitignore: Gitignore::empty(),
                globs: patterns.to_vec(),
            },
        }
    }

    fn matches(&self, path: &str) -> bool {
        let may_be_folder = true;
        let options = MatchOptions {
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        self.gitignore.matched(path, may_be_folder).is_ignore()
            || self
                .globs
                .iter()
                .any(|glob| glob.matches_with(path, options))
    }
}

/// In a plain glob a backslash, a brace and a final space are ordinary characters, and `?` and a
/// class match a character instead of a byte.
fn has_two_meanings(pattern: &str) -> bool {
    pattern.contains(['\\', '{', '}', '?', '[']) || pattern.ends_with(' ')
}

#[cfg(test)]
mod tests {
    use super::{SensitivePaths, path_pattern};

    fn matches(pattern: &str, path: &str) -> bool {
        let pattern = path_pattern(pattern.to_owned()).unwrap();
        SensitivePaths::new(vec![pattern]).contains(path)
    }

    #[test]
    fn patterns_are_as_in_gitignore() {
        for (pattern, path) in [
            ("*.pem", "a/b.pem"),
            ("/a", "a/b"),
            ("a/**", "a/b/c"),
            ("a/**/c", "a/c"),
            (r"\[id\]", "a/[id]"),
            ("[^a]", "b"),
        ] {
            assert!(matches(pattern, path), "{pattern}");
        }
        for (pattern, path) in [("/a", "b/a"), ("a/*.c", "a/b/c.c"), ("a", "ab")] {
            assert!(!matches(pattern, path), "{pattern}");
        }
    }

    #[test]
    fn a_pattern_also_matches_what_it_does_as_a_plain_glob() {
        for (pattern, path) in [
            ("keys/", "keys"),
            ("./a", "a"),
            ("!a/b", "!a/b"),
            ("#a/b", "#a/b"),
            ("a ", "a "),
            (r"a\b", r"a\b"),
            (r"a\", r"a\"),
            ("{a,b}", "{a,b}"),
            ("a{", "a{"),
            ("caf?", "café"),
            ("[é]", "é"),
            ("[^a]", "a"),
            ("[z-ab]", "b"),
            ("", "a"),
            ("/", "a/b"),
            ("**", "a"),
        ] {
            assert!(matches(pattern, path), "{pattern}");
        }
    }
}
