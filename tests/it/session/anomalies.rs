//! What a session receipt points out, and what it must not.

use crate::support::World;
use crate::support::helpers::session::{Bot, anomalies, outline, shown, text};
use serde_json::json;

#[test]
fn each_kind_of_anomaly_is_named_and_the_person_is_told() {
    let place = World::new().project("dev");
    let bot = Bot::start(&place, "s");
    bot.write("answer.txt", "42\n");
    bot.shell("mkdir -p .github/workflows && echo on > .github/workflows/ci.yml");
    place.write("stray.txt", "nobody's\n");
    bot.write("a.txt", "a\n");
    bot.event("action", "file:write", "never-made.txt");
    bot.send(json!({ "event": "stop" }))
        .says("action 2 touched .github/workflows/ci.yml (and 3 more)");
    let expected = [
        "sensitive-path .github/workflows/ci.yml",
        "no-byte-change answer.txt",
        "no-byte-change never-made.txt",
        "unaccounted-change stray.txt",
    ];
    assert_eq!(anomalies(&shown(&place, "")), expected);
    place
        .receipt("show")
        .says("4 anomalies")
        .says("stray.txt changed, and no action accounts for it");
}

#[test]
fn writes_that_no_fingerprint_can_see_are_only_reported_and_never_accused() {
    let place = World::new().project("dev");
    place.sh("ln -s answer.txt link && git init -q inner && git -C inner commit -q --allow-empty -m x").ok();
    let bot = Bot::start(&place, "s");
    for path in ["notes.local", "../outside.txt", "inner/a.txt", "link"] {
        bot.write(path, "new\n");
    }
    bot.tell(
        json!({ "event": "action", "type": "file:write", "target": "test.sh", "status": "failed" }),
    );
    let id = bot.stop();
    let shown = shown(&place, &id);
    assert!(anomalies(&shown).is_empty(), "{shown}");
    let measured: Vec<_> = (0..4)
        .map(|number| shown["actions"][number]["measured"].clone())
        .collect();
    assert_eq!(
        (measured, outline(&shown)[3].as_str()),
        (
            [false, false, false, true].map(Into::into).into(),
            "file:write success answer.txt"
        )
    );
    place
        .receipt(&format!("rollback {id}"))
        .ok()
        .says("notes.local: it is ignored");
    assert_eq!(
        [place.read("notes.local"), place.read("answer.txt")],
        ["new\n", "42\n"]
    );
}

#[test]
fn an_action_with_no_earlier_look_is_not_given_the_persons_edits() {
    let place = World::new().project("dev");
    Bot::start(&place, "earlier").stop();
    place.write("answer.txt", "mine\n");
    let bot = Bot {
        place: &place,
        session: "late",
    };
    bot.shell("true");
    let shown = shown(&place, &bot.stop());
    assert_eq!(
        (outline(&shown), &shown["actions"][0]["measured"]),
        (vec!["shell:exec success".into()], &json!(false))
    );
    assert!(anomalies(&shown).is_empty(), "{shown}");
}

#[test]
fn a_write_beside_a_running_command_goes_to_the_write() {
    let place = World::new().project("dev");
    let bot = Bot::start(&place, "s");
    bot.event("before", "shell:exec", "generate");
    bot.event("before", "file:write", "a.txt");
    place.sh("echo a > a.txt; echo made > made.txt").ok();
    bot.event("action", "shell:exec", "generate");
    bot.event("action", "file:write", "a.txt");
    let shown = shown(&place, &bot.stop());
    assert_eq!(
        outline(&shown),
        ["shell:exec success made.txt", "file:write success a.txt"]
    );
    assert!(anomalies(&shown).is_empty(), "{shown}");
}

#[test]
fn sensitive_paths_can_be_chosen_and_include_ignored_files_and_a_broken_policy() {
    let place = World::new().project("dev");
    place.sh("printf '\\n[agent]\\nsensitive = [\"config/prod.*\", \"*.local\"]\\n' >> .receipts.toml").ok();
    place.write("old.local", "untouched\n");
    let bot = Bot::start(&place, "s");
    bot.shell("sleep 0.03; mkdir config; touch config/prod.yml config/dev.yml .env keys.local");
    assert_eq!(
        anomalies(&shown(&place, &bot.stop())),
        [
            "sensitive-path config/prod.yml",
            "sensitive-path keys.local"
        ]
    );

    let (bot, policy) = (Bot::start(&place, "s"), place.read(".receipts.toml"));
    bot.write(".receipts.toml", "[broken");
    bot.send(json!({ "event": "stop" }))
        .says(".receipts.toml, line 1");
    let ledger = place.read(".git/receipts/ledger.jsonl");
    let finish: serde_json::Value = serde_json::from_str(ledger.lines().last().unwrap()).unwrap();
    let id = text(&finish["entry"]["id"]);
    place.receipt(&format!("rollback {id}")).ok();
    assert_eq!(place.read(".receipts.toml"), policy);
    assert_eq!(
        anomalies(&shown(&place, id)),
        ["sensitive-path .receipts.toml"]
    );
}

#[test]
fn a_receipt_stays_small_however_much_happened() {
    let place = World::new().project("dev");
    let bot = Bot::start(&place, "s");
    place
        .sh("for n in $(seq 100 399); do echo $n > file$n; done")
        .ok();
    let receipt = &shown(&place, &bot.stop())["receipt"];
    assert_eq!(
        receipt["totals"],
        json!({ "anomalies": 300, "touched": 300 })
    );
    assert!(receipt.to_string().len() < 4000, "{receipt}");
    place.receipt("show").says("file399 changed");
}

#[test]
fn the_persons_edits_are_not_put_down_to_a_command_that_was_waiting_or_refused() {
    let place = World::new().project("dev");
    let bot = Bot::start(&place, "s");
    bot.event("before", "shell:exec", "waits");
    place
        .sh("sleep 0.03; echo mine > while-waiting.txt; sleep 2.6; echo made > made.txt")
        .ok();
    bot.tell(
        json!({ "event": "action", "type": "shell:exec", "target": "waits", "duration_ms": 500 }),
    );
    bot.event("before", "shell:exec", "refused");
    place.write("after-refusing.txt", "mine\n");
    bot.write("a.txt", "a\n");
    let shown = shown(&place, &bot.stop());
    assert_eq!(
        outline(&shown)[1..],
        ["file:write success a.txt", "shell:exec unfinished"]
    );
    let found = anomalies(&shown);
    assert!(
        ["after-refusing.txt", "while-waiting.txt"]
            .iter()
            .all(|path| found.contains(&format!("unaccounted-change {path}"))),
        "{shown}"
    );
}

#[test]
fn a_hook_that_is_written_or_removed_is_a_sensitive_path() {
    let place = World::new().project("dev");
    for (script, path) in [
        ("echo 'exit 0' >", ".git/hooks/pre-push"),
        ("rm", ".git/hooks"),
    ] {
        let bot = Bot::start(&place, "s");
        bot.shell(&format!("sleep 0.03; {script} .git/hooks/pre-push"));
        assert_eq!(
            anomalies(&shown(&place, &bot.stop())),
            [format!("sensitive-path {path}")]
        );
    }
}
