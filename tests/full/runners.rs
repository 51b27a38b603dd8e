//! Real test runners, through the real binary.

use crate::support::{Place, SOURCE, World};
use serde_json::{Value, json};

/// A repository that holds one of the sample projects.
pub fn sample(world: &World, name: &str) -> Place {
    let place = world.repo(name);
    place.sh(&format!("cp -R {SOURCE}/tests/fixtures/runners/{name}/. . && {{ [ ! -e Cargo.toml.in ] || mv Cargo.toml.in Cargo.toml; }}")).ok();
    place.write(
        ".gitignore",
        "target/\nCargo.lock\n__pycache__/\nnode_modules/\n*.log\n*.xml\n",
    );
    place.commit("Start");
    place
}

#[track_caller]
fn run(place: &Place, scenario: &str, command: &str, verdict: &str, codes: &[&str]) -> Value {
    place
        .with_env("SCENARIO", scenario)
        .verdict(&format!("run -- {command}"), verdict, codes);
    place.last_receipt()["tests"].clone()
}

/// Runs the project's scenarios, whose names end in `suffix`.
fn runner_is_understood(project: &str, suffix: &str, passed: u64) {
    let place = sample(&World::new(), project);
    let scenarios = place.read("scenarios");
    let scenario = |name: &str, wrap: &str, verdict: &str, codes: &[&str]| {
        let name = format!("{name}{suffix}");
        let command = scenarios
            .lines()
            .find_map(|line| line.strip_prefix(&format!("{name} ")))
            .unwrap();
        run(
            &place,
            &name,
            &format!("sh -c {}", shell_words::quote(&format!("{command}{wrap}"))),
            verdict,
            codes,
        )
    };
    let tests = scenario("pass", "", "PROVEN", &[]);
    assert_eq!(
        (&tests["passed"], &tests["skipped"]),
        (&json!(passed), &json!(1))
    );
    assert_eq!(
        scenario("fail", " | tee out.log", "UNPROVEN", &["tests-failed"])["failed"],
        1
    );
    scenario("none", "", "UNPROVEN", &["no-tests"]);
    if scenarios.contains(&format!("\nskipped{suffix} ")) {
        scenario("skipped", "", "UNPROVEN", &["no-tests"]);
        scenario("broken", " | tee out.log", "UNPROVEN", &["build-failed"]);
    }
}

