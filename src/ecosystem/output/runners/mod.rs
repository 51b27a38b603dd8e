//! One parser for each runner's console output.
//!
//! Every parser sees every line of a command's output, so each must turn an ordinary line away
//! after comparing a few bytes.

mod cargo;
mod go;
mod go_json;
mod jest;
mod mocha;
mod nextest;
mod node;
mod progress;
mod pytest;
mod rspec;
mod tap;
mod unittest;
mod vitest;

use super::found_runs::FoundRuns;
use super::lines::Line;
use super::results::number;

/// The others report on stdout.
pub(super) const REPORT_ON_STDERR: &[&str] = &["jest", "nextest", "unittest"];

pub(super) trait Parser: Send {
    fn read(&mut self, line: &Line, runs_found: &mut FoundRuns);

    /// Records what is left when the stream ends.
    fn finish(&mut self, runs_found: &mut FoundRuns);
}

/// Where two parsers can claim the same unfinished run, the first one gets it.
pub(super) fn all() -> Vec<Box<dyn Parser>> {
    vec![
        Box::<nextest::Nextest>::default(),
        Box::<cargo::Cargo>::default(),
        Box::<pytest::Pytest>::default(),
        Box::<unittest::Unittest>::default(),
        Box::<go::Go>::default(),
        Box::<go_json::GoJson>::default(),
        Box::<node::Node>::default(),
        Box::<tap::Tap>::default(),
        Box::<jest::Jest>::default(),
        Box::<vitest::Vitest>::default(),
        Box::<mocha::Mocha>::default(),
        Box::<rspec::Rspec>::default(),
        Box::<progress::Progress>::default(),
    ]
}

/// Splits `3 passed` into its count and the rest.
fn counted(text: &str) -> Option<(u64, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let rest = text[digits..].strip_prefix(' ')?;
    Some((number(&text[..digits])?, rest))
}

/// `12ms`, `0.5 s` or `1m`.
fn is_duration(text: &str) -> bool {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    unit.len() < text.len() && matches!(unit.trim_start(), "ms" | "s" | "m" | "h")
}

/// The name in `name (12ms)`.
fn before_duration(text: &str) -> Option<&str> {
    let (name, duration) = text.strip_suffix(')')?.rsplit_once(" (")?;
    is_duration(duration).then_some(name)
}
