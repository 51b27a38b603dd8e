//! A row of marks such as `..F`, cut off by the end of the run. pytest `-q`, unittest and rspec
//! print nothing else before their summary, so this names no runner.

use super::parser::{KnownLines, Parser};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::{LineEnd, OutputLine};
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::signs::Sign;

/// What a shell, a terminal or Python adds to the row when the runner is stopped.
const STOP_MESSAGES: &[&str] = &["Killed", "Terminated", "^C", "Traceback (most", "make: ***"];

#[derive(Default)]
pub(super) struct ProgressMarks {
    row: Option<CutRow>,
}

#[derive(Clone, Copy)]
struct CutRow {
    position: u64,
    failed: u64,
}

impl KnownLines for ProgressMarks {
    const KNOWN_BY: &'static [Sign] = &[];
}

impl Parser for ProgressMarks {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let rest = line.text.trim_start_matches(['.', 'F', 'E', 's', 'x', '*']);
        let marks = &line.text[..line.text.len() - rest.len()];
        // Other programs print a lone `F` too, though hardly on stderr.
        if !marks.contains('F') || (!marks.contains('.') && !runs_found.is_stderr) {
            return;
        }

        let ends_stream = rest.is_empty() && line.end == LineEnd::Cut;
        if ends_stream
            || STOP_MESSAGES
                .iter()
                .any(|message| rest.starts_with(message))
        {
            self.row = Some(CutRow {
                position: line.position,
                failed: marks.matches('F').count() as u64,
            });
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        let Some(CutRow { position, failed }) = self.row else {
            return;
        };
        let is_counted = runs_found
            .runs
            .last()
            .is_some_and(|run| run.report.failed > 0);
        if !is_counted {
            let report = TestReport {
                failed,
                ..TestReport::default()
            };
            runs_found.unfinished(position, report);
        }
    }
}
