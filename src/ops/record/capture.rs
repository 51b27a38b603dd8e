//! Takes in a command's output in flat memory: masks it, keeps its head and tail, and watches it.

use crate::ecosystem::output::{OutputScanner, TestReport};
use crate::ecosystem::test_runners::output_scanner;
use crate::model::redact::{RedactingStream, Redactor};
use crate::sys::process::Sink;
use regex::bytes::Regex;
use std::collections::VecDeque;

/// Of the head of the output, and again of its tail.
const KEPT_BYTES: usize = 4 << 20;
/// An `output:` pattern is tried on this much at a time, and may span the overlap.
const WINDOW: usize = 1 << 20;
const OVERLAP: usize = 64 << 10;

pub struct Capture<'a> {
    sink: &'a dyn Sink,
    redactors: [RedactingStream<'a>; 2],
    scanner: OutputScanner,
    masked: Vec<u8>,
    kept: Kept,
}

pub struct Captured {
    pub log: Vec<u8>,
    /// Bytes left out of the middle of `log`.
    pub cut: u64,
    pub report: Option<TestReport>,
    /// For each pattern, whether the output matched it.
    pub matched: Vec<bool>,
}

#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    cut: u64,
    patterns: Vec<(Regex, bool)>,
    plain: anstream::adapter::StripBytes,
    window: Vec<u8>,
}

impl<'a> Capture<'a> {
    pub fn new(sink: &'a dyn Sink, redactor: &'a Redactor, patterns: Vec<Regex>) -> Self {
        Self {
            sink,
            redactors: [redactor.stream(), redactor.stream()],
            scanner: output_scanner(),
            masked: Vec::new(),
            kept: Kept {
                patterns: patterns
                    .into_iter()
                    .map(|pattern| (pattern, false))
                    .collect(),
                ..Kept::default()
            },
        }
    }

    /// Output of the command itself, which is what reports and patterns are about.
    pub fn command(&mut self, stream: usize, chunk: &[u8]) {
        self.scanner.feed(stream, chunk);
        self.kept.watch(chunk);
        self.aside(stream, chunk);
    }

    /// Output of `setup`, which only goes into the log.
    pub fn aside(&mut self, stream: usize, chunk: &[u8]) {
        self.masked.clear();
        self.redactors[stream].feed(chunk, &mut self.masked);
        self.sink.output(
            stream,
            if self.sink.wants_masked() {
                &self.masked
            } else {
                chunk
            },
        );
        self.kept.push(&self.masked);
    }

    pub fn finish(mut self) -> Captured {
        for (stream, redactor) in self.redactors.into_iter().enumerate() {
            self.masked.clear();
            redactor.finish(&mut self.masked);
            if self.sink.wants_masked() {
                self.sink.output(stream, &self.masked);
            }
            self.kept.push(&self.masked);
        }
        let mut kept = self.kept;
        kept.try_patterns(kept.window.len());
        if kept.cut > 0 {
            kept.head.extend(
                format!("\n[git-receipt: {} bytes of output cut here]\n", kept.cut).as_bytes(),
            );
        }
        kept.head.extend(kept.tail);
        Captured {
            log: kept.head,
            cut: kept.cut,
            report: self.scanner.finish(),
            matched: kept.patterns.iter().map(|(_, matched)| *matched).collect(),
        }
    }
}

impl Kept {
    fn push(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(KEPT_BYTES - self.head.len()));
        self.head.extend(head);
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(KEPT_BYTES);
        self.tail.drain(..excess);
        self.cut += excess as u64;
    }

    fn watch(&mut self, bytes: &[u8]) {
        if self.patterns.iter().all(|(_, matched)| *matched) {
            return;
        }
        self.plain
            .strip_next(bytes)
            .for_each(|text| self.window.extend(text));
        if self.window.len() > WINDOW {
            // Cut between lines where there are any, so that `^` and `$` keep their meaning.
            let line_end = |limit: usize| {
                memchr::memrchr(b'\n', &self.window[..limit]).filter(|end| limit - end < OVERLAP)
            };
            let end = line_end(self.window.len()).unwrap_or(self.window.len());
            let kept_from = line_end(end - OVERLAP).map_or(end - OVERLAP, |end| end + 1);
            self.try_patterns(end);
            self.window.drain(..kept_from);
        }
    }

    fn try_patterns(&mut self, end: usize) {
        for (pattern, matched) in &mut self.patterns {
            *matched = *matched || pattern.is_match(&self.window[..end]);
        }
    }
}

/// The last lines of a log, without colour.
pub fn last_lines(log: &[u8], count: usize) -> Vec<String> {
    let end = anstream::adapter::strip_bytes(&log[log.len().saturating_sub(64 << 10)..]).into_vec();
    let end = String::from_utf8_lossy(&end);
    let mut lines: Vec<String> = end
        .lines()
        .rev()
        .filter(|line| !line.trim().is_empty())
        .take(count)
        .map(|line| crate::model::text::clip(line.trim_end(), 300))
        .collect();
    lines.reverse();
    lines
}
