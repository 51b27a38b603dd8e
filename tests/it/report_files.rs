//! Report files in each format, through the real binary.

use crate::support::{Place, SOURCE, World};
use serde_json::json;

const TRX: &str = "<TestRun><Results><UnitTestResult testName='a' outcome='Passed'/></Results>\
                   <ResultSummary outcome='Completed'/></TestRun>";
const NUNIT: &str = "<test-run><test-case name='a' result='Passed'/></test-run>";
const XUNIT: &str = "<assemblies><assembly><test name='a' result='Pass'/></assembly></assemblies>";
const CTRF: &str = r#"{"results": {"summary": {}, "tests": [{"name": "a", "status": "passed"}]}}"#;
const ESLINT: &str = "<testsuites><testsuite name='test.jsx'>\
                      <testcase classname='test' name='test.jsx'/></testsuite></testsuites>";
const TO_VARIABLE: &str = r#"run -- sh -c 'cp given "$RECEIPT_JUNIT"'"#;

fn project() -> Place {
    let place = World::new().repo("reports");
    place.write(".gitignore", "out.*\n");
    place.commit("Start");
    place
}

fn give(place: &Place, report: &str) {
    place.write("given", report);
    place.commit("Give another report");
}

#[test]
fn every_format_counts_whatever_its_file_is_called() {
    let place = project();
    for (report, runner) in [
        (TRX, "trx"),
        (NUNIT, "nunit"),
        (XUNIT, "xunit"),
        (CTRF, "ctrf"),
        (ESLINT, "junit"),
    ] {
        give(&place, report);
        for words in [TO_VARIABLE, "run --junit 'out.*' -- cp given out.txt"] {
            place.verdict(words, "PROVEN", &[]);
            let tests = &place.last_receipt()["tests"];
            assert_eq!(
                (&tests["runner"], &tests["passed"]),
                (&json!(runner), &json!(1))
            );
        }
    }
}

#[test]
fn a_run_that_failed_or_stopped_outside_its_tests_is_no_pass() {
    let place = project();
    give(&place, &TRX.replace("Completed", "Failed"));
    place.verdict(TO_VARIABLE, "UNPROVEN", &["tests-failed"]);
    give(&place, &TRX.replace("Completed", "Aborted"));
    place.verdict(TO_VARIABLE, "PARTIAL", &["unfinished"]);
}

#[test]
fn another_format_is_named() {
    let place = project();
    give(&place, "<testng-results/>");
    place
        .receipt(TO_VARIABLE)
        .fails()
        .says("report-unreadable")
        .says("TestNG");
}

#[test]
fn a_retry_is_printed_as_a_limitation() {
    let place = project();
    give(
        &place,
        &CTRF.replace(r#""name""#, r#""retries": 1, "name""#),
    );
    place
        .receipt(TO_VARIABLE)
        .ok()
        .says("failed, and passed on a retry: a");
}

#[test]
fn reports_that_gradle_left_as_they_were_are_a_cached_result() {
    let place = project();
    let reports = format!("{SOURCE}/tests/fixtures/reports/java");
    place
        .sh(&format!("cp {reports}/pass-gradle.xml out.xml"))
        .ok();
    let run = |scenario| format!("run --junit out.xml -- cat {reports}/{scenario}.stdout");
    place.verdict(&run("cached-gradle"), "PARTIAL", &["cached-result"]);
    assert_eq!(place.last_receipt()["tests"]["passed"], 2);

    // Without Gradle's word that they still hold, old reports are no evidence.
    place.receipt(&run("pass-gradle")).fails();
    assert!(place.last_receipt()["tests"].is_null());
}
