//! Tells from a check's command which packages it tests.

use crate::ecosystem::detected::Detected;
use crate::ecosystem::invocation::Invocation;
use crate::ecosystem::package_graph::Package;
use crate::ecosystem::topic::Topic;
use crate::ecosystem::{detect, folders};
use crate::model::policy::Check;

/// The options with which Cargo, pnpm, npm and uv choose a package.
const CHOOSERS: &[&str] = &[
    "-p",
    "--package",
    "-F",
    "--filter",
    "-w",
    "--workspace",
    "-C",
    "--dir",
    "--prefix",
];

/// `tests` is the command that detection gives for `package`.
pub fn runs_tests_of(check: &Check, package: &Package, tests: &Detected) -> bool {
    let definition = &check.definition;
    if definition.command_line() == tests.run && definition.directory == tests.directory {
        return true;
    }
    let is_package = |word: &str| {
        let word = word.trim_end_matches("...").trim_matches(['{', '}']);
        !word.is_empty() && (word == package.name || folders::tidy(word) == package.folder)
    };
    Invocation::all_in(definition).iter().any(|invocation| {
        let words = &invocation.words;
        let (chosen, rest) = split_choices(words);
        let is_chosen = if chosen.is_empty() {
            !package.folder.is_empty() && invocation.directory == package.folder
        } else {
            chosen.into_iter().any(is_package)
        };
        is_chosen && detect::mentions_topic(&rest.join(" "), Topic::Tests)
    })
}

/// The values of the options that choose a package, and the other words.
fn split_choices(words: &[String]) -> (Vec<&str>, Vec<&str>) {
    let (mut chosen, mut rest) = (Vec::new(), Vec::new());
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        match word.split_once('=') {
            Some((option, value)) if CHOOSERS.contains(&option) => chosen.push(value),
            _ if CHOOSERS.contains(&word) => chosen.extend(words.next()),
            _ => rest.push(word),
        }
    }
    (chosen, rest)
}
