//! Word classes, as bits. Pattern files name most of them; these are the ones that code knows.

/// A set of classes.
pub type Classes = u128;

/// Defines a constant for each class, with a bit of its own, and `KNOWN`: the names in bit order.
macro_rules! known {
    ($($constant:ident $name:literal)*) => {
        pub const KNOWN: &[&str] = &[$($name),*];
        known!(@bits 0; $($constant)*);
    };
    (@bits $bit:expr; $first:ident $($rest:ident)*) => {
        pub const $first: Classes = 1 << $bit;
        known!(@bits $bit + 1; $($rest)*);
    };
    (@bits $bit:expr;) => {};
}

known! {
    // The forms that a token can have.
    WORD "word"
    CODE "code"
    QUOTE "quote"
    NUMBER "number"
    ZERO "zero"
    STATUS "status"
    SHORTFALL "shortfall"
    PATH "path"
    ENV_FILE "env-file"
    URL "url"
    ROUTE "route"
    NAME "name"
    TEST_FILE "test-file"
    PIECE "piece"
    HASH "hash"
    SLASHED "slashed"
    PARTIAL "partial"

    // Punctuation, and words that join clauses.
    START "start"
    STOP "stop"
    QUESTION "question"
    COMMA "comma"
    SEP "sep"
    OPEN "open"
    CLOSE "close"
    AND "and"
    BUT "but"
    MARK "mark"

    // Words that change what a sentence asserts.
    HEDGE "hedge"
    HEDGE_AFTER "hedge-after"
    ORDER "order"
    NOT "not"
    CONDITION "condition"
    EARLIER "earlier"
    NOW "now"
    BE "be"
    PAST "past"
    HABIT "habit"
    DURATION "duration"

    // Words about checks, requests and git.
    ALL "all"
    OUT_OF "out-of"
    TEST "test"
    TESTS "tests"
    PROJECT "project"
    SUITE "suite"
    BUILD "build"
    LINT "lint"
    TYPES "types"
    TYPE "type"
    COMMAND "command"
    METHOD "method"
    REMOTE "remote"
}

/// Classes of the pieces of a path or a command. No rule names them, so they take no bit of
/// `Classes`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum WordRole {
    Launcher,
    TestTask,
    Flag,
    Fetch,
    Extension,
    FileName,
    NotFile,
}

impl WordRole {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "launcher" => Self::Launcher,
            "test-task" => Self::TestTask,
            "flag" => Self::Flag,
            "fetch" => Self::Fetch,
            "extension" => Self::Extension,
            "file-name" => Self::FileName,
            "not-file" => Self::NotFile,
            _ => return None,
        })
    }
}

/// What separates clauses.
pub const BOUNDARY: Classes = STOP | COMMA | SEP | OPEN | CLOSE | AND | BUT | MARK;
