//! TRX, NUnit, xUnit.net and CTRF files, written after their schemas, and formats that are refused.

use super::{brief, filed, names, piped, scan};
use crate::ecosystem::output::{GoRepeats, TestReport, combine, read_report};

fn report(file: &str) -> TestReport {
    read_report(file.as_bytes(), GoRepeats::MayBeRetries).unwrap()
}

fn read(file: impl AsRef<[u8]>) -> String {
    match read_report(file.as_ref(), GoRepeats::MayBeRetries) {
        Ok(report) if report.unfinished => format!("{} unfinished", brief(&Some(report))),
        Ok(report) => brief(&Some(report)),
        Err(error) => error.to_string(),
    }
}

const TRX_PASS: &str = "<UnitTestResult testId='1' testName='Adds' outcome='Passed'/>";

fn trx(results: &str, outcome: &str, summary: &str) -> String {
    format!(
        "<TestRun xmlns='http://microsoft.com/schemas/VisualStudio/TeamTest/2010'>\
         <Results>{TRX_PASS}{results}</Results><TestDefinitions><UnitTest id='1'>\
         <TestMethod className='Sample, Tests, Version=1.0' name='Adds'/></UnitTest>\
         </TestDefinitions><ResultSummary outcome='{outcome}'>{summary}</ResultSummary></TestRun>"
    )
}

fn ctrf(summary: &str, tests: &str) -> String {
    format!(
        r#"{{"results": {{"tool": {{"name": "t"}}, "summary": {{{summary}}},
        "tests": [{{"name": "Adds", "status": "passed", "suite": ["s"]}}{tests}]}}}}"#
    )
}

#[test]
fn trx_counts_rows_and_believes_its_summary() {
    let rows = |parent: &str, second: &str| {
        format!(
            "<UnitTestResult testName='P' outcome='{parent}'><InnerResults>\
             <UnitTestResult testName='P (1)' outcome='Passed'/>\
             <UnitTestResult testName='P (2)' outcome='{second}'/></InnerResults></UnitTestResult>"
        )
    };
    let info = |outcome: &str| format!("<RunInfos><RunInfo outcome='{outcome}'/></RunInfos>");
    for (results, outcome, summary, expected) in [
        ("", "Completed", &*info("Warning"), "trx 1/0/0"),
        (
            "<UnitTestResult outcome='NotExecuted'/>",
            "Completed",
            "",
            "trx 1/0/1",
        ),
        (
            "<UnitTestResult testName='B'/>",
            "Completed",
            "",
            "trx 1/1/0 [B]",
        ),
        (
            &rows("Passed", "Passed"),
            "Completed",
            "<Counters total='4'/>",
            "trx 3/0/0",
        ),
        (&rows("Failed", "Failed"), "Failed", "", "trx 2/1/0 [P (2)]"),
        (&rows("Failed", "Passed"), "Completed", "", "trx 3/1/0"),
        ("", "Failed", "", "trx 1/1/0"),
        ("", "Completed", &info("Error"), "trx 1/1/0"),
        (
            "",
            "Completed",
            "<Counters total='1' error='1'/>",
            "trx 1/1/0",
        ),
        ("", "Aborted", "", "trx 1/0/0 unfinished"),
        (
            "",
            "Completed",
            "<Counters total='2' passed='2'/>",
            "trx 1/0/0 unfinished",
        ),
    ] {
        assert_eq!(
            read(trx(results, outcome, summary)),
            expected,
            "{results} {summary}"
        );
    }
    let named = names(&Some(report(&trx("", "Completed", ""))));
    assert_eq!(named.unwrap(), "Sample.Adds Passed");
}

#[test]
fn nunit_counts_cases_and_failed_fixtures() {
    for (suite, case, expected) in [
        ("result='Passed'", "result='Warning'", "nunit 1/0/0"),
        ("result='Passed'", "result='Inconclusive'", "nunit 0/0/1"),
        (
            "result='Failed'",
            "fullname='S.a' result='Failed' label='Error'",
            "nunit 0/1/0 [S.a]",
        ),
        (
            "result='Failed' site='TearDown'",
            "result='Passed'",
            "nunit 1/1/0",
        ),
        (
            "result='Skipped' label='Invalid'",
            "result='Passed'",
            "nunit 1/1/0",
        ),
        (
            "result='Failed' label='Cancelled'",
            "result='Passed'",
            "nunit 1/1/0 unfinished",
        ),
        (
            "result='Ignored' success='False'",
            "executed='False' result='Ignored'",
            "nunit 0/0/1",
        ),
        (
            "result='Success'",
            "executed='False' result='NotRunnable'",
            "nunit 0/1/0 [a]",
        ),
        (
            "success='True'",
            "executed='True' success='True'",
            "nunit 1/0/0",
        ),
        (
            "success='False'",
            "executed='True' success='False'",
            "nunit 0/1/0 [a]",
        ),
    ] {
        for root in ["test-run", "test-results"] {
            let xml = format!(
                "<{root}><test-suite {suite}><test-case name='a' {case}/></test-suite></{root}>"
            );
            assert_eq!(read(&xml), expected, "{xml}");
        }
    }
}

