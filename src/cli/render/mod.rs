//! Text for people. Every line goes through `Page`, which shows other people's text as text.

pub mod audit;
mod claims;
mod html;
pub mod ledger;
pub mod lesson;
mod markdown;
mod receipt;
mod session;
pub mod status;
mod summary;

pub use claims::{claims, stop_reply};
pub use html::html;
pub use markdown::markdown;
pub use receipt::{log_entry, receipt_details};
pub use session::{rollback, session_notice, timeline};
pub use summary::{host_table, summary};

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
const INDENT: &str = "        ";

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
        let gap = " ".repeat(INDENT.len().saturating_sub(verdict.name().len()).max(2));
        self.styled(&[
            (verdict_style(verdict), verdict.name()),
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

    /// What stands under every verdict.
    pub fn grounds(&mut self, reasons: &[Reason], limitations: &[String]) {
        reasons
            .iter()
            .for_each(|reason| self.labelled(reason.code.name(), &reason.detail));
        limitations
            .iter()
            .for_each(|limitation| self.labelled("limitation", limitation));
    }

    /// Rows of cells, each column as wide as its widest cell.
    pub fn table(&mut self, rows: &[Vec<(Style, String)>]) {
        let width = |column: usize| {
            rows.iter()
                .filter_map(|row| row.get(column))
                .map(|(_, cell)| printable(cell).chars().count())
                .max()
                .unwrap_or(0)
        };
        let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0))
            .map(width)
            .collect();
        for row in rows {
            let pad = |(column, (style, cell)): (usize, &(Style, String))| {
                (
                    *style,
                    format!(
                        "{:<1$}",
                        printable(cell),
                        if column + 1 < row.len() {
                            widths[column] + 2
                        } else {
                            0
                        }
                    ),
                )
            };
            let cells: Vec<(Style, String)> = row.iter().enumerate().map(pad).collect();
            self.styled(
                &cells
                    .iter()
                    .map(|(style, cell)| (*style, cell.as_str()))
                    .collect::<Vec<_>>(),
            );
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// `340 ms`, `14 s`, `3 min 20 s`.
pub fn duration(millis: u64) -> String {
    match millis {
        0..1000 => format!("{millis} ms"),
        1000..10_000 => format!("{:.1} s", millis as f64 / 1000.0),
        10_000..120_000 => format!("{} s", millis / 1000),
        _ => format!("{} min {} s", millis / 60_000, millis / 1000 % 60),
    }
}

pub fn size(bytes: u64) -> String {
    indicatif::BinaryBytes(bytes).to_string()
}
