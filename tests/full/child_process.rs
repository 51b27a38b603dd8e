//! The command as a child, where it takes an outside tool to set the scene.

use crate::support::World;
use crate::support::helpers::child_process::assert_family_is_gone;

#[test]
fn a_kill_is_unavailable_and_a_crash_refutes() {
    let place = World::new().project("first");
    place.verdict(
        "run -- sh -c 'sleep 300 & echo $! > pid.local; kill -KILL $$'",
        "UNAVAILABLE",
        &["killed"],
    );
    assert_family_is_gone(&place);
    for signal in ["SEGV", "ABRT", "BUS", "ILL", "FPE"] {
        place.verdict(
            &format!("run -- sh -c 'ulimit -c 0; kill -{signal} $$'"),
            "UNPROVEN",
            &["crashed"],
        );
    }
    place.verdict("run -- sh -c 'exit 139'", "UNPROVEN", &["crashed"]);
    place.verdict("run -- sh -c 'exit 137'", "UNAVAILABLE", &["killed"]);
    place.verdict("run -- perl -e 'exit 137'", "UNPROVEN", &["exit-nonzero"]);
}

#[test]
fn a_missing_command_is_unavailable_however_it_is_called() {
    let place = World::new().project("first");
    place.write("Makefile", "test:\n\tno-such-tool\n");
    for command in [
        "no-such-tool",
        "sh -c no-such-tool",
        "./answer.txt",
        "make test",
    ] {
        place.verdict(
            &format!("run -- {command}"),
            "UNAVAILABLE",
            &["command-not-found"],
        );
    }
    place.verdict(
        "run -- sh -c 'sh test.sh; no-such-tool'",
        "UNPROVEN",
        &["exit-nonzero"],
    );
}

#[test]
fn a_flood_of_output_keeps_its_head_and_tail_in_flat_memory() {
    let place = World::new().project("first");
    place.write(
        "flood.local",
        "printf 'first\\377\\n'; head -c 100000000 /dev/zero | tr '\\0' x; printf '\\nlast'",
    );
    let measure = "import resource, subprocess as s; s.run('git-receipt run --expect exit -- sh flood.local'.split(), stdout=s.DEVNULL, check=True); \
                   print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
    let peak_kib: u64 = place
        .sh(&format!("python3 -c \"{measure}\""))
        .ok()
        .stdout
        .trim()
        .parse()
        .unwrap();
    assert!(peak_kib < 64 << 10, "{peak_kib} KiB");
    let cut = place.last_receipt()["output_cut"].as_u64().unwrap();
    assert_eq!(cut, 100_000_012 - (8 << 20));
    let log = place.receipt("show --output").ok().stdout;
    assert!(
        log.starts_with("first\u{fffd}\nxxx")
            && log.ends_with("x\nlast")
            && log.contains(&format!("{cut} bytes of output cut"))
    );
}

#[test]
fn on_a_terminal_the_command_has_one_too() {
    let place = World::new().project("first");
    let command = "git receipt run --expect exit -- sh -c 'test -t 1 && test -t 2'";
    place
        .with_env("TERM", "xterm")
        .sh(&format!("script -qec \"{command}\" /dev/null"))
        .ok()
        .says("\u{1b}[32mPROVEN");
    place
        .with_env("TERM", "xterm")
        .with_env("NO_COLOR", "1")
        .sh(&format!("script -qec \"{command}\" /dev/null"))
        .ok()
        .never_says("\u{1b}");
    place.sh(command).exits(1);
    place
        .sh("script -qec \"git receipt run --expect exit -- sh -c 'read answer < /dev/tty'\" /dev/null")
        .fails()
        .says("/dev/tty");
}

#[test]
fn a_full_disk_is_an_error_and_leaves_the_store_sound() {
    let place = World::new().project("first");
    let script = "cp -r . /mnt/p && cd /mnt/p && git receipt run >/dev/null
        git receipt run --expect exit -- sh -c \"cat /dev/zero > /mnt/filler; true\"; echo exit $?
        rm /mnt/filler; git receipt run >/dev/null && git fsck --strict 2>&1 && git receipt check && echo sound";
    let ran = place.sh(&format!(
        "bwrap --dev-bind / / --size 2000000 --tmpfs /mnt sh -c '{script}'"
    ));
    ran.ok()
        .says("exit 2")
        .says("free some disk space")
        .says("sound");
}