#[test]
fn xunit_counts_tests_and_errors_outside_them() {
    for (totals, inner, expected) in [
        ("total='1'", "<errors/>", "xunit 1/0/0"),
        (
            "",
            "<test result='Skip'/><test result='NotRun'/>",
            "xunit 1/0/2",
        ),
        ("", "<test name='b' result='Fail'/>", "xunit 1/1/0 [b]"),
        ("", "<errors><error type='fatal'/></errors>", "xunit 1/1/0"),
        ("errors='1'", "", "xunit 1/1/0"),
        ("total='2'", "", "xunit 1/0/0 unfinished"),
    ] {
        let xml = format!(
            "<assemblies><assembly {totals}>{inner}<collection><test name='a' result='Pass'/>\
             </collection></assembly></assemblies>"
        );
        assert_eq!(read(&xml), expected, "{xml}");
    }
}

#[test]
fn ctrf_is_held_to_its_summary() {
    for (summary, tests, expected) in [
        (
            r#""tests": 2"#,
            r#",{"name": "b", "status": "pending"}"#,
            "ctrf 1/0/1",
        ),
        (
            r#""failed": 0"#,
            r#",{"name": "b", "status": "failed"}"#,
            "ctrf 1/1/0 [b]",
        ),
        (r#""tests": 1, "failed": 1"#, "", "ctrf 1/1/0"),
        (r#""tests": 9, "passed": 9"#, "", "ctrf 1/0/0 unfinished"),
    ] {
        assert_eq!(read(ctrf(summary, tests)), expected);
    }
    let flaky = ctrf("", r#",{"name": "b", "status": "passed", "retries": 2}"#);
    assert_eq!(report(&flaky).retried.unwrap(), ["b"]);
}

#[test]
fn every_format_is_read_in_every_encoding() {
    for (file, expected) in [
        (ctrf("", ""), "ctrf 1/0/0"),
        (trx("", "Completed", ""), "trx 1/0/0"),
    ] {
        let marked = format!("\u{feff}\r\n{file}");
        let utf16 =
            |text: &str| -> Vec<u8> { text.encode_utf16().flat_map(u16::to_le_bytes).collect() };
        for form in [utf16(&marked), utf16(&file), marked.into_bytes()] {
            assert_eq!(read(form), expected);
        }
    }
}

#[test]
fn another_format_is_named() {
    let whole = ctrf("", "");
    for (file, cause) in [
        ("<testng-results/>", "TestNG"),
        ("<?xml version='1.0'?><coverage/>", "Cobertura"),
        ("<e:events xmlns:e='x'/>", "open-test-reporting"),
        ("<!DOCTYPE html><html lang=en><br>", "HTML"),
        ("<TestRun><FailedTests/></TestRun>", "CppUnit"),
        ("<testsuite/><assemblies/>", "a mix of formats"),
        (
            r#"[{"keyword": "Feature", "elements": []}]"#,
            "Cucumber JSON",
        ),
        (r#"{"numFailedTestSuites": 0}"#, "Jest"),
        (r#"{"stats": {"passes": 1}, "results": []}"#, "Mocha JSON"),
        ("TAP version 13\n1..0\n", "TAP"),
        (r#"{"a": 1}"#, "not CTRF"),
        (
            &ctrf("", r#",{"name": "b", "status": "broken"}"#),
            "unknown variant `broken`",
        ),
        (&whole[..whole.len() - 3], "ends before"),
    ] {
        assert!(read(file).contains(cause), "{}", read(file));
    }
}

#[test]
fn a_run_is_counted_once_in_however_many_forms() {
    let files = vec![report(&trx("", "Aborted", "")), report(&ctrf("", ""))];
    let console = scan(&[b"Passed!  - Failed: 0, Passed: 1, Skipped: 0, Total: 1"]);
    let all = combine(console, files).unwrap();
    assert_eq!((all.passed, all.unfinished), (1, true));

    for (scenario, expected) in [
        ("bun/pass", "bun 2/0/1"),
        ("ctest/pass", "ctest+junit 2/0/2"),
        ("ctest/broken", "ctest+junit 2/0/2 broken 1"),
        ("gotestsum/pass", "go+junit 2/0/1"),
        ("java/pass-maven", "junit+maven 2/0/1"),
        (
            "java/fail-maven",
            "junit+maven 1/1/1 [SampleTest::subtracts]",
        ),
        ("java/pass-gradle", "junit 2/0/1"),
        (
            "java/fail-gradle",
            "gradle+junit 1/1/1 [SampleTest::subtracts]",
        ),
        ("phpunit/pass", "junit+phpunit 3/0/1"),
    ] {
        let combined = combine(piped(&[scenario]), vec![filed(scenario)]);
        assert_eq!(brief(&combined), expected);
        assert!(names(&combined).is_some(), "{scenario}");
    }
}
