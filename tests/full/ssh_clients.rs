//! The user's SSH program gets the options of its kind, and keeps its own time-outs.

use crate::support::helpers::replaying::replay;
use crate::support::{Place, Sshd, World};

fn proven_project() -> Place {
    let place = World::new().project("first");
    place.verdict("run", "PROVEN", &[]);
    place
}

#[test]
fn time_outs_in_the_ssh_config_are_kept_and_missing_ones_are_supplied() {
    let place = proven_project();
    let host = Sshd::start(&place.world, "ci-box");
    host.admit(&place);
    let config = place.home.join("ssh_config");
    let plain = place.read(&config);
    // The last call is the connection, so this leaves the settings that it had.
    place.write_script(
        place.home.join("login"),
        "ssh -G -F ~/ssh_config \"$@\" > ~/effective; exec ssh -F ~/ssh_config \"$@\"",
    );
    let place = place.with_env("GIT_SSH_COMMAND", "~/login");

    for (settings, connect, alive) in [
        ("", 20, 15),
        ("ConnectTimeout 90\n", 90, 15),
        ("ConnectTimeout 0\nServerAliveInterval 120\n", 0, 120),
    ] {
        place.write(&config, format!("{plain}{settings}"));
        replay(&place, "--host ci-box", "match", "PROVEN", &[]);
        place
            .sh("cat ~/effective")
            .says(&format!("connecttimeout {connect}\n"))
            .says(&format!("serveraliveinterval {alive}\n"))
            .says("batchmode yes");
    }
}

/// A program that knows no `-G`, notes its arguments, and runs the last of them on this machine.
fn with_client(place: &Place, name: &str) -> Place {
    let script = r#"test "$1" != -G || exit 1
        : > ~/arguments
        while [ $# -gt 1 ]; do printf '%s ' "$1" >> ~/arguments; shift; done
        exec sh -c "$1""#;
    place.write_script(place.home.join(name), script);
    place.with_env("GIT_SSH", place.home.join(name))
}

#[track_caller]
fn assert_arguments(place: &Place, host: &str, expected: &str) {
    replay(place, &format!("--host {host}"), "match", "PROVEN", &[]);
    assert_eq!(
        place.read(place.home.join("arguments")).trim_end(),
        expected
    );
}

#[test]
fn each_variant_gets_only_the_options_that_it_knows() {
    let place = proven_project();
    let with_port = "ssh://me@ci-box:2222";
    assert_arguments(
        &with_client(&place, "plink"),
        with_port,
        "-batch -P 2222 me@ci-box",
    );
    assert_arguments(
        &with_client(&place, "TortoisePlink.exe"),
        "ci-box",
        "-batch ci-box",
    );

    let place = with_client(&place, "tunnel");
    assert_arguments(&place, "me@ci-box", "me@ci-box");
    place
        .receipt(&format!("verify --host {with_port}"))
        .fails()
        .says("takes no port");
    place.receipt("verify --host=-x").fails().says("not a host");

    place.git("config ssh.variant putty");
    assert_arguments(&place, with_port, "-batch -P 2222 me@ci-box");
    assert_arguments(
        &place.with_env("GIT_SSH_VARIANT", "simple"),
        "ci-box",
        "ci-box",
    );
    place.git("config ssh.variant ssh");
    assert_arguments(
        &place,
        "ci-box",
        "-T -oConnectTimeout=20 -oServerAliveInterval=15 -oBatchMode=yes -- ci-box",
    );
}
