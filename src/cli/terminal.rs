//! Standard output and standard error. With `--json`, the first holds one object and nothing else.

use crate::cli::render::{self, Page};
use crate::model::error::{Error, ErrorCode, Result};
use crate::sys::process::{self, Sink, Streams};
use crate::sys::{git, platform};
use anstream::{AutoStream, ColorChoice};
use serde::Serialize;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct Terminal {
    pub json: bool,
    /// The first failure to write standard output. Nothing more is written there after it.
    broken: OnceLock<io::Error>,
    /// Whether a child's output has left a line unfinished.
    mid_line: AtomicBool,
}

/// `auto` follows `NO_COLOR`, then git's `color.ui` and its pager.
pub fn choose_colour(asked: clap::ColorChoice) {
    let is_paged = std::env::var_os("GIT_PAGER_IN_USE").is_some()
        && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
    let is_seen = is_paged || io::stdout().is_terminal() || io::stderr().is_terminal();
    let choice = match asked {
        clap::ColorChoice::Always => ColorChoice::Always,
        clap::ColorChoice::Never => ColorChoice::Never,
        _ if is_seen && git::colour_is_off() => ColorChoice::Never,
        _ if is_paged => ColorChoice::Always,
        _ => ColorChoice::Auto,
    };
    choice.write_global();
}

impl Terminal {
    pub fn new(json: bool) -> Self {
        Self {
            json,
            broken: OnceLock::new(),
            mid_line: AtomicBool::new(false),
        }
    }

    /// Bytes as they are, to standard output.
    pub fn write(&self, bytes: &[u8]) {
        let mut stdout = io::stdout().lock();
        if self.broken.get().is_none()
            && let Err(cause) = stdout.write_all(bytes).and_then(|()| stdout.flush())
        {
            let _ = self.broken.set(cause);
        }
    }

    fn dress(&self, page: &Page, colour: ColorChoice) -> String {
        let opening = if self.mid_line.swap(false, Ordering::Relaxed) {
            "\n"
        } else {
            ""
        };
        match colour {
            ColorChoice::Never => {
                format!("{opening}{}", anstream::adapter::strip_str(page.as_str()))
            }
            _ => format!("{opening}{}", page.as_str()),
        }
    }

    fn compose(&self, value: &impl Serialize, render: impl FnOnce(&mut Page)) -> String {
        if self.json {
            return serde_json::to_string(value).unwrap_or_default() + "\n";
        }
        let mut page = Page::default();
        render(&mut page);
        self.dress(&page, AutoStream::choice(&io::stdout()))
    }

    /// A command's result: `value` under `--json`, else what `render` makes of it.
    pub fn report(&self, value: &impl Serialize, render: impl FnOnce(&mut Page)) {
        self.write(self.compose(value, render).as_bytes());
    }

    /// A file's content as it is, or as the value of `key` under `--json`.
    pub fn document(&self, key: &str, content: &[u8]) {
        if self.json {
            self.report(
                &serde_json::json!({ key: String::from_utf8_lossy(content) }),
                |_| (),
            );
        } else {
            self.write(content);
        }
    }

    /// The same as `report`, for what can be longer than the screen.
    pub fn report_paged(&self, value: &impl Serialize, render: impl FnOnce(&mut Page)) {
        self.write_paged(self.compose(value, render).as_bytes());
    }

    pub fn write_paged(&self, bytes: &[u8]) {
        let pager = (io::stdout().is_terminal() && !self.json)
            .then(git::pager)
            .flatten();
        if pager.is_none_or(|pager| process::page(&pager, bytes).is_err()) {
            self.write(bytes);
        }
    }

    /// To standard error.
    pub fn tell(&self, render: impl FnOnce(&mut Page)) {
        let mut page = Page::default();
        render(&mut page);
        let _ = io::stderr().write_all(
            self.dress(&page, AutoStream::choice(&io::stderr()))
                .as_bytes(),
        );
    }

    pub fn fail(&self, error: &Error) {
        if let Some(source) = &error.source {
            log::debug!("the cause of the error: {source:?}");
        }
        if self.json && self.broken.get().is_none() {
            return self.report(&serde_json::json!({ "error": error }), |_| ());
        }
        self.tell(|page| {
            page.styled(&[(render::BAD, "error: "), (render::PLAIN, &error.message)]);
            page.styled(&[(render::DIM, "hint: "), (render::PLAIN, &error.hint)]);
        });
    }

    /// A reader that has seen enough, as `head` has, is no error unless `even_if_closed`.
    pub fn ensure_written(&self, even_if_closed: bool, hint: &str) -> Result<()> {
        match self
            .broken
            .get()
            .filter(|cause| even_if_closed || cause.kind() != io::ErrorKind::BrokenPipe)
        {
            Some(cause) => Err(Error::new(
                ErrorCode::Io,
                format!("could not write to standard output: {cause}"),
                hint,
            )),
            None => Ok(()),
        }
    }
}

impl Sink for Terminal {
    fn output(&self, stream: usize, chunk: &[u8]) {
        if self.json || stream == 1 {
            let _ = io::stderr().write_all(chunk);
        } else {
            self.write(chunk);
        }
        if let Some(last) = chunk.last().filter(|_| stream == 0) {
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

    fn side_by_side(&self, names: &[&str]) -> Vec<Box<dyn Sink>> {
        HostLine::for_each(names)
            .into_iter()
            .map(|line| Box::new(line) as Box<dyn Sink>)
            .collect()
    }

    fn streams(&self) -> Streams {
        match self.json || platform::outputs_coincide() {
            true if io::stderr().is_terminal() && !self.json => Streams::Terminal,
            true => Streams::Merged,
            false => Streams::Separate,
        }
    }
}

/// One line of progress for one of several hosts, whose output would only interleave.
struct HostLine {
    bar: indicatif::ProgressBar,
}

impl HostLine {
    fn for_each(hosts: &[&str]) -> Vec<Self> {
        let lines = indicatif::MultiProgress::new();
        let style = indicatif::ProgressStyle::with_template(
            "{spinner} {prefix:.bold} {elapsed:.dim} {wide_msg}",
        );
        let style = style.unwrap_or_else(|_| indicatif::ProgressStyle::default_spinner());
        let line = |host: &&str| {
            let bar = lines.add(
                indicatif::ProgressBar::new_spinner()
                    .with_style(style.clone())
                    .with_prefix((*host).to_owned()),
            );
            bar.enable_steady_tick(std::time::Duration::from_millis(120));
            Self { bar }
        };
        hosts.iter().map(line).collect()
    }
}

impl Sink for HostLine {
    fn progress(&self, text: &str) {
        let text = crate::model::text::printable(text).into_owned();
        if self.bar.is_hidden() {
            let _ = io::stderr().write_all(format!("{}: {text}\n", self.bar.prefix()).as_bytes());
        }
        self.bar.set_message(text);
    }

    fn warn(&self, text: &str) {
        self.bar.suspend(|| Terminal::new(false).warn(text));
    }
}

impl Drop for HostLine {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// Keeps the commands' own output off the screen: the report quotes what matters of it.
pub struct Hushed<'a>(pub &'a Terminal);

impl Sink for Hushed<'_> {
    fn progress(&self, text: &str) {
        self.0.progress(text);
    }

    fn warn(&self, text: &str) {
        self.0.warn(text);
    }
}
