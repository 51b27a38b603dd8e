//! The command as a child: its input and output, its environment, and the ways that it can end.

use crate::support::{Place, Ran, World, eventually, is_alive, send_signal};

/// Starts a grandchild, notes its id in `pid.local`, and waits.
const FAMILY: &str = "sh -c 'sleep 300 & echo $! > pid.tmp.local; mv pid.tmp.local pid.local; wait'";

fn assert_family_is_gone(place: &Place) {
    let pid = place.read("pid.local");
    eventually("the grandchild is ended", || !is_alive(&pid));
}

#[test]
fn a_time_out_ends_the_whole_group_and_leaves_a_receipt() {
    let place = World::new().project("first");
    place.verdict(&format!("run --timeout 2s -- {FAMILY}"), "UNAVAILABLE", &["timeout"]);
    assert_family_is_gone(&place);
    place.verdict("run --timeout 500ms -- sh -c 'trap \"\" TERM; sleep 300'", "UNAVAILABLE", &["timeout"]);
    assert_eq!(place.last_receipt()["timed_out"], true);
}

#[test]
fn ctrl_c_ends_the_whole_group_and_leaves_a_receipt() {
    for signal in ["INT", "TERM", "HUP"] {
        let place = World::new().project("first");
        let child = place.spawn(&format!("--json run -- {FAMILY}"));
        eventually("the command starts", || place.exists("pid.local"));
        send_signal(signal, child.id());
        Ran::of(child).verdict("UNAVAILABLE", &["interrupted"]);
        assert_family_is_gone(&place);
        assert_eq!(place.receipt_ids().len(), 1);
    }
}

#[test]
fn a_kill_is_unavailable_and_a_crash_refutes() {
    let place = World::new().project("first");
    place.verdict("run -- sh -c 'sleep 300 & echo $! > pid.local; kill -KILL $$'", "UNAVAILABLE", &["killed"]);
    assert_family_is_gone(&place);
    for signal in ["SEGV", "ABRT", "BUS", "ILL", "FPE"] {
        place.verdict(&format!("run -- sh -c 'ulimit -c 0; kill -{signal} $$'"), "UNPROVEN", &["crashed"]);
    }
    place.verdict("run -- sh -c 'exit 139'", "UNPROVEN", &["crashed"]);
    place.verdict("run -- sh -c 'exit 137'", "UNAVAILABLE", &["killed"]);
    place.verdict("run -- perl -e 'exit 137'", "UNPROVEN", &["exit-nonzero"]);
}

#[test]
fn a_missing_command_is_unavailable_however_it_is_called() {
    let place = World::new().project("first");
    place.write("Makefile", "test:\n\tno-such-tool\n");
    for command in ["no-such-tool", "sh -c no-such-tool", "./answer.txt", "make test"] {
        place.verdict(&format!("run -- {command}"), "UNAVAILABLE", &["command-not-found"]);
    }
    place.verdict("run -- sh -c 'sh test.sh; no-such-tool'", "UNPROVEN", &["exit-nonzero"]);
}

#[test]
fn a_failure_before_a_hang_still_refutes() {
    let place = World::new().project("first");
    place.write("answer.txt", "41");
    place.write("tests/waits.sh", "sleep 300");
    place.verdict("run --timeout 3s", "UNPROVEN", &["tests-failed", "timeout"]);
}

#[test]
fn a_background_child_that_holds_the_output_is_not_waited_for() {
    let place = World::new().project("first");
    place.verdict("run --expect exit -- sh -c 'sleep 300 & echo $! > pid.local'", "PROVEN", &[]);
    assert!(is_alive(&place.read("pid.local")), "a server that the command meant to leave is left");
    send_signal("KILL", place.read("pid.local"));
    place.verdict("run --expect exit -- sh -c 'yes 2>&1 &' 2>/dev/null", "PROVEN", &[]);
}

