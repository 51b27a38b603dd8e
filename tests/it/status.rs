//! `status`: seven rungs, of which none implies another.

use crate::support::World;
use crate::support::helpers::status::{reached, rung, status};
use serde_json::{Value, json};

#[test]
fn each_rung_is_reached_by_its_own_evidence() {
    let place = World::new().published_project("first");
    place.git("switch -qc feature");
    assert_eq!(reached(&place, ""), "validated committed pushed");
    place.write("answer.txt", "42, better\n");
    assert_eq!(reached(&place, ""), "implemented");
    place
        .receipt("status")
        .ok()
        .says("uncommitted: not in any commit: answer.txt")
        .says("next: git receipt run test");
    place.receipt("run --task app-1").ok();
    assert_eq!(reached(&place, ""), "planned implemented validated");
    place.commit("Improve");
    assert_eq!(
        reached(&place, ""),
        "planned implemented validated committed"
    );

    place.write("answer.txt", "41\n");
    place.commit("Break");
    place.git("push -q origin feature");
    assert_eq!(reached(&place, ""), "implemented committed pushed");
    place.receipt("run").exits(1);
    assert_eq!(
        rung(&place, "", "validated"),
        "UNPROVEN tests-failed exit-nonzero"
    );
    assert_eq!(
        reached(&place, "HEAD~"),
        "planned implemented validated committed pushed"
    );
    assert_eq!(
        rung(&place, "--base HEAD", "implemented"),
        "UNPROVEN no-change"
    );
}

#[test]
fn it_works_before_the_first_commit_and_warns_of_a_hook_that_is_off() {
    let world = World::new();
    let empty = world.repo("empty");
    let names: Vec<Value> = status(&empty, "")["rungs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|rung| rung["name"].clone())
        .collect();
    assert_eq!(
        json!(names),
        json!([
            "planned",
            "implemented",
            "validated",
            "committed",
            "pushed",
            "deployed",
            "accepted"
        ])
    );
    assert_eq!(reached(&empty, "--remote"), "");
    let place = world.published_project("first");
    place.receipt("status").ok().never_says("switched off");
    assert_eq!(
        reached(&world.remote(), "main"),
        "implemented validated committed"
    );
    place.git("config core.hooksPath .husky");
    place
        .receipt("status")
        .ok()
        .says("the pre-push hook is switched off");
    place
        .receipt("status nowhere")
        .refuses("`nowhere` is not a commit");
}

#[test]
fn a_task_comes_from_a_trailer_with_its_title_from_beads() {
    let place = World::new().published_project("first");
    place.git("commit -q --allow-empty -m Earlier -m 'Task: app-0' && git push -q && git switch -qc feature");
    assert_eq!(rung(&place, "", "planned"), "UNPROVEN no-task");
    place.git(
        "commit -q --allow-empty -m Work -m 'task: app-12' && git commit -q --allow-empty -m More",
    );
    assert_eq!(status(&place, "")["tasks"].as_array().unwrap().len(), 1);
    assert_eq!(rung(&place, "", "planned"), "PROVEN");

    let bead = json!({ "id": "app-12", "title": "Answer \u{1b}[2J", "acceptance_criteria": "It is 42\nIt is fast" });
    let deleted = json!({ "id": "app-1", "title": "Dropped", "status": "tombstone" });
    place.write(
        ".beads/issues.jsonl",
        format!("{bead}\nnot json app-12\n{deleted}\n"),
    );
    let task = status(&place, "")["tasks"][0].clone();
    assert_eq!(
        (&task["title"], &task["acceptance_criteria"]),
        (&bead["title"], &bead["acceptance_criteria"])
    );
    place
        .receipt("status")
        .ok()
        .says("task app-12: Answer")
        .says("to be accepted: It is fast")
        .never_says("\u{1b}");
    assert_eq!(
        rung(&place, "--task app-1", "planned"),
        "UNPROVEN unknown-task"
    );
}

#[test]
fn pushed_goes_by_the_last_fetch_unless_the_remote_is_asked() {
    let world = World::new();
    let (place, other) = (world.published_project("first"), world.clone_as("second"));
    let both = || {
        [
            rung(&place, "", "pushed"),
            rung(&place, "--remote", "pushed"),
        ]
    };
    place.git("switch -qc feature && git commit -q --allow-empty -m Work");
    assert_eq!(both(), ["UNPROVEN unpushed"; 2]);
    place.git("push -q origin feature");
    assert_eq!(both(), ["PROVEN"; 2]);
    other.git(
        "fetch -q && git switch -q feature && git commit -q --allow-empty -m Later && git push -q",
    );
    assert_eq!(both(), ["PROVEN", "UNAVAILABLE not-fetched"]);
    place.git("fetch -q");
    assert_eq!(both(), ["PROVEN"; 2]);
    other.git("push -q origin :feature");
    assert_eq!(both(), ["PROVEN", "UNPROVEN unpushed"]);
    place.git("remote set-url origin ../nowhere");
    assert_eq!(both(), ["PROVEN", "UNAVAILABLE host-unreachable"]);
}

#[test]
fn a_failed_probe_stands_until_that_very_commit_passes_again() {
    let place = World::new().project("first");
    let check = "[check.live]\nrung = 'deployed'\nrun = 'true'\nexpect = ['probe:grep -x $RECEIPT_COMMIT live.local']\n";
    place.write(".receipts.toml", place.read(".receipts.toml") + check);
    place.commit("Probe the site");
    let deploy = "git rev-parse HEAD > live.local && git receipt run live";
    place.sh(deploy).ok();
    place
        .sh("echo down > live.local && git receipt run live")
        .exits(1);
    place.git("commit -q --allow-empty -m 'The same files'");
    place.sh(deploy).ok();
    assert_eq!(
        [
            rung(&place, "HEAD~", "deployed"),
            rung(&place, "HEAD", "deployed")
        ],
        ["UNPROVEN probe-failed", "PROVEN"]
    );
    place.git("switch -q --detach HEAD~");
    place.sh(deploy).ok();
    assert_eq!(rung(&place, "", "deployed"), "PROVEN");
}
