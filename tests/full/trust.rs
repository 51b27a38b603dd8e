//! Keys from stock minisign and ssh-keygen.

use crate::support::{Place, World, eventually};
use std::process::Stdio;

/// The key signs, is trusted under `--policy` through `public`, and is recognised as the user's
/// own.
#[track_caller]
fn assert_key_works(place: &Place, public: &str) {
    place.receipt(&format!("key trust theirs {public}")).ok();
    place.commit("Trust");
    place.verdict("run", "PROVEN", &[]);
    let reader = place.with_env("GIT_RECEIPT_KEY", "/none");
    assert!(
        reader
            .receipt("show")
            .ok()
            .stdout
            .contains(&format!("theirs · {}", place.key()))
    );
    reader.verdict("check --policy HEAD", "PROVEN", &[]);
}

#[test]
fn a_plain_key_from_the_minisign_tool_works() {
    let place = World::new().project("first");
    place
        .sh("minisign -G -W -s ~/c.key -p ~/c.pub && git config receipt.key '~/c.key'")
        .ok();
    assert_key_works(&place, "~/c.pub");
}

#[test]
fn minisign_keys_with_a_passphrase_or_an_empty_one_work_and_never_hang() {
    let place = World::new().project("first");
    place.sh("printf '\\n\\n' | minisign -G -s ~/empty.key -p ~/empty.pub && printf 'sesame\\nsesame\\n' | minisign -G -s ~/locked.key -p ~/elsewhere.pub").ok();
    assert_key_works(
        &place.with_env("GIT_RECEIPT_KEY", place.home.join("empty.key")),
        "~/empty.pub",
    );

    let locked = place.with_env("GIT_RECEIPT_KEY", place.home.join("locked.key"));
    locked.receipt("run").refuses("passphrase");
    locked.with_env("GIT_RECEIPT_PASSPHRASE", "sesame").verdict(
        "run --expect exit -- sh -c '! env | grep sesame'",
        "PROVEN",
        &[],
    );
    locked.receipt("show").ok().says("trusted only here");
    assert!(
        place
            .read(place.home.join("elsewhere.pub"))
            .contains(&locked.key())
    );
}

#[test]
fn ssh_keys_work_from_a_file_and_stock_ssh_keygen_checks_them() {
    for kind in ["ed25519", "ecdsa", "rsa -b 2048"] {
        let place = World::new().project("first");
        place.sh(&format!("ssh-keygen -q -t {kind} -N '' -f ~/id && git config receipt.key ~/id && ssh-keygen -q -t ed25519 -N '' -f ~/other")).ok();
        place.sh("{ echo '# Who may sign'; echo \"x,theirs namespaces=\\\"git,git-receipt\\\" $(cat ~/id.pub)\"; echo \"other $(cat ~/other.pub)\"; } > ~/allowed").ok();
        assert_key_works(&place, "~/allowed");
        assert_eq!(
            place.read(".receipts.toml").matches("[[signer]]").count(),
            2
        );

        let mut line = place.store_lines(&place.head_tree())[0].clone();
        place.write(place.home.join("bytes"), line["receipt"].as_str().unwrap());
        place.write(
            place.home.join("signature"),
            line["signature"].as_str().unwrap(),
        );
        place.sh("ssh-keygen -Y verify -n git-receipt -f ~/allowed -I theirs -s ~/signature < ~/bytes").ok();

        line["signature"] = place
            .sh("ssh-keygen -Y sign -n git -f ~/id < ~/bytes")
            .ok()
            .stdout
            .into();
        // The real pass would otherwise count from the ledger.
        place.sh("rm -f .git/receipts/ledger.*").ok();
        place.overwrite_note(&place.head_tree(), "true");
        place.plant(&place.head_tree(), &line.to_string());
        place.verdict("check", "UNPROVEN", &["bad-signature"]);
    }
}

#[test]
fn a_protected_ssh_key_works_through_the_agent_and_never_hangs_without() {
    let world = World::new();
    let place = world
        .project("first")
        .with_env("SSH_AUTH_SOCK", world.path("agent"));
    place
        .sh("ssh-keygen -q -t ed25519 -N sesame -f ~/id && git config receipt.key ~/id.pub")
        .ok();
    place
        .with_env("GIT_RECEIPT_KEY", place.home.join("id"))
        .receipt("run -- touch ran")
        .refuses("ssh-add");
    assert!(!place.exists("ran"));

    let mut agent = place
        .command("ssh-agent")
        .args(["-D", "-a"])
        .arg(world.path("agent"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let outcome = std::panic::catch_unwind(|| {
        eventually("the agent listens", || world.path("agent").exists());
        place.write_script(place.home.join("askpass"), "echo sesame");
        place
            .sh("SSH_ASKPASS=~/askpass SSH_ASKPASS_REQUIRE=force ssh-add ~/id")
            .ok();
        assert_key_works(&place, "\"$(cat ~/id.pub)\"");
    });
    agent.kill().unwrap();
    agent.wait().unwrap();
    outcome.unwrap();
    place
        .receipt("key trust leak ~/id")
        .refuses("never a secret key");
}
