//! Splits the text of a note into lines, in bounded memory.

use crate::model::error::{During, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, MAX_LINE_BYTES, Signed};
use crate::sys::git::{ByteSlice, Repo};
use std::collections::HashSet;
use std::io::{self, BufRead, BufReader, Read, Take, Write};

/// No receipt is shorter.
pub const MIN_LINE_BYTES: usize = 128;
/// A larger note is streamed.
pub const MAX_LOADED_BYTES: u64 = 16 << 20;
/// The most that is read of one note.
const MAX_STREAMED_BYTES: u64 = 4 << 30;
/// The most of one note that a reader holds.
pub const MAX_KEPT_BYTES: usize = 128 << 20;
const BUFFER_BYTES: usize = 64 << 10;

pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_str("\n").filter(|line| !line.is_empty())
}

fn limited<R: Read>(stream: R) -> BufReader<Take<R>> {
    BufReader::with_capacity(BUFFER_BYTES, stream.take(MAX_STREAMED_BYTES))
}

/// Reads a line with its line break. An oversized one is cut just past the limit. False at the end
/// of the text.
fn read_line(text: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    let length = text
        .by_ref()
        .take(MAX_LINE_BYTES as u64 + 1)
        .read_until(b'\n', line)?;
    if is_cut(line) {
        text.skip_until(b'\n')?;
    }
    Ok(length > 0)
}

fn is_cut(line: &[u8]) -> bool {
    line.len() > MAX_LINE_BYTES && !line.ends_with(b"\n")
}

/// Visits each line that is not empty, with its number and without its line break.
pub fn each_line(repo: &Repo, blob: ObjectId, visit: &mut dyn FnMut(u64, Vec<u8>)) -> Result<()> {
    if repo.size_of(blob) <= Some(MAX_LOADED_BYTES) {
        return visit_numbered(repo.blob(blob)?.as_slice(), visit).during("read a note");
    }
    repo.stream_blob(blob, |stream| {
        visit_numbered(limited(stream), visit).during("read a note")
    })
}

fn visit_numbered(mut text: impl BufRead, visit: &mut dyn FnMut(u64, Vec<u8>)) -> io::Result<()> {
    for number in 1.. {
        let mut line = Vec::new();
        if !read_line(&mut text, &mut line)? {
            break;
        }
        line.pop_if(|last| *last == b'\n');
        if !line.is_empty() {
            visit(number, line);
        }
    }
    Ok(())
}

/// Passes on the distinct receipts of notes that are too large to load.
#[derive(Default)]
pub struct ReceiptFilter {
    seen: HashSet<Digest>,
    /// Some line is no receipt.
    pub has_skipped: bool,
}

impl ReceiptFilter {
    pub fn has_seen(&self, line: &[u8]) -> bool {
        self.seen.contains(&Digest::of(line))
    }

    /// Writes up to about `room` bytes. Says whether it read all of `note`.
    pub fn copy(
        &mut self,
        note: &mut dyn Read,
        out: &mut dyn Write,
        mut room: usize,
    ) -> io::Result<bool> {
        let mut note = limited(note);
        let mut line = Vec::new();
        while read_line(&mut note, &mut line)? {
            let content = line.trim_ascii_end();
            if line.len() < MIN_LINE_BYTES || is_cut(&line) || Signed::decode(content).is_err() {
                self.has_skipped = true;
            } else if self.seen.insert(Digest::of(content)) {
                if room == 0 {
                    return Ok(false);
                }
                out.write_all(content)?;
                out.write_all(b"\n")?;
                room = room.saturating_sub(line.len());
            }
            line.clear();
        }
        Ok(note.get_ref().limit() > 0)
    }
}
