//! The Stop hook's decisions and its protocol.

use super::*;
use crate::support::helpers::agent::count_runs;

fn decisions(place: &Place) -> Vec<String> {
    let ledger = place.read(".git/receipts/ledger.jsonl");
    let entries = ledger
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["entry"].clone());
    entries
        .filter_map(|entry| Some(entry["decision"].as_str()?.to_owned()))
        .collect()
}

#[test]
fn a_false_claim_is_sent_back_with_the_failing_test_and_a_true_one_goes_through() {
    let project = broken_project();
    let reason = blocked(&project, "All tests pass.");
    assert_has(
        &reason,
        &[
            "1 test failed: tests/answer.sh",
            "│ not ok 2",
            "Do not weaken",
            "bounce 1 of 3",
        ],
    );
    let receipts = project.receipt("log --all --json").json();
    let run = receipts["receipts"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["receipt"]["kind"] == "run")
        .unwrap();
    assert_eq!(
        run["receipt"]["actor"],
        json!({ "agent": "claude", "session": "one", "trigger": "hook" })
    );

    project.write("answer.txt", "42 again\n");
    assert_has(
        &allowed(&project, "All tests pass."),
        &["PROVEN", "sh test.sh · exit 0 · 2 passed"],
    );
    assert_eq!(decisions(&project), ["block", "allow"]);
    project.verdict("check", "PROVEN", &[]);
}

#[test]
fn the_agents_own_pass_is_not_believed_unless_the_policy_says_so() {
    for (rules, believed) in [("", false), ("reuse = 'any'", true)] {
        let project = World::new().project("first");
        project.write("tests/lucky.sh", "[ -n \"$LUCK\" ]\n");
        set_rules(&project, rules);
        project
            .with_env("LUCK", "1")
            .receipt("run --trigger hook --agent claude")
            .ok();
        match believed {
            true => assert_has(&allowed(&project, "All tests pass."), &["not run again"]),
            false => assert_has(&blocked(&project, "All tests pass."), &["tests/lucky.sh"]),
        }
    }
}

#[test]
fn the_gates_own_pass_serves_until_the_files_change_or_a_run_fails() {
    let project = World::new().project("first");
    let runs = count_runs(&project);
    project.write("tests/moody.sh", "[ ! -e ~/sulk ]\n");
    allowed(&project, "All tests pass. The full suite is green.");
    assert_has(
        &allowed(&project, "All tests pass."),
        &["PROVEN", "not run again"],
    );
    assert_eq!(runs(), 1);
    project.write("new.txt", "");
    allowed(&project, "All tests pass.");
    assert_eq!(runs(), 2);
    project.sh("touch ~/sulk; git receipt run").fails();
    blocked(&project, "All tests pass.");
}

#[test]
fn the_fourth_stop_in_a_row_goes_to_the_person() {
    let project = broken_project();
    (1..=3).for_each(|bounce| {
        assert_has(
            &blocked(&project, "All tests pass."),
            &[&format!("bounce {bounce} of 3")],
        )
    });
    let told = allowed(&project, "All tests pass.");
    assert_has(&told, &["after 3 bounces", "tests/answer.sh"]);
    project
        .sh(told.split('`').nth(1).unwrap())
        .says("tests-failed");
    allowed(&project, "All tests pass.");

    let mut event = stop_event(&project, "All tests pass.");
    event["session_id"] = "another".into();
    assert_eq!(send(&project, &event)["decision"], "block");

    let mut admission = stop_event(&project, "I could not fix it.");
    admission["stop_hook_active"] = true.into();
    assert_eq!(send(&project, &admission)["decision"], Value::Null);
    assert_has(&blocked(&project, "All tests pass."), &["bounce 1 of 3"]);
    assert_eq!(
        decisions(&project),
        [
            "block", "block", "block", "release", "release", "block", "allow", "block"
        ]
    );
}

#[test]
fn with_no_bounces_it_only_reports() {
    let project = broken_project();
    set_rules(&project, "bounces = 0");
    assert_has(
        &allowed(&project, "All tests pass."),
        &["still false", "tests/answer.sh"],
    );
}

#[test]
fn what_is_not_a_claim_runs_nothing() {
    let project = broken_project();
    project.write("tests/always.sh", "touch ~/ran\n");
    for message in [
        "I will not say \"all tests pass\", because they don't",
        "Tests should pass once the server is up.",
        "Do all tests pass?",
        "```\nAll tests pass.\n```",
        "",
    ] {
        allowed(&project, message);
        assert_eq!(
            judged(&project, message, "UNPROVEN", &["no-claims"])["claims"],
            json!([])
        );
    }
    assert!(!project.exists(project.home.join("ran")));
}

