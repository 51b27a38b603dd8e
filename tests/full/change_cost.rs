//! The runs and builds that `verify --against` saves, and where it must not.

use crate::change::{AGAINST, TURN, project, python_project, whole_and_narrowed};
use crate::support::{Place, Sshd};
use std::collections::HashSet;

const BREAKS: &str = "def f():\n    return 2\n";
const OF_ONE: &str = "def test_a():\n    assert f() == 1\n";

#[test]
fn a_run_of_the_base_answers_for_a_change_that_only_deletes_tests() {
    let kept =
        "from m import f\n@__import__('pytest').mark.xfail\ndef test_b():\n    assert f() == 2\n";
    let place = python_project(&format!("{kept}{OF_ONE}"));
    place.write("m.py", BREAKS);
    place.write("tests/test_m.py", kept.replace("== 2", "== 3"));
    let edited = place.verdict(AGAINST, "PARTIAL", &["change-untested", "old-tests-fail"]);
    assert_eq!(whole_and_narrowed(&place, &edited), (4, 1));

    let kept = "from m import f\ndef test_b():\n    assert f() > 0\n";
    let place = python_project(&format!("{kept}{OF_ONE}"));
    place.write("m.py", BREAKS);
    place.write("tests/test_m.py", kept);
    let deleted = place.verdict(AGAINST, "PARTIAL", &["change-untested", "old-tests-fail"]);
    assert_eq!(whole_and_narrowed(&place, &deleted), (3, 1));
    assert!(deleted.to_string().contains("2 tests pass without it too"));
    assert!(deleted.to_string().contains("not tried there without them"));
}

#[test]
fn a_test_that_is_left_may_still_notice_where_another_is_deleted() {
    let of_two = "def test_b():\n    assert f() == 2\n";
    let is_off = "@__import__('pytest').mark.skip\n";
    // In the first it fails on the base, and in the second the change switches it on.
    for mark in ["", is_off] {
        let place = python_project(&format!("from m import f\n{mark}{of_two}{OF_ONE}"));
        place.write("m.py", BREAKS);
        place.write("tests/test_m.py", format!("from m import f\n{of_two}"));
        place
            .receipt(AGAINST)
            .says("1 test fails without this change: tests.test_m::test_b")
            .says("test_a passed on the base and fails on the new code");
    }
}

#[test]
fn a_test_that_the_new_code_skips_is_named_though_no_test_file_changed() {
    let skipped = "import pytest\nfrom m import f\n@pytest.mark.skipif(f() == 2, reason='')\n";
    let place = python_project(&format!("{skipped}{OF_ONE}"));
    place.write("m.py", BREAKS);
    place
        .receipt(AGAINST)
        .says("1 earlier test ran on the base, and no longer");
}

#[test]
fn both_questions_use_one_run_of_the_base() {
    let place = python_project(&format!("from m import f\n{OF_ONE}"));
    place.write("m.py", BREAKS);
    let report = place.verdict(AGAINST, "PARTIAL", &["change-untested", "old-tests-fail"]);
    assert_eq!(whole_and_narrowed(&place, &report), (2, 1));
}

#[test]
fn a_failure_in_the_run_of_the_base_for_the_other_question_is_still_repeated() {
    // Turn 1 is on the new code, and 2 and 3 are whole runs of the base.
    let tests = "def test_a():\n    assert False\ndef test_b():\n    assert turn() not in [2, 3]\n";
    let place = python_project(&format!("{TURN}{tests}"));
    place.write("m.py", BREAKS);
    place
        .receipt(AGAINST)
        .says("change-untested")
        .says("failed only sometimes: tests.test_m::test_b");
}

#[test]
fn a_test_that_needed_a_deleted_one_notices_that_it_no_longer_does() {
    let prepares = "def test_a():\n    m.f = lambda: 2\n";
    let needs_it = "def test_b():\n    assert m.f() == 2\n";
    let place = python_project(&format!("import m\n{prepares}{needs_it}"));
    place.receipt("run").ok();
    place.write("m.py", BREAKS);
    place.write("tests/test_m.py", format!("import m\n{needs_it}"));
    place
        .receipt(AGAINST)
        .ok()
        .says("1 test fails without this change: tests.test_m::test_b");
}

/// Each run of its `setup` adds a line to `~/asked`, which says whether npm prefers its cache.
fn npm_project(test: &str) -> Place {
    let files = [("package.json", "{}"), ("m.js", "1"), ("test/m.js", test)];
    let place = project("mocha", &files);
    let setup = "setup = 'npm config get prefer-offline >> ~/asked'\n";
    place.write(".receipts.toml", place.read(".receipts.toml") + setup);
    place.commit("Set up");
    place
}

