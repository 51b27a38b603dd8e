//! Walks through an XML file, and hands its elements to the reader of its format.

use super::error::{MAX_DEPTH, ReportError};
use super::junit::JunitDocument;
use super::junit_attempts::GoRepeats;
use super::nunit::NunitDocument;
use super::other_formats;
use super::piece_limit::PieceLimit;
use super::tag::StartTag;
use super::trx::TrxDocument;
use super::xml_document::XmlDocument;
use super::xunit::XunitDocument;
use crate::ecosystem::output::report::TestReport;
use quick_xml::Reader;
use quick_xml::events::Event;
use std::io::BufRead;

#[derive(Clone, Copy, PartialEq)]
enum XmlFormat {
    Junit,
    Trx,
    Nunit,
    Xunit,
}

impl XmlFormat {
    fn with_root(element: &str) -> Result<Self, ReportError> {
        match element {
            "testsuites" | "testsuite" => Ok(Self::Junit),
            "TestRun" => Ok(Self::Trx),
            "test-run" | "test-results" | "test-suite" => Ok(Self::Nunit),
            "assemblies" | "assembly" => Ok(Self::Xunit),
            other => Err(other_formats::of_root(other)),
        }
    }

    fn new_document(self, go_repeats: GoRepeats) -> Box<dyn XmlDocument> {
        match self {
            Self::Junit => Box::new(JunitDocument::new(go_repeats)),
            Self::Trx => Box::<TrxDocument>::default(),
            Self::Nunit => Box::<NunitDocument>::default(),
            Self::Xunit => Box::<XunitDocument>::default(),
        }
    }
}

/// Entities other than XML's own are never expanded.
pub(super) fn read(text: impl BufRead, go_repeats: GoRepeats) -> Result<TestReport, ReportError> {
    let mut xml = Reader::from_reader(PieceLimit::new(text));
    xml.config_mut().expand_empty_elements = true;
    xml.config_mut().allow_dangling_amp = true;

    let mut walk = Walk {
        go_repeats,
        document: None,
        depth: 0,
    };
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        xml.get_mut().start_piece();
        let event = xml.read_event_into(&mut buffer);
        let explain = |error| ReportError::from_xml(error, xml.buffer_position());
        match event.map_err(explain)? {
            Event::Start(start) => {
                let document = walk.descend(start.local_name().into_inner())?;
                document.open(&StartTag::read(&start).map_err(explain)?);
            }
            Event::End(end) => walk.ascend(end.local_name().into_inner()),
            Event::Eof => return walk.finish(),
            _ => {}
        }
    }
}

struct Walk {
    go_repeats: GoRepeats,
    document: Option<(XmlFormat, Box<dyn XmlDocument>)>,
    depth: usize,
}

impl Walk {
    /// Several roots may follow each other, as after `cat *.xml`, if they are of one format.
    fn descend(&mut self, element: &str) -> Result<&mut dyn XmlDocument, ReportError> {
        let format = match &self.document {
            Some((format, _)) if self.depth > 0 => *format,
            _ => XmlFormat::with_root(element)?,
        };
        if self.depth >= MAX_DEPTH {
            return Err(ReportError::TooDeep);
        }
        self.depth += 1;

        let (first_format, document) = self
            .document
            .get_or_insert_with(|| (format, format.new_document(self.go_repeats)));
        if *first_format != format {
            return Err(ReportError::OtherFormat("a mix of formats"));
        }
        Ok(document.as_mut())
    }

    fn ascend(&mut self, element: &str) {
        self.depth = self.depth.saturating_sub(1);
        if let Some((_, document)) = &mut self.document {
            document.close(element);
        }
    }

    fn finish(self) -> Result<TestReport, ReportError> {
        match self.document {
            None => Err(ReportError::Empty),
            Some(_) if self.depth > 0 => Err(ReportError::Truncated),
            Some((_, document)) => document.finish(),
        }
    }
}