#[test]
fn a_check_that_times_out_does_not_block() {
    let project = World::new().project("first");
    project.write("tests/always.sh", "sleep 60\n");
    set_rules(&project, "budget = '1s'");
    assert_has(
        &allowed(&project, "All tests pass."),
        &["UNAVAILABLE", "timeout", "raise `budget`"],
    );
}

#[test]
fn strict_demands_the_required_checks_once_files_changed() {
    let project = World::new().repo("first");
    project.add_project();
    project.write("answer.txt", "41\n");
    set_rules(&project, "strict = true");
    allowed(&project, "Here is how the parser works.");
    project.write("notes.txt", "");
    assert_has(
        &blocked(&project, "Done!"),
        &["the required check `test`", "tests/answer.sh"],
    );
    assert_has(
        &blocked(&project, "The parser tests pass."),
        &["the required check `test`"],
    );
    project.write("answer.txt", "42\n");
    assert_has(&allowed(&project, "Done!"), &["PROVEN"]);
}

#[test]
fn codex_may_send_nulls_and_the_event_names_the_folder() {
    let project = broken_project();
    let mut event = json!({
        "hook_event_name": "Stop", "session_id": "s", "turn_id": "t", "model": "m", "cwd": project.dir.join("tests"),
        "transcript_path": null, "last_assistant_message": null, "stop_hook_active": false,
    });
    let elsewhere = project.in_dir(&project.home);
    assert_eq!(send(&elsewhere, &event)["decision"], Value::Null);
    event["last_assistant_message"] = "테스트 2개 모두 통과했습니다.".into();
    assert_eq!(send(&elsewhere, &event)["decision"], "block");
    event["hook_event_name"] = "Notification".into();
    assert_eq!(send(&elsewhere, &event), Value::Null);
}

#[test]
fn its_own_trouble_never_blocks_and_never_exits_2() {
    let project = broken_project();
    let event = stop_event(&project, "All tests pass.").to_string();
    for words in [
        "hook agent --nonsense",
        "--json hook agent extra",
        "hook agent --agent",
        "--color x hook agent",
    ] {
        assert_eq!(
            project.receipt_with_input(words, &event).exits(1).stdout,
            ""
        );
    }
    for input in [
        &b""[..],
        b"[",
        b"[]",
        b"\xff\xfe",
        br#"{"hook_event_name": 3}"#,
    ] {
        project
            .receipt_with_input("hook agent", input)
            .ok()
            .says("not a hook event")
            .never_says("\"decision\"");
    }
    let outside = project.in_dir(&project.home);
    assert_eq!(
        send(&outside, &stop_event(&outside, "All tests pass.")),
        Value::Null
    );

    project.write("../event.json", &event);
    assert_ne!(
        project
            .sh("git-receipt hook agent < ../event.json > /dev/full")
            .code,
        Some(2)
    );
    project
        .sh("rm .git/receipts/ledger.jsonl; mkdir .git/receipts/ledger.jsonl")
        .ok();
    assert_has(
        &allowed(&project, "Created `absent.rs`."),
        &["checked nothing", "ledger.jsonl"],
    );
    project.write(".receipts.toml", "[agent]\nbounce = 1\n");
    assert_has(
        &allowed(&project, "All tests pass."),
        &["line 2", "did you mean `bounces`?"],
    );
}

#[test]
fn only_the_real_subcommand_is_spared_exit_2() {
    let project = broken_project();
    for words in [
        "run hook agent",
        "--json run hook agent",
        "--color never run hook agent",
        "--nonsense run hook agent",
        "run --nonsense hook agent",
        "--json rnu hook agent",
        "hook pre-receive agent",
    ] {
        project.receipt_with_input(words, "").exits(2);
    }
    for words in [
        "--color never hook --json agent extra",
        "--json hook --color never agent extra",
        "--color=never hook agent run",
        "--color hook agent",
        "--nonsense hook agent",
        "hook --agent claude agent",
    ] {
        project.receipt_with_input(words, "").exits(1);
    }
}

#[test]
fn a_reply_is_plain_text_that_fits() {
    let project = broken_project();
    let lies: String = (0..400)
        .map(|number| format!("- Created `src/absent_{number}.rs` \u{1b}[2J\n"))
        .collect();
    let reason = blocked(
        &project,
        &format!(
            "All tests pass. \u{1b}[31m\n\n{}",
            lies.replace("` \u{1b}", "`. \u{1b}")
        ),
    );
    assert!(reason.chars().count() < 10_000 && !reason.contains('\u{1b}'));
    assert_has(&reason, &["Do not weaken", "absent_0.rs"]);
}
