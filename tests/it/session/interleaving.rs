//! Calls that are refused, wait or end late, while the person goes on working.

use crate::support::helpers::session::{Bot, anomalies, files, outline, shown, text};
use crate::support::{Place, World};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// A hook's event for an `Edit` of answer.txt, with `more` keys.
#[track_caller]
fn edit(place: &Place, name: &str, more: Value) {
    let mut event = json!({ "hook_event_name": name, "session_id": "s", "tool_use_id": "u", "tool_name": "Edit" });
    event["tool_input"] = json!({ "file_path": "answer.txt" });
    event
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    assert_eq!(
        place
            .receipt_with_input("hook agent", event.to_string())
            .ok()
            .stdout,
        ""
    );
}

#[test]
fn a_file_tool_that_is_refused_fails_or_waits_does_not_take_the_persons_edit() {
    for ending in ["refused", "failed", "approved"] {
        let place = World::new().project("dev");
        let bot = Bot::start(&place, "s");
        edit(&place, "PreToolUse", json!({}));
        place.write("answer.txt", "mine\n");
        match ending {
            "refused" => bot.write("b.txt", "b\n"),
            "failed" => edit(&place, "PostToolUseFailure", json!({ "duration_ms": 5 })),
            _ => {
                place.write("answer.txt", "mine\ntheirs\n");
                edit(
                    &place,
                    "PostToolUse",
                    json!({ "tool_response": { "originalFile": "mine\n" } }),
                );
            }
        }
        let id = bot.stop();
        assert_eq!(
            anomalies(&shown(&place, &id)),
            ["unaccounted-change answer.txt"],
            "{ending}"
        );
        place
            .receipt(&format!("rollback {id}"))
            .ok()
            .says("answer.txt: no action accounts");
        assert!(place.read("answer.txt").starts_with("mine\n"), "{ending}");
    }
}

#[test]
fn a_file_tool_keeps_its_own_edit_and_a_refused_one_leaves_a_commands_alone() {
    let place = World::new().project("dev");
    place.write("answer.txt", "42\r\n");
    let bot = Bot::start(&place, "s");
    edit(&place, "PreToolUse", json!({}));
    place.write("answer.txt", "43\r\n");
    edit(
        &place,
        "PostToolUse",
        json!({ "tool_response": { "originalFile": "42\n" } }),
    );
    edit(&place, "PreToolUse", json!({}));
    bot.event("before", "shell:exec", "echo 44 > answer.txt");
    bot.shell("echo 44 > answer.txt");
    let shown = shown(&place, &bot.stop());
    assert_eq!(
        outline(&shown),
        [
            "file:write success answer.txt",
            "shell:exec success answer.txt",
            "file:write unfinished"
        ]
    );
    assert!(anomalies(&shown).is_empty(), "{shown}");
}

#[test]
fn a_call_that_ends_after_a_stop_or_a_prompt_is_not_accused() {
    for event in ["stop", "start"] {
        let place = World::new().project("dev");
        let bot = Bot::start(&place, "s");
        edit(&place, "PreToolUse", json!({}));
        place.write("answer.txt", "43\n");
        bot.send(json!({ "event": event }));
        edit(&place, "PostToolUse", json!({}));
        let shown = shown(&place, &bot.stop());
        assert!(anomalies(&shown).is_empty(), "{shown}");
    }
}

#[test]
fn the_wall_time_of_codex_tells_the_wait_from_the_command() {
    let place = World::new().project("dev");
    let bot = Bot::start(&place, "s");
    let mut call =
        json!({ "turn_id": "t", "tool_name": "Bash", "tool_input": { "command": "make" } });
    edit(&place, "PreToolUse", call.clone());
    place
        .sh("sleep 0.03; echo mine > answer.txt; sleep 2.6")
        .ok();
    call["tool_response"] =
        "Exit code: 0\nWall time: 0.25 seconds\nOutput:\nWall time: 9 seconds\n".into();
    edit(&place, "PostToolUse", call);
    let shown = shown(&place, &bot.stop());
    assert_eq!(shown["actions"][0]["duration_ms"], 250);
    assert_eq!(anomalies(&shown), ["unaccounted-change answer.txt"]);
}

