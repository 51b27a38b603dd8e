//! Standard output and standard error. With `--json`, the first holds one object and nothing else.

use super::job_output::{JobDisplay, JobOutput, live_line};
use crate::cli::render::{self, Page};
use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::model::text::{self, printable};
use crate::sys::process::{Sink, Streams};
use crate::sys::{git, platform};
use anstream::adapter::strip_str;
use anstream::{AutoStream, ColorChoice};
use indicatif::{MultiProgress, ProgressBar};
use serde::Serialize;
use serde_json::json;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct Terminal {
    pub json: bool,
    /// The first failure to write standard output. Nothing more is written there after it.
    broken: OnceLock<io::Error>,
    /// Whether a child's output has left a line unfinished.
    mid_line: AtomicBool,
    jobs: JobDisplay,
}

/// What it means if the reader of standard output goes away before all is written.
#[derive(Clone, Copy, PartialEq)]
pub enum ClosedPipe {
    /// The reader has seen enough, as `head` has.
    IsFine,
    IsError,
}

/// The numbers by which a `Sink` is told where a child wrote.
const CHILD_STDOUT: usize = 0;
const CHILD_STDERR: usize = 1;

/// If standard error cannot be written, only the debug log is left to say so.
/// For code that has no `Terminal` at hand.
pub fn print_warning(warning: &str) {
    write_to_stderr(format!("warning: {}\n", crate::model::text::printable(warning)).as_bytes());
}

fn write_to_stderr(bytes: &[u8]) {
    io::stderr()
        .write_all(bytes)
        .or_log("write to standard error");
}

impl Terminal {
    pub fn for_scripts() -> Self {
        Self {
            json: true,
            ..Self::for_people()
        }
    }

    pub fn for_people() -> Self {
        Self {
            json: false,
            broken: OnceLock::new(),
            mid_line: AtomicBool::new(false),
            jobs: JobDisplay::default(),
        }
    }

    /// Bytes as they are, to standard output.
    pub fn write(&self, bytes: &[u8]) {
        let mut stdout = io::stdout().lock();
        if self.broken.get().is_none()
            && let Err(cause) = stdout.write_all(bytes).and_then(|()| stdout.flush())
        {
            self.broken.get_or_init(|| cause);
        }
    }

    /// Ends a line that a child left unfinished, and strips the colours if they are not wanted.
    fn page_text(&self, page: &Page, colour: ColorChoice) -> String {
        let opening = if self.mid_line.swap(false, Ordering::Relaxed) {
            "\n"
        } else {
            ""
        };
        match colour {
            ColorChoice::Never => {
                format!("{opening}{}", strip_str(page.as_str()))
            }
            _ => format!("{opening}{}", page.as_str()),
        }
    }

    fn compose(&self, value: &impl Serialize, render: impl FnOnce(&mut Page)) -> String {
        if self.json {
            let json = serde_json::to_string(value).or_log("write the result as JSON");
            return json.unwrap_or_default() + "\n";
        }
        let mut page = Page::default();
        render(&mut page);
        self.page_text(&page, AutoStream::choice(&io::stdout()))
    }

    /// A command's result: `value` under `--json`, else what `render` makes of it.
    pub fn report(&self, value: &impl Serialize, render: impl FnOnce(&mut Page)) {
        self.write(self.compose(value, render).as_bytes());
    }

    /// A file's content as it is, or as the value of `key` under `--json`.
    pub fn document(&self, key: &str, content: &[u8]) {
        if self.json {
            self.report(&json!({ key: text::decode_output(content) }), |_| ());
        } else {
            self.write(content);
        }
    }

    /// The same as `report`, for what can be longer than the screen.
    pub fn report_paged(&self, value: &impl Serialize, render: impl FnOnce(&mut Page)) {
        self.write_paged(self.compose(value, render).as_bytes());
    }

    pub fn write_paged(&self, bytes: &[u8]) {
        if io::stdout().is_terminal() && !self.json && git::page(bytes) {
            return;
        }
        self.write(bytes);
    }

