//! Tests that end their runner with exit 0, where the summary gives no sign of it.

use crate::partial_runs::{project, run};

#[test]
fn a_file_that_exits_under_node_is_unfinished() {
    let import = "const { test, describe, it } = require('node:test')\n";
    let later = "async () => { await new Promise(done => setTimeout(done, 200)); process.exit(0) }";
    let good = format!(
        "{import}test('works', () => {{}})\nif (false) {{\n  test('never', () => {{}})\n}}\ndescribe('more', () => {{\n  it('works', {{ skip: true }})\n}})\n"
    );
    for exits in [
        "test('exits', () => process.exit(0))\ntest('fails', () => { throw 1 })".to_owned(),
        format!("test('first', () => {{}})\ntest('exits', {later})"),
        format!(
            "describe('suite', () => {{\n  it('first', () => {{}})\n  it('exits', {later})\n}})"
        ),
    ] {
        let exits = format!("{import}{exits}\ntest('works', () => {{}})\n");
        let place = project(&[("good.test.js", &good), ("exits.test.js", &exits)]);
        for command in ["node --test", "node --test --test-reporter=spec"] {
            run(&place, &format!("{command} good.test.js"), "PROVEN", &[]);
            run(&place, command, "PARTIAL", &["unfinished"]);
            let limitation = place.last_receipt()["limitations"][0].to_string();
            assert!(
                limitation.contains("exits.test.js ended before"),
                "{limitation}"
            );
        }
        run(
            &place,
            "node --test --test-name-pattern=works",
            "PROVEN",
            &[],
        );
    }
}

#[test]
fn an_example_that_exits_under_rspec_is_unfinished() {
    let place = project(&[
        (
            "spec/exits_spec.rb",
            "describe('d') { it('a') {}; it('b') { exit 0 }; it('c') { raise } }\n",
        ),
        (
            "spec/good_spec.rb",
            "describe('d') { it('a') { expect { exit 0 }.to raise_error(SystemExit) }; it('b') { Process.wait(fork { exit 0 }) } }\n",
        ),
    ]);
    for command in ["rspec", "rspec --format documentation"] {
        run(
            &place,
            &format!("{command} spec/good_spec.rb"),
            "PROVEN",
            &[],
        );
        run(&place, command, "PARTIAL", &["unfinished"]);
    }
}

