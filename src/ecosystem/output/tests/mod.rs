//! Helpers that scan the captured output of real runners, and describe a report briefly.

mod captured;
mod formats;
mod junit;
mod mixed;
mod mutated;
mod prefixed;
mod retries;
mod written;

use super::{Console, LineCutter, OutputScanner};
use super::{GoRepeats, TestReport, read_report};
use crate::ecosystem::output::OnFailure;
use crate::ecosystem::test_runners;
use std::path::PathBuf;

/// Both halves of the reading, on one thread.
struct Scanner(LineCutter, OutputScanner);

fn output_scanner() -> Scanner {
    Scanner(test_runners::line_cutter(), test_runners::output_scanner())
}

impl Scanner {
    fn feed(&mut self, stream: usize, chunk: &[u8]) {
        self.1.read(self.0.cut(stream, chunk));
    }

    fn finish(mut self, on_failure: OnFailure) -> Console {
        for batch in self.0.finish() {
            self.1.read(batch);
        }
        self.1.finish(on_failure)
    }
}

fn reports() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/reports")
}

/// One captured stream. Empty ones are not stored, but every scenario has some file.
fn captured(scenario: &str, extension: &str) -> Vec<u8> {
    let path = |extension: &str| reports().join(scenario).with_extension(extension);
    let exists = ["pty", "xml"].iter().any(|other| path(other).exists());
    assert!(exists, "{scenario} was never captured");
    std::fs::read(path(extension)).unwrap_or_default()
}

fn scan(streams: &[&[u8]]) -> Option<TestReport> {
    let mut scanner = output_scanner();
    for (stream, output) in streams.iter().enumerate() {
        scanner.feed(stream, output);
    }
    scanner.finish(OnFailure::MayGoOn).tests
}

/// The scenarios as one command would print them, one after another.
fn joined(scenarios: &[&str], extension: &str) -> Vec<u8> {
    let outputs = scenarios.iter().map(|name| captured(name, extension));
    outputs.collect::<Vec<_>>().concat()
}

fn piped(scenarios: &[&str]) -> Option<TestReport> {
    scan(&[&joined(scenarios, "stdout"), &joined(scenarios, "stderr")])
}

fn on_terminal(scenarios: &[&str]) -> Option<TestReport> {
    scan(&[&joined(scenarios, "pty")])
}

fn filed(scenario: &str) -> TestReport {
    read_report(&captured(scenario, "xml")[..], GoRepeats::MayBeRetries).unwrap()
}

/// `runners passed/failed/skipped`, then whatever else the report holds but its outcomes.
fn brief(report: &Option<TestReport>) -> String {
    let Some(report) = report else {
        return "unrecognised".into();
    };
    let runners = report.runners.join("+");
    let mut words = vec![format!(
        "{runners} {}/{}/{}",
        report.passed, report.failed, report.skipped
    )];
    if report.build_errors > 0 {
        words.push(format!("broken {}", report.build_errors));
    }
    if report.cached {
        words.push("cached".into());
    }
    words.extend(report.failing.iter().map(|name| format!("[{name}]")));
    words.join(" ").trim().into()
}

fn names(report: &Option<TestReport>) -> Option<String> {
    let outcomes = report.as_ref()?.outcomes.as_ref()?.iter();
    let named = outcomes.map(|(name, outcome)| format!("{name} {outcome:?}"));
    Some(named.collect::<Vec<_>>().join(", "))
}