#[test]
fn a_flood_of_output_keeps_its_head_and_tail_in_flat_memory() {
    let place = World::new().project("first");
    place.write("flood.local", "printf 'first\\377\\n'; head -c 100000000 /dev/zero | tr '\\0' x; printf '\\nlast'");
    let measure = "import resource, subprocess as s; s.run('git-receipt run --expect exit -- sh flood.local'.split(), stdout=s.DEVNULL, check=True); \
                   print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
    let peak_kib: u64 = place.sh(&format!("python3 -c \"{measure}\"")).ok().stdout.trim().parse().unwrap();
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
fn streams_stay_apart_and_json_has_standard_output_to_itself() {
    let place = World::new().project("first");
    let command = "run --expect exit -- sh -c 'printf to-out; echo to-err >&2'";
    let plain = place.receipt(command).ok();
    assert!(plain.stdout.starts_with("to-out\nPROVEN") && plain.stderr == "to-err\n", "{plain}");
    let json = place.receipt(&format!("--json {command}"));
    assert_eq!(json.stderr, "to-outto-err\n");
    json.verdict("PROVEN", &[]);
}

#[test]
fn on_a_terminal_the_command_has_one_too() {
    let place = World::new().project("first");
    let command = "git receipt run --expect exit -- sh -c 'test -t 1 && test -t 2'";
    place.with_env("TERM", "xterm").sh(&format!("script -qec \"{command}\" /dev/null")).ok().says("\u{1b}[32mPROVEN");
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
fn standard_input_is_empty_unless_asked_for() {
    let place = World::new().project("first");
    place.receipt_with_input("run --expect exit -- grep -q hello", "hello\n").exits(1);
    place.receipt_with_input("run --stdin --expect exit -- grep -q hello", "hello\n").ok();
}

#[test]
fn the_variables_of_a_hook_are_not_passed_on() {
    let place = World::new().project("first");
    place.write_script(".git/hooks/pre-commit", "git receipt run --expect exit -- sh -c '! env | grep -E \"^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|CONFIG_PARAMETERS)=\"'");
    place.write("answer.txt", "42 again");
    place.with_env("GIT_DIR", place.dir.join(".git")).sh("git -c some.setting=1 commit -qam Again").ok().says("PROVEN");
    assert_eq!(place.last_receipt()["workspace_before"], place.head_tree());
}

#[test]
fn a_closed_or_full_output_is_an_error_and_the_run_is_still_recorded() {
    let place = World::new().project("first");
    place
        .sh("{ git receipt run --expect exit -- seq 200000; echo exit $? >&2; } | head -1")
        .says("exit 2")
        .says("recorded all the same");
    place.receipt("run > /dev/full").refuses("No space left");
    place.verdict("check", "PROVEN", &[]);
    assert_eq!(place.receipt_ids().len(), 2);
    place.sh("git receipt show --output \"$(git receipt log --json | grep -o 'id\":\"sha256:[0-9a-f]*' | tail -1 | cut -c6-)\" | head -1").ok().never_says("error");
}

#[test]
fn a_full_disk_is_an_error_and_leaves_the_store_sound() {
    let place = World::new().project("first");
    let script = "cp -r . /mnt/p && cd /mnt/p && git receipt run >/dev/null
        git receipt run --expect exit -- sh -c \"cat /dev/zero > /mnt/filler; true\"; echo exit $?
        rm /mnt/filler; git receipt run >/dev/null && git fsck --strict 2>&1 && git receipt check && echo sound";
    let ran = place.sh(&format!("bwrap --dev-bind / / --size 2000000 --tmpfs /mnt sh -c '{script}'"));
    ran.ok().says("exit 2").says("free some disk space").says("sound");
}

#[test]
fn under_nohup_a_hang_up_ends_nothing() {
    let place = World::new().project("first");
    place.sh("nohup git-receipt run --expect exit -- sh -c 'kill -HUP $PPID; sleep 0.3'").ok();
}

#[test]
fn a_time_out_holds_while_nobody_reads_the_output() {
    let place = World::new().project("first");
    let command = "git receipt run --timeout 1s -- sh -c 'echo $$ > pid.local; exec yes'";
    let reader =
        "until [ -s pid.local ] && ! ps -o stat= -p $(cat pid.local) | grep -qv Z; do sleep 0.1; done; tail -4";
    place.sh(&format!("{command} | timeout 60 sh -c '{reader}'")).ok().says("timeout: ");
}

#[test]
fn a_command_too_long_for_a_receipt_is_not_run() {
    let place = World::new().project("first");
    place.receipt("run -- touch ran $(seq -f 'some/long/path/%g' 7000)").refuses("nothing was run");
    assert!(!place.exists("ran"));
}
