//! `go test -json`, where the events of several packages can alternate.

use super::Parser;
use super::go::{NAME, package_report};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::Line;
use crate::ecosystem::output::results::Results;
use crate::model::receipt::TestOutcome;
use std::collections::BTreeMap;

const MAX_OPEN_PACKAGES: usize = 256;

#[derive(Default)]
pub(super) struct GoJson {
    packages: BTreeMap<String, Package>,
}

#[derive(Default)]
struct Package {
    last_event: u64,
    results: Results,
    cached: bool,
}

impl Parser for GoJson {
    fn read(&mut self, line: &Line, runs_found: &mut FoundRuns) {
        if line.text.starts_with(r#"{"Time":""#) || line.text.starts_with(r#"{"Action":""#) {
            self.read_event(line.text, runs_found);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        for package in std::mem::take(&mut self.packages).into_values() {
            runs_found.unfinished(package.last_event, package.results.failures_only(NAME));
        }
    }
}

impl GoJson {
    fn read_event(&mut self, event: &str, runs_found: &mut FoundRuns) -> Option<()> {
        let action = field(event, r#""Action":""#)?;
        let path = field(event, r#""Package":""#)?;
        if self.packages.len() >= MAX_OPEN_PACKAGES && !self.packages.contains_key(path) {
            return None;
        }
        let package = self.packages.entry(path.to_owned()).or_default();
        package.last_event = runs_found.now;
        match (action, field(event, r#""Test":""#)) {
            ("pass", Some(test)) => package.results.add(test, TestOutcome::Passed),
            ("fail", Some(test)) => package.results.add(test, TestOutcome::Failed),
            ("skip", Some(test)) => package.results.add(test, TestOutcome::Skipped),
            ("output", None) => package.cached |= event.contains(r"\t(cached)"),
            ("pass" | "fail" | "skip", None) => {
                let package = self.packages.remove(path)?;
                if event.contains(r#""FailedBuild":"#) {
                    runs_found.build_error(NAME);
                } else {
                    let mut report = package_report(path, &package.results, action != "fail");
                    report.cached = package.cached;
                    runs_found.finished(runs_found.now, report);
                }
            }
            _ => {}
        }
        Some(())
    }
}

/// A string's value, still escaped. Quotes inside strings are escaped, so output cannot fake a key.
fn field<'e>(event: &'e str, key: &str) -> Option<&'e str> {
    let value = event.split_once(key)?.1;
    let mut is_escaped = false;
    let end = value.bytes().position(|byte| {
        let ends = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        ends
    })?;
    Some(&value[..end])
}
