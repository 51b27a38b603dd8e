//! What the reader of each XML format implements.

use super::error::ReportError;
use super::tag::StartTag;
use crate::ecosystem::output::report::TestReport;

/// Builds a report from the elements of a file, as they open and close.
pub(super) trait XmlDocument {
    fn open(&mut self, tag: &StartTag);

    fn close(&mut self, element: &str);

    fn finish(self: Box<Self>) -> Result<TestReport, ReportError>;
}
