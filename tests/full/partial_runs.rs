//! Runs that stopped early, or that something outside the tree narrowed.

use crate::support::{Place, World};
use serde_json::json;

pub fn project(files: &[(&str, &str)]) -> Place {
    let place = World::new().repo("first");
    place.write(
        ".gitignore",
        "__pycache__\n.coverage\ncoverage\n*.log\n.rspec-local\n",
    );
    for (path, text) in files {
        place.write(path, text);
    }
    place
}

#[track_caller]
pub fn run(place: &Place, script: &str, verdict: &str, codes: &[&str]) {
    place.verdict(
        &format!("run -- sh -c {}", shell_words::quote(script)),
        verdict,
        codes,
    );
}

#[track_caller]
pub fn assert_filtered(place: &Place, script: &str, cause: &str) {
    run(place, script, "PARTIAL", &["tests-filtered"]);
    assert_eq!(place.last_receipt()["tests"]["filtered_by"], json!([cause]));
}

#[test]
fn pytest_that_exits_with_zero_half_way_is_unfinished() {
    let tests = "import pytest\ndef test_a(): pass\ndef test_b(): pytest.exit('x', 0)\ndef test_c(): assert 0\n";
    let place = project(&[("test_a.py", tests)]);
    for command in ["pytest", "pytest -q", "pytest -qq", "pytest -p no:junitxml"] {
        run(&place, command, "PARTIAL", &["unfinished"]);
    }
}

#[test]
fn a_runner_that_exits_beside_one_that_passed_is_unfinished() {
    let exits = "it('exits', () => process.exit(0)); it('fails', () => { throw 1 })";
    let unittest = "import os, unittest\nclass T(unittest.TestCase):\n";
    let place = project(&[
        (
            "package.json",
            r#"{"scripts": {"jest": "jest", "test": "npm run jest -- good && mocha good.test.js"}}"#,
        ),
        ("good.test.js", "it('works', () => {})"),
        ("first.test.js", exits),
        (
            "later.test.js",
            &format!("describe('d', () => {{ it('works', () => {{}}); {exits} }})"),
        ),
        ("good.py", &format!("{unittest} def test_a(self): pass\n")),
        (
            "first.py",
            &format!("{unittest} def test_a(self): os._exit(0)\n"),
        ),
        (
            "later.py",
            &format!("{unittest} def test_a(self): pass\n def test_b(self): os._exit(0)\n"),
        ),
    ]);
    run(&place, "npm test", "PROVEN", &[]);

    for (runner, ending) in [
        ("jest", ".test.js"),
        ("mocha", ".test.js"),
        ("python3 -m unittest", ""),
    ] {
        let [good, first, later] =
            ["good", "first", "later"].map(|it| format!("{runner} {it}{ending}"));
        run(&place, &format!("{good} && {good}"), "PROVEN", &[]);
        run(&place, &format!("{good} || {first}"), "PROVEN", &[]);
        run(
            &place,
            &format!("{good} && {first}"),
            "PARTIAL",
            &["unfinished"],
        );
        run(
            &place,
            &format!("{later} && {good}"),
            "PARTIAL",
            &["unfinished"],
        );
        // In a loop, only the output shows that a second run began.
        let in_loop = format!("for it in good later; do {runner} $it{ending}; done");
        run(&place, &in_loop, "PARTIAL", &["unfinished"]);
    }
}

#[test]
fn a_runner_that_could_not_start_beside_one_that_passed_is_unfinished() {
    let place = project(&[
        ("test_a.py", "def test_a(): pass\n"),
        ("package.json", "{}"),
        ("Makefile", "test:\n\tpytest\n\tfalse\n"),
    ]);
    for other in [
        "pytest --no-such-option",
        "pytest missing.py",
        "PATH=/nowhere vitest",
        "npm run missing",
        "jest --preset missing",
        "make test",
        "printf '1..2\\nok 1\\n'",
    ] {
        run(
            &place,
            &format!("{other}; pytest"),
            "PARTIAL",
            &["unfinished"],
        );
    }
    run(&place, "no-such-formatter; pytest", "PROVEN", &[]);
}

