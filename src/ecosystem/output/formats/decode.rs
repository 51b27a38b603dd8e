//! Turns a report file in any common encoding into UTF-8, as it is read.

use super::error::ReportError;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::memmem;
use std::io::{BufRead, BufReader, Cursor, Read};

/// How much of the file is searched for its XML declaration, and for signs of its format.
const HEAD_BYTES: u64 = 4096;
const BUFFER_BYTES: usize = 64 * 1024;

/// The start of the text, and a reader of all of it. A byte order mark overrides the declared
/// encoding. A malformed byte becomes U+FFFD.
pub(super) fn to_utf8(mut source: impl Read) -> Result<(String, impl BufRead), ReportError> {
    let raw_head = read_head(&mut source)?;
    let encoding = encoding_of(&raw_head)?;
    let head = encoding.decode(&raw_head).0.into_owned();

    let decoded = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding))
        .bom_override(true)
        .build(Cursor::new(raw_head).chain(source));
    Ok((head, BufReader::with_capacity(BUFFER_BYTES, decoded)))
}

fn read_head(source: &mut impl Read) -> Result<Vec<u8>, ReportError> {
    let mut head = Vec::new();
    source
        .take(HEAD_BYTES)
        .read_to_end(&mut head)
        .map_err(ReportError::Unreadable)?;
    Ok(head)
}

/// XML and JSON start with an ASCII character, so zero bytes give away the wide encodings.
fn encoding_of(head: &[u8]) -> Result<&'static Encoding, ReportError> {
    match head {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, ..] | [_, 0, 0, 0, ..] => {
            Err(ReportError::Encoding("UTF-32".into()))
        }
        [_, 0, ..] => Ok(UTF_16LE),
        [0, _, ..] => Ok(UTF_16BE),
        _ => match declared_label(head) {
            Some(label) => encoding_named(label),
            None => Ok(UTF_8),
        },
    }
}

fn encoding_named(label: &[u8]) -> Result<&'static Encoding, ReportError> {
    match Encoding::for_label_no_replacement(label) {
        // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
        Some(encoding) => Ok(encoding.output_encoding()),
        None if label.eq_ignore_ascii_case(b"utf_8") => Ok(UTF_8),
        None => Err(ReportError::Encoding(label.escape_ascii().to_string())),
    }
}

/// The label in `<?xml version="1.0" encoding="label"?>`.
fn declared_label(head: &[u8]) -> Option<&[u8]> {
    let declaration = head.trim_ascii_start().strip_prefix(b"<?xml")?;
    let declaration = &declaration[..memmem::find(declaration, b"?>")?];
    let rest = &declaration[memmem::find(declaration, b"encoding")?..];
    rest.split(|byte| matches!(byte, b'"' | b'\'')).nth(1)
}
