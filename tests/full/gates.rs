//! The pre-push hook beside git-lfs and hook managers.

use crate::support::helpers::gates::assert_gate_works;
use crate::support::{SOURCE, World};

#[test]
fn large_files_are_pushed_although_git_lfs_came_second() {
    let world = World::new();
    let place = world.published_project("first");
    place
        .sh("git lfs install --skip-repo && git lfs track '*.big' && echo content > a.big")
        .ok();
    assert_gate_works(&place);
    world
        .remote()
        .sh("cat lfs/objects/*/*/*")
        .ok()
        .says("content");
}

#[test]
fn it_lives_beside_husky() {
    let place = World::new().published_project("first");
    place.write("package.json", "{}");
    place.write(".husky/pre-push", "cat > ~/seen\n");
    place.sh("husky").ok();
    place.receipt("run").ok().says("switched off");
    place
        .receipt("init --shared-hooks")
        .ok()
        .says(".husky/pre-push");
    assert_gate_works(&place);
    assert!(
        place
            .read(place.home.join("seen"))
            .starts_with("refs/heads/main ")
    );
    place.receipt("init --undo").ok();
    assert_eq!(place.read(".husky/pre-push"), "cat > ~/seen\n");
}

#[test]
fn it_lives_beside_lefthook() {
    let place = World::new().published_project("first");
    place.write(
        "lefthook.yml",
        "pre-push:\n  jobs:\n    - run: touch ~/theirs-ran\n",
    );
    place.sh("lefthook install").ok();
    place.receipt("run").ok().says("switched off");
    place.receipt("init").ok();
    assert_gate_works(&place);
    assert!(place.exists(place.home.join("theirs-ran")));
}

#[test]
fn it_lives_beside_pre_commit_whichever_came_first() {
    let place = World::new().published_project("first");
    let theirs = "repos:\n- repo: local\n  hooks:\n  - {id: a, name: a, entry: sh -c 'touch ~/theirs-ran', language: system, stages: [pre-push]}\n";
    place.write(".pre-commit-config.yaml", theirs);
    place.sh("pre-commit install -t pre-push").ok();
    assert_gate_works(&place);
    place.sh("git receipt init --undo && rm ~/theirs-ran && git receipt init && pre-commit install -t pre-push").ok();
    assert_gate_works(&place);
    assert!(place.exists(place.home.join("theirs-ran")));
}

#[test]
fn pre_commit_can_call_it_as_one_of_its_hooks() {
    let world = World::new();
    let (place, hooks) = (world.published_project("first"), world.repo("git-receipt"));
    hooks
        .sh(&format!("cp {SOURCE}/.pre-commit-hooks.yaml ."))
        .ok();
    hooks.commit("Hooks");
    let config = format!(
        "repos:\n- repo: {}\n  rev: {}\n  hooks:\n  - id: git-receipt\n",
        hooks.dir.display(),
        hooks.git("rev-parse HEAD")
    );
    place.write(".pre-commit-config.yaml", config);
    place.sh("pre-commit install -f -t pre-push").ok();
    assert!(!place.exists(".git/hooks/pre-push.legacy"));
    assert_gate_works(&place);
}
