//! Cuts a byte stream into the lines that a person would see, without colour or cursor movement.

use crate::model::text;
use std::mem::take;

/// Of a longer line, this much is kept from each end.
const KEPT_EACH_END: usize = 32 * 1024;
const MAX_LINE_BYTES: usize = 2 * KEPT_EACH_END;
/// An unfinished line may grow this long before it is shortened, so that bytes are seldom moved.
const MAX_PARTIAL_BYTES: usize = 4 * MAX_LINE_BYTES;

const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;

/// A line that is not blank.
pub(super) struct OutputLine<'t> {
    /// Without white space at either end.
    pub text: &'t str,
    pub indent: usize,
    /// Grows with every line of either stream.
    pub position: u64,
    /// The cursor moved up since the line before, so that line was part of a live display.
    pub redraws: bool,
    pub end: LineEnd,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum LineEnd {
    Break,
    /// The stream ended in the middle of the line.
    Cut,
}

#[derive(Default)]
pub(super) struct LineSplitter {
    /// The start of a line whose end has not arrived.
    partial: Vec<u8>,
    state: EscapeState,
    redraws: bool,
}

/// Where the stream is in a terminal's escape sequence.
#[derive(Clone, Copy, Default, PartialEq)]
enum EscapeState {
    #[default]
    Text,
    Escape,
    /// `ESC [`, up to a letter.
    Control,
    /// `ESC ]`, such as a title or a link, up to a bell or the next escape.
    Command,
}

impl EscapeState {
    fn after(self, byte: u8) -> Self {
        match (self, byte) {
            (_, ESCAPE) => Self::Escape,
            (Self::Escape, b'[') => Self::Control,
            (Self::Escape, b']') => Self::Command,
            // The parameters and the intermediate bytes of a sequence.
            (Self::Escape, b' '..=b'/') | (Self::Control, b' '..=b'?') => self,
            (Self::Command, BELL) => Self::Text,
            (Self::Command, _) => Self::Command,
            _ => Self::Text,
        }
    }
}

impl LineSplitter {
    /// Calls `each` for every line that ends in `chunk`. `position` counts the lines.
    pub fn feed(
        &mut self,
        mut chunk: &[u8],
        position: &mut u64,
        mut each: impl FnMut(&OutputLine),
    ) {
        while let Some((&first, rest)) = chunk.split_first() {
            if self.state == EscapeState::Text {
                chunk = self.read_text(chunk, position, &mut each);
            } else if matches!(first, b'\n' | b'\r') {
                self.state = EscapeState::Text;
            } else {
                self.read_escaped(first, position, &mut each);
                chunk = rest;
            }
        }
    }

    pub fn finish(&mut self, position: &mut u64, mut each: impl FnMut(&OutputLine)) {
        self.flush(LineEnd::Cut, position, &mut each);
    }

    /// Reads through the next line break or escape, and returns the rest of the chunk.
    /// A carriage return ends a line too, which serves for both CRLF and progress displays.
    fn read_text<'c>(
        &mut self,
        chunk: &'c [u8],
        position: &mut u64,
        each: &mut impl FnMut(&OutputLine),
    ) -> &'c [u8] {
        let Some(stop) = memchr::memchr3(b'\n', b'\r', ESCAPE, chunk) else {
            self.keep(chunk);
            return &[];
        };

        let text = &chunk[..stop];
        if chunk[stop] == ESCAPE {
            self.keep(text);
            self.state = EscapeState::Escape;
        } else if self.partial.is_empty() && text.len() <= MAX_LINE_BYTES {
            // The whole line is in the chunk, and need not be copied.
            emit(text, LineEnd::Break, &mut self.redraws, position, each);
        } else {
            self.keep(text);
            self.flush(LineEnd::Break, position, each);
        }
        &chunk[stop + 1..]
    }

    /// Reads one byte of an escape sequence. Moving the cursor up or back ends a line, as a
    /// carriage return does.
    fn read_escaped(&mut self, byte: u8, position: &mut u64, each: &mut impl FnMut(&OutputLine)) {
        let moves_up = matches!(byte, b'A' | b'F');
        let moves_back = matches!(byte, b'D' | b'G');
        if self.state == EscapeState::Control && (moves_up || moves_back) {
            self.flush(LineEnd::Break, position, each);
            self.redraws |= moves_up;
        }
        self.state = self.state.after(byte);
    }

    fn flush(&mut self, end: LineEnd, position: &mut u64, each: &mut impl FnMut(&OutputLine)) {
        self.drop_middle();
        emit(&self.partial, end, &mut self.redraws, position, each);
        self.partial.clear();
    }

    fn keep(&mut self, text: &[u8]) {
        self.partial.extend_from_slice(text);
        if self.partial.len() > MAX_PARTIAL_BYTES {
            self.drop_middle();
        }
    }

    fn drop_middle(&mut self) {
        if self.partial.len() > MAX_LINE_BYTES {
            let tail = self.partial.len() - KEPT_EACH_END;
            self.partial.drain(KEPT_EACH_END..tail);
        }
    }
}

fn emit(
    bytes: &[u8],
    end: LineEnd,
    redraws: &mut bool,
    position: &mut u64,
    each: &mut impl FnMut(&OutputLine),
) {
    let unindented = bytes.trim_ascii_start();
    if unindented.is_empty() {
        return;
    }

    *position += 1;
    each(&OutputLine {
        text: &text::decode_output(unindented.trim_ascii_end()),
        indent: bytes.len() - unindented.len(),
        position: *position,
        redraws: take(redraws),
        end,
    });
}
