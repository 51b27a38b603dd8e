//! Turns an XML file in any common encoding into UTF-8, as it is read.

use super::{JunitError, MAX_PIECE_BYTES};
use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use memchr::memmem;
use std::io::{self, BufRead, Read};

const HEAD_BYTES: u64 = 4096;
const BUFFER_BYTES: usize = 64 * 1024;

pub(super) struct Utf8Reader<R> {
    source: io::Chain<io::Cursor<Vec<u8>>, R>,
    decoder: Decoder,
    buffer: Vec<u8>,
    unread: std::ops::Range<usize>,
    has_ended: bool,
    /// Bytes read since the caller last reset this. The parser buffers that many.
    pub piece_bytes: usize,
}

impl<R: BufRead> Utf8Reader<R> {
    pub fn new(mut source: R) -> Result<Self, JunitError> {
        let mut head = Vec::new();
        let read = source.by_ref().take(HEAD_BYTES).read_to_end(&mut head);
        read.map_err(JunitError::Unreadable)?;
        Ok(Self {
            decoder: encoding_of(&head)?.new_decoder(),
            source: io::Cursor::new(head).chain(source),
            buffer: vec![0; BUFFER_BYTES],
            unread: 0..0,
            has_ended: false,
            piece_bytes: 0,
        })
    }
}

/// A byte order mark overrides this, in the decoder.
fn encoding_of(head: &[u8]) -> Result<&'static Encoding, JunitError> {
    match head {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, ..] | [_, 0, 0, 0, ..] => {
            Err(JunitError::Encoding("UTF-32".into()))
        }
        [_, 0, ..] => Ok(UTF_16LE),
        [0, _, ..] => Ok(UTF_16BE),
        _ => match declared_label(head) {
            // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
            Some(label) => Encoding::for_label_no_replacement(label)
                .map(Encoding::output_encoding)
                .or_else(|| label.eq_ignore_ascii_case(b"utf_8").then_some(UTF_8))
                .ok_or_else(|| JunitError::Encoding(label.escape_ascii().to_string())),
            None => Ok(UTF_8),
        },
    }
}

fn declared_label(head: &[u8]) -> Option<&[u8]> {
    let declaration = head.trim_ascii_start().strip_prefix(b"<?xml")?;
    let declaration = &declaration[..memmem::find(declaration, b"?>")?];
    let rest = &declaration[memmem::find(declaration, b"encoding")?..];
    rest.split(|byte| matches!(byte, b'"' | b'\'')).nth(1)
}

impl<R: BufRead> BufRead for Utf8Reader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.piece_bytes > MAX_PIECE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        while self.unread.is_empty() && !self.has_ended {
            let input = self.source.fill_buf()?;
            self.has_ended = input.is_empty();
            let (_, read, written, _) =
                (self.decoder).decode_to_utf8(input, &mut self.buffer, self.has_ended);
            self.source.consume(read);
            self.unread = 0..written;
        }
        Ok(&self.buffer[self.unread.clone()])
    }

    fn consume(&mut self, amount: usize) {
        self.unread.start += amount;
        self.piece_bytes += amount;
    }
}

impl<R: BufRead> Read for Utf8Reader<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(into)?;
        self.consume(length);
        Ok(length)
    }
}
