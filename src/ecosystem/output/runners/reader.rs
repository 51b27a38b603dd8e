//! The handle by which a toolchain names the parser of one of its runners.

use super::parser::{KnownLines, Parser};
use crate::ecosystem::output::signs::Sign;

pub struct Reader {
    /// The runner's name in reports.
    pub runner: &'static str,
    /// Where two parsers can claim the same unfinished run, the lower rank gets it.
    pub(in crate::ecosystem::output) rank: u8,
    /// Otherwise the runner reports on stdout.
    pub(in crate::ecosystem::output) reports_on_stderr: bool,
    /// Lines that only this runner prints, by which a prefix before its output is found.
    pub known_by: &'static [Sign],
    pub(in crate::ecosystem::output) new_parser: fn() -> Box<dyn Parser>,
}

impl Reader {
    pub(super) const fn of<P: Parser + KnownLines + Default + 'static>(
        runner: &'static str,
        rank: u8,
    ) -> Self {
        Self {
            runner,
            rank,
            reports_on_stderr: false,
            known_by: P::KNOWN_BY,
            new_parser: || Box::<P>::default(),
        }
    }

    pub(super) const fn on_stderr(self) -> Self {
        Self {
            reports_on_stderr: true,
            ..self
        }
    }
}
