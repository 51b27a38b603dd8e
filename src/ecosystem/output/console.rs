//! All that a command's output showed.

use super::found_runs::{ReportKind, ReportedRun};
use super::report::TestReport;
use super::signs::Meaning;
use super::source::SourceRuns;
use crate::model::receipt::TestOutcome;

#[derive(Debug, Default, PartialEq)]
pub struct Console {
    /// `None` if no runner was recognised, or none said whether any test ran.
    pub tests: Option<TestReport>,
    /// What the signs outside the output of tests meant, each once.
    pub signs: Vec<Meaning>,
    /// The signs that a program failed, each with the start of its line.
    pub complaints: Vec<(Meaning, String)>,
    /// The runner of each summary, also of those that were taken for a test's output.
    pub summaries: Vec<&'static str>,
    /// The runners whose marks, such as ticks, no summary followed.
    pub loose_marks: Vec<&'static str>,
    /// In how many of the runs a test failed.
    pub failed_runs: usize,
    /// Some run gave no count of its tests.
    pub has_uncounted_run: bool,
}

impl Console {
    pub(super) fn new(sources: Vec<SourceRuns>, signs: Vec<Meaning>) -> Self {
        let mut console = Self {
            signs,
            ..Self::default()
        };
        let mut runs = Vec::new();
        for source in sources {
            console.summaries.extend(source.summaries);
            let label = source.prefix.label();
            for mut run in source.runs {
                if run.kind == ReportKind::LooseMarks {
                    console.loose_marks.extend(run.report.runners);
                } else {
                    label_failures(&mut run.report, &label);
                    runs.push(run);
                }
            }
        }

        // Report files may count tests where the console does not, so this is kept apart too.
        let is_unfinished = runs.iter().any(|run| run.report.unfinished);
        if is_unfinished && !console.signs.contains(&Meaning::Stopped) {
            console.signs.push(Meaning::Stopped);
        }
        console.failed_runs = runs.iter().filter(|run| run.report.failed > 0).count();
        console.has_uncounted_run = runs.iter().any(|run| run.kind == ReportKind::Uncounted);
        console.tests = add_up(runs, console.has_uncounted_run);
        console
    }

    /// Counts what failed the run without being a test, such as a coverage threshold, as one more
    /// failure. Behind a pipe, nothing else would show it.
    pub fn add_other_failures(&self, report: &mut TestReport) {
        if report.shows_failure() {
            return;
        }
        for sign in &self.signs {
            if let Meaning::Failed(name) = sign {
                report.failed += 1;
                report.failing.push((*name).to_owned());
                if let Some(outcomes) = &mut report.outcomes {
                    outcomes.push(((*name).to_owned(), TestOutcome::Failed));
                }
            }
        }
    }
}

/// The outcomes that replays are compared by get no label, since wrappers choose their prefixes
/// by the terminal, the number of cores and the CI service.
fn label_failures(report: &mut TestReport, label: &str) {
    if !label.is_empty() {
        for name in &mut report.failing {
            *name = format!("{label}: {name}");
        }
    }
}

fn add_up(mut runs: Vec<ReportedRun>, has_uncounted: bool) -> Option<TestReport> {
    let unfinished = runs.iter().any(|run| run.report.unfinished);
    runs.retain(|run| run.kind != ReportKind::Uncounted || run.report.shows_failure());

    let mut report = TestReport::sum(runs.into_iter().map(|run| run.report))?;
    report.unfinished = unfinished;
    if has_uncounted {
        // Counts of zero would say that nothing ran, when that is not known.
        if report.passed == 0 && !report.shows_failure() {
            return None;
        }
        report.outcomes = None;
    }
    Some(report)
}
