//! Set-ups in which a gate could be open without a word, and refusals that a fetch settles.

use crate::support::helpers::gates::{assert_gate_works, commit_unproven};
use crate::support::{Place, World};

const UNPROTECT: &str = "printf '[push]\\nprotect = []\\n' >> .receipts.toml; git commit -qam Open";

#[test]
fn a_server_whose_head_names_no_branch_lets_no_push_bring_its_own_policy() {
    let world = World::new();
    let (place, server) = (world.published_project("first"), world.remote());
    server.git("symbolic-ref HEAD refs/heads/master");
    let cure = "git symbolic-ref HEAD refs/heads/main";
    server.receipt("init").ok().says(cure);
    server.receipt("doctor").exits(1).says(cure);

    place.sh(UNPROTECT).ok();
    for refspec in ["main", "main:master", ":main", "main:refs/tags/v1"] {
        place
            .sh(&format!("git push --no-verify origin {refspec}"))
            .fails()
            .says(cure);
    }
    place.sh("git receipt run && git receipt push").ok();

    commit_unproven(&place);
    for fix in [
        "git config receipt.policy main",
        &format!("git config --unset receipt.policy; {cure}"),
    ] {
        server.sh(fix).ok();
        place
            .sh("git push --no-verify")
            .fails()
            .says("main is protected");
    }
    server.receipt("doctor").ok().says("1 required check");
}

#[test]
fn a_clone_that_cannot_learn_the_default_branch_refuses_and_says_how_to_name_it() {
    let world = World::new();
    let place = world.published_project("first");
    world
        .remote()
        .git("branch trunk main && git update-ref -d refs/heads/main");
    place
        .sh("git fetch -q --prune; git remote set-head origin -d")
        .ok();
    commit_unproven(&place);

    let cure = "git remote set-head origin BRANCH";
    place.sh("git push origin HEAD:trunk").fails().says(cure);
    place.receipt("fetch").ok().says(cure);
    place.receipt("doctor").exits(1).says("git remote set-head");
    place.git("remote set-head origin trunk");
    place.receipt("doctor").ok();
    place
        .sh("git push origin HEAD:trunk")
        .fails()
        .says("no-receipt");
    place.git("push origin HEAD:topic");
}

#[test]
fn the_servers_doctor_reads_the_policy() {
    let world = World::new();
    let (place, server) = (world.published_project("first"), world.remote());
    place
        .sh("git init -q --bare ~/empty && cd ~/empty && git receipt init && git receipt doctor")
        .ok()
        .says("none yet");
    for (edit, fault) in [
        ("echo bogus = 1 >> .receipts.toml", "unknown key `bogus`"),
        ("rm .receipts.toml", "main has no .receipts.toml"),
    ] {
        place
            .sh(&format!(
                "{edit}; git commit -qam Policy; git push --no-verify"
            ))
            .ok();
        server
            .sh("git receipt init && git receipt doctor")
            .exits(1)
            .says(fault);
        server.receipt("init --undo").ok();
    }
}

#[test]
fn an_unreadable_policy_leaves_protected_what_was_protected() {
    for spoil in [
        "echo 'zzz =' >> .receipts.toml",
        "printf 'version = 999\\nnew = 1' > .receipts.toml",
    ] {
        let place = World::new().published_project("first");
        let push = "[push]\nprotect = ['release/*']\nprotect_tags = ['v*']\n";
        place.write(".receipts.toml", place.read(".receipts.toml") + push);
        place
            .sh(&format!(
                "git commit -qam Protect; {spoil}; git commit -qam Spoil; git push --no-verify"
            ))
            .ok();
        commit_unproven(&place);
        place.git("tag -am One v1");
        for refspec in [
            "main",
            "v1",
            "HEAD:release/1",
            "HEAD~2:refs/tags/v0",
            "HEAD^{tree}:refs/tags/v2",
        ] {
            place
                .sh(&format!("git push origin {refspec}"))
                .fails()
                .says("policy");
        }
        place.git("push origin HEAD:topic HEAD:refs/tags/nightly");
    }
}

#[test]
fn a_call_in_a_comment_is_no_gate() {
    for line in [
        "# git receipt hook pre-push \"$@\"",
        "true # git receipt hook pre-push",
    ] {
        let place = World::new().published_project("first");
        place.write_script(".git/hooks/pre-push", &format!("{line}\ntouch ~/deployed"));
        place
            .receipt("doctor")
            .exits(1)
            .says("does not call git-receipt");
        place
            .sh("git receipt init && git receipt doctor")
            .ok()
            .says("runs first");
        assert!(!place.exists(place.home.join("deployed")));
        assert_gate_works(&place);
    }
    let place = World::new().published_project("first");
    place.write_script(
        ".git/hooks/pre-push",
        "[ $# = 2 ] && git receipt hook pre-push \"$@\" # The gate.",
    );
    place.receipt("init").ok().never_says("installed");
}

#[test]
fn a_hooks_path_that_is_no_folder_must_be_unset() {
    let place = World::new().published_project("first");
    for value in ["''", "/dev/null", "test.sh/hooks"] {
        place.git(&format!("config core.hooksPath {value}"));
        for (words, code) in [
            ("doctor", 1),
            ("init", 0),
            ("init --shared-hooks", 0),
            ("run", 0),
        ] {
            place
                .receipt(words)
                .exits(code)
                .says("unset core.hooksPath")
                .never_says("--shared-hooks");
        }
    }
    place.git("config --unset core.hooksPath");
    assert_gate_works(&place);
}

#[test]
fn a_worktree_without_the_gate_is_reported() {
    let place = World::new().published_project("first");
    place
        .sh("git worktree add -q ../side; git worktree add -q ../gone; rm -r ../gone")
        .ok();
    place
        .receipt("doctor")
        .ok()
        .never_says("only from a checkout");
    place.git("config core.hooksPath githooks");
    place
        .receipt("init --shared-hooks")
        .ok()
        .says("side is not checked");
    place
        .receipt("doctor")
        .exits(1)
        .says("only from a checkout that has githooks/pre-push")
        .says("there, run: git receipt init --shared-hooks");
    place.in_dir("../side").receipt("init --shared-hooks").ok();
    place.receipt("doctor").ok();
}

/// The tip is unproven here, and its receipt is on the remote.
fn project_that_lacks_a_receipt(world: &World) -> Place {
    let place = world.published_project("first");
    commit_unproven(&place);
    place.sh("git push origin HEAD:topic && git clone -q -b topic \"$(git remote get-url origin)\" ../other").ok();
    place
        .in_dir("../other")
        .sh("git receipt run && git receipt push")
        .ok();
    place
}

#[test]
fn the_hook_fetches_receipts_before_it_refuses() {
    let place = project_that_lacks_a_receipt(&World::new());
    place
        .sh("git push origin HEAD:topic-2")
        .ok()
        .says("UNPROVEN");
    place.sh("git push").ok().never_says("refused");
}

#[test]
fn a_remote_that_is_not_shared_with_or_fails_to_answer_changes_nothing() {
    let place = project_that_lacks_a_receipt(&World::new());
    place.sh("git clone -q --mirror \"$(git remote get-url origin)\" ../fork && git push ../fork main").fails().says("no-receipt");
    place.git("config remote.origin.uploadpack false");
    place
        .sh("git push")
        .fails()
        .says("no-receipt")
        .never_says("could not");
}
