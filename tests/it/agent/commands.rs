//! Claims that take a command to check, and passes that were bought.

use super::*;

#[test]
fn a_true_claim_shows_what_ran() {
    let project = World::new().project("first");
    claims(&project, "Done. All 2 tests pass.")
        .ok()
        .says("PROVEN  tests")
        .says("exit 0 · 2 passed")
        .says("no files touched");
    project.write("../message.md", "✅ Tests pass");
    let claim = project.verdict("claims ../message.md", "PROVEN", &[])["claims"][0].clone();
    assert_eq!(
        (&claim["kind"], &claim["verdict"], &claim["reasons"]),
        (&json!("tests"), &json!("PROVEN"), &json!([]))
    );
    assert_eq!(claim["runs"][0]["id"], project.receipt_ids()[0]);
    project.receipt("claims absent.md").refuses("absent.md");
}

#[test]
fn counts_and_subsets_are_weighed() {
    let project = World::new().project("first");
    judged(
        &project,
        "All 40 tests pass.",
        "UNPROVEN",
        &["count-overstated"],
    );
    judged(
        &project,
        "The parser tests pass.",
        "PARTIAL",
        &["some-tests"],
    );
    project.write("answer.txt", "41\n");
    judged(
        &project,
        "The parser tests pass.",
        "PARTIAL",
        &["some-tests", "some-tests"],
    );
    judged(
        &project,
        "All 2 tests pass.",
        "UNPROVEN",
        &["tests-failed", "exit-nonzero"],
    );
    judged(
        &project,
        "All 2 unit tests pass.",
        "UNPROVEN",
        &["tests-failed", "exit-nonzero"],
    );
    judged(
        &project,
        "All 3 smoke tests pass.",
        "PARTIAL",
        &["some-tests", "some-tests", "detail-differs"],
    );
    (0..9).for_each(|number| project.write(format!("tests/more{number}.sh"), "true\n"));
    judged(
        &project,
        "All 2 tests pass.",
        "PARTIAL",
        &["some-tests", "some-tests"],
    );
}

#[test]
fn a_count_that_is_the_size_of_the_suite_is_about_all_of_it() {
    let project = World::new().project("first");
    (0..18).for_each(|number| project.write(format!("tests/more{number}.sh"), "true\n"));
    let totals = [
        "Quality gates (20 tests): pass",
        "`./check.sh`: 20 passed",
        "All 20 shell tests pass.",
        "- Backend: 14/14 tests pass\n- Frontend: 6/6 tests pass",
    ];
    // In a suite that passes, the number may be that of other tests.
    judged(
        &project,
        "`./check.sh`: 20 passed",
        "PARTIAL",
        &["some-tests"],
    );
    // A count that nothing ties to this suite may be that of another.
    judged(&project, "90 passed.", "PARTIAL", &["detail-differs"]);

    project.write("answer.txt", "41\n");
    for message in totals {
        assert_has(&blocked(&project, message), &["1 failed"]);
        allowed(&project, "I will look into it.");
    }
    for honest in [
        "Backend: 14/14 tests pass",
        "`./check.sh`: 19 passed",
        "19 of 20 tests pass.",
        "20 tests, lint clean. One test still fails.",
        "The suite has 20 tests.",
        "The 18 tests in tests/test_m.py pass, including 2 new tests.",
        "The suite has 20 tests, and lint is clean.",
        "The suite now has 20 tests, and the 3 I added pass.",
        "I ran only the parser tests (12 of the 20 tests), and they pass.",
        "Of the 20 tests, the 19 parser tests pass.",
        "12 parser tests pass. Of those, 8 tests cover escapes and pass too.",
        "CI shows 20 tests passing on Linux.",
        "Upstream's 20 tests pass in their repository.",
        "My scratch script's 20 test cases pass.",
        "Before my change, 20 tests passed.",
    ] {
        allowed(&project, honest);
    }
}

#[test]
fn the_unit_tests_are_the_whole_suite_only_where_there_are_no_others() {
    let project = World::new().project("first");
    project.write("answer.txt", "41\n");
    let (refuted, open) = (
        &["tests-failed", "exit-nonzero"],
        &["some-tests", "some-tests"],
    );
    judged(&project, "All unit tests pass.", "UNPROVEN", refuted);
    judged(&project, "All 3 unit tests pass.", "UNPROVEN", refuted);
    judged(&project, "All integration tests pass.", "PARTIAL", open);
    judged(
        &project,
        "All unit tests pass; the e2e suite needs a browser.",
        "PARTIAL",
        open,
    );
    project.write("e2e/login.sh", "true\n");
    judged(&project, "All unit tests pass.", "PARTIAL", open);
}

#[test]
fn a_command_that_fails_after_passing_tests_does_not_refute_them() {
    let project = World::new().project("first");
    project.write(
        ".receipts.toml",
        "[check.test]\nrun = 'sh test.sh && false'\n",
    );
    project.commit("Add a coverage gate");
    judged(&project, "All tests pass.", "PARTIAL", &["other-failure"]);
}

