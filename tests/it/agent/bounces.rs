//! What follows a stop that was sent back, for the agent and for the person.

use super::*;
use crate::support::helpers::agent::{count_runs, event, shell};

#[test]
fn the_person_is_told_what_still_fails_when_the_agent_drops_its_claim() {
    let project = broken_project();
    let reason = blocked(&project, "All tests pass.");
    assert_has(&reason, &["try it with `sh test.sh`"]);
    assert!(!reason.contains("git receipt run"), "{reason}");
    assert_has(
        &allowed(&project, "I am done."),
        &["still false", "tests/answer.sh"],
    );
    project.verdict(
        "check --session",
        "UNPROVEN",
        &["tests-failed", "exit-nonzero"],
    );
    assert_eq!(allowed(&project, "You are welcome."), "");

    blocked(&project, "All tests pass.");
    project.write("answer.txt", "42\n");
    assert_eq!(allowed(&project, "I am done."), "");
}

#[test]
fn unchanged_files_fail_twice_at_most_unless_the_agent_has_done_something() {
    let project = broken_project();
    set_rules(&project, "bounces = 5");
    let runs = count_runs(&project);
    for _ in 0..4 {
        assert_has(&blocked(&project, "All tests pass."), &["│ not ok 2"]);
    }
    assert_eq!(runs(), 2);
    shell(&project, "touch ~/service-is-up", json!({}));
    blocked(&project, "All tests pass.");
    assert_eq!(runs(), 3);
}

#[test]
fn a_variable_that_the_hook_lacks_is_named() {
    for (test, sends_events) in [
        ("[ -n \"$DATABASE_URL\" ]", true),
        (": \"${DATABASE_URL:?}\"", false),
    ] {
        let project = World::new().project("first");
        project.write("tests/db.sh", test);
        let command = "DATABASE_URL=x git receipt run";
        if sends_events {
            shell(&project, command, json!({}));
        } else {
            project.sh(command).ok();
        }
        assert_has(
            &blocked(&project, "All tests pass."),
            &["ran without DATABASE_URL", "`requires`"],
        );
    }
}

#[test]
fn a_claim_about_named_tests_is_decided_by_their_outcomes() {
    let project = broken_project();
    project.write(
        "test.sh",
        "cat > report.xml <<END\n<testsuite>\
         <testcase classname='tests.test_a' name='test_one'/>\
         <testcase classname='tests.test_a' name='test_two'><failure/></testcase>\
         <testcase classname='tests.test_b' name='test_two'/>\
         <testcase classname='tests.test_c' name='test_three'><skipped/></testcase>\
         </testsuite>\nEND\nexit 1\n",
    );
    project.write(".gitignore", "report.xml\n");
    project.configure("junit = 'report.xml'");
    commit_long_ago(&project);
    for (message, verdict, codes) in [
        (
            "The tests in tests/test_a.py pass.",
            "UNPROVEN",
            &["tests-failed"][..],
        ),
        (
            "`tests/test_a.py::test_two` passes.",
            "UNPROVEN",
            &["tests-failed"],
        ),
        (
            "The tests in `test_b.py` pass. The tests in `test_a.py` pass.",
            "UNPROVEN",
            &["tests-failed"],
        ),
        ("The tests in tests/test_b.py pass.", "PROVEN", &[]),
        ("`test_one` passes.", "PROVEN", &[]),
        (
            "2 tests in tests/test_b.py pass.",
            "PARTIAL",
            &["some-tests"; 2],
        ),
        (
            "1 tests in tests/test_a.py pass.",
            "PARTIAL",
            &["some-tests"; 2],
        ),
        ("`test_two` passes.", "PARTIAL", &["some-tests"; 2]),
        (
            "The new tests in tests/test_a.py pass.",
            "PARTIAL",
            &["some-tests"; 2],
        ),
        (
            "The tests in tests/test_a.py pass. One of its tests still fails.",
            "PARTIAL",
            &["some-tests"; 2],
        ),
        (
            "The tests in tests/test_c.py pass.",
            "PARTIAL",
            &["some-tests"; 2],
        ),
        (
            "The tests in tests/test_d.py pass.",
            "PARTIAL",
            &["some-tests"; 2],
        ),
    ] {
        judged(&project, message, verdict, codes);
    }
}

#[test]
fn a_session_is_listed_shown_judged_and_undone_as_a_whole() {
    let project = World::new().project("first");
    project
        .receipt("check --session")
        .refuses("no agent session");
    let prompt = || send(&project, &event(&project, "UserPromptSubmit", json!({})));
    prompt();
    shell(&project, "echo 41 > answer.txt", json!({}));
    blocked(&project, "All tests pass.");
    shell(&project, "echo '42 again' > answer.txt", json!({}));
    allowed(&project, "All tests pass.");
    project.verdict("check --session", "PROVEN", &[]);

    project.write("mine.txt", "the person's\n");
    prompt();
    for command in [
        "git status | head -3; cat answer.txt 2>&1",
        "touch new.txt",
        "touch new.txt",
        "sort -uo ~/outside answer.txt",
    ] {
        shell(&project, command, json!({}));
    }
    project.verdict("check --session one", "UNAVAILABLE", &["interrupted"]);
    allowed(&project, "Done.");
    project.verdict("check --session", "UNPROVEN", &["no-claims"]);

    assert_has(
        &project.receipt("show --session").ok().stdout,
        &["2 turns", "after 1 bounce", "touch new.txt"],
    );
    let listed = |filter: &str| {
        project.receipt(&format!("log --json {filter}")).json()["receipts"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(
        [
            "--session on",
            "--agent claude",
            "--session two",
            "--agent codex"
        ]
        .map(listed),
        [5, 5, 0, 0]
    );

    let undone = project.receipt("rollback --session --json").ok().json();
    let left: Vec<&Value> = undone["not_undone"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["target"])
        .collect();
    assert_eq!(
        json!(left),
        json!(["sort -uo ~/outside answer.txt", "touch new.txt"])
    );
    assert_eq!(project.git("status --porcelain"), "?? mine.txt");
}
