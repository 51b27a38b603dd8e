//! `key trust` reads an `allowed_signers` file as ssh-keygen does, and SSH keys find their own
//! public half.

use crate::support::{Place, World};

/// A project with a receipt by the SSH key `~/id`, and that key's public half.
fn signed_project() -> (Place, String) {
    let place = World::new().project("first");
    place.sh("ssh-keygen -q -t ed25519 -N '' -C '' -f ~/id && echo hello > ~/text && ssh-keygen -Y sign -n git-receipt -f ~/id ~/text").ok();
    let key = place
        .with_env("GIT_RECEIPT_KEY", place.home.join("id"))
        .key();
    (place, key)
}

fn write_allowed(place: &Place, lines: &str) {
    place.git("checkout -q .receipts.toml");
    place.write(place.home.join("allowed"), format!("{lines}\n"));
}

#[test]
fn a_key_counts_exactly_when_ssh_keygen_accepts_its_signature() {
    let (place, key) = signed_project();
    place
        .with_env("GIT_RECEIPT_KEY", place.home.join("id"))
        .receipt("run")
        .ok();
    let verify = "ssh-keygen -Y verify -n git-receipt -f ~/allowed -I dev@example.com -s ~/text.sig < ~/text";

    for (start, is_accepted) in [
        ("dev@example.com", true),
        ("other@example.com", false),
        ("DEV@example.com", false),
        ("*@example.com", true),
        ("d?v@example.*", true),
        ("[d]ev@example.com", false),
        ("*@example.com,!dev@*", false),
        ("!other@example.com", false),
        (r#""a person,dev@example.com""#, true),
        (r#"* namespaces="git""#, false),
        (r#"* NAMESPACES="file, x,git*""#, true),
        (r#"* namespaces="*,!git-receipt""#, false),
        ("* namespaces=git-receipt", false),
        ("* cert-authority", false),
        ("* restrict", false),
        (r#"* valid-before="20200101""#, false),
        (r#"* valid-after="20900101Z""#, false),
        (
            r#"* valid-after="202001011200",valid-before="20900101120000Z""#,
            true,
        ),
        (r#"* valid-after="20200101",valid-after="20200102""#, false),
        (r#"* valid-before="2090-01-01""#, false),
        ("# dev@example.com", false),
    ] {
        write_allowed(&place, &format!("{start} {key} not a cert-authority"));
        assert_eq!(
            place.sh(verify).stdout.contains("Good"),
            is_accepted,
            "ssh-keygen: {start}"
        );

        place.receipt("key trust dev@example.com ~/allowed");
        let policy = place.git("stash create");
        let checked = place.receipt(&format!(
            "--json check HEAD --policy {}",
            if policy.is_empty() { "HEAD" } else { &policy }
        ));
        assert_eq!(
            checked.json()["verdict"] == "PROVEN",
            is_accepted,
            "{start}: {checked}"
        );
    }
}

#[test]
fn limits_in_time_are_copied_and_a_key_that_has_them_can_be_retired() {
    let (place, key) = signed_project();
    let place = place.with_env("TZ", "EST5EDT,M3.2.0,M11.1.0");
    write_allowed(
        &place,
        &format!(
            "dev valid-after=\"20200101\",valid-before=\"20300101Z\" {key}\ndev valid-after=\"20290101\",valid-before=\"20901231235959Z\" {key}"
        ),
    );
    place
        .receipt("key trust dev ~/allowed")
        .ok()
        .says("Listed 1 key");
    place
        .sh("cat .receipts.toml")
        .says("valid_from = \"2020-01-01T05:00:00.000Z\"")
        .says("valid_until = \"2091-01-01T00:00:00.000Z\"");
    place
        .receipt("key trust dev ~/allowed")
        .ok()
        .says("says so already");
    place
        .receipt("key trust dev ~/id.pub")
        .ok()
        .says("other limits in time");

    place
        .receipt("key revoke dev --from-now")
        .ok()
        .says("Retired 1 key");
    place.sh("cat .receipts.toml").never_says("2091");
    place
        .receipt("key trust dev ~/allowed")
        .refuses("revoked or retired");
}

#[test]
fn what_is_left_out_is_explained() {
    let (place, key) = signed_project();
    write_allowed(&place, &format!("lead@example.com {key}"));
    place
        .receipt("key trust dev ~/allowed")
        .refuses("no principal matches dev; there are lead@example.com");
    write_allowed(&place, &format!("dev namespaces=\"git\" {key}"));
    place
        .receipt("key trust dev ~/allowed")
        .refuses("leaves out git-receipt");
    assert_eq!(place.git("status --porcelain"), "");

    write_allowed(
        &place,
        &format!(
            "* cert-authority {key}\ndev valid-before=\"20200101Z\" {key}\ndev valid-after=\"20220101\" {key}"
        ),
    );
    place
        .receipt("key trust dev ~/allowed")
        .ok()
        .says("line 1 is a certificate authority")
        .says("line 3 gives a key a second period")
        .says("expired at 2020-01-01");
}

#[test]
fn a_key_with_a_dot_in_its_name_takes_its_own_public_file() {
    let (place, other) = signed_project();
    place.sh("ssh-keygen -q -t ecdsa -m PEM -N '' -C '' -f ~/id.work && git config receipt.key ~/id.work").ok();
    assert_eq!(
        place.key(),
        place.read(place.home.join("id.work.pub")).trim()
    );
    place.verdict("run", "PROVEN", &[]);

    place.sh("rm ~/id.work.pub").ok();
    place
        .receipt("key show")
        .refuses("ssh-keygen -y")
        .never_says(&other);
}
