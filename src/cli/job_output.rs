//! The output of one of several checks that run at the same time. It is held back until the check
//! ends, so that no two are interleaved.

use crate::model::error::OrLog;
use crate::model::text::printable;
use crate::sys::process::Sink;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use std::io::{Read, Seek, Write};
use std::time::Duration;
use tempfile::SpooledTempFile;

/// Longer output waits in a file.
const MAX_IN_MEMORY: usize = 1 << 20;

/// What the checks of one run share.
#[derive(Default)]
pub struct JobDisplay {
    lines: MultiProgress,
    printing: Mutex<()>,
}

pub struct JobOutput<'a> {
    terminal: &'a dyn Sink,
    /// The output goes to a person's screen, and not into a log.
    is_on_screen: bool,
    display: &'a JobDisplay,
    line: ProgressBar,
    held: Mutex<SpooledTempFile>,
}

impl<'a> JobOutput<'a> {
    pub fn new(
        terminal: &'a dyn Sink,
        display: &'a JobDisplay,
        name: &str,
        is_on_screen: bool,
    ) -> Self {
        Self {
            terminal,
            is_on_screen,
            display,
            line: live_line(&display.lines, name),
            held: Mutex::new(SpooledTempFile::new(MAX_IN_MEMORY)),
        }
    }

    fn print(&self) -> std::io::Result<()> {
        let mut held = self.held.lock();
        if held.stream_position()? == 0 {
            return Ok(());
        }
        held.rewind()?;
        self.terminal.output(
            0,
            format!("── {} ──\n", printable(&self.line.prefix())).as_bytes(),
        );
        let mut chunk = vec![0; 1 << 16];
        let mut last = b'\n';
        while let length @ 1.. = held.read(&mut chunk)? {
            self.terminal.output(0, &chunk[..length]);
            last = chunk[length - 1];
        }
        if last != b'\n' {
            self.terminal.output(0, b"\n");
        }
        Ok(())
    }
}

impl Sink for JobOutput<'_> {
    fn output(&self, _stream: usize, chunk: &[u8]) {
        self.held
            .lock()
            .write_all(chunk)
            .or_log("hold back a check's output");
    }

    fn progress(&self, text: &str) {
        self.line.set_message(printable(text).into_owned());
    }

    fn warn(&self, text: &str) {
        let _alone = self.display.printing.lock();
        self.display.lines.suspend(|| self.terminal.warn(text));
    }

    fn end_job(&self, has_passed: bool) {
        let is_watched = !self.line.is_hidden() && self.is_on_screen;
        self.line.finish_and_clear();
        if !(is_watched && has_passed) {
            let _alone = self.display.printing.lock();
            self.display
                .lines
                .suspend(|| self.print())
                .or_log("print a check's output");
        }
    }
}

/// A line with a spinner and a clock. It shows only on a terminal.
pub(super) fn live_line(display: &MultiProgress, name: &str) -> ProgressBar {
    const TEMPLATE: &str = "{spinner} {prefix:.bold} {elapsed:.dim} {wide_msg}";
    const TICK: Duration = Duration::from_millis(120);
    let style = ProgressStyle::with_template(TEMPLATE)
        .or_log("read the template of the progress line")
        .unwrap_or_else(ProgressStyle::default_spinner);
    let bar = display.add(
        ProgressBar::new_spinner()
            .with_style(style)
            .with_prefix(name.to_owned()),
    );
    bar.enable_steady_tick(TICK);
    bar
}
