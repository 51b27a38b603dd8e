//! Output that was not captured, but written after the tools' sources and documentation.

use super::{brief, scan};

/// The brief report, and whether it is unfinished.
fn read(streams: &[&str]) -> String {
    let streams: Vec<_> = streams.iter().map(|text| text.as_bytes()).collect();
    let report = scan(&streams);
    match &report {
        Some(found) if found.unfinished => format!("{} unfinished", brief(&report)),
        _ => brief(&report),
    }
}

const TAP_PASS: &str = "1..1\nok 1 - other\n";

const DOTNET_START: &str = "Test run for /src/bin/A.dll (.NETCoreApp,Version=v8.0)\n\
                            Starting test execution, please wait...\n";
const DOTNET_PASS: &str = "Passed!  - Failed:     0, Passed:     2, Skipped:     1, Total:     3, \
                           Duration: 9 ms - A.dll (net8.0)\n";
const DOTNET_FAIL: &str = "  Failed Sample.Subtracts [3 ms]\n  Error Message:\n   no\n\
                           Failed!  - Failed:     1, Passed:     1, Skipped:     0, Total:     2, \
                           Duration: 9 ms - B.dll (net8.0)\n";

#[test]
fn vstest_projects_add_up_in_any_order() {
    let both = [DOTNET_START, DOTNET_START, DOTNET_FAIL, DOTNET_PASS].concat();
    assert_eq!(read(&[&both]), "dotnet 3/1/1 [Sample.Subtracts]");
    let one_missing = [DOTNET_START, DOTNET_START, DOTNET_PASS].concat();
    assert_eq!(read(&[&one_missing]), "dotnet 2/0/1 unfinished");
    let one_empty = one_missing + "No test is available in /src/bin/B.dll. Make sure that\n";
    assert_eq!(read(&[&one_empty]), "dotnet 2/0/1");
}

#[test]
fn vstest_does_not_pass_after_a_crash_or_a_compiler_error() {
    let passed = [DOTNET_START, DOTNET_PASS].concat();
    let crash = "The active test run was aborted. Reason: Test host process crashed\n\
                 Test Run Aborted.\n";
    assert_eq!(read(&[&passed, crash]), "dotnet 2/0/1 unfinished");
    let error = "/src/B/B.cs(3,5): error CS1002: ; expected [/src/B/B.csproj]\n";
    assert_eq!(read(&[&[error, &passed].concat()]), "dotnet 2/0/1 broken 1");
}

#[test]
fn vstest_is_read_at_normal_verbosity_and_through_the_terminal_logger() {
    let normal = format!(
        "{DOTNET_START}  Passed Sample.Adds [1 ms]\nTest Run Successful.\nTotal tests: 3\n     \
         Passed: 2\n    Skipped: 1\n Total time: 0.7 Seconds\n"
    );
    let logger = "Test summary: total: 3, failed: 0, succeeded: 2, skipped: 1, duration: 0.9s\n";
    let built = format!("{logger}Build succeeded in 2.1s\n");
    for output in [&normal, &built, &format!("{normal}{built}")] {
        assert_eq!(read(&[output]), "dotnet 2/0/1", "{output}");
    }
    assert_eq!(read(&[&built.repeat(2)]), "dotnet 4/0/2");
    assert_eq!(
        read(&[&format!("{logger}Build failed with 1 error(s) in 2.1s\n")]),
        "dotnet 2/0/1 broken 1"
    );
}

#[test]
fn the_testing_platform_is_believed_on_the_run_as_a_whole() {
    let start = "Running tests from /src/bin/A.dll (net10.0|x64)\n";
    for (lines, verdict, failed, report) in [
        ("", "Passed!", 0, "dotnet 2/0/1"),
        (
            "failed Subtracts (13ms)\n",
            "Failed!",
            1,
            "dotnet 2/1/1 [Subtracts]",
        ),
        ("", "Failed!\n  error: 1", 0, "dotnet 2/1/1"),
        ("", "Aborted", 0, "dotnet 2/0/1 unfinished"),
    ] {
        let output = format!(
            "{start}{lines}Test run summary: {verdict}\n  total: {}\n  failed: {failed}\n  \
             succeeded: 2\n  skipped: 1\n  duration: 1s 3ms\n",
            failed + 3
        );
        assert_eq!(read(&[&output]), report);
    }
    assert!(read(&[&[TAP_PASS, start].concat()]).ends_with("1/0/0 unfinished"));
}

const MAVEN_START: &str = "[INFO] Scanning for projects...\n";
const MAVEN_TESTS: &str = "[INFO]  T E S T S\n";
const MAVEN_PASS: &str = "[INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: \
                          0.1 s -- in ATest\n[INFO] Results:\n\
                          [INFO] Tests run: 2, Failures: 0, Errors: 0, Skipped: 0\n";
const MAVEN_FAIL: &str = "[ERROR] Errors: \n[ERROR]   BTest.divides:9 » Arithmetic\n\
                          [ERROR] Tests run: 1, Failures: 0, Errors: 1, Skipped: 0\n";
const MAVEN_SUCCESS: &str = "[INFO] BUILD SUCCESS\n";
const MAVEN_FAILURE: &str = "[INFO] BUILD FAILURE\n[ERROR] Failed to execute goal a:b:1:c\n";