    /// To standard error.
    pub fn tell(&self, render: impl FnOnce(&mut Page)) {
        let mut page = Page::default();
        render(&mut page);
        let text = self.page_text(&page, AutoStream::choice(&io::stderr()));
        write_to_stderr(text.as_bytes());
    }

    pub fn fail(&self, error: &Error) {
        if let Some(source) = &error.source {
            log::debug!("the cause of the error: {source:?}");
        }
        if self.json && self.broken.get().is_none() {
            self.report(&json!({ "error": error }), |_| ());
            return;
        }
        self.tell(|page| {
            page.styled(&[(render::BAD, "error: "), (render::PLAIN, &error.message)]);
            page.styled(&[(render::DIM, "hint: "), (render::PLAIN, &error.hint)]);
        });
    }

    /// Fails if something could not be written to standard output.
    pub fn ensure_written(&self, closed_pipe: ClosedPipe, hint: &str) -> Result<()> {
        let Some(cause) = self.broken.get() else {
            return Ok(());
        };
        if cause.kind() == io::ErrorKind::BrokenPipe && closed_pipe == ClosedPipe::IsFine {
            return Ok(());
        }
        let message = format!("could not write to standard output: {cause}");
        Err(Error::new(ErrorCode::Io, message, hint))
    }
}

impl Sink for Terminal {
    fn output(&self, stream: usize, chunk: &[u8]) {
        if self.json || stream == CHILD_STDERR {
            write_to_stderr(chunk);
        } else {
            self.write(chunk);
        }
        if stream == CHILD_STDOUT
            && let Some(last) = chunk.last()
        {
            self.mid_line.store(*last != b'\n', Ordering::Relaxed);
        }
    }

    fn progress(&self, text: &str) {
        if io::stderr().is_terminal() {
            self.tell(|page| page.styled(&[(render::DIM, &format!("» {text}"))]));
        }
    }

    fn warn(&self, text: &str) {
        self.tell(|page| page.styled(&[(render::DOUBTFUL, "warning: "), (render::PLAIN, text)]));
    }

    fn job(&self, name: &str) -> Box<dyn Sink + '_> {
        Box::new(JobOutput::new(
            self,
            &self.jobs,
            name,
            !self.json && io::stdout().is_terminal(),
        ))
    }

    fn side_by_side(&self, names: &[&str]) -> Vec<Box<dyn Sink>> {
        HostLine::for_hosts(names)
            .into_iter()
            .map(|line| Box::new(line) as Box<dyn Sink>)
            .collect()
    }

    fn streams(&self) -> Streams {
        if self.json {
            Streams::Merged
        } else if !platform::outputs_coincide() {
            Streams::Separate
        } else if io::stderr().is_terminal() {
            Streams::Terminal
        } else {
            Streams::Merged
        }
    }
}

/// One line of progress for one of several hosts, whose output would only interleave.
struct HostLine {
    bar: ProgressBar,
}

impl HostLine {
    fn for_hosts(hosts: &[&str]) -> Vec<Self> {
        let display = MultiProgress::new();
        hosts
            .iter()
            .map(|host| Self {
                bar: live_line(&display, host),
            })
            .collect()
    }
}

impl Sink for HostLine {
    fn progress(&self, text: &str) {
        let text = printable(text).into_owned();
        if self.bar.is_hidden() {
            write_to_stderr(format!("{}: {text}\n", self.bar.prefix()).as_bytes());
        }
        self.bar.set_message(text);
    }

    fn warn(&self, text: &str) {
        self.bar.suspend(|| Terminal::for_people().warn(text));
    }
}

impl Drop for HostLine {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// Keeps the commands' own output off the screen: the report quotes what matters of it.
pub struct ProgressOnly<'a>(pub &'a Terminal);

impl Sink for ProgressOnly<'_> {
    fn progress(&self, text: &str) {
        self.0.progress(text);
    }

    fn warn(&self, text: &str) {
        self.0.warn(text);
    }
}
