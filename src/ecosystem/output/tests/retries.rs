//! Tests that pass only when their runner tries them again, and runs that stop early.

use super::{brief, captured, filed, on_terminal, piped, scan};
use crate::ecosystem::output::{GoRepeats, combine, read_report};

#[test]
fn a_retry_on_the_console_is_noted() {
    for (scenario, name) in [
        ("ctest/flaky", "subtracts"),
        ("bun/flaky", "sample > subtracts"),
        ("java/flaky-maven", "SampleTest.subtracts"),
        ("gotestsum/flaky", "TestSubtracts"),
        ("gotestsum/flaky-verbose", "TestSubtracts"),
    ] {
        assert_eq!(piped(&[scenario]).unwrap().retried.unwrap(), [name]);
    }
    for scenario in [
        "ctest/pass-repeat",
        "ctest/fail-repeat",
        "gotestsum/fail-twin-rerun",
    ] {
        assert_eq!(piped(&[scenario]).unwrap().retried, None, "{scenario}");
    }

    let nextest = "    Starting 1 test across 1 binary\n  \
                   TRY 1 FAIL [   0.003s] (───) sample a\n  \
                   TRY 2 PASS [   0.003s] (1/1) sample a\n     \
                   Summary [   0.010s] 1 test run: 1 passed (1 flaky), 0 skipped\n";
    assert_eq!(
        scan(&[nextest.as_bytes()]).unwrap().retried.unwrap(),
        ["sample a"]
    );

    let pytest = "=== test session starts ===\na.py R.\n=== 1 passed, 1 rerun in 0.01s ===\n";
    assert_eq!(scan(&[pytest.as_bytes()]).unwrap().retried, Some(vec![]));
}

#[test]
fn a_retry_in_a_file_is_noted() {
    for (scenario, name) in [
        ("java/flaky-maven", "SampleTest::subtracts"),
        ("gotestsum/flaky", "example.com/sample::TestSubtracts"),
    ] {
        let report = combine(piped(&[scenario]), vec![filed(scenario)]).unwrap();
        assert_eq!((report.passed, report.failed), (2, 0), "{scenario}");
        assert_eq!(report.retried.unwrap(), [name]);
    }
    assert_eq!(filed("pytest/unusual").retried.unwrap().len(), 1);
    assert_eq!(filed("java/fail-maven").retried, None);
}

#[test]
fn two_tests_of_one_name_are_no_retry() {
    let read = |xml: &[u8], repeats| brief(&read_report(xml, repeats).ok());
    let twins =
        b"<testsuite><testcase name='a'><failure/></testcase><testcase name='a'/></testsuite>";
    assert_eq!(read(twins, GoRepeats::MayBeRetries), "junit 1/1/0 [a]");

    let failing = "[example.com/sample::TestSubtracts]";
    let once = captured("gotestsum/fail-twin", "xml");
    assert_eq!(
        read(&once, GoRepeats::AreSeparateTests),
        format!("junit 2/1/1 {failing}")
    );
    let rerun = captured("gotestsum/fail-twin-rerun", "xml");
    assert!(read(&rerun, GoRepeats::MayBeRetries).ends_with(failing));
}

#[test]
fn a_go_test_is_retried_through_its_subtests() {
    let read = |cases: &[(&str, &str)]| {
        let cases = cases.iter().map(|(name, inner)| {
            format!("<testcase classname='p' name='{name}'>{inner}</testcase>")
        });
        let xml = format!(
            "<testsuite><properties><property name='go.version'/></properties>{}</testsuite>",
            cases.collect::<String>()
        );
        brief(&read_report(xml.as_bytes(), GoRepeats::MayBeRetries).ok())
    };
    let fail = "<failure/>";
    let mut cases = vec![
        ("T/a", fail),
        ("T/b", fail),
        ("T", fail),
        ("T/a", ""),
        ("T", ""),
    ];
    assert_eq!(read(&cases), "junit 1/2/0 [p::T] [p::T/b]");
    cases.extend([("T/b", ""), ("T", "")]);
    assert_eq!(read(&cases), "junit 3/0/0");
    // Under `-count=2`, the other tests pass twice.
    let repeated = [("T", fail), ("T", ""), ("U", ""), ("U", "")];
    assert_eq!(read(&repeated), "junit 3/1/0 [p::T]");
}

#[test]
fn a_run_that_stops_early_is_unfinished_beside_one_that_passes() {
    for read in [piped, on_terminal] {
        for scenario in [
            "bats/exits",
            "bun/exits",
            "bun/hang",
            "ctest/hang",
            "gotestsum/exits",
            "gotestsum/exits-json",
            "minitest/exits",
            "minitest/interrupted",
            "phpunit/exits",
            "prove/hang",
            "test-unit/exits",
        ] {
            let project = scenario.split('/').next().unwrap();
            let passing = format!("{project}/pass");
            assert!(
                !read(&[&passing, &passing]).unwrap().unfinished,
                "{passing}"
            );
            assert!(
                read(&[&passing, scenario]).unwrap().unfinished,
                "{scenario}"
            );
        }
        for project in ["bats", "bun", "minitest", "phpunit", "test-unit"] {
            let (exits, pass) = (format!("{project}/exits"), format!("{project}/pass"));
            let report = read(&[&exits, &pass]);
            assert!(report.is_none_or(|report| report.unfinished), "{project}");
        }
        assert!(
            !read(&["ctest/none", "ctest/listed", "ctest/pass"])
                .unwrap()
                .unfinished
        );
    }
}