#[test]
fn an_interrupted_turn_is_named_and_can_be_signed_and_undone() {
    let place = World::new().project("dev");
    let bot = Bot::start(&place, "s");
    bot.write("a.txt", "a\n");
    let (earlier, start) = (bot.stop(), files(&place));
    Bot::start(&place, "s");
    place
        .receipt("rollback --open")
        .refuses("no such open turn");
    bot.shell("rm -r tests; echo bad > answer.txt");
    place
        .receipt(&format!("rollback -n {earlier}"))
        .ok()
        .says("bot has an open turn of 1 action");
    ["show", "log"]
        .iter()
        .for_each(|command| drop(place.receipt(command).ok().says("bot has an open turn")));
    place
        .receipt("rollback")
        .exits(2)
        .says("git receipt rollback --open");
    place
        .receipt("rollback --open -n")
        .ok()
        .says("Would roll back 3 files");

    Bot::start(&place, "other").shell("true");
    place.receipt("rollback --open").refuses("several sessions");
    let undone = place.verdict("rollback --open s", "PROVEN", &[]);
    assert_eq!(files(&place), start);
    assert_eq!(
        shown(&place, text(&undone["rollback_of"]))["receipt"]["session"]["status"],
        "partial"
    );
    place
        .receipt("rollback --open s")
        .refuses("no such open turn");
}

/// The working tree, the home folder with its key, and everything in `.git` but the caches.
fn everything(place: &Place) -> BTreeMap<PathBuf, String> {
    let mut found = files(place);
    found.extend(files(&place.in_dir(&place.home)));
    found.extend(files(&place.in_dir(".git")));
    found.retain(|path, _| !path.starts_with(place.dir.join(".git/receipts/cache")));
    found
}

#[test]
fn a_dry_run_on_an_open_turn_changes_nothing() {
    let place = World::new().project("dev");
    let bot = Bot::start(&place, "s");
    bot.write("answer.txt", "41\n");
    bot.event("before", "shell:exec", "make");
    place.write("cut-short.txt", "half\n");
    let before = everything(&place);

    let plan = place.verdict("rollback --open s --dry-run", "PROVEN", &[]);
    assert_eq!(plan["rollback_of"], Value::Null);
    assert_eq!(plan["receipt"], Value::Null);
    assert_eq!(
        plan["files"],
        json!([{ "path": "answer.txt", "change": "restore" }])
    );
    place
        .receipt("rollback --open s --dry-run")
        .ok()
        .says("Would roll back 1 file of the open turn.");
    place
        .receipt("rollback --open s -n --action 3")
        .refuses("the open turn has no action 3")
        .says("it has 2 actions, numbered 1 to 2");
    let plan = place.verdict("rollback --open s -n --all", "PROVEN", &[]);
    assert_eq!(everything(&place), before);

    let done = place.verdict("rollback --open s --all", "PROVEN", &[]);
    assert_eq!(plan["files"], done["files"]);
    assert_eq!(plan["not_undone"], done["not_undone"]);
    assert!(!place.exists("cut-short.txt"));
}

#[test]
fn a_refused_dry_run_on_an_open_turn_says_how_to_go_on_with_that_turn() {
    let place = World::new().project("dev");
    Bot::start(&place, "s").write("answer.txt", "41\n");
    place.write("answer.txt", "mine\n");
    let before = everything(&place);

    place
        .receipt("rollback --open -n")
        .exits(1)
        .says("the open turn cannot be rolled back")
        .says("git receipt rollback --open s --action N")
        .says("git receipt rollback --open s --all");
    assert_eq!(everything(&place), before);
}

#[test]
fn the_persons_rollback_during_a_bounced_turn_is_no_anomaly() {
    let place = World::new().project("dev");
    let (start, bot) = (files(&place), Bot::start(&place, "s"));
    bot.write("answer.txt", "41\n");
    bot.send(json!({ "event": "stop", "message": "All tests pass." }))
        .says("block");
    let bounced = shown(&place, "");
    place
        .receipt(&format!("rollback {}", text(&bounced["id"])))
        .ok()
        .never_says("open turn");
    bot.write("answer.txt", "42!\n");
    let id = bot.stop();
    assert_eq!(anomalies(&shown(&place, &id)), [""; 0]);
    place.receipt(&format!("rollback {id}")).ok();
    assert_eq!(files(&place), start);
}