#[test]
fn maven_modules_add_up() {
    let (tests, pass, fail) = (MAVEN_TESTS, MAVEN_PASS, MAVEN_FAIL);
    let nested = [MAVEN_START, tests, fail, MAVEN_FAILURE].concat();
    let old = " T E S T S\nResults :\nTests run: 2, Failures: 0, Errors: 0, Skipped: 0\n";
    let packaged = "[INFO] Tests are skipped.\n[INFO] --- jar:3.4.1:jar (default-jar) @ a ---\n";
    for (parts, report) in [
        (
            &[tests, pass, tests, pass, MAVEN_SUCCESS][..],
            "maven 4/0/0",
        ),
        (
            &[tests, tests, fail, pass, MAVEN_FAILURE],
            "maven 2/1/0 [BTest.divides]",
        ),
        (&[tests, pass, MAVEN_FAILURE], "maven 2/0/0 broken 1"),
        (&[tests, pass], "maven 2/0/0 unfinished"),
        (&[tests, pass, tests], "maven 2/0/0 unfinished"),
        (&[tests, &nested, pass, MAVEN_SUCCESS], "maven 2/0/0"),
        (&[old, MAVEN_SUCCESS], "maven 2/0/0"),
        (&[packaged, MAVEN_SUCCESS], "unrecognised"),
    ] {
        let output = MAVEN_START.to_owned() + &parts.concat();
        assert_eq!(read(&[&output]), report, "{output}");
    }
}

#[test]
fn only_a_gradle_task_that_runs_tests_is_a_cached_result() {
    for (task, report) in [
        ("app:test FROM-CACHE", "gradle 0/0/0 cached"),
        ("integrationTest UP-TO-DATE", "gradle 0/0/0 cached"),
        ("app:testDebugUnitTest UP-TO-DATE", "gradle 0/0/0 cached"),
        ("cleanTest UP-TO-DATE", "unrecognised"),
        ("checkstyleTest FROM-CACHE", "unrecognised"),
        ("testClasses UP-TO-DATE", "unrecognised"),
        ("test NO-SOURCE", "unrecognised"),
    ] {
        let output = format!("> Task :{task}\n\nBUILD SUCCESSFUL in 1s\n");
        assert_eq!(read(&[&output]), report, "{task}");
    }
    assert!(read(&[&format!("{TAP_PASS}> Task :test\n")]).ends_with("1/0/0 unfinished"));
}

#[test]
fn pest_is_counted() {
    let tests = "   FAIL  Tests\\Unit\\SampleTest\n  ✓ adds  0.01s\n  ⨯ subtracts  0.01s\n";
    let summary = "  Tests:    1 failed, 1 todo, 1 passed (2 assertions)\n  Duration: 0.08s\n";
    assert_eq!(
        read(&[&[tests, summary].concat()]),
        "pest 1/1/1 [subtracts]"
    );
    assert_eq!(read(&[tests]), "pest 0/1/0 [subtracts] unfinished");
}

#[test]
fn gotestsum_keeps_the_failures_of_an_earlier_go_test() {
    let earlier = "=== RUN   TestA\n--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tp\t0.1s\n";
    for progress in ["✖  q (1ms)\n", "[q]✖\n", "FAIL\tq\t0.1s\n"] {
        let output = format!(
            "{earlier}{progress}DONE 1 tests, 1 failure in 0.1s\n\
             DONE 2 runs, 2 tests, 1 failure in 0.2s\n"
        );
        assert_eq!(read(&[&output]), "go 1/1/0 [p::TestA]", "{progress}");
    }
}

#[test]
fn a_go_result_after_other_words_needs_a_running_test() {
    let glued = "no newline--- FAIL: TestA (0.00s)\n";
    let verbose = format!("=== RUN   TestA\n{glued}FAIL\nFAIL\tp\t0.1s\n");
    assert_eq!(read(&[&verbose]), "go 0/1/0 [p::TestA]");
    assert_eq!(read(&[glued]), "unrecognised");
}

#[test]
fn a_go_test_may_run_its_own_failing_program() {
    let output = "=== RUN   TestA\n=== RUN   TestHelper\n--- FAIL: TestHelper (0.00s)\nFAIL\n\
                  --- PASS: TestA (0.00s)\nPASS\nok  \tp\t0.1s\n";
    assert_eq!(read(&[output]), "go 1/0/0");
}

#[test]
fn lines_that_resemble_a_report_are_none() {
    for output in [
        "Checking ... ok\nconfig.h .. ok\nResult: FAIL\n",
        "Start 1: engine\n50% tests passed\n 1 - one (Failed)\n",
        " ✗ lint\n ✓ format\n3 tests, 1 failure\n",
        " 2 pass\n 1 fail\n✗ done\n",
        "Total tests: 3\n  Failed: 3\nFailed to connect [3 ms]\n",
        "[ERROR] Tests run: soon\n[INFO] BUILD SUCCESS\n",
        "a > b FAILED\nBUILD FAILED in 3s\n",
        "DONE 3 files in 2s\nError: test(x)\n",
    ] {
        assert_eq!(read(&[output]), "unrecognised", "{output}");
    }
}

#[test]
fn a_killed_prove_is_not_finished_by_the_next() {
    let output =
        "t/a.t .. ok\nt/b.t .. \nxt/c.t .. ok\nFiles=1, Tests=1,  0 wallclock secs\nResult: PASS\n";
    assert_eq!(read(&[output]), "prove 1/0/0 unfinished");
}
