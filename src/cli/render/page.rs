//! Styled lines for the terminal. Control characters in them are escaped.

use super::format::expand_tabs;
use crate::model::text::printable;
use crate::model::verdict::{Reason, Verdict};
use anstyle::{AnsiColor, Style};
use std::fmt;

pub const DIM: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();
pub const PLAIN: Style = Style::new();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Where the lines under a verdict start.
pub const INDENT: &str = "        ";
/// The spaces between two columns.
const GAP: usize = 2;

/// A cell of a table.
pub type Cell = (Style, String);

/// Lines with colour codes, which the terminal layer strips where they are not wanted.
#[derive(Default)]
pub struct Page(String);

pub fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Proven => GOOD,
        Verdict::Partial => DOUBTFUL,
        Verdict::Unproven => BAD,
        Verdict::Unavailable => AnsiColor::Magenta.on_default().bold(),
    }
}

impl Page {
    /// One line, from pieces with a style each.
    pub fn styled(&mut self, pieces: &[(Style, &str)]) {
        for (style, text) in pieces {
            self.0 += &format!("{style}{}{style:#}", printable(text));
        }
        self.0.push('\n');
    }

    pub fn line(&mut self, text: impl AsRef<str>) {
        self.styled(&[(PLAIN, text.as_ref())]);
    }

    /// `PROVEN  test   what was seen`.
    pub fn verdict(&mut self, verdict: Verdict, label: &str, text: &str) {
        self.entry((verdict_style(verdict), verdict.name()), label, text);
    }

    /// The same with any word in the verdict's place.
    pub fn entry(&mut self, (style, word): (Style, &str), label: &str, text: &str) {
        let gap = " ".repeat(INDENT.len().saturating_sub(word.len()).max(GAP));
        self.styled(&[
            (style, word),
            (PLAIN, &gap),
            (BOLD, &format!("{label:<4}")),
            (PLAIN, "   "),
            (PLAIN, text),
        ]);
    }

    pub fn aside(&mut self, text: impl AsRef<str>) {
        self.styled(&[(PLAIN, INDENT), (DIM, text.as_ref())]);
    }

    /// An indented `label: text`.
    pub fn labelled(&mut self, label: &str, text: impl fmt::Display) {
        self.styled(&[
            (PLAIN, INDENT),
            (BOLD, label),
            (PLAIN, ": "),
            (PLAIN, &text.to_string()),
        ]);
    }

    /// The reasons and limitations under a verdict.
    pub fn grounds(&mut self, reasons: &[Reason], limitations: &[String]) {
        for reason in reasons {
            self.labelled(reason.code.name(), &reason.detail);
        }
        for limitation in limitations {
            self.labelled("limitation", limitation);
        }
    }

    /// Lines of a command's output, marked so that they are not taken for ours.
    pub fn quote_log(&mut self, lines: &[String]) {
        for line in lines {
            self.aside(format!("│ {}", expand_tabs(line)));
        }
    }

    /// Rows of cells, each column as wide as its widest cell.
    pub fn table(&mut self, rows: &[Vec<Cell>]) {
        let widths = column_widths(rows);
        for row in rows {
            for (column, (style, text)) in row.iter().enumerate() {
                let is_last = column + 1 == row.len();
                let width = if is_last { 0 } else { widths[column] + GAP };
                self.0 += &format!("{style}{:<width$}{style:#}", printable(text));
            }
            self.0.push('\n');
        }
    }

    /// Without colours, or a line break at the end.
    pub fn plain_text(&self) -> String {
        anstream::adapter::strip_str(&self.0)
            .to_string()
            .trim_end()
            .to_owned()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn column_widths(rows: &[Vec<Cell>]) -> Vec<usize> {
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let mut widths = vec![0; columns];
    for row in rows {
        for (width, (_, text)) in widths.iter_mut().zip(row) {
            *width = printable(text).chars().count().max(*width);
        }
    }
    widths
}
