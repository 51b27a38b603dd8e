//! A row of marks such as `..F`, cut off by the end of the run. pytest `-q`, unittest and rspec
//! print nothing else before their summary, so this names no runner.

use super::Parser;
use crate::ecosystem::output::TestReport;
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::Line;

/// What a shell, a terminal or Python adds to the row when the runner is stopped.
const LAST_WORDS: &[&str] = &["Killed", "Terminated", "^C", "Traceback (most", "make: ***"];

#[derive(Default)]
pub(super) struct Progress {
    /// Where the row is, and how many failures it shows.
    row: Option<(u64, u64)>,
}

impl Parser for Progress {
    fn read(&mut self, line: &Line, runs_found: &mut FoundRuns) {
        let rest = line.text.trim_start_matches(['.', 'F', 'E', 's', 'x', '*']);
        let marks = &line.text[..line.text.len() - rest.len()];
        // Other programs print a lone `F` too, though hardly on stderr.
        if !(marks.contains('F') && (marks.contains('.') || runs_found.is_stderr)) {
            return;
        }
        if (rest.is_empty() && line.is_cut) || LAST_WORDS.iter().any(|end| rest.starts_with(end)) {
            self.row = Some((line.position, marks.matches('F').count() as u64));
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        let Some((position, failed)) = self.row else {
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
