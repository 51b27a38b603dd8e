//! Cuts a byte stream into the lines that a person would see, without colour or cursor movement.

/// Of a longer line, this much is kept from each end.
const KEPT_EACH_END: usize = 32 * 1024;
const ESCAPE: u8 = 0x1b;

/// A line that is not blank.
pub(super) struct Line<'t> {
    /// Without white space at either end.
    pub text: &'t str,
    pub indent: usize,
    /// Grows with every line of either stream.
    pub position: u64,
    /// The cursor moved up since the line before, so that line was part of a live display.
    pub redraws: bool,
    /// The stream ended in the middle of this line.
    pub is_cut: bool,
}

#[derive(Default)]
pub(super) struct Splitter {
    partial: Vec<u8>,
    state: State,
    redraws: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Text,
    Escape,
    /// `ESC [`, up to a letter.
    Control,
    /// `ESC ]`, such as a title or a link, up to a bell or the next escape.
    Command,
}

impl Splitter {
    /// A carriage return ends a line too, which serves for both CRLF and progress displays.
    pub fn feed(&mut self, mut chunk: &[u8], position: &mut u64, mut each: impl FnMut(&Line)) {
        while let Some(&first) = chunk.first() {
            if self.state != State::Text {
                if matches!(first, b'\n' | b'\r') {
                    self.state = State::Text;
                } else {
                    // Moving up or back ends a line, as a carriage return does.
                    if self.state == State::Control && matches!(first, b'A' | b'F' | b'D' | b'G') {
                        self.flush(position, false, &mut each);
                        self.redraws |= matches!(first, b'A' | b'F');
                    }
                    self.follow_escape(first);
                    chunk = &chunk[1..];
                }
                continue;
            }
            let Some(stop) = memchr::memchr3(b'\n', b'\r', ESCAPE, chunk) else {
                return self.keep(chunk);
            };
            let text = &chunk[..stop];
            if chunk[stop] == ESCAPE {
                self.keep(text);
                self.state = State::Escape;
            } else if self.partial.is_empty() && text.len() <= 2 * KEPT_EACH_END {
                emit(text, &mut self.redraws, position, false, &mut each);
            } else {
                self.keep(text);
                self.flush(position, false, &mut each);
            }
            chunk = &chunk[stop + 1..];
        }
    }

    pub fn finish(&mut self, position: &mut u64, mut each: impl FnMut(&Line)) {
        self.flush(position, true, &mut each);
    }

    fn flush(&mut self, position: &mut u64, is_cut: bool, each: &mut impl FnMut(&Line)) {
        self.drop_middle();
        emit(&self.partial, &mut self.redraws, position, is_cut, each);
        self.partial.clear();
    }

    fn keep(&mut self, text: &[u8]) {
        self.partial.extend_from_slice(text);
        if self.partial.len() > 8 * KEPT_EACH_END {
            self.drop_middle();
        }
    }

    fn drop_middle(&mut self) {
        if self.partial.len() > 2 * KEPT_EACH_END {
            let tail = self.partial.len() - KEPT_EACH_END;
            self.partial.drain(KEPT_EACH_END..tail);
        }
    }

    fn follow_escape(&mut self, byte: u8) {
        self.state = match (self.state, byte) {
            (_, ESCAPE) => State::Escape,
            (State::Escape, b'[') => State::Control,
            (State::Escape, b']') => State::Command,
            (State::Escape, 0x20..=0x2f) | (State::Control, 0x20..=0x3f) => self.state,
            (State::Command, 0x07) => State::Text,
            (State::Command, _) => State::Command,
            _ => State::Text,
        };
    }
}

fn emit(
    bytes: &[u8],
    redraws: &mut bool,
    position: &mut u64,
    is_cut: bool,
    each: &mut impl FnMut(&Line),
) {
    let unindented = bytes.trim_ascii_start();
    if unindented.is_empty() {
        return;
    }
    let trimmed = unindented.trim_ascii_end();
    let repaired;
    // Strict decoding is several times faster than lossy decoding of the same valid text.
    let text = match str::from_utf8(trimmed) {
        Ok(text) => text,
        Err(_) => {
            repaired = String::from_utf8_lossy(trimmed);
            &repaired
        }
    };
    *position += 1;
    each(&Line {
        text,
        indent: bytes.len() - unindented.len(),
        position: *position,
        redraws: std::mem::take(redraws),
        is_cut,
    });
}
