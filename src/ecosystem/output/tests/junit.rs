//! JUnit files, alone and beside the console's report.

use super::{brief, captured, filed, names, piped};
use crate::ecosystem::output::{GoRepeats, combine, read_report};

const SAMPLE: &str = concat!(
    r#"<testsuite time="0,25">"#,
    r#"<testcase classname="Käse" name="é &amp; b" time="1,5"/></testsuite>"#
);

fn read(xml: impl AsRef<[u8]>) -> String {
    match read_report(xml.as_ref(), GoRepeats::MayBeRetries) {
        Ok(report) => brief(&Some(report)),
        Err(error) => error.to_string(),
    }
}

#[test]
fn reads_what_real_producers_write() {
    for (scenario, report) in [
        ("pytest/pass", "pytest 2/0/1"),
        ("pytest/fail", "pytest 1/1/1 [test_sample::test_subtracts]"),
        ("pytest/none", "pytest 0/0/0"),
        ("pytest/broken", "pytest 0/0/0 broken 1"),
        (
            "pytest/unusual",
            "pytest 2/1/1 [unusual::test_needs_fixture]",
        ),
        (
            "pytest/hang-interrupted",
            "pytest 1/1/1 [test_sample::test_subtracts]",
        ),
        ("java/fail-maven", "junit 1/1/1 [SampleTest::subtracts]"),
        ("java/flaky-maven", "junit 2/0/1"),
        ("java/fail-gradle", "junit 1/1/1 [SampleTest::subtracts]"),
        ("ctest/pass", "junit 2/0/2"),
        ("ctest/fail", "junit 1/1/2 [subtracts]"),
        ("ctest/broken", "junit 2/0/2 broken 1"),
        ("phpunit/pass", "junit 3/0/1"),
        ("phpunit/fail", "junit 2/1/1 [SampleTest::testSubtracts]"),
        ("node/fail-junit", "junit 1/1/1 [test::subtracts]"),
        ("mocha/fail-junit", "mocha 1/1/1 [sample::subtracts]"),
        (
            "vitest/fail-junit",
            "vitest 1/1/1 [sample.test.mjs::sample > subtracts]",
        ),
    ] {
        assert_eq!(read(captured(scenario, "xml")), report, "{scenario}");
    }
}

#[test]
fn every_common_encoding_gives_the_same_names() {
    let declared = |label| format!(r#"<?xml version="1.0" encoding="{label}"?>{SAMPLE}"#);
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let forms: [Vec<u8>; 8] = [
        SAMPLE.into(),
        format!("\u{feff}{}", declared("UTF-8")).into(),
        format!("\r\n\r\n{}\r\n", declared("utf-8")).into(),
        declared("utf-16").into(),
        utf16(&format!("\u{feff}{}", declared("utf-8")), u16::to_le_bytes),
        utf16(&format!("\u{feff}{SAMPLE}"), u16::to_be_bytes),
        utf16(&declared("UTF-16"), u16::to_le_bytes),
        declared("ISO-8859-1").chars().map(|c| c as u8).collect(),
    ];
    for form in forms {
        let file = std::io::BufReader::with_capacity(1, &form[..]);
        let report = read_report(file, GoRepeats::MayBeRetries).ok();
        assert_eq!(names(&report).unwrap(), "Käse::é & b Passed");
    }
}

#[test]
fn a_file_that_cannot_be_read_says_why() {
    for (xml, cause) in [
        ("", "empty"),
        ("all passed", "holds no XML"),
        ("<results/>", "starts with <results>"),
        ("<testsuite><testcase name='a'/>", "ends before"),
        ("<testsuite></testcase>", "not well-formed"),
        (
            "<?xml version='1.0' encoding='EBCDIC'?><testsuite/>",
            "EBCDIC",
        ),
        (&"<testsuite>".repeat(300), "nested more than 256"),
    ] {
        assert!(read(xml).contains(cause), "{}", read(xml));
    }
}

#[test]
fn entities_are_not_expanded() {
    let xml = r#"<!DOCTYPE t [<!ENTITY a "expanded">]>
        <testsuite><testcase name="&a;"><failure>&a;</failure></testcase></testsuite>"#;
    assert_eq!(read(xml), "junit 0/1/0 [&a;]");
}

#[test]
fn only_test_cases_count_and_no_failure_is_lost() {
    for (xml, report) in [
        ("<testsuite tests='9'/>", "junit 0/0/0"),
        (
            "<testsuite errors='1'><testcase name='a'/></testsuite>",
            "junit 1/1/0",
        ),
        (
            "<testsuite><testcase name='a'/><error/></testsuite>",
            "junit 1/1/0",
        ),
        (
            "<testsuite><testcase name='a'><system-out><![CDATA[<failure/>]]></system-out>\
             </testcase></testsuite>",
            "junit 1/0/0",
        ),
        (
            "<testsuites><testcase name='/app/a.test.js' classname='test'/></testsuites>",
            "junit 0/0/0",
        ),
    ] {
        assert_eq!(read(xml), report, "{xml}");
    }
}

#[test]
fn one_run_seen_twice_counts_once_under_its_junit_names() {
    let report = combine(
        piped(&["pytest/fail-xdist"]),
        vec![filed("pytest/fail-xdist")],
    );
    assert_eq!(brief(&report), "pytest 1/1/1 [test_sample::test_subtracts]");
    assert_eq!(
        names(&report).unwrap(),
        "test_sample::test_adds Passed, test_sample::test_divides Skipped, \
         test_sample::test_subtracts Failed"
    );
}

#[test]
fn what_only_one_side_saw_is_kept() {
    for (console, file, report, is_named) in [
        (
            &["pytest/pass-silent"][..],
            "pytest/pass",
            "pytest 2/0/1",
            true,
        ),
        (
            &["pytest/broken"],
            "pytest/broken",
            "pytest 0/0/0 broken 1",
            true,
        ),
        (&["cargo/pass"], "pytest/pass", "cargo+pytest 5/0/2", true),
        (&["cargo/pass"], "phpunit/pass", "cargo+junit 6/0/2", true),
        (
            &["cargo/pass", "pytest/pass"],
            "pytest/pass",
            "cargo+pytest 5/0/2",
            false,
        ),
        (
            &["node/fail"],
            "node/fail-junit",
            "junit+node 1/1/1 [test::subtracts]",
            true,
        ),
        (
            &["pytest/fail", "pytest/pass"],
            "pytest/pass",
            "pytest 3/1/2 [test_sample.py::test_subtracts]",
            false,
        ),
        (
            &["pytest/broken", "pytest/pass"],
            "pytest/pass",
            "pytest 2/0/1 broken 1",
            true,
        ),
    ] {
        let combined = combine(piped(console), vec![filed(file)]);
        assert_eq!(brief(&combined), report);
        assert_eq!(names(&combined).is_some(), is_named, "{report}");
    }
    assert_eq!(combine(None, Vec::new()), None);
}
