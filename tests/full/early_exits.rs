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
