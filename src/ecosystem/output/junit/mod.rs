//! Reads JUnit XML. Test cases are counted one by one, since producers disagree on totals.

mod decode;
mod document;
mod error;
mod piece_limit;
mod tag;

use super::report::TestReport;
use document::JunitDocument;
use error::JunitError;
use piece_limit::PieceLimit;
use quick_xml::Reader;
use quick_xml::events::Event;
use std::io::BufRead;
use tag::StartTag;

pub use document::UNKNOWN_PRODUCER;

/// Entities other than XML's own are never expanded.
pub fn read_junit(reader: impl BufRead) -> Result<TestReport, JunitError> {
    let mut xml = Reader::from_reader(PieceLimit::new(decode::to_utf8(reader)?));
    xml.config_mut().expand_empty_elements = true;
    xml.config_mut().allow_dangling_amp = true;

    let mut document = JunitDocument::default();
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        xml.get_mut().start_piece();
        let event = xml.read_event_into(&mut buffer);
        let explain = |error| JunitError::from_xml(error, xml.buffer_position());
        match event.map_err(explain)? {
            Event::Start(start) => {
                let tag = StartTag::read(&start).map_err(explain)?;
                document.open(&tag)?;
            }
            Event::End(_) => document.close(),
            Event::Eof => return document.finish(),
            _ => {}
        }
    }
}