#[test]
fn a_missed_coverage_threshold_fails_behind_a_pipe() {
    let place = project(&[
        (
            "half.py",
            "def used(): return 1\ndef unused():\n    return 2\n",
        ),
        ("test_half.py", "import half\ndef test_a(): half.used()\n"),
        ("package.json", "{}"),
        (
            "half.js",
            "exports.used = () => 1\nexports.unused = () => {\n  return 2\n}\n",
        ),
        (
            "half.test.js",
            "it('works', () => { require('./half').used() })",
        ),
    ]);
    for command in [
        "pytest --cov=half --cov-fail-under=N",
        "pytest -q --cov=half && python3 -m coverage report --fail-under=N",
        r#"jest --coverage --coverageThreshold '{"global": {"lines": N}}'"#,
        "c8 --check-coverage --lines N mocha half.test.js",
    ] {
        let piped = |least| format!("{} 2>&1 | tee out.log", command.replace('N', least));
        run(&place, &piped("10"), "PROVEN", &[]);
        run(&place, &piped("99"), "UNPROVEN", &["tests-failed"]);
        run(
            &place,
            &command.replace('N', "99"),
            "UNPROVEN",
            &["exit-nonzero"],
        );
    }
}

#[test]
fn tests_that_pytests_cache_chose_are_not_the_suite() {
    let tests = |a, b| format!("def test_a(): assert {a}\ndef test_b(): assert {b}\n");
    for (command, cause) in [
        ("pytest --lf", "`pytest --lf`"),
        ("pytest -q --lf", "`pytest --lf`"),
        ("pytest -q --sw", "`pytest --sw`"),
    ] {
        let place = project(&[("test_a.py", &tests(1, 1))]);
        run(&place, command, "PROVEN", &[]);
        place.write("test_a.py", tests(1, 0));
        run(
            &place,
            command,
            "UNPROVEN",
            &["tests-failed", "exit-nonzero"],
        );
        place.write("test_a.py", tests(0, 1));
        assert_filtered(&place, command, cause);
    }

    let place = project(&[
        ("test_a.py", &tests(1, 0)),
        ("pytest.ini", "[pytest]\naddopts =\n  -q\n  --lf\n"),
    ]);
    place.sh("pytest").fails();
    place.write("test_a.py", tests(0, 1));
    assert_filtered(&place, "pytest", "`pytest --lf`");
}

#[test]
fn settings_outside_the_tree_that_choose_tests_are_noticed() {
    let place = project(&[
        ("go.mod", "module m\n"),
        (
            "a_test.go",
            "package m\nimport \"testing\"\nfunc TestGood(t *testing.T) {}\nfunc TestBad(t *testing.T) { t.Fail() }\n",
        ),
        ("test_good.py", "def test_good(): pass\n"),
        ("test_bad.py", "def test_bad(): assert 0\n"),
        (
            "spec/a_spec.rb",
            "describe('d') { it('good') {}; it('bad') { raise } }\n",
        ),
    ]);
    place.sh("go env -w GOFLAGS=-run=Good").ok();
    assert_filtered(
        &place,
        "go test -v -count=1",
        "GOFLAGS (saved by `go env -w`)",
    );

    assert_filtered(
        &place.with_env("PYTEST_ADDOPTS", "-q test_good.py"),
        "pytest",
        "PYTEST_ADDOPTS",
    );
    place.write("../pytest.ini", "[pytest]\naddopts = -k good\n");
    assert_filtered(
        &place,
        "pytest",
        "pytest's settings in a folder above the tree",
    );

    place.write(place.home.join(".rspec"), "--color\n-e good\n");
    assert_filtered(&place, "rspec", "~/.rspec");
}

