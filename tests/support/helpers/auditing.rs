//! Helpers for the tests of `audit`.

use crate::support::Place;
use serde_json::Value;

pub const LEDGER: &str = ".git/receipts/ledger.jsonl";

/// Asserts the exit code and the kinds of finding.
#[track_caller]
pub fn audit(place: &Place, exit: i32, codes: &[&str]) -> Value {
    let ran = place.receipt("audit --json").exits(exit);
    let report = ran.json();
    let found: Vec<&str> = report["totals"]
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .collect();
    assert_eq!(found, codes, "{ran}");
    report
}

pub fn counts(report: &Value) -> [u64; 3] {
    ["verified", "unverifiable", "failed"].map(|key| report[key].as_u64().unwrap())
}

/// A project with a receipt on each of three commits: six lines in the ledger.
pub fn with_three_runs(place: Place) -> Place {
    while place.receipt_ids().len() < 3 {
        place
            .sh("echo more >> answer.txt && git commit -qam More && git receipt run")
            .ok();
    }
    place
}
