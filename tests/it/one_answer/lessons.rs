//! A lesson is rechecked by the policy's check, which a branch cannot redefine.

use crate::support::{POLICY, Place, World};

fn state(project: &Place) -> String {
    let listed = project.receipt("lesson list --json").json();
    listed["lessons"][0]["state"].as_str().unwrap().to_owned()
}

#[test]
fn a_branch_cannot_make_a_lesson_current_by_redefining_or_dropping_its_check() {
    let project = World::new().published_project("first");
    project
        .receipt("lesson add 'The answer is 42' --path answer.txt --check test")
        .ok();
    project.git("switch -qc weaker");
    project.write("answer.txt", "41\n");
    for weakened in ["[check.test]\nrun = 'true'\nexpect = ['exit']\n", ""] {
        project.write(".receipts.toml", weakened);
        let rechecked = project.verdict(
            "lesson recheck",
            "UNPROVEN",
            &["tests-failed", "exit-nonzero"],
        );
        assert!(
            rechecked["policy"]
                .as_str()
                .unwrap()
                .starts_with("origin/main")
        );
        assert_eq!(state(&project), "needs-recheck");
    }
    project.write("answer.txt", "42 again\n");
    project.verdict("lesson recheck", "PROVEN", &[]);
    assert_eq!(state(&project), "current");
}

#[test]
fn a_check_that_only_the_branch_has_yet_still_rechecks_its_lesson() {
    let project = World::new().published_project("first");
    let added = POLICY.replace("check.test", "check.new");
    project.write(".receipts.toml", project.read(".receipts.toml") + &added);
    project
        .receipt("lesson add 'The answer is 42' --path answer.txt --check new")
        .ok();
    project.write("answer.txt", "42 again\n");
    project.verdict("lesson recheck", "PROVEN", &[]);
    assert_eq!(state(&project), "current");
}