#[test]
fn a_focused_test_that_was_left_in_is_not_the_suite() {
    let suite = |marker| {
        format!(
            "describe('sums', () => {{\n  {marker}('adds', () => {{}})\n  it('fails', () => {{ throw 1 }})\n}})\n"
        )
    };
    let place = project(&[
        ("package.json", "{}"),
        ("test/a.test.js", &suite("it.only")),
    ]);
    for command in [
        "mocha",
        "mocha --reporter dot",
        "jest",
        "vitest run --globals",
    ] {
        assert_filtered(&place, command, "`it.only` in test/a.test.js");
    }

    place.write(
        "test/b.test.js",
        "it('quotes', () => `\nit.only('quotes')`)\n// it.only('quotes')\n",
    );
    run(&place, "mocha test/b.test.js", "PROVEN", &[]);

    place.write("spec/a_spec.rb", "RSpec.configure { |c| c.filter_run_when_matching :focus }\ndescribe('d') { fit('a') {}; it('b') { raise } }\n");
    assert_filtered(&place, "rspec", "a `focus` marker, such as `fit`");
}

#[test]
fn asking_pytest_for_a_report_fails_no_suite() {
    let strict = project(&[
        ("pytest.ini", "[pytest]\nfilterwarnings = error\n"),
        (
            "test_a.py",
            "def test_a(record_property): record_property('a', 1)\n",
        ),
    ]);
    run(&strict, "pytest", "PROVEN", &[]);
    assert!(strict.last_receipt()["tests"]["outcomes_digest"].is_string());

    let nested = "import subprocess\ndef test_a(tmp_path):\n    \
                  assert b'xml' not in subprocess.run(['pytest'], cwd=tmp_path, capture_output=True).stdout\n";
    let passes = ("sub/test_a.py", "def test_a(): pass\n");
    for (file, command) in [
        (
            (
                ".pytest.toml",
                "[pytest]\naddopts = ['-p', 'no:junitxml']\n",
            ),
            "pytest",
        ),
        (
            ("sub/pytest.ini", "[pytest]\naddopts = -p no:junitxml\n"),
            "pytest sub",
        ),
        (
            ("Makefile", "test:\n\tpytest -p no:junitxml\n"),
            "make test",
        ),
        (
            ("t.sh", "pytest ${PYTEST_ADDOPTS:+--no-such-option}\n"),
            "sh t.sh",
        ),
        (("test_nested.py", nested), "pytest"),
    ] {
        run(&project(&[passes, file]), command, "PROVEN", &[]);
    }
}

#[test]
fn what_passing_tests_print_of_other_programs_accuses_nobody() {
    let fails_inside = "it('a', () => { try { require('child_process').execSync('npm run nope; gradle-x', {stdio: 'inherit'}) } catch {} })";
    let logs = "import logging, unittest\nclass T(unittest.TestCase):\n def test_a(self):\n  \
                for line in ['1..1', 'not ok 1 - x']: logging.warning(line)\n";
    let place = project(&[
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("a.test.js", fails_inside),
        ("logs.py", logs),
        ("test_a.py", "def test_a(): pass\n"),
        ("Makefile", "test:\n\t-make -C missing\n\tpytest\n"),
    ]);
    for command in [
        "npm test",
        "make test",
        "python3 -m unittest logs",
        "PATH=/nowhere dotnet --version || true; pytest",
    ] {
        run(&place, command, "PROVEN", &[]);
    }

    run(
        &place,
        "npm run missing; pytest",
        "PARTIAL",
        &["unfinished"],
    );
    let quoted = place.last_receipt()["limitations"][0].to_string();
    assert!(quoted.contains("Missing script"), "{quoted}");
}

