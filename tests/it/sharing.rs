//! Receipts travel with push and fetch, and none is ever lost.

use crate::support::World;
use crate::support::helpers::sharing::{ids, member};

#[test]
fn two_clones_record_on_one_commit_and_both_receipts_get_everywhere() {
    let world = World::new();
    let (first, second) = (world.published_project("first"), member(&world, "second"));
    for place in [&first, &second] {
        place
            .sh("git receipt run && git receipt run && git push")
            .ok()
            .says("Sent 2 new receipts");
    }
    first.git("fetch");
    assert_eq!(
        (ids(&first).len(), ids(&first), ids(&second)),
        (5, ids(&second), ids(&world.remote()))
    );
    // The five runs have one result.
    assert_eq!(second.git("log -1").matches("receipt ").count(), 1);
    second.sh("git receipt run && git receipt run").ok();
    assert_eq!(
        second.git("rev-list --count refs/receipts-remote/origin@push/store..refs/receipts/store"),
        "1"
    );
}

#[test]
fn a_clone_that_never_fetched_erases_nothing() {
    let world = World::new();
    let before = ids(&world.published_project("first"));
    world
        .clone_as("second")
        .sh("git receipt run && git receipt push")
        .ok()
        .says("Sent 1 new receipt");
    let after = ids(&world.remote());
    assert!(after.is_superset(&before) && after.len() == 2);
}

#[test]
fn pruning_forcing_and_an_empty_remote_harm_nothing() {
    let world = World::new();
    let place = world.project("first");
    world.remote().git("init -q --bare");
    place
        .sh(&format!(
            "git remote add origin {} && git push -q --no-verify -u origin main && git receipt init",
            world.remote().dir.display()
        ))
        .ok();
    let pull = place.sh("git pull -q && git log -1 >/dev/null").ok();
    assert_eq!(pull.stderr, "");
    place
        .sh("git receipt run && git fetch --prune --force && git gc -q --prune=now")
        .ok();
    place.verdict("check", "PROVEN", &[]);
}

#[test]
fn a_remote_added_after_init_gets_receipts_and_a_refspec() {
    let world = World::new();
    let place = world.project("first");
    world.remote().git("init -q --bare");
    place
        .sh(&format!(
            "git receipt run && git remote add origin {} && git push -u origin main",
            world.remote().dir.display()
        ))
        .ok()
        .says("Sent 1 new");
    place.receipt("doctor").ok();
}

#[test]
fn the_next_push_puts_back_what_a_mirror_push_removed() {
    let world = World::new();
    let first = world.published_project("first");
    world.clone_as("second").git("push -q --mirror");
    assert!(ids(&world.remote()).is_empty());
    first.git("push");
    assert_eq!(ids(&world.remote()), ids(&first));
    first.sh("git receipt run && git push --mirror").ok();
    assert_eq!(ids(&world.remote()).len(), 2);
}

#[test]
fn a_server_that_refuses_receipts_still_gets_the_code() {
    let world = World::new();
    let place = world.published_project("first");
    world.remote().write_script(
        "hooks/update",
        "case $1 in refs/receipts/*) echo not here; exit 1; esac",
    );
    let push = place
        .sh("echo more > more; git add -A; git commit -qm More; git receipt run && git push")
        .ok()
        .says("the receipts are kept");
    assert_eq!(push.stderr.matches("warning: ").count(), 1, "{push}");
    assert_eq!(
        world.remote().git("rev-parse main"),
        place.git("rev-parse HEAD")
    );
    place.receipt("push").refuses("git push failed: not here");
    assert_eq!((ids(&place).len(), ids(&world.remote()).len()), (2, 1));
}

#[test]
fn receipts_go_to_no_other_remote_unless_it_is_named() {
    let world = World::new();
    let (place, other) = (world.published_project("first"), world.person("other"));
    other.git("init -q --bare");
    place
        .sh(&format!(
            "git remote add other {0} && git push other main && git push {0} main:topic",
            other.dir.display()
        ))
        .ok();
    assert_eq!(other.git("for-each-ref refs/receipts"), "");
    place.receipt("push other").ok();
    assert_eq!(ids(&other), ids(&place));
}

#[test]
fn a_forks_receipts_are_taken_and_its_junk_is_not() {
    let world = World::new();
    let (place, fork) = (world.published_project("first"), member(&world, "fork"));
    fork.receipt("run").ok();
    fork.plant(&fork.head_tree(), "junk from the fork");
    place
        .in_dir("tests")
        .receipt("fetch ../../../fork/project")
        .ok()
        .says("Fetched 1 new receipt");
    place.receipt("push").ok();
    assert_eq!(ids(&world.remote()), ids(&fork));
    assert!(
        !world
            .remote()
            .git("log -p refs/receipts/store")
            .contains("junk")
    );
}

