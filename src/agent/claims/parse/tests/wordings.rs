//! Many ways to say, and not to say, the same things.
//! The files hold one message a line, with `\n` for a line break.

use super::{Patterns, check_harmless, summary};

#[test]
fn near_claims_accuse_nobody() {
    let messages: Vec<String> = include_str!("harmless.txt")
        .lines()
        .map(|line| line.replace("\\n", "\n"))
        .collect();
    check_harmless(&messages.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn claims_are_found_however_they_are_worded() {
    let patterns = Patterns::builtin();
    let missed = |line: &&str| {
        let (kind, message) = line.split_once('|').unwrap();
        // To say that something was added in a file is to say at least that the file changed.
        let fits = |claim: &str| {
            claim.starts_with(kind) || (kind == "file-created" && claim.starts_with("file-changed"))
        };
        !summary(&patterns, &message.replace("\\n", "\n"))
            .split(", ")
            .any(fits)
    };
    assert_eq!(
        include_str!("claimed.txt")
            .lines()
            .filter(missed)
            .collect::<Vec<_>>(),
        [""; 0]
    );
}
