//! Reads what test runners report, from their console output and from report files.
//! `docs/reference/runners.md` lists the runners, the counting rules and the limits.

mod batches;
mod combine;
mod console;
mod counts;
mod formats;
mod found_runs;
mod lines;
mod marks;
mod names;
mod prefixes;
mod report;
mod results;
pub(super) mod runners;
mod scanner;
mod sessions;
mod signs;
mod source;
mod streams;
#[cfg(test)]
mod tests;

pub use batches::{LineBatch, LineCutter};
pub use combine::combine;
pub use console::Console;
pub use formats::{GoRepeats, read_report};
pub use report::TestReport;
pub use runners::Reader;
pub use scanner::OutputScanner;
pub use signs::{Cache, Meaning, Sign, SignFinder};
pub use source::OnFailure;