#[test]
fn npm_looks_up_the_packages_of_each_side_once() {
    let test = "it('runs', () => require('assert').ok(!process.env.npm_config_prefer_offline))";
    // The runs are of the change, of the base's code, and of the change with the base's tests. The base's code gets the new
    // manifest too, unless the manifest is the whole change.
    for (code, manifest, expected) in [
        ("2", "{}", "false\ntrue\ntrue\n"),
        ("2", r#"{"dependencies": {}}"#, "false\ntrue\ntrue\n"),
        ("1", r#"{"dependencies": {}}"#, "false\nfalse\ntrue\n"),
    ] {
        let place = npm_project(test);
        place.write("m.js", code);
        place.write("package.json", manifest);
        place.write("test/n.js", test);
        place.verdict(AGAINST, "PARTIAL", &["change-untested"]);
        assert_eq!(place.read(place.home.join("asked")), expected);
    }
}

#[test]
fn npm_does_not_look_up_the_packages_of_a_clean_run_again() {
    // A failed run is made again as an experiment.
    for (run, other_test, expected) in [
        ("run", "", "false\n"),
        ("run --clean", "", "false\ntrue\n"),
        (
            "run --clean",
            "it('fails', () => { throw Error() })",
            "false\ntrue\ntrue\n",
        ),
    ] {
        let place = npm_project(&format!("it('runs', () => {{}})\n{other_test}"));
        place.write("m.js", "2");
        place.receipt(run);
        place.verdict(AGAINST, "PARTIAL", &["change-untested"]);
        assert_eq!(place.read(place.home.join("asked")), expected);
    }
}

/// Each run of its test adds a line to `~/runs`, with its folder and what the linker has put into `linked`.
const GO_TEST: &str = r#"package m
import ("fmt"; "os"; "testing")
var linked string
func TestF(t *testing.T) {
	folder, _ := os.Getwd()
	log, _ := os.OpenFile("RUNS", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	fmt.Fprintln(log, folder, linked)
	if _, err := os.Stat("left"); err == nil || F() != 1 { t.Fail() }
	os.WriteFile("left", nil, 0o600)
}
"#;

/// A change that breaks the test of a Go package, beside a package that it leaves alone.
fn broken_go_project(command: &str) -> Place {
    let files = [
        ("go.mod", "module m\n"),
        ("m.go", "package m\nfunc F() int { return 1 }\n"),
        (
            "n/n_test.go",
            "package n\nimport \"testing\"\nfunc TestN(t *testing.T) {}\n",
        ),
    ];
    let place = project(command, &files);
    let runs = place.home.join("runs");
    place.write("m_test.go", GO_TEST.replace("RUNS", runs.to_str().unwrap()));
    place.commit("Add a test");
    place.write("m.go", "package m\nfunc F() int { return 2 }\n");
    place
}

fn count_folders(place: &Place) -> usize {
    let runs = place.read(place.home.join("runs"));
    HashSet::<&str>::from_iter(runs.lines()).len()
}

const BLAMES_GO_TEST: &str = "TestF passed on the base and fails now";

#[test]
fn go_builds_are_used_again_only_where_go_sees_every_edit() {
    for (command, other_file, folders) in [
        ("go test -v -count=1 ./...", "README.md", 1),
        ("go test -v -count=1 ./...", "include/m.h", 3),
        ("go test -v ./...", "README.md", 3),
    ] {
        let place = broken_go_project(command);
        place.write(other_file, "\n");
        place.receipt(AGAINST).says(BLAMES_GO_TEST);
        assert_eq!(count_folders(&place), folders, "{command}, {other_file}");
    }
}

#[test]
fn go_builds_are_not_used_again_where_setup_may_generate_a_header() {
    for (setup, folders) in [("go mod download", 1), ("go generate ./...", 3)] {
        let place = broken_go_project("go test -v -count=1 ./...");
        let check = place.read(".receipts.toml");
        place.write(".receipts.toml", format!("{check}setup = '{setup}'\n"));
        place.git("commit -m Configure .receipts.toml");
        place.receipt(AGAINST).says(BLAMES_GO_TEST);
        assert_eq!(count_folders(&place), folders, "{setup}");
    }
}

#[test]
fn a_host_uses_go_builds_again_too() {
    let place = broken_go_project("go test -v -count=1 ./...");
    let host = Sshd::start(&place.world, "ci-box");
    host.admit(&place);
    place
        .receipt(&format!("{AGAINST} --host ci-box"))
        .says(BLAMES_GO_TEST);

    assert_eq!(count_folders(&place), 1);
}

#[test]
fn the_repeats_of_a_go_test_keep_the_options_of_the_check() {
    for (options, linked) in [
        ("", ""),
        ("-coverpkg ./...", ""),
        ("-ldflags=-X=m.linked=set", "set"),
    ] {
        let place = broken_go_project(&format!("go test -v -count=1 {options} ./..."));
        let report = place.verdict(AGAINST, "PARTIAL", &["change-untested", "old-tests-fail"]);
        assert_eq!(whole_and_narrowed(&place, &report), (2, 1), "{options}");
        let runs = place.read(place.home.join("runs"));
        let values = Vec::from_iter(runs.lines().map(|it| it.rsplit_once(' ').unwrap().1));
        assert_eq!(values, [linked; 10], "{options}");
    }
}
