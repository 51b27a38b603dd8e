//! Reads report files. The format is told from the content, and tests are counted one by one,
//! since producers disagree on totals.

mod ctrf;
mod decode;
mod error;
mod junit;
mod junit_attempts;
mod nunit;
mod other_formats;
mod piece_limit;
mod tag;
mod tally;
mod trx;
mod xml;
mod xml_document;
mod xunit;

use super::report::TestReport;
use error::ReportError;

pub use junit_attempts::GoRepeats;

/// What stands for the runner in the report of a file that does not say who wrote it.
pub(super) const FORMAT_NAMES: [&str; 5] =
    [junit::NAME, trx::NAME, nunit::NAME, xunit::NAME, ctrf::NAME];

pub fn read_report(
    file: impl std::io::Read,
    go_repeats: GoRepeats,
) -> Result<TestReport, ReportError> {
    let (head, text) = decode::to_utf8(file)?;
    if is_json(&head) {
        return ctrf::read(text).map_err(|error| other_formats::of_json(&head).unwrap_or(error));
    }
    match other_formats::of_text(&head) {
        Some(error) => Err(error),
        None => xml::read(text, go_repeats),
    }
}

/// A log line such as `[INFO] …` can stand before XML, so a bracket alone is not enough.
fn is_json(head: &str) -> bool {
    let head = head.trim_start();
    match head.strip_prefix('[') {
        Some(items) => items.trim_start().starts_with(['{', ']']),
        None => head.starts_with('{'),
    }
}