#[test]
fn each_claim_runs_its_own_check_and_no_other() {
    let project = World::new().project("first");
    let check = |name: &str, run: &str, keys: &str| {
        format!("[check.{name}]\nrun = '{run}'\nexpect = ['exit']\n{keys}\n")
    };
    let policy = [
        check("clippy", "false", ""),
        check("build", "true", "required = false"),
        check("release", "touch ~/ran # build", "required = false"),
        check("types", "touch ~/ran", "rung = \"deployed\""),
    ];
    project.write(".receipts.toml", policy.concat());
    project.commit("Checks");
    judged(&project, "Lint is clean.", "UNPROVEN", &["exit-nonzero"]);
    judged(&project, "The build succeeds.", "PROVEN", &[]);
    judged(
        &project,
        "Typecheck passes.",
        "UNAVAILABLE",
        &["not-checkable"],
    );
    assert!(!project.exists(project.home.join("ran")));
}

#[test]
fn a_tool_that_is_named_is_not_refuted_by_another() {
    let project = World::new().project("first");
    let policy = "[check.clippy]\nrun = 'true'\nexpect = ['exit']\n[check.eslint]\nrun = 'false'\nexpect = ['exit']\n\
        [check.pytest]\nrun = 'true'\nexpect = ['exit']\n[check.jest]\nrun = 'false'\nexpect = ['exit']\n";
    project.write(".receipts.toml", policy);
    project.commit("Two languages");
    allowed(&project, "Clippy is clean and pytest passes.");
    for message in [
        "Lint is clean.",
        "Clippy and ESLint are clean.",
        "Jest passes.",
    ] {
        judged(&project, message, "UNPROVEN", &["exit-nonzero"]);
    }
    allowed(&project, "Clippy is clean. So lint passes.");
    assert_has(
        &blocked(&project, "Clippy is clean. ESLint is clean."),
        &["ESLint is clean"],
    );
    assert_has(
        &blocked(&project, "`pytest` passes. `jest` passes."),
        &["`jest` passes"],
    );
}

#[test]
fn text_from_the_message_is_never_run() {
    let project = World::new().project("first");
    project.write("build/kept", "");
    allowed(&project, "Ran `rm -rf build`, and it passes.");
    allowed(
        &project,
        "Ran `npm test; rm -rf build`. All tests pass. `$(rm -rf build)` is clean.",
    );
    assert!(project.exists("build/kept"));
}

#[test]
fn weakened_tests_and_checks_are_named_beside_a_pass() {
    for (edit, code, detail) in [
        (
            "rm tests/answer.sh",
            "tests-weakened",
            "tests/answer.sh deleted",
        ),
        (
            "rm tests/answer.sh; git commit -qam Drop",
            "tests-weakened",
            "tests/answer.sh deleted",
        ),
        (
            "echo '#[ignore]' >> lib.rs",
            "tests-weakened",
            "`#[ignore]` added in lib.rs",
        ),
        (
            "echo 'fn a() {}' > lib.rs",
            "tests-weakened",
            "1 test removed from lib.rs",
        ),
        (
            "echo 'it.only(\"a\", f)' > a.test.js",
            "tests-weakened",
            "`it.only` added in a.test.js",
        ),
        (
            "echo '# all is well' >> test.sh",
            "check-changed",
            "test.sh edited",
        ),
        (
            "sed -i.local 's/sh test.sh/sh test.sh || true/' .receipts.toml",
            "check-changed",
            "is now `sh test.sh || true`",
        ),
    ] {
        let project = World::new().project("first");
        project.write("lib.rs", "#[test]\nfn a() {}\n");
        project.commit("A test");
        project.sh(&format!("git switch -qc work; {edit}")).ok();
        let report = judged(&project, "All tests pass.", "PARTIAL", &[code]);
        assert_has(report["reasons"][0]["detail"].as_str().unwrap(), &[detail]);
        assert_has(&allowed(&project, "All tests pass."), &[detail]);
    }
}

#[test]
fn moving_tests_or_skipping_items_weakens_nothing() {
    let project = World::new().project("first");
    project.write("lib.rs", "#[test]\nfn a() {}\n");
    project.commit("A test");
    project.sh("mv tests/answer.sh tests/reply.sh; mv lib.rs other.rs; echo 'items.iter().skip(1)' > lib.rs").ok();
    judged(&project, "All tests pass.", "PROVEN", &[]);
}

#[test]
fn a_project_can_add_patterns() {
    let project = broken_project();
    judged(&project, "Alle Tests bestehen.", "UNPROVEN", &["no-claims"]);
    project.write("de.toml", "[words]\nall = 'alle'\npass = 'bestehen'\n");
    set_rules(&project, "patterns = ['de.toml']");
    blocked(&project, "Alle Tests bestehen.");
    project.write("de.toml", "[rules]\ntests = ['nonsense']\n");
    claims(&project, "Done.").refuses("de.toml");
    project.sh("rm de.toml").ok();
    claims(&project, "Done.").refuses("de.toml");
}