#[test]
fn a_focused_test_is_found_however_it_is_written_and_only_in_code() {
    let failing = "\nit('fails', () => { throw 1 })";
    for source in [
        "it.only(\"doesn't crash\", () => {})",
        "// a ` in a comment\nit.only('it\\'s', () => {})",
        "describe('d', () => it.only(`n ${1}`, () => {}))",
    ] {
        let place = project(&[("test/template.js", &format!("{source}{failing}"))]);
        assert_filtered(&place, "mocha", "`it.only` in test/template.js");
    }

    let quotes = "const fit = () => {}\n// { it.only('a') }\nit('a', () => { fit('a'); return '; it.only(1)' })";
    let place = project(&[
        ("test/a.js", quotes),
        ("e2e/b.spec.js", "it.only('b', () => {})"),
    ]);
    run(&place, "mocha --reporter dot", "PROVEN", &[]);
}

#[test]
fn a_package_whose_mocha_exits_is_unfinished() {
    let manifest = |name| json!({"name": name, "scripts": {"test": "mocha"}}).to_string();
    let place = project(&[
        ("package.json", r#"{"workspaces": ["a", "b"]}"#),
        ("pnpm-workspace.yaml", "packages: [a, b]\n"),
        ("a/package.json", &manifest("a")),
        ("b/package.json", &manifest("b")),
        ("a/test.js", "it('works', () => {})"),
        (
            "b/test.js",
            "it('works', () => {}); it('exits', done => { setTimeout(() => process.exit(0), 50) })",
        ),
    ]);
    for command in ["npm test --workspaces", "pnpm -r --stream test"] {
        run(&place, command, "PARTIAL", &["unfinished"]);
    }

    place.write(place.home.join(".npmrc"), "workspace=a\n");
    assert_filtered(&place, "npm test --workspaces", "~/.npmrc");
}

#[test]
fn other_ways_to_choose_tests_from_outside_are_noticed() {
    let place = project(&[
        ("test_good.py", "def test_good(): pass\n"),
        ("test_bad.py", "def test_bad(): assert 0\n"),
        ("Makefile", "TESTS ?= .\ntest:\n\tpytest $(TESTS)\n"),
        ("good.js", "it('works', () => {})"),
        (
            "package.json",
            r#"{"scripts": {"pretest": "false", "test": "mocha good.js"}}"#,
        ),
    ]);
    for (name, value, command) in [
        ("PYTEST_ADDOPTS", "-qk good", "pytest"),
        ("PYTEST_ADDOPTS", "--verbose test_good.py", "pytest"),
        ("TESTS", "test_good.py", "make test"),
        ("MOCHA_OPTIONS", "good.js", "mocha"),
        ("MOCHA_OPTIONS", "--dry-run", "mocha good.js"),
    ] {
        assert_filtered(&place.with_env(name, value), command, name);
    }

    place.write(place.home.join(".npmrc"), "ignore-scripts=true\n");
    run(&place, "npm test", "PARTIAL", &["cached-result"]);
}

#[test]
fn a_variable_is_the_checks_own_only_if_the_command_replaces_it() {
    let tests = "def test_good(): pass\ndef test_bad(): assert 0\n";
    let place = project(&[("test_a.py", tests)]).with_env("PYTEST_ADDOPTS", "-k good");
    for script in [
        r#"PYTEST_ADDOPTS="$PYTEST_ADDOPTS -q" pytest"#,
        "MY_PYTEST_ADDOPTS=1 pytest",
    ] {
        assert_filtered(&place, script, "PYTEST_ADDOPTS");
    }
    run(
        &place,
        "PYTEST_ADDOPTS='-k test_good' pytest",
        "PROVEN",
        &[],
    );
}

#[test]
fn a_prefixed_run_that_exits_early_is_unfinished_before_another_run() {
    let place = project(&[
        ("package.json", "{}"),
        ("pnpm-workspace.yaml", "packages: [a]\n"),
        (
            "a/package.json",
            r#"{"name": "a", "scripts": {"test": "pytest early.py"}}"#,
        ),
        ("a/early.py", "import os\ndef test_a(): os._exit(0)\n"),
        ("test_a.py", "def test_a(): pass\n"),
    ]);
    run(
        &place,
        "pnpm -r --stream test && pytest",
        "PARTIAL",
        &["unfinished"],
    );
}
