//! Go modules, CMake, just and plain suites.

use super::{ANSWER, assert_all_run_until_broken, assert_proven_until_broken, init, project};
use crate::support::Place;

const BATS_TEST: (&str, &str) = (
    "test/a.bats",
    "@test \"it works\" {\n  grep -q 42 answer.txt\n}\n",
);

fn add_module(place: &Place, folder: &str, body: &str) {
    let name = folder.replace(['.', '/'], "x");
    place.write(
        format!("{folder}/go.mod"),
        format!("module example.com/{name}\ngo 1.18\n"),
    );
    place.write(
        format!("{folder}/a_test.go"),
        format!("package a\nimport \"testing\"\nfunc Test_{name}(t *testing.T) {{ {body} }}\n"),
    );
}

#[test]
fn every_go_module_is_tested_whichever_fails() {
    for workspace in [None, Some("go 1.18\nuse .\nuse ./sub\n")] {
        let place = project(&Vec::from_iter(workspace.map(|text| ("go.work", text))));
        for folder in [".", "sub", "unlisted"] {
            add_module(&place, folder, "");
        }
        add_module(&place, "testdata/broken", "t.Fail()");
        init(&place, "3 Go modules");
        place.verdict("run", "PROVEN", &[]);
        assert_eq!(place.last_receipt()["tests"]["passed"], 3);
        place.verdict("verify --local", "PROVEN", &[]);

        add_module(&place, "sub", "t.Fail()");
        place.verdict("run", "UNPROVEN", &["tests-failed", "exit-nonzero"]);
        let tests = &place.last_receipt()["tests"];
        assert_eq!((&tests["passed"], &tests["failed"]), (&2.into(), &1.into()));
    }
}

fn cmake_project(tests: &str) -> Place {
    let manifest = format!(
        "cmake_minimum_required(VERSION 3.20)\nproject(a C)\noption(A_BUILD_TESTS \"Tests\" OFF)\n\
         if(A_BUILD_TESTS)\nenable_testing()\nadd_executable(a a.c)\n{tests}\nendif()\n"
    );
    let source = "int main(void) { return 42 !=\n#include \"answer.txt\"\n; }\n";
    project(&[("CMakeLists.txt", &manifest), ("a.c", source)])
}

#[test]
fn cmake_builds_outside_the_tree_and_trusts_no_file_date() {
    let place = cmake_project("add_test(NAME it_works COMMAND a)");
    assert_all_run_until_broken(&place, "(CMake)", &["it_works"]);

    place
        .sh(&format!(
            "printf 42 > {ANSWER} && touch -t 200101010000 {ANSWER}"
        ))
        .ok();
    place.receipt("run").says("100% tests passed");
}

#[test]
fn cmake_with_no_tests_fails() {
    let place = cmake_project("");
    init(&place, "(CMake)");
    place.receipt("run").exits(1).says("No tests were found");
    assert_ne!(place.last_receipt()["exit_code"], 0);
}

#[test]
fn bats_runs_by_itself_or_through_just_or_make() {
    assert_proven_until_broken(&project(&[BATS_TEST]), "bats --tap", 1);
    let justfile = ("justfile", "test *args:\n  bats test {{args}}\n");
    assert_proven_until_broken(&project(&[BATS_TEST, justfile]), "just test", 1);
    let makefile = ("Makefile", ".PHONY: test\ntest:\n\tbats test\n");
    assert_proven_until_broken(&project(&[BATS_TEST, makefile]), "make test", 1);
}

#[test]
fn prove_runs_a_plain_suite() {
    let test = "use Test::More tests => 1;\nis(`cat answer.txt`, 42, 'it works');\n";
    assert_all_run_until_broken(
        &project(&[("t/deep/a.t", test)]),
        "prove -lrv t",
        &["it works"],
    );
}
