//! Reads what test runners report, from their console output and from report files.
//! `docs/runners.md` lists the runners, the counting rules and the limits.

mod combine;
mod counts;
mod formats;
mod found_runs;
mod lines;
mod marks;
mod names;
mod report;
mod results;
pub(super) mod runners;
mod scanner;
mod sessions;
mod streams;
#[cfg(test)]
mod tests;

pub use combine::combine;
pub use formats::{GoRepeats, read_report};
pub use report::TestReport;
pub use runners::Reader;
pub use scanner::OutputScanner;
