//! The main job, end to end, with a real sshd and stock minisign.

use crate::support::{Sshd, World};

#[test]
fn two_clones_a_remote_and_a_host_tell_one_story() {
    let world = World::new();
    let (first, host) = (
        world.published_project("first"),
        Sshd::start(&world, "ci-box"),
    );
    host.admit(&first);

    first.write("answer.txt", "42, still\n");
    first.write("tests/new.sh", "true\n");
    let run = first
        .receipt("run")
        .ok()
        .says("ok 3 - tests/new.sh")
        .says("PROVEN  test   sh test.sh · exit 0 · 3 passed");
    run.says("no files touched")
        .says("(HEAD + 2 uncommitted files)")
        .says("1 more test than on commit");
    let original = first.receipt_ids()[0].clone();

    let replay =
        first.verdict("verify --host ci-box", "PROVEN", &[])["checks"][0]["replays"][0].clone();
    assert_eq!(
        (&replay["host"], &replay["outcome"]),
        (&"ci-box".into(), &"match".into())
    );
    let replayed = first.last_receipt();
    assert_eq!(
        (&replayed["signer"], &replayed["replay_of"]),
        (&host.account.key().into(), &original.as_str().into())
    );
    assert_ne!(host.account.key(), first.key());

    first.commit("Fix");
    first.verdict("check HEAD", "PROVEN", &[]);
    first
        .receipt("verify --host ci-box")
        .ok()
        .says("PROVEN  test   match on ci-box · same tree, exit 0, same 3 test outcomes");
    first
        .sh("git push")
        .ok()
        .says("Sent 3 new receipts to origin.");
    first.sh("git log -1").ok().says(&format!(
        "receipt {} test: sh test.sh · exit 0 · 3 passed",
        &original[7..19]
    ));

    let second = world.clone_as("second");
    second.verdict("check", "UNPROVEN", &["no-receipt"]);
    second
        .receipt("init")
        .ok()
        .says("fetched 4 new receipts from origin");
    second.verdict("check HEAD", "PROVEN", &[]);
    second.verdict("verify HEAD --local", "PROVEN", &[]);
    second
        .receipt("push")
        .ok()
        .says("Sent 1 new receipt to origin.");
    first.git("fetch");
    assert_eq!(first.receipt_ids(), second.receipt_ids());
    assert_eq!(first.receipt_ids().len(), 5);
    for place in [&first, &second, &world.remote()] {
        place.git("fsck --strict");
    }
    assert_eq!(first.sh("ls -A $TMPDIR").stdout, "");
}

#[test]
fn stock_minisign_and_sha256sum_accept_the_stored_bytes() {
    let project = World::new().project("first");
    project.receipt("run --claim 'naïve “quotes”'").ok();
    let line = &project.store_lines(&project.head_tree())[0];
    let outside = project.in_dir(&project.home);
    outside.write("receipt.json", line["receipt"].as_str().unwrap());
    outside.write("receipt.json.minisig", line["signature"].as_str().unwrap());
    let verify = format!("minisign -V -m receipt.json -P {}", project.key());
    outside.sh(&verify).ok();
    assert_eq!(
        format!(
            "sha256:{}",
            &outside.sh("sha256sum receipt.json").stdout[..64]
        ),
        line["id"]
    );
    outside
        .sh(&format!("echo >> receipt.json; {verify}"))
        .fails();
}