#[test]
fn evidence_is_private_until_shared_and_can_be_purged() {
    let world = World::new();
    let (first, second) = (world.published_project("first"), member(&world, "second"));
    first.sh("echo draft > unpushed; git add -A; git commit -qm Unpushed; echo 'echo never committed' > tests/new.sh; git receipt run; git receipt push").ok();
    let id = first.receipt_ids()[0].clone();
    second.git("fetch");
    second
        .receipt(&format!("show --output {id}"))
        .refuses("push --evidence");
    second.verdict(
        &format!("verify {id}"),
        "UNAVAILABLE",
        &["snapshot-missing"],
    );

    first
        .receipt(&format!("push --evidence {id}"))
        .refuses("is a receipt, not a remote");
    first
        .receipt(&format!("push --evidence --only {id}"))
        .ok()
        .says("the evidence of 1 run");
    world
        .remote()
        .sh(&format!(
            "git fsck --strict && git cat-file -e {}",
            first.git("rev-parse HEAD")
        ))
        .exits(1);
    second.verdict(&format!("verify {id}"), "PROVEN", &[]);
    member(&world, "third")
        .receipt(&format!("show --output {id}"))
        .ok()
        .says("never committed");
    assert_eq!(
        second.git("for-each-ref refs/receipt-evidence refs/receipts-incoming"),
        ""
    );

    first
        .receipt("push --evidence")
        .ok()
        .says("the evidence of 1 run");
    first
        .receipt(&format!("purge {id} --remote origin"))
        .ok()
        .says("Removed 1 evidence ref from origin");
    member(&world, "fourth")
        .receipt(&format!("show --output {id}"))
        .exits(2);
    first
        .sh(&format!("rm tests/new.sh; git receipt purge {id}"))
        .ok();
    first.receipt(&format!("show --output {id}")).exits(2);
    first.verdict(
        &format!("verify {id}"),
        "UNAVAILABLE",
        &["snapshot-missing"],
    );
    first
        .sh("git receipt purge --all && git receipt purge --all --remote origin")
        .ok();
    assert_eq!(
        (
            world.remote().git("for-each-ref refs/receipt-evidence"),
            first.receipt_ids().len()
        ),
        (String::new(), 2)
    );
}

#[test]
fn shared_evidence_that_is_not_what_was_signed_is_refused() {
    let world = World::new();
    let first = world.published_project("first");
    let digest = first.last_receipt()["evidence"].as_str().unwrap()[7..].to_owned();
    let tree = "$(printf '100644 blob %s\\toutput.log\\n' $(echo forged | git hash-object -w --stdin) | git mktree)";
    world.remote().git(&format!(
        "update-ref refs/receipt-evidence/{digest} $(git commit-tree -m Forged {tree})"
    ));
    member(&world, "second")
        .receipt("show --output")
        .refuses("is not here")
        .never_says("forged");
}

#[test]
fn a_crafted_notes_tree_is_skipped_quickly() {
    let world = World::new();
    let (first, remote) = (world.published_project("first"), world.remote());
    let bomb = r#"set -e; tree=$(printf '100644 blob %s\tx\n' $(echo x | git hash-object -w --stdin) | git mktree)
        for level in $(seq 12); do tree=$(for n in $(seq 0 255); do printf '040000 tree %s\t%02x\n' $tree $n; done | git mktree); done
        root=$({ git ls-tree refs/receipts/store; printf '040000 tree %s\tzz\n040000 tree %s\t%s\n' $tree $tree $1; } | git mktree)
        git update-ref refs/receipts/store $(git commit-tree -m Bomb -p refs/receipts/store $root)"#;
    remote
        .sh(&format!(
            "set -- {}; {bomb}",
            if first.head_tree().starts_with("00") {
                "01"
            } else {
                "00"
            }
        ))
        .ok();
    let second = member(&world, "second");
    second
        .receipt("log --all")
        .ok()
        .says("part of the store was skipped")
        .says("PROVEN");
    first
        .sh("echo more > more; git receipt run && git receipt push")
        .ok();
    assert_eq!(ids(&remote).len(), 2);
}

#[test]
fn a_renamed_remote_a_push_url_and_junk_notes_do_not_stop_receipts() {
    let world = World::new();
    let (place, fork) = (world.published_project("first"), world.person("fork"));
    let round = || {
        place
            .sh("date +%N > notes; git add -A; git commit -qm More; git receipt run && git push && git fetch")
            .ok()
            .says("new receipt")
    };
    place.git("remote rename origin upstream");
    round();
    world
        .remote()
        .git("update-ref refs/receipts/notes $(echo junk | git hash-object -w --stdin)");
    place.git("fetch");
    round();
    assert_eq!(ids(&world.remote()).len(), 3);

    fork.git("init -q --bare");
    place.git(&format!(
        "remote set-url --push upstream {}",
        fork.dir.display()
    ));
    round();
    round();
    assert_eq!(ids(&fork).len(), 5);
}
