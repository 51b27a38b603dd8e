//! Takes in a command's output in flat memory: masks it, keeps its head and tail, and watches it.

use super::background_scanner::BackgroundScanner;
use crate::ecosystem::output::{Console, OnFailure};
use crate::model::secrets::{RedactingStream, Redactor};
use crate::model::text;
use crate::sys::process::Sink;
use anstream::adapter::{StripBytes, strip_bytes};
use regex::bytes::Regex;
use std::collections::VecDeque;

/// How much of the head of the output is kept, and as much of its tail.
const KEPT_BYTES: usize = 4 << 20;
/// An `output:` pattern is tried on this much at a time, and may span the overlap.
const WINDOW: usize = 1 << 20;
const OVERLAP: usize = 64 << 10;
/// How far from the end of a log `last_lines` looks.
const LAST_LINES_BYTES: usize = 64 << 10;
const MAX_LINE_CHARS: usize = 300;

pub struct Capture<'a> {
    sink: &'a dyn Sink,
    redactors: [RedactingStream<'a>; 2],
    scanner: BackgroundScanner,
    masked: Vec<u8>,
    log: BoundedLog,
    patterns: PatternWatcher,
}

pub struct Captured {
    pub log: Vec<u8>,
    /// Bytes left out of the middle of `log`.
    pub cut: u64,
    pub console: Console,
    /// For each pattern, whether the output matched it.
    pub matched: Vec<bool>,
}

/// The head and the tail of the output.
#[derive(Default)]
struct BoundedLog {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    /// Bytes left out between the two.
    cut: u64,
}

/// Tries the `output:` patterns on all of the output, without its colours.
struct PatternWatcher {
    patterns: Vec<Regex>,
    /// For each pattern, whether it has matched so far.
    matched: Vec<bool>,
    colour_stripper: StripBytes,
    window: Vec<u8>,
}

impl<'a> Capture<'a> {
    pub fn new(sink: &'a dyn Sink, redactor: &'a Redactor, patterns: Vec<Regex>) -> Self {
        Self {
            sink,
            redactors: [redactor.stream(), redactor.stream()],
            scanner: BackgroundScanner::start(),
            masked: Vec::new(),
            log: BoundedLog::default(),
            patterns: PatternWatcher::new(patterns),
        }
    }

    /// Output of the command itself, which is what reports and patterns are about.
    pub fn command(&mut self, stream: usize, chunk: &[u8]) {
        self.scanner.feed(stream, chunk);
        self.patterns.feed(chunk);
        self.log_only(stream, chunk);
    }

    /// Output of `setup`, which only goes into the log.
    pub fn log_only(&mut self, stream: usize, chunk: &[u8]) {
        self.masked.clear();
        self.redactors[stream].feed(chunk, &mut self.masked);
        if self.sink.wants_masked() {
            self.sink.output(stream, &self.masked);
        } else {
            self.sink.output(stream, chunk);
        }
        self.log.push(&self.masked);
    }

    pub fn finish(mut self, on_failure: OnFailure) -> Captured {
        for (stream, redactor) in self.redactors.into_iter().enumerate() {
            self.masked.clear();
            redactor.finish(&mut self.masked);
            if self.sink.wants_masked() {
                self.sink.output(stream, &self.masked);
            }
            self.log.push(&self.masked);
        }

        Captured {
            cut: self.log.cut,
            log: self.log.into_bytes(),
            console: self.scanner.finish(on_failure),
            matched: self.patterns.finish(),
        }
    }
}

impl BoundedLog {
    fn push(&mut self, bytes: &[u8]) {
        let room_in_head = KEPT_BYTES - self.head.len();
        let (head, rest) = bytes.split_at(bytes.len().min(room_in_head));
        self.head.extend(head);
        self.tail.extend(rest);

        let excess = self.tail.len().saturating_sub(KEPT_BYTES);
        self.tail.drain(..excess);
        self.cut += excess as u64;
    }

    fn into_bytes(self) -> Vec<u8> {
        let mut bytes = self.head;
        if self.cut > 0 {
            let notice = format!("\n[git-receipt: {} bytes of output cut here]\n", self.cut);
            bytes.extend(notice.as_bytes());
        }
        bytes.extend(self.tail);
        bytes
    }
}

impl PatternWatcher {
    fn new(patterns: Vec<Regex>) -> Self {
        Self {
            matched: vec![false; patterns.len()],
            patterns,
            colour_stripper: StripBytes::default(),
            window: Vec::new(),
        }
    }

    fn feed(&mut self, bytes: &[u8]) {
        if self.matched.iter().all(|matched| *matched) {
            return;
        }
        for text in self.colour_stripper.strip_next(bytes) {
            self.window.extend(text);
        }
        if self.window.len() <= WINDOW {
            return;
        }

        // Cut between lines where there are any, so that `^` and `$` keep their meaning.
        let end = self
            .newline_before(self.window.len())
            .unwrap_or(self.window.len());
        let overlap_start = match self.newline_before(end - OVERLAP) {
            Some(newline) => newline + 1,
            None => end - OVERLAP,
        };
        self.try_patterns(end);
        self.window.drain(..overlap_start);
    }

    /// The last newline before `limit`, if it is near.
    fn newline_before(&self, limit: usize) -> Option<usize> {
        memchr::memrchr(b'\n', &self.window[..limit]).filter(|newline| limit - newline < OVERLAP)
    }

    fn try_patterns(&mut self, end: usize) {
        for (pattern, matched) in self.patterns.iter().zip(&mut self.matched) {
            if !*matched {
                *matched = pattern.is_match(&self.window[..end]);
            }
        }
    }

    fn finish(mut self) -> Vec<bool> {
        self.try_patterns(self.window.len());
        self.matched
    }
}

/// The last lines of a log, without colour.
pub fn last_lines(log: &[u8], count: usize) -> Vec<String> {
    let start = log.len().saturating_sub(LAST_LINES_BYTES);
    let end = strip_bytes(&log[start..]).into_vec();
    let end = text::decode_output(&end);
    let mut lines: Vec<String> = end
        .lines()
        .rev()
        .filter(|line| !line.trim().is_empty())
        .take(count)
        .map(|line| text::clip(line.trim_end(), MAX_LINE_CHARS))
        .collect();
    lines.reverse();
    lines
}
