//! Output that is nested, cut short, filtered or no runner's at all.

use super::{brief, captured, names, piped, scan};
use crate::ecosystem::output::OnFailure;
use crate::ecosystem::output::names::portable;

fn text(scenario: &str, extension: &str) -> String {
    String::from_utf8(captured(scenario, extension)).unwrap()
}

fn read(output: &str) -> String {
    brief(&scan(&[output.as_bytes()]))
}

fn libtest_summary(passed: usize) -> String {
    format!("test result: ok. {passed} passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n")
}

#[test]
fn ordinary_output_is_no_report() {
    for output in [
        "",
        "ok\nOK\nPASS\nFAIL\nF",
        "ok, running 3 tests now\nnot ok with that\n3 passed\n",
        "Steps:\n  1) fetch\n  2) build\n  ✔ done\n",
        "✖ lint (12ms)\n✔ format (3ms)\n",
        "=== ERRORS ===\nFAILED to connect\n12 files in 0.3s\n",
        "..F.\n.F..\n",
        "Finished in 3 seconds\nTests: fine\n",
    ] {
        assert_eq!(read(output), "unrecognised", "{output}");
    }
}

#[test]
fn a_whole_run_that_a_test_prints_is_not_counted() {
    let inner = [
        "cargo", "pytest", "unittest", "go", "node", "jest", "vitest", "mocha", "rspec",
    ];
    for (outer, after, report) in [
        ("cargo/pass", "test adds ... ok\n", "cargo 3/0/1"),
        ("pytest/pass", "collected 3 items\n", "pytest 2/0/1"),
        ("go/pass", "=== RUN   TestDivides\n", "go 2/0/1"),
        ("vitest/pass", "\n\n", "vitest 2/0/1"),
        ("mocha/pass", "✔ adds\n", "mocha 2/0/1"),
    ] {
        for inner in inner {
            // A nested run with the very same test names is beyond telling apart.
            let nested = text(&format!("{inner}/fail"), "pty").replace("TestDivides", "TestInner");
            let output = text(outer, "stdout");
            assert!(output.contains(after), "{outer}");
            let output = output.replacen(after, &format!("{after}{nested}\n"), 1);
            assert_eq!(read(&output), report, "{inner} in {outer}");
        }
    }
}

#[test]
fn passes_need_a_summary() {
    assert_eq!(read("running 2 tests\ntest a ... ok\n"), "unrecognised");
    let printed = format!("running 2 tests\ntest a ... \n{}", libtest_summary(5));
    assert_eq!(read(&printed), "unrecognised");
    assert_eq!(read("1..3\nok 1 - a\nok 2 - b\n"), "unrecognised");
}

#[test]
fn an_empty_binary_before_a_hang_does_not_mean_no_tests() {
    let output = format!("running 0 tests\n{}running 1 test\n", libtest_summary(0));
    assert_eq!(read(&output), "unrecognised");
}

#[test]
fn a_binary_that_dies_has_failed() {
    let stdout = format!(
        "running 1 test\ntest a ... ok\n{}running 1 test\n",
        libtest_summary(1)
    );
    let stderr = "error: test failed, to rerun pass `--test b`\n";
    assert_eq!(
        brief(&scan(&[stdout.as_bytes(), stderr.as_bytes()])),
        "cargo 1/1/0"
    );
    assert_eq!(read(&(stdout + stderr)), "cargo 1/1/0");
}

#[test]
fn a_compiler_that_a_test_starts_breaks_nothing() {
    let mut scanner = super::output_scanner();
    scanner.feed(0, b"running 1 test\n");
    scanner.feed(
        1,
        b"error: could not compile `inner` (lib) due to 1 previous error\n",
    );
    scanner.feed(
        0,
        format!("test a ... ok\n{}", libtest_summary(1)).as_bytes(),
    );
    assert_eq!(
        brief(&scanner.finish(OnFailure::MayGoOn).tests),
        "cargo 1/0/0"
    );
    assert_eq!(
        brief(&piped(&["cargo/pass", "cargo/broken"])),
        "cargo 3/0/1 broken 1"
    );
}

#[test]
fn a_summary_alone_counts_as_after_tail() {
    for (scenario, lines, report) in [
        ("cargo/fail", 2, "cargo 1/1/1"),
        ("pytest/fail", 1, "pytest 1/1/1"),
        ("pytest/pass-quiet", 1, "pytest 2/0/1"),
        ("node/fail", 8, "node 1/1/1"),
        ("vitest/fail", 5, "vitest 1/1/1"),
        ("go/fail", 3, "go 0/1/0"),
    ] {
        let output = text(scenario, "stdout");
        let all: Vec<_> = output.lines().collect();
        assert_eq!(read(&all[all.len() - lines..].join("\n")), report);
    }
}

#[test]
fn quiet_pytest_is_told_from_what_its_tests_print() {
    assert_eq!(
        read("start\n7 failed in 0.01s\n..\n2 passed in 0.01s\n"),
        "pytest 2/0/0"
    );
}

#[test]
fn a_go_test_whose_subtests_were_all_skipped_is_skipped() {
    let output = "=== RUN   TestA\n=== RUN   TestA/b\n--- PASS: TestA (0.00s)\n    \
                  --- SKIP: TestA/b (0.00s)\nPASS\nok  \tp\t0.1s\n";
    assert_eq!(read(output), "go 0/0/2");
}

#[test]
fn a_test_that_a_signal_stopped_has_not_failed() {
    let output = "=== RUN   TestA\nsignal: interrupt\nFAIL\tp\t3.0s\n";
    assert_eq!(read(output), "unrecognised");
}

#[test]
fn endless_lines_and_stray_bytes_hide_nothing() {
    let noise = [b"\xff\x1b]unended\n", &vec![b'x'; 1 << 20][..], b"\n"].concat();
    let output = [noise, captured("cargo/pass", "stdout")].concat();
    assert_eq!(brief(&scan(&[output.trim_ascii_end()])), "cargo 3/0/1");
}

#[test]
fn past_the_limit_on_names_tests_are_still_counted() {
    let suite = |tests: usize, padding: usize| {
        let line = format!("test {} ... ok\n", "n".repeat(padding));
        let output = format!(
            "running {tests} tests\n{}{}",
            line.repeat(tests),
            libtest_summary(tests)
        );
        scan(&[output.as_bytes()])
    };
    assert_eq!(suite(64_000, 100).unwrap().outcomes.unwrap().len(), 64_000);
    let huge = suite(30_000, 1000);
    assert_eq!((&*brief(&huge), names(&huge)), ("cargo 30000/0/0", None));
}

#[test]
fn names_lose_the_folders_of_absolute_paths() {
    for (name, kept) in [
        ("test_a[/srv/app/data/one.json]", "test_a[…/one.json]"),
        ("test_a[1-/tmp/x1y2/out]", "test_a[1-…/out]"),
        ("GET /api/users/7 is allowed", "GET /api/users/7 is allowed"),
        ("src/a/b/lib.rs - f (line 3)", "src/a/b/lib.rs - f (line 3)"),
    ] {
        assert_eq!(portable(name), kept);
    }
}
