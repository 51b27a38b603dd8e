//! A command that switches branch and back is noticed, on both ref backends and with any git.

use crate::support::helpers::gits::{project_of, projects_of_every_git};
use crate::support::{Place, newest_git};

/// Branch `edits` changes a file, and `adds` only has one more.
fn add_branches(place: &Place) {
    place.git("switch -qc edits");
    place.write("answer.txt", "42, edited\n");
    place.commit("Edit");
    place.git("switch -qc adds main");
    place.write("more.txt", "more\n");
    place.commit("Add");
    place.git("switch -q main");
}

#[track_caller]
fn assert_run(place: &Place, script: &str, verdict: &str, codes: &[&str]) {
    place.verdict(
        &format!("run --expect exit -- sh -c '{script}'"),
        verdict,
        codes,
    );
}

#[track_caller]
fn assert_only_real_moves_are_noticed(place: &Place) {
    let (branch, commit) = (
        place.git("branch --show-current"),
        place.git("rev-parse HEAD"),
    );
    for script in [
        format!("git switch -q edits && git switch -q {branch}"),
        format!("git switch -q adds && git switch -q {branch}"),
        format!("git switch -q --detach adds && git switch -q {branch}"),
        format!("git reset -q --hard edits && git reset -q --hard {commit}"),
    ] {
        assert_run(place, &script, "PARTIAL", &["workspace-changed"]);
    }
    // Other refs move, and their tables are merged, while a file is written with the same bytes.
    let innocent =
        "touch answer.txt; git status -s; git tag -f one; git branch -f two; git pack-refs --all";
    assert_run(place, innocent, "PROVEN", &[]);
}

#[test]
fn a_switch_and_back_is_a_changed_workspace() {
    for place in projects_of_every_git() {
        add_branches(&place);
        assert_only_real_moves_are_noticed(&place);
        assert_run(
            &place,
            "git switch -qc same && git switch -q main",
            "PROVEN",
            &[],
        );
    }
}

#[test]
fn it_is_noticed_with_reflogs_off() {
    for place in projects_of_every_git() {
        place.git("config core.logAllRefUpdates false");
        place.sh("git reflog drop --all 2>/dev/null || git reflog expire --expire=all --all; rm -rf .git/logs").ok();
        add_branches(&place);
        assert_only_real_moves_are_noticed(&place);
    }
}

#[test]
fn a_linked_worktree_minds_only_its_own_head() {
    for place in projects_of_every_git() {
        add_branches(&place);
        place.git("worktree add -q ../linked");
        let linked = place.in_dir("../linked");
        assert_only_real_moves_are_noticed(&linked);
        let elsewhere =
            "touch answer.txt; cd ../project && git switch -q edits && git switch -q main";
        assert_run(&linked, elsewhere, "PROVEN", &[]);
    }
}

#[test]
fn it_is_noticed_in_a_sha256_reftable_with_many_refs_and_entries_that_repeat() {
    let place = project_of(
        &newest_git(),
        "--ref-format=reftable --object-format=sha256",
    )
    .unwrap();
    add_branches(&place);
    let place = place.with_env("GIT_COMMITTER_DATE", "1700000000 +0000");
    place
        .sh("seq 500 | sed 's|.*|create refs/tags/v& HEAD|' | git update-ref --stdin")
        .ok();
    place
        .sh("for round in $(seq 10); do git switch -q adds && git switch -q main; done")
        .ok();
    assert_run(
        &place,
        "git switch -q adds; git switch -q main",
        "PARTIAL",
        &["workspace-changed"],
    );
    assert_only_real_moves_are_noticed(&place);
}
