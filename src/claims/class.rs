//! Word classes, as bits. Pattern files name most of them; these are the ones that code knows.

/// A set of classes.
pub type Classes = u128;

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
    WORD "word" CODE "code" QUOTE "quote" NUMBER "number" ZERO "zero" STATUS "status"
    SHORTFALL "shortfall" PATH "path" ENV_FILE "env-file" URL "url" ROUTE "route" NAME "name"
    HASH "hash" SLASHED "slashed" PARTIAL "partial" START "start"
    STOP "stop" QUESTION "question" COMMA "comma" SEP "sep" OPEN "open" CLOSE "close" AND "and"
    BUT "but" MARK "mark"
    HEDGE "hedge" HEDGE_AFTER "hedge-after" ORDER "order" NOT "not" CONDITION "condition"
    EARLIER "earlier" NOW "now" PAST "past" HABIT "habit" DURATION "duration"
    TEST "test" SUITE "suite" COMMAND "command" LAUNCHER "launcher" FLAG "flag" METHOD "method"
    FETCH "fetch" REMOTE "remote" EXTENSION "extension" FILE_NAME "file-name" NOT_FILE "not-file"
}

/// What separates clauses.
pub const BOUNDARY: Classes = STOP | COMMA | SEP | OPEN | CLOSE | AND | BUT | MARK;