#[test]
fn a_workspace_whose_first_mocha_exits_is_unfinished() {
    let package = r#"{"scripts": {"test": "mocha"}}"#;
    let place = project(&[
        ("package.json", r#"{"workspaces": ["a", "b"]}"#),
        ("a/package.json", package),
        ("a/test/a.js", "it('works', () => {})"),
        ("b/package.json", package),
        ("b/test/b.js", "it('works', () => {})"),
    ]);
    run(&place, "npm test --workspaces", "PROVEN", &[]);
    place.write("a/test/a.js", "it('exits', () => process.exit(0))");
    run(&place, "npm test --workspaces", "PARTIAL", &["unfinished"]);
}

#[test]
fn rspec_is_watched_with_its_usual_helper_and_left_alone_where_a_makefile_has_the_variable() {
    let place = project(&[(
        "spec/exits_spec.rb",
        "describe('d') { it('a') {}; it('b', :network) { exit 0 }; it('c', :network) { raise } }\n",
    )]);
    place.sh("rspec --init").ok();
    run(&place, "rspec 2>/dev/null", "PARTIAL", &["unfinished"]);
    place.write(
        "Makefile",
        "SPEC_OPTS ?= --tag ~network\ntest:\n\trspec $(SPEC_OPTS)\n",
    );
    run(&place, "make test", "PROVEN", &[]);
}

#[test]
fn files_and_titles_that_repeat_hide_no_exit_under_node() {
    let package = r#"{"scripts": {"test": "node --test"}}"#;
    let source = |tests: &str| format!("import test from 'node:test'\n{tests}\n");
    let later = "async () => { await new Promise(done => setTimeout(done, 200)); process.exit(0) }";
    let place = project(&[
        ("package.json", r#"{"workspaces": ["a", "b"]}"#),
        ("a/package.json", package),
        (
            "a/test/index.test.mjs",
            &source("test('own', () => {})\ntest('works', () => {})\ntest('Cli#help', () => {})"),
        ),
        ("b/package.json", package),
    ]);
    run(&place, "npm test -w a", "PROVEN", &[]);
    for exits in [
        "test('exits', () => process.exit(0))\ntest('fails', () => { throw 1 })".to_owned(),
        format!("test('first', () => {{}})\ntest('works', {later})"),
        format!("await test('first', () => {{}})\nawait test('Cli#run', {later})"),
    ] {
        place.write("b/test/index.test.mjs", source(&exits));
        run(&place, "npm test --workspaces", "PARTIAL", &["unfinished"]);
    }
}

#[test]
fn a_green_suite_is_not_unfinished_for_a_cut_log_or_a_branch_not_taken() {
    let tests: String = (1..30)
        .map(|n| format!("test('case {n}', () => {{}})\n"))
        .collect();
    let scripts = r#"{"scripts": {"test": "if [ -n \"$CI\" ]; then mocha --forbid-only; else mocha; fi", "again": "mocha || mocha", "node": "node --test a.test.js"}}"#;
    let place = project(&[
        ("package.json", scripts),
        ("test/a.js", "it('works', () => {})"),
        (
            "a.test.js",
            &format!("const test = require('node:test')\n{tests}"),
        ),
    ]);
    for command in ["npm test", "npm run again", "npm run node 2>&1 | tail -20"] {
        run(&place, command, "PROVEN", &[]);
    }
}

#[test]
fn a_script_is_found_past_options_and_their_values() {
    let place = project(&[
        (
            "package.json",
            r#"{"scripts": {"test": "mocha --dry-run"}}"#,
        ),
        ("test/a.js", "it('fails', () => { throw 1 })"),
    ]);
    for command in [
        "npm --loglevel warn test",
        "pnpm --reporter append-only run test",
        "npm test -- -r assert",
    ] {
        run(&place, command, "PARTIAL", &["tests-filtered"]);
    }
}

#[test]
fn an_exit_under_node_is_noticed_whatever_the_titles_and_the_output() {
    let place = project(&[
        (
            "cli.js",
            "Error.stackTraceLimit = 0; exports.main = n => { if (n === 2) process.exit() }",
        ),
        (
            "package.json",
            r#"{"scripts": {"build": "NODE_OPTIONS=--no-warnings tsc"}}"#,
        ),
        ("a-script.test.js", "process.exit(0)"),
        (
            "good.test.js",
            "require('node:test')('works', () => { setInterval(() => {}, 99).unref() })",
        ),
        (
            "cli.test.js",
            "for (const n of [1, 2, 3]) require('node:test')(`case ${n}`, async () => { await 0; require('./cli').main(n) })",
        ),
    ]);
    for command in [
        "node --test",
        "node --test | tail -9",
        "node --test --test-force-exit",
    ] {
        run(
            &place,
            &command.replacen("--test", "--test --test-reporter=tap", 1),
            "PARTIAL",
            &["unfinished"],
        );
        let limitation = place.last_receipt()["limitations"][0].to_string();
        assert!(
            limitation.contains("cli.test.js called `process.exit`"),
            "{limitation}"
        );
    }
    run(
        &place,
        "node --test --test-force-exit good.test.js",
        "PROVEN",
        &[],
    );
}

#[test]
fn a_test_under_node_sees_its_own_options_and_its_children_may_exit() {
    let test = r#"const { equal } = require('node:assert')
require('node:test')('works', () => {
  equal(process.env['NODE_' + 'OPTIONS'], process.env.EXPECTED)
  require('node:child_process').execFileSync(process.execPath, ['-e', 'process.exit(0)'])
})
const quoted = /`/; const more = `
test('in a template', () => {})
`"#;
    let place = project(&[("a.test.js", test)]);
    place
        .receipt("run -- node --test --experimental-test-coverage")
        .ok()
        .says("a.test.js")
        .never_says("git_receipt_helper");
    place
        .receipt("run --expect exit -- sh -c 'test -z \"$NODE_OPTIONS\" && true --test it'")
        .ok();
    run(&place, "node --test", "PROVEN", &[]);
    let place = place
        .with_env("NODE_OPTIONS", "--no-warnings")
        .with_env("EXPECTED", "--no-warnings");
    run(&place, "node --test", "PROVEN", &[]);
}

#[test]
fn an_exit_under_mocha_is_noticed_when_the_projects_own_program_starts_it() {
    let program = "for (const file of process.argv.slice(2)) require('child_process').execFileSync('mocha', ['--exit', file], { stdio: 'inherit' })";
    let place = project(&[
        ("package.json", r#"{"devDependencies": {"mocha": "*"}}"#),
        ("all.js", program),
        (
            "good.js",
            "it('works', () => require('assert').equal(process.env.NODE_OPTIONS, undefined))",
        ),
        ("exits.js", "it('exits', () => process.exit(0))"),
    ]);
    run(&place, "node all.js good.js good.js", "PROVEN", &[]);
    run(
        &place,
        "node all.js good.js exits.js",
        "PARTIAL",
        &["unfinished"],
    );
}

const COMPUTED_TITLES: &str = "for (const n of [1, 2, 3]) require('node:test')(`case ${n}`, async () => { await 0; if (n === 2) process.exit(0) })";

#[test]
fn an_exit_under_node_is_noticed_where_the_project_sets_the_options() {
    let good = r#"const { equal } = require('node:assert')
require('node:test')('works', () => {
  equal(process.env.NODE_OPTIONS, '--no-warnings')
  equal(process.env.PATH.includes('git_receipt'), false)
})"#;
    for (script, settings) in [
        ("NODE_OPTIONS=--no-warnings node --test", ""),
        (
            "NODE_OPTIONS=${NODE_OPTIONS:---no-warnings} node --test",
            "",
        ),
        ("node --test", "node-options=--no-warnings\n"),
        ("node all.js", "node-options=--no-warnings\n"),
    ] {
        let place = project(&[
            (
                "package.json",
                &format!(r#"{{"scripts": {{"test": "{script}"}}}}"#),
            ),
            (".npmrc", settings),
            (
                "all.js",
                "require('child_process').execFileSync('node', ['--test', ...process.argv.slice(2)], { stdio: 'inherit' })",
            ),
            ("good.test.js", good),
            ("exits.test.js", COMPUTED_TITLES),
        ]);
        run(&place, "npm test -- good.test.js", "PROVEN", &[]);
        run(&place, "npm test", "PARTIAL", &["unfinished"]);
        let limitation = place.last_receipt()["limitations"][0].to_string();
        assert!(limitation.contains("exits.test.js called"), "{limitation}");
    }
}

#[test]
fn where_node_cannot_be_watched_a_source_that_exits_is_a_gap() {
    let place = project(&[(
        "good.test.js",
        "require('node:test')('works', () => process.env.NEVER && process.exit(1))",
    )]);
    let command =
        "PATH=$(dirname $(node -p process.execPath)):$PATH NODE_OPTIONS=--no-warnings node --test";
    place.write("cli.js", "process.exit(0)");
    run(&place, command, "PROVEN", &[]);
    place.write("exits.test.js", "require('./lib')");
    place.write("lib/index.js", COMPUTED_TITLES);
    run(&place, command, "PARTIAL", &["unfinished"]);
    let limitation = place.last_receipt()["limitations"][0].to_string();
    assert!(limitation.contains("lib/index.js can call"), "{limitation}");
}

#[test]
fn ordinary_projects_that_set_nodes_options_pass_as_they_do_by_hand() {
    let scripts = r#"{"scripts": {
        "test": "NODE_OPTIONS=--no-warnings node --test file-permissions.test.js && node cli.js",
        "beside": "NODE_OPTIONS=--no-warnings node --test && test -e $(dirname $(command -v node))/npm",
        "nested": "NODE_OPTIONS=--no-warnings node --test && git-receipt run -- npm test"}}"#;
    let place = project(&[
        ("package.json", scripts),
        (
            "cli.js",
            "exports.main = () => 0\nif (require.main === module) process.exit(exports.main())",
        ),
        (
            "file-permissions.test.js",
            "require('node:test')('works', () => { require('./cli').main() })",
        ),
    ]);
    for command in ["npm test", "yarn test", "npm run beside", "npm run nested"] {
        place
            .receipt(&format!("run --timeout 2m -- {command}"))
            .ok();
    }
}

#[test]
fn an_exit_under_unittest_is_noticed_when_the_projects_own_program_starts_it() {
    let case = |before: &str, body: &str| {
        format!(
            "import os, sys, unittest\n{before}\nclass T(unittest.TestCase):\n    def test_it(self):\n        {body}\n"
        )
    };
    let program = "import subprocess, sys\nfor name in sys.argv[1:]:\n    subprocess.check_call([sys.executable, '-m', 'unittest', name])\n";
    let place = project(&[
        ("all.py", program),
        ("test_a.py", &case("", "pass")),
        ("test_b.py", &case("", "self.assertTrue('os._exit(0)')")),
    ]);
    place.write("server.py", "import os\nos._exit(0)\n");
    run(&place, "python3 all.py test_a", "PROVEN", &[]);
    place.write("test_b.py", case("", "if False: os._exit(0)"));
    run(&place, "python3 all.py test_a test_b", "PROVEN", &[]);
    for exits in [
        case("", "os._exit(0)"),
        case("def setUpModule():\n    pass\n\n    sys.exit(0)", "pass"),
    ] {
        place.write("test_b.py", exits);
        run(
            &place,
            "python3 all.py test_a test_b",
            "PARTIAL",
            &["unfinished"],
        );
        run(
            &place,
            "echo test_a.py test_b.py | xargs -n1 python3 -c 'import sys, unittest; unittest.main(None)'",
            "PARTIAL",
            &["unfinished"],
        );
    }
}

#[test]
fn an_example_may_start_an_rspec_that_exits() {
    let place = project(&[
        ("inner.rb", "describe('d') { it('a') { exit 0 } }\n"),
        (
            "spec/a_spec.rb",
            "describe('d') { it('a') { expect(`rspec inner.rb 2>&1`).not_to include('receipt') } }\n",
        ),
    ]);
    run(&place, "rspec", "PROVEN", &[]);
    run(&place, "rspec spec inner.rb", "PARTIAL", &["unfinished"]);
}

#[test]
fn mochas_count_of_failures_is_not_taken_for_a_signal() {
    let tests = "for (let n = 0; n < 130; n++) it(`case ${n}`, () => { throw new Error() })";
    let place = project(&[("test/a.js", tests)]);
    run(
        &place,
        "mocha",
        "UNPROVEN",
        &["tests-failed", "exit-nonzero"],
    );
}