macro_rules! runners {
    ($($name:ident: $project:literal $suffix:literal $passed:literal,)*) => {
        $(#[test] fn $name() { runner_is_understood($project, $suffix, $passed) })*
    };
}

runners! {
    cargo_test: "cargo" "" 3,
    nextest: "cargo" "-nextest" 3,
    pytest: "pytest" "" 2,
    unittest: "unittest" "" 2,
    go_test: "go" "" 2,
    node_test: "node" "" 2,
    tap: "tap" "" 2,
    jest: "jest" "" 2,
    vitest: "vitest" "" 2,
    mocha: "mocha" "" 2,
    rspec: "rspec" "" 2,
}

#[test]
fn several_runners_add_up_through_make_and_npm() {
    let place = sample(&World::new(), "pytest");
    place
        .sh(&format!(
            "cp {SOURCE}/tests/fixtures/runners/tap/sample.t ."
        ))
        .ok();
    place.write("package.json", r#"{"scripts": {"test": "perl sample.t"}}"#);
    place.write("Makefile", "test:\n\tpytest --color=yes\n\tnpm test\n");
    let tests = run(&place, "pass", "make test", "PROVEN", &[]);
    assert_eq!(
        (&tests["runner"], &tests["passed"]),
        (&json!("pytest+tap"), &json!(4))
    );
}

#[test]
fn pytest_is_named_through_junit_even_when_silent() {
    let place = sample(&World::new(), "pytest");
    let tests = run(&place, "pass", "pytest -qq", "PROVEN", &[]);
    assert_eq!(tests["passed"], 2);
    assert!(tests["outcomes_digest"].is_string());
    place.write("pytest.ini", "[pytest]\naddopts = --junitxml=mine.xml\n");
    run(&place, "pass", "pytest", "PROVEN", &[]);
    assert!(
        place.exists("mine.xml"),
        "the project's own report is still written"
    );
}

#[test]
fn a_failing_pytest_that_a_test_runs_out_of_sight_accuses_nobody() {
    let place = sample(&World::new(), "pytest");
    place.write(
        "outer.sh",
        "echo 1..1; pytest >/dev/null || echo ok 1 - it fails as it should",
    );
    assert_eq!(
        run(&place, "fail", "sh outer.sh", "PROVEN", &[])["runner"],
        "tap"
    );
}

#[test]
fn a_cached_go_result_is_partial() {
    let place = sample(&World::new(), "go");
    run(&place, "pass", "go test -v ./...", "PROVEN", &[]);
    run(
        &place,
        "pass",
        "go test -v ./...",
        "PARTIAL",
        &["cached-result"],
    );
}

const REPORT: &str = r#"<testsuite><testcase classname="A" name="one"/><testcase classname="A" name="two"><skipped/></testcase></testsuite>"#;

#[test]
fn a_junit_file_is_evidence_only_if_this_run_wrote_it() {
    let place = sample(&World::new(), "tap");
    place.write("source.log", REPORT);
    place.verdict(
        "run --junit 'reports/**/*.xml' -- sh -c 'mkdir -p reports/a; cp source.log reports/a/one.xml'",
        "PROVEN",
        &[],
    );
    place.verdict(
        "run --junit 'reports/**/*.xml' -- chmod -R g+w reports",
        "PARTIAL",
        &["exit-only"],
    );
    place.verdict(
        "run --junit 'reports/**/*.xml' -- cp source.log reports/a/one.xml",
        "PROVEN",
        &[],
    );
    let tests = run(
        &place,
        "",
        "sh -c 'cp source.log \"$RECEIPT_JUNIT\"'",
        "PROVEN",
        &[],
    );
    assert_eq!(
        (&tests["passed"], &tests["skipped"]),
        (&json!(1), &json!(1))
    );
    run(
        &place,
        "",
        "sh -c 'sed s/skipped/failure/ source.log > \"$RECEIPT_JUNIT\"'",
        "UNPROVEN",
        &["tests-failed"],
    );
    run(
        &place,
        "",
        "sh -c 'head -c 60 source.log > \"$RECEIPT_JUNIT\"'",
        "UNAVAILABLE",
        &["report-unreadable"],
    );
}

#[test]
fn a_stale_installed_copy_is_foreign_code() {
    let place = World::new().repo("first");
    place.write("src/adder/__init__.py", "def add(a, b): return a + b\n");
    place.write(
        "tests/test_add.py",
        "import unittest, adder\nclass T(unittest.TestCase):\n    def test(self): assert adder.add(1, 1) == 2\n",
    );
    place.write(".gitignore", "__pycache__/\n");
    place.sh("python3 -m venv --without-pip ~/venv && cp -R src/adder ~/venv/lib/python*/site-packages/").ok();
    let command = "run -- ~/venv/bin/python -m unittest discover -s tests";
    place.verdict(command, "PROVEN", &[]);
    place.write("src/adder/__init__.py", "def add(a, b): return a - b - 1\n");
    place.verdict(command, "PARTIAL", &["foreign-code"]);
    place.with_env("PYTHONPATH", "src").verdict(
        command,
        "UNPROVEN",
        &["tests-failed", "exit-nonzero"],
    );
}

#[test]
fn a_suite_that_stops_early_is_not_proven_by_the_tests_before_it() {
    let place = sample(&World::new(), "pytest");
    for stop in [
        "os._exit(0)",
        "pytest.exit('no database')",
        "raise KeyboardInterrupt",
    ] {
        place.write(
            "early.py",
            format!("import os, pytest\ndef test_a(): pass\ndef test_b(): {stop}\ndef test_c(): assert 0\n"),
        );
        run(
            &place,
            "pass",
            "sh -c 'pytest; pytest early.py | cat'",
            "PARTIAL",
            &["unfinished"],
        );
    }
}

#[test]
fn a_filter_in_the_environment_proves_no_suite() {
    let place = sample(&World::new(), "pytest");
    place.write(
        "test_more.py",
        "def test_sound(): pass\ndef test_broken(): assert 0\n",
    );
    let narrowed = place.with_env("PYTEST_ADDOPTS", "-q -k sound");
    narrowed.verdict("run -- pytest", "PARTIAL", &["tests-filtered"]);
    place
        .with_env("PYTEST_ADDOPTS", "-q")
        .with_env("GOFLAGS", "-run=x")
        .verdict("run -- pytest -k sound", "PROVEN", &[]);
    place.write(
        ".receipts.toml",
        "[check.test]\nrun = 'pytest'\nenv = ['PYTEST_ADDOPTS']\n",
    );
    narrowed.verdict("run", "PROVEN", &[]);
}

#[test]
fn stale_bytecode_proves_nothing() {
    let place = sample(&World::new(), "unittest");
    place.write("value.py", "X = 1\n");
    place.write(
        "test_value.py",
        "import unittest, value\nclass T(unittest.TestCase):\n    def test(self): assert value.X == 1\n",
    );
    run(
        &place,
        "pass",
        "python3 -m unittest test_value",
        "PROVEN",
        &[],
    );
    place
        .sh("cp -p value.py ~/old; echo 'X = 2' > value.py; touch -r ~/old value.py; python3 -m unittest test_value")
        .ok();
    run(
        &place,
        "pass",
        "python3 -m unittest test_value",
        "UNPROVEN",
        &["tests-failed", "exit-nonzero"],
    );
}
