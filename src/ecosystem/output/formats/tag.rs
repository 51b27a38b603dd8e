//! The start tag of an XML element.

use crate::ecosystem::output::counts::number;
use quick_xml::XmlVersion;
use quick_xml::events::BytesStart;
use quick_xml::events::attributes::Attribute;

pub(super) struct StartTag<'t> {
    /// Without its namespace.
    pub element: &'t str,
    attributes: Vec<Attribute<'t>>,
}

impl<'t> StartTag<'t> {
    pub fn read(start: &'t BytesStart) -> quick_xml::Result<Self> {
        /// No format has nearly as many, and a hostile file could fill the memory with them.
        const MAX_ATTRIBUTES: usize = 1000;

        let mut attributes = start.attributes();
        let attributes = attributes.with_checks(false).take(MAX_ATTRIBUTES);
        Ok(Self {
            element: start.local_name().into_inner(),
            attributes: attributes.collect::<Result<_, _>>()?,
        })
    }

    /// An attribute's value, which is empty if there is none. A value with an unknown entity in it
    /// is kept as it is written.
    pub fn text(&self, key: &str) -> String {
        let mut attributes = self.attributes.iter();
        let Some(attribute) = attributes.rfind(|found| found.key.into_inner() == key) else {
            return String::new();
        };
        match attribute.normalized_value(XmlVersion::Implicit1_0) {
            Ok(value) => value.into_owned(),
            Err(_) => attribute.value.to_string(),
        }
    }

    /// A value in lower case, for those that are one of a few words.
    pub fn word(&self, key: &str) -> String {
        self.text(key).to_ascii_lowercase()
    }

    /// The sum of these attributes, as far as they are there and are numbers.
    pub fn sum(&self, keys: &[&str]) -> u64 {
        let counts = keys.iter().filter_map(|key| number(self.text(key).trim()));
        counts.sum()
    }
}
