//! `doctor` tries the hook, and the hook finds git-receipt.

use crate::support::World;
use crate::support::helpers::gates::{assert_gate_works, commit_unproven};

#[test]
fn a_hook_that_only_looks_right_is_reported() {
    let place = World::new().published_project("first");
    for (script, fault) in [
        (
            "echo git receipt hook pre-push \"$@\"",
            "did not get to git-receipt",
        ),
        (
            "echo no such tool; exit 1; git receipt hook pre-push \"$@\"",
            "the hook said: no such tool",
        ),
        (
            "git receipt hook pre-push \"$@\"; true",
            "lets a push through",
        ),
        (
            "cat >/dev/null; git receipt hook pre-push \"$@\"",
            "whole input",
        ),
        (
            "head -n 1 | git receipt hook pre-push \"$@\"",
            "whole input",
        ),
        ("git receipt hook pre-push", "its arguments"),
    ] {
        place.write_script(".git/hooks/pre-push", script);
        place
            .receipt("doctor")
            .exits(1)
            .says(fault)
            .says("git receipt hook pre-push \"$@\" || exit");
    }
    place.write_script(
        ".git/hooks/pre-push",
        "git receipt hook pre-push \"$@\" || exit",
    );
    place.receipt("doctor").ok();
    place.in_dir("tests").receipt("doctor").ok();
    assert_gate_works(&place);
}

#[test]
fn the_trial_runs_no_earlier_hook_and_reaches_no_remote() {
    let place = World::new().published_project("first");
    place.write_script(".git/hooks/pre-push", "touch ~/ran");
    place
        .receipt("doctor")
        .exits(1)
        .says("does not call git-receipt");
    place.sh("git receipt init && git receipt doctor").ok();
    assert!(!place.exists(place.home.join("ran")));

    place.write_script(
        ".git/hooks/pre-push",
        "git push --no-verify origin HEAD:deploy; exec git receipt hook pre-push \"$@\"",
    );
    let refs = place.world.remote().git("for-each-ref");
    place.receipt("doctor").ok();
    assert_eq!(place.world.remote().git("for-each-ref"), refs);
}

#[test]
fn the_variable_of_the_trial_lets_no_push_through() {
    let place = World::new().published_project("first");
    place
        .sh("GIT_RECEIPT_HOOK_TRIAL=~/heard git push origin HEAD:topic")
        .fails()
        .says("refused as a trial");
}

#[test]
fn the_servers_hook_is_tried_too() {
    let server = World::new().published_project("first").world.remote();
    server
        .receipt("doctor")
        .exits(1)
        .says("next: git receipt init");
    server.write_script("hooks/pre-receive", "git receipt hook pre-receive || true");
    server
        .receipt("doctor")
        .exits(1)
        .says("lets a push through");
    server.write_script("hooks/pre-receive", "touch ran");
    server
        .sh("git receipt init && git receipt doctor && test ! -e ran")
        .ok();
    server
        .sh("chmod -x hooks/pre-receive; git receipt doctor")
        .exits(1);
    server.sh("git receipt init && git receipt doctor").ok();
}

#[test]
fn a_colocated_jj_repository_is_told_that_its_push_is_not_gated() {
    let place = World::new().published_project("first");
    place.write(".jj/.gitignore", "/*\n");
    place
        .receipt("doctor")
        .exits(1)
        .says("`jj git push` runs no hook")
        .says("next: push with `git push`");
    place
        .receipt("init")
        .ok()
        .says("`jj git push` runs no hook");
}

#[test]
fn both_hooks_find_the_program_on_a_path_that_lacks_it() {
    let world = World::new();
    let place = world.published_project("first");
    world.remote().receipt("init").ok();
    let desktop = place.with_env("PATH", world.path("programs"));
    desktop.sh("command -v git-receipt").fails();
    commit_unproven(&place);
    desktop
        .sh("git push")
        .fails()
        .says("main is protected")
        .never_says("remote:");
    desktop
        .sh("git push --no-verify")
        .fails()
        .says("remote: refused: main is protected");
    place.receipt("run").ok();
    desktop.sh("git push").ok().says("Sent 1 new receipt");

    place.git("config receipt.path /moved && git receipt init");
    desktop.git("push origin HEAD:topic");
}
