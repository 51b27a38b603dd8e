//! The start tag of a JUnit element.

use crate::ecosystem::output::counts::number;
use quick_xml::XmlVersion;
use quick_xml::events::BytesStart;
use quick_xml::events::attributes::Attribute;

/// A start tag, with the attributes that matter.
#[derive(Default)]
pub(super) struct StartTag {
    pub element: String,
    pub name: String,
    pub class: String,
    pub status: String,
    pub message: String,
    pub tests: u64,
    /// Failures and errors together.
    pub failures: u64,
}

impl StartTag {
    pub fn read(start: &BytesStart) -> quick_xml::Result<Self> {
        let mut tag = Self {
            element: start.local_name().into_inner().to_owned(),
            ..Self::default()
        };
        for attribute in start.attributes().with_checks(false) {
            let attribute = attribute?;
            match attribute.key.into_inner() {
                "name" => tag.name = text_of(&attribute),
                "classname" => tag.class = text_of(&attribute),
                "message" => tag.message = text_of(&attribute),
                // The status "run" says nothing about the outcome, so a result may replace it.
                "status" | "result" if tag.status.is_empty() || tag.status == "run" => {
                    tag.status = text_of(&attribute).to_ascii_lowercase();
                }
                "tests" => tag.tests = count_of(&attribute),
                "failures" | "errors" => tag.failures += count_of(&attribute),
                _ => {}
            }
        }
        Ok(tag)
    }
}

/// A value with an unknown entity in it is kept as it is written.
fn text_of(attribute: &Attribute) -> String {
    match attribute.normalized_value(XmlVersion::Implicit1_0) {
        Ok(value) => value.into_owned(),
        Err(_) => attribute.value.to_string(),
    }
}

fn count_of(attribute: &Attribute) -> u64 {
    number(text_of(attribute).trim()).unwrap_or(0)
}
