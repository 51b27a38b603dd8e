//! The command as a child: its input and output, its environment, and the ways that it can end.

use crate::support::helpers::child_process::assert_family_is_gone;
use crate::support::{Ran, World, eventually, is_alive, send_signal};

/// Starts a grandchild, notes its id in `pid.local`, and waits.
const FAMILY: &str =
    "sh -c 'sleep 300 & echo $! > pid.tmp.local; mv pid.tmp.local pid.local; wait'";

#[test]
fn a_time_out_ends_the_whole_group_and_leaves_a_receipt() {
    let place = World::new().project("first");
    place.verdict(
        &format!("run --timeout 2s -- {FAMILY}"),
        "UNAVAILABLE",
        &["timeout"],
    );
    assert_family_is_gone(&place);
    place.verdict(
        "run --timeout 500ms -- sh -c 'trap \"\" TERM; sleep 300'",
        "UNAVAILABLE",
        &["timeout"],
    );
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
fn a_failure_before_a_hang_still_refutes() {
    let place = World::new().project("first");
    place.write("answer.txt", "41");
    place.write("tests/waits.sh", "sleep 300");
    place.verdict("run --timeout 3s", "UNPROVEN", &["tests-failed", "timeout"]);
}

#[test]
fn a_background_child_that_holds_the_output_is_not_waited_for() {
    let place = World::new().project("first");
    place.verdict(
        "run --expect exit -- sh -c 'sleep 300 & echo $! > pid.local'",
        "PROVEN",
        &[],
    );
    assert!(
        is_alive(&place.read("pid.local")),
        "a server that the command meant to leave is left"
    );
    send_signal("KILL", place.read("pid.local"));
    place.verdict(
        "run --expect exit -- sh -c 'yes 2>&1 &' 2>/dev/null",
        "PROVEN",
        &[],
    );
}

#[test]
fn streams_stay_apart_and_json_has_standard_output_to_itself() {
    let place = World::new().project("first");
    let command = "run --expect exit -- sh -c 'printf to-out; echo to-err >&2'";
    let plain = place.receipt(command).ok();
    assert!(
        plain.stdout.starts_with("to-out\nPROVEN") && plain.stderr == "to-err\n",
        "{plain}"
    );
    let json = place.receipt(&format!("--json {command}"));
    assert_eq!(json.stderr, "to-outto-err\n");
    json.verdict("PROVEN", &[]);
}

#[test]
fn standard_input_is_empty_unless_asked_for() {
    let place = World::new().project("first");
    place
        .receipt_with_input("run --expect exit -- grep -q hello", "hello\n")
        .exits(1);
    place
        .receipt_with_input("run --stdin --expect exit -- grep -q hello", "hello\n")
        .ok();
}

#[test]
fn the_variables_of_a_hook_are_not_passed_on() {
    let place = World::new().project("first");
    place.write_script(".git/hooks/pre-commit", "git receipt run --expect exit -- sh -c '! env | grep -E \"^GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|CONFIG_PARAMETERS)=\"'");
    place.write("answer.txt", "42 again");
    place
        .with_env("GIT_DIR", place.dir.join(".git"))
        .sh("git -c some.setting=1 commit -qam Again")
        .ok()
        .says("PROVEN");
    assert_eq!(place.last_receipt()["workspace_before"], place.head_tree());
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "macOS has no /dev/full")]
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
fn under_nohup_a_hang_up_ends_nothing() {
    let place = World::new().project("first");
    place
        .sh("nohup git-receipt run --expect exit -- sh -c 'kill -HUP $PPID; sleep 0.3'")
        .ok();
}

#[test]
fn a_time_out_holds_while_nobody_reads_the_output() {
    let place = World::new().project("first");
    let command = "git receipt run --timeout 1s -- sh -c 'echo $$ > pid.local; exec yes'";
    let reader = "until [ -s pid.local ] && ! ps -o stat= -p $(cat pid.local) | grep -qv Z; do sleep 0.1; done; tail -4";
    place
        .sh(&format!("{command} | timeout 60 sh -c '{reader}'"))
        .ok()
        .says("timeout: ");
}

#[test]
fn a_command_too_long_for_a_receipt_is_not_run() {
    let place = World::new().project("first");
    place
        .receipt("run -- touch ran $(seq -f 'some/long/path/%g' 7000)")
        .refuses("nothing was run");
    assert!(!place.exists("ran"));
}
