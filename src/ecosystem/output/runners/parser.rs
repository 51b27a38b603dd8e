//! What the parser of each runner implements.

use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::signs::Sign;

/// Every parser sees every line of a command's output, so each must reject an ordinary line after
/// comparing a few bytes.
pub(in crate::ecosystem::output) trait Parser: Send {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns);

    /// Records what is left when the stream ends.
    fn finish(&mut self, runs_found: &mut FoundRuns);
}

pub(in crate::ecosystem::output) trait KnownLines {
    /// Lines that only this runner prints: its summary, and an early one if it has any. They show
    /// where a wrapper's prefix ends.
    const KNOWN_BY: &'static [Sign];
}
