//! `audit` with stock minisign, with SSH keys, and on a terminal.

use crate::support::World;
use crate::support::helpers::auditing::{audit, counts, with_three_runs};
use serde_json::json;

#[test]
fn a_newer_format_and_keys_that_are_not_trusted_are_unverifiable() {
    let world = World::new();
    let place = world.project("first");
    place.receipt("run").ok();
    let mut receipt = place.last_receipt();
    place.plant(
        &place.head_tree(),
        &world.repo("stranger").sign_by_hand(receipt.clone()),
    );
    (receipt["format"], receipt["tests"]) = (json!(2), json!("another shape"));
    place.plant(&place.head_tree(), &place.sign_by_hand(receipt));
    assert_eq!(
        counts(&audit(&place, 3, &["unknown-format", "untrusted-signer"])),
        [1, 2, 0]
    );
    place
        .receipt("audit")
        .exits(3)
        .says("format 2")
        .says("does not list")
        .says("verified 1 · unverifiable 2 · failed 0");

    let policy = place.read(".receipts.toml");
    for (key, verified) in [
        ("valid_until = \"2999-01-01\"", 1),
        ("valid_until = \"2001-01-01\"", 0),
        ("revoked = true", 0),
    ] {
        place.write(".receipts.toml", format!("{policy}{key}\n"));
        place.commit("Change the key");
        assert_eq!(
            counts(&place.receipt("audit --policy HEAD --json").exits(3).json()),
            [verified, 3 - verified, 0]
        );
    }
}

#[test]
fn a_signature_is_checked_once_however_many_copies_there_are() {
    let place = World::new().published_project("first");
    place
        .sh("ssh-keygen -q -t ed25519 -N '' -f ~/ssh-key && git config receipt.key ~/ssh-key")
        .ok();
    place
        .sh("touch untracked && git receipt run && git receipt push && git receipt run")
        .ok();
    let real = place.sh("command -v ssh-keygen").ok().stdout;
    place.write_script(
        place.home.join("bin/ssh-keygen"),
        &format!("echo >> ~/calls; exec {} \"$@\"", real.trim()),
    );
    place
        .sh("PATH=~/bin:$PATH git receipt audit")
        .ok()
        .says("verified 3 ");
    assert_eq!(place.read(place.home.join("calls")).len(), 2);
}

#[test]
fn a_terminal_gets_a_progress_bar_and_a_pipe_does_not() {
    let place = with_three_runs(World::new().project("first"));
    let on_terminal = "python3 -c 'import pty; pty.spawn([\"git\", \"receipt\", \"audit\"])'";
    place
        .with_env("TERM", "xterm")
        .sh(on_terminal)
        .ok()
        .says("0%")
        .says("verified 3");
    assert_eq!(place.receipt("audit").ok().stderr, "");
}
