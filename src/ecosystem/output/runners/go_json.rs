//! `go test -json`, where the events of several packages can alternate.

use super::go::{NAME, PackageStatus, own_status, package_report, real_status};
use super::parser::{KnownLines, Parser};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::results::Results;
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;
use std::collections::BTreeMap;
use std::mem::take;

const MAX_OPEN_PACKAGES: usize = 256;

#[derive(Default)]
pub(super) struct GoJson {
    packages: BTreeMap<String, JsonPackage>,
}

#[derive(Default)]
struct JsonPackage {
    last_event: u64,
    results: Results,
    cached: bool,
    started: u64,
    /// What the test program said of itself, after its last test.
    own_status: Option<PackageStatus>,
}

impl KnownLines for GoJson {
    const KNOWN_BY: &'static [Sign] = &[Sign::runner_line(
        r#"{"Time":""#,
        r#"\{"Time":"[^"]+","Action":"#,
    )];
}

impl Parser for GoJson {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        if line.text.starts_with(r#"{"Time":""#) || line.text.starts_with(r#"{"Action":""#) {
            self.read_event(line.text, runs_found);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        for package in take(&mut self.packages).into_values() {
            let mut report = package.results.failures_only(NAME);
            // Before Go 1.20, a package has no last event if a test ends the program.
            report.unfinished = package.started > 0;
            runs_found.unfinished(package.last_event, report);
        }
    }
}

impl GoJson {
    fn read_event(&mut self, event: &str, runs_found: &mut FoundRuns) {
        let Some(action) = field(event, r#""Action":""#) else {
            return;
        };
        let Some(path) = field(event, r#""Package":""#) else {
            return;
        };
        if self.packages.len() >= MAX_OPEN_PACKAGES && !self.packages.contains_key(path) {
            return;
        }

        let package = self.packages.entry(path.to_owned()).or_default();
        package.last_event = runs_found.now;
        match (action, field(event, r#""Test":""#)) {
            ("pass", Some(test)) => package.results.add(test, TestOutcome::Passed),
            ("fail", Some(test)) => package.results.add(test, TestOutcome::Failed),
            ("skip", Some(test)) => package.results.add(test, TestOutcome::Skipped),
            ("run", Some(_)) => {
                package.started += 1;
                package.own_status = None;
            }
            ("output", None) => {
                package.cached |= event.contains(r"\t(cached)");
                let output = field(event, r#""Output":""#).unwrap_or_default();
                let status = output.strip_suffix(r"\n").and_then(own_status);
                package.own_status = status.or(package.own_status);
            }
            ("pass" | "fail" | "skip", None) if event.contains(r#""FailedBuild":"#) => {
                self.packages.remove(path);
                runs_found.build_error(NAME);
            }
            ("pass" | "skip", None) => self.end_package(path, PackageStatus::Ok, runs_found),
            ("fail", None) => self.end_package(path, PackageStatus::Failed, runs_found),
            _ => {}
        }
    }

    fn end_package(&mut self, path: &str, status: PackageStatus, runs_found: &mut FoundRuns) {
        let Some(package) = self.packages.remove(path) else {
            return;
        };
        let status = real_status(status, package.own_status, &package.results);
        let mut report = package_report(path, &package.results, status);
        report.unfinished = status == PackageStatus::Ok
            && package.own_status.is_none()
            && package.started > package.results.counts.total();
        report.cached = package.cached;
        runs_found.finished(runs_found.now, report);
    }
}

/// A string's value, still escaped. Quotes inside strings are escaped, so output cannot fake a key.
fn field<'e>(event: &'e str, key: &str) -> Option<&'e str> {
    let (_, value) = event.split_once(key)?;
    let mut is_escaped = false;
    for (at, byte) in value.bytes().enumerate() {
        if byte == b'"' && !is_escaped {
            return Some(&value[..at]);
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    None
}
