//! Turns an XML file in any common encoding into UTF-8, as it is read.

use super::error::JunitError;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::memmem;
use std::io::{BufRead, BufReader, Cursor, Read};

/// How much of the file is searched for its XML declaration.
const HEAD_BYTES: u64 = 4096;
const BUFFER_BYTES: usize = 64 * 1024;

/// A byte order mark overrides the declared encoding. A malformed byte becomes U+FFFD.
pub(super) fn to_utf8(mut source: impl Read) -> Result<impl BufRead, JunitError> {
    let mut head = Vec::new();
    source
        .by_ref()
        .take(HEAD_BYTES)
        .read_to_end(&mut head)
        .map_err(JunitError::Unreadable)?;
    let encoding = encoding_of(&head)?;

    let decoded = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding))
        .bom_override(true)
        .build(Cursor::new(head).chain(source));
    Ok(BufReader::with_capacity(BUFFER_BYTES, decoded))
}

/// XML starts with an ASCII character, so zero bytes at the start give away the wide encodings.
fn encoding_of(head: &[u8]) -> Result<&'static Encoding, JunitError> {
    match head {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, ..] | [_, 0, 0, 0, ..] => {
            Err(JunitError::Encoding("UTF-32".into()))
        }
        [_, 0, ..] => Ok(UTF_16LE),
        [0, _, ..] => Ok(UTF_16BE),
        _ => match declared_label(head) {
            Some(label) => encoding_named(label),
            None => Ok(UTF_8),
        },
    }
}

fn encoding_named(label: &[u8]) -> Result<&'static Encoding, JunitError> {
    match Encoding::for_label_no_replacement(label) {
        // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
        Some(encoding) => Ok(encoding.output_encoding()),
        None if label.eq_ignore_ascii_case(b"utf_8") => Ok(UTF_8),
        None => Err(JunitError::Encoding(label.escape_ascii().to_string())),
    }
}

/// The label in `<?xml version="1.0" encoding="label"?>`.
fn declared_label(head: &[u8]) -> Option<&[u8]> {
    let declaration = head.trim_ascii_start().strip_prefix(b"<?xml")?;
    let declaration = &declaration[..memmem::find(declaration, b"?>")?];
    let rest = &declaration[memmem::find(declaration, b"encoding")?..];
    rest.split(|byte| matches!(byte, b'"' | b'\'')).nth(1)
}
