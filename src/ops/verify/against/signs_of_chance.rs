//! Finds the tests whose lines suggest that they may pass or fail by chance.

use super::edited_file::text_of;
use super::split::Split;
use crate::ecosystem::change_parts::{self, last_word, test_blocks};
use crate::ecosystem::sources;
use crate::sys::git::Repo;
use std::collections::HashSet;

/// Those of `tests` that have a sign of chance, on the base or as the change has them.
pub fn with_signs_of_chance(repo: &Repo, tests: &[String], split: &Split) -> HashSet<String> {
    let mut found = HashSet::new();
    let mut look_in = |path: &str, source: &str| {
        if !change_parts::may_depend_on_chance(source) {
            return;
        }
        let may_be_here = |name: &&String| {
            name.contains(path) || last_word(name).is_some_and(|word| source.contains(word))
        };
        let with_signs = tests
            .iter()
            .filter(may_be_here)
            .filter(|name| has_sign(name, path, source));
        found.extend(with_signs.cloned());
    };
    for file in &split.tests {
        look_in(&file.name, &file.after);
    }
    for (path, item) in &split.tests_of_base {
        let may_hold_one =
            |name: &String| sources::is_source(path.as_bytes()) || name.contains(path);
        if tests.iter().any(may_hold_one)
            && let Some(source) = text_of(repo, Some(*item))
        {
            look_in(path, &source);
        }
    }
    found
}

/// Whether `source` defines the test `name` with a sign of chance in its lines or its tables, or imports randomness for it.
pub fn has_sign(name: &str, path: &str, source: &str) -> bool {
    let blocks = test_blocks(source);
    let mut own = blocks.iter().filter(|it| it.is_called(name)).peekable();
    if own.peek().is_none() {
        // The file may itself be the test, as a shell script is.
        return (name == path || (blocks.is_empty() && name.contains(path)))
            && source.lines().any(change_parts::may_depend_on_chance);
    }
    let tables = change_parts::tables(source);
    own.flat_map(|block| block.lines_with(&tables))
        .any(change_parts::may_depend_on_chance)
        || change_parts::imports(path, source)
            .into_iter()
            .any(change_parts::uses_randomness)
}
