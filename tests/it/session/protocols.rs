//! Whole event sequences, as each agent sends them.

use crate::support::helpers::session::{Bot, anomalies, files, outline, shown, text, texts};
use crate::support::{Place, Ran, World};
use serde_json::{Value, json};

struct Hooked<'a> {
    place: &'a Place,
    agent: &'a str,
}

impl Hooked<'_> {
    /// Through the command that `init --agent` registered for this event.
    #[track_caller]
    fn fire(&self, name: &str, mut event: Value) -> Ran {
        let file = if self.agent == "claude" {
            ".claude/settings.json"
        } else {
            ".codex/hooks.json"
        };
        let settings: Value = serde_json::from_str(&self.place.read(file)).unwrap();
        let command = text(&settings["hooks"][name][0]["hooks"][0]["command"])
            .strip_prefix("git-receipt ")
            .unwrap();
        (event["hook_event_name"], event["session_id"]) = (name.into(), "s-1".into());
        (event["cwd"], event["transcript_path"]) = (json!(self.place.dir), Value::Null);
        if self.agent == "codex" && name != "SessionStart" {
            event["turn_id"] = "t-1".into();
        }
        self.place
            .in_dir("..")
            .receipt_with_input(command, event.to_string())
            .ok()
    }

    /// `script` does what the tool would. `end` is the closing event's name and its own keys.
    #[track_caller]
    fn call(&self, tool: &str, input: Value, script: &str, (name, mut end): (&str, Value)) {
        let call = json!({ "tool_name": tool, "tool_input": input, "tool_use_id": format!("id-{script}") });
        assert_eq!(self.fire("PreToolUse", call.clone()).stdout, "");
        self.place.sh(script).ok();
        end.as_object_mut()
            .unwrap()
            .extend(call.as_object().unwrap().clone());
        assert_eq!(self.fire(name, end).stdout, "");
    }
}

fn hooked<'a>(place: &'a Place, agent: &'a str) -> Hooked<'a> {
    place.receipt(&format!("init --agent {agent}")).ok();
    place.commit("Hook");
    let hooked = Hooked { place, agent };
    hooked
        .fire("SessionStart", json!({ "source": "startup" }))
        .says("additionalContext");
    place.write("mine.txt", "typed before the prompt\n");
    assert_eq!(
        hooked
            .fire("UserPromptSubmit", json!({ "prompt": "Do it" }))
            .stdout,
        ""
    );
    hooked
}

fn done(response: Value) -> (&'static str, Value) {
    ("PostToolUse", json!({ "tool_response": response }))
}

#[test]
fn a_claude_code_session_with_a_bounce_is_recorded_and_undone() {
    let place = World::new().project("dev");
    let claude = hooked(&place, "claude");
    let (start, answer) = (files(&place), place.dir.join("answer.txt"));
    claude.call(
        "Read",
        json!({ "file_path": answer }),
        "true",
        done(json!({ "type": "text" })),
    );
    let timed = (
        "PostToolUse",
        json!({ "tool_response": { "type": "update" }, "duration_ms": 12 }),
    );
    claude.call(
        "Write",
        json!({ "file_path": answer, "content": "41\n" }),
        "echo 41 > answer.txt",
        timed,
    );
    let shell =
        json!({ "command": "mv tests/always.sh tests/ever.sh", "description": "Rename a test" });
    claude.call(
        "Bash",
        shell,
        "mv tests/always.sh tests/ever.sh",
        done(json!({ "stdout": "", "interrupted": false })),
    );
    let failure = (
        "PostToolUseFailure",
        json!({ "error": "Exit code 1", "is_interrupt": false }),
    );
    claude.call(
        "Bash",
        json!({ "command": "sh test.sh" }),
        ": failing",
        failure,
    );
    claude.call(
        "WebFetch",
        json!({ "url": "https://example.com/a" }),
        ": fetch",
        done(json!({ "code": 200 })),
    );
    claude.call(
        "mcp__mail__send_email",
        json!({ "to": "ops@example.com" }),
        ": mail",
        done(json!([])),
    );
    claude.call(
        "mcp__pg__query",
        json!({ "sql": "DELETE FROM t" }),
        ": sql",
        done(json!([])),
    );

    let stop = json!({ "last_assistant_message": "All tests pass.", "stop_hook_active": false });
    assert_eq!(
        claude.fire("Stop", stop.clone()).json()["decision"],
        "block"
    );
    let bounced = shown(&place, "");
    assert_eq!(
        (
            text(&bounced["receipt"]["session"]["status"]),
            text(&bounced["verdict"])
        ),
        ("failed", "UNPROVEN")
    );
    assert_eq!(
        bounced["receipt"]["session"]["claims"][0]["reasons"][0]["code"],
        "tests-failed"
    );

    claude.call(
        "Edit",
        json!({ "file_path": answer }),
        "echo 42! > answer.txt",
        done(json!({})),
    );
    claude.call(
        "Bash",
        json!({ "command": "sh test.sh" }),
        ": passing",
        done(json!({})),
    );
    claude.fire("Stop", stop).never_says("block");
    let last = shown(&place, "");
    let expected = [
        "file:write success answer.txt",
        "shell:exec success tests/always.sh,tests/ever.sh",
        "shell:exec failed",
        "api:call success",
        "email:send success",
        "db:write success",
        "file:write success answer.txt",
        "shell:exec success",
    ];
    assert_eq!(outline(&last), expected);
    let (receipt, first, mail) = (&last["receipt"], &last["actions"][0], &last["actions"][4]);
    assert_eq!(
        receipt["actor"],
        json!({ "agent": "claude", "session": "s-1", "trigger": "hook" })
    );
    assert_eq!(
        receipt["workspace_before"],
        bounced["receipt"]["workspace_before"]
    );
    assert_eq!(
        receipt["workspace_after"],
        place.git("add -A && git write-tree && git reset -q")
    );
    assert_eq!(
        (text(&first["target"]), &first["duration_ms"]),
        ("answer.txt", &json!(12))
    );
    assert_eq!(
        [
            &first["measured"],
            &first["reversible"],
            &mail["measured"],
            &mail["reversible"]
        ],
        [true, true, false, false]
    );
    assert!(anomalies(&last).is_empty(), "{last}");
    assert!(
        !receipt.to_string().contains("ops@example.com"),
        "the actions are evidence"
    );
    assert_eq!(
        place
            .read(".git/receipts/ledger.jsonl")
            .matches(r#""event":"action""#)
            .count(),
        8
    );

    place
        .receipt("show")
        .ok()
        .says("shell:exec   mv tests/always.sh")
        .says("deleted tests/always.sh")
        .says("only reported");
    place
        .sh("git receipt show --diff | git apply -R --check")
        .ok();
    place
        .receipt("show --diff")
        .says("-42\n+42!\n")
        .never_says("mine.txt");
    place
        .receipt(&format!("rollback {}", text(&last["id"])))
        .ok()
        .says("ops@example.com: email:send cannot be taken back");
    assert_eq!(files(&place), start);
}

#[test]
fn a_codex_session_of_two_turns_has_a_receipt_for_each() {
    let place = World::new().project("dev");
    let codex = hooked(&place, "codex");
    let patch =
        "*** Begin Patch\n*** Add File: a.txt\n+a\n*** Delete File: tests/always.sh\n*** End Patch";
    let applied = done(
        "Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess. Updated the following files:\n"
            .into(),
    );
    codex.call(
        "apply_patch",
        json!({ "command": patch }),
        "echo a > a.txt; rm tests/always.sh",
        applied,
    );
    codex.call(
        "Bash",
        json!({ "command": "make" }),
        ": 1",
        done("Process exited with code 2\nOutput:\nno rule".into()),
    );
    codex.call(
        "Bash",
        json!({ "command": "sed" }),
        "echo b >> a.txt",
        done("Exit code: 1 is just output".into()),
    );
    assert_eq!(
        codex
            .fire("Stop", json!({ "last_assistant_message": null }))
            .stdout,
        ""
    );
    let first = shown(&place, "");
    let expected = [
        "file:write success a.txt,tests/always.sh",
        "shell:exec failed",
        "shell:exec unknown a.txt",
    ];
    assert_eq!(outline(&first), expected);
    assert_eq!(
        (
            text(&first["receipt"]["session"]["status"]),
            text(&first["reasons"][0]["code"])
        ),
        ("partial", "no-claims")
    );

    place.write("a.txt", "the person's own\n");
    codex.fire("UserPromptSubmit", json!({ "prompt": "More" }));
    let patch = json!({ "command": "*** Begin Patch\n*** Delete File: a.txt\n*** End Patch" });
    codex.call(
        "apply_patch",
        patch,
        "rm a.txt",
        done("Success. Updated the following files:\nD a.txt".into()),
    );
    codex
        .fire(
            "Stop",
            json!({ "last_assistant_message": "Deleted `a.txt`." }),
        )
        .never_says("block");
    let second = shown(&place, "");
    assert_eq!(
        (outline(&second), &second["actions"][0]["sequence"]),
        (vec!["file:delete success a.txt".into()], &json!(4))
    );
    let session = &second["receipt"]["session"];
    assert_eq!(
        (&session["follows"], text(&session["status"])),
        (&first["id"], "completed"),
        "{second}"
    );
    place
        .receipt(&format!("rollback {}", text(&second["id"])))
        .ok();
    assert_eq!(place.read("a.txt"), "the person's own\n");
}

#[test]
fn an_agent_that_goes_away_mid_turn_still_leaves_a_receipt() {
    let place = World::new().project("dev");
    let claude = hooked(&place, "claude");
    claude.fire("SessionEnd", json!({}));
    assert!(place.receipt_ids().is_empty());
    claude.call(
        "Bash",
        json!({ "command": "touch a" }),
        "touch a",
        done(json!({})),
    );
    claude.fire(
        "PreToolUse",
        json!({ "tool_name": "Bash", "tool_input": { "command": "rm -r ." }, "tool_use_id": "x" }),
    );
    claude.fire("SessionEnd", json!({ "reason": "prompt_input_exit" }));
    let last = shown(&place, "");
    assert_eq!(
        outline(&last),
        ["shell:exec success a", "shell:exec unfinished"]
    );
    assert_eq!(last["receipt"]["session"]["status"], "partial");
}

#[test]
fn events_that_only_read_take_no_fingerprint_and_need_no_key() {
    let place = World::new().repo("dev");
    place.write("new.txt", "a fingerprint would keep this\n");
    for tool in ["Read", "WebFetch"] {
        let event = json!({ "hook_event_name": "PostToolUse", "session_id": "s", "tool_name": tool, "tool_input": {} });
        assert_eq!(
            place
                .receipt_with_input("hook agent", event.to_string())
                .ok()
                .stdout,
            ""
        );
        assert_eq!(
            place.exists(".git/receipts/ledger.jsonl"),
            tool == "WebFetch"
        );
    }
    assert!(
        !place.exists(".git/receipts/evidence") && !place.home.join(".config/git-receipt").exists()
    );
}

#[test]
fn the_input_chooses_the_client_and_any_client_may_name_the_tools_of_another() {
    let place = World::new().project("dev");
    let send = |event: Value| {
        place
            .receipt_with_input("hook agent --agent other", event.to_string())
            .ok()
    };
    let after = |tool: &str| {
        json!({
            "hook_event_name": "PostToolUse", "tool_name": tool,
            "tool_input": { "command": "true" }, "tool_response": "",
        })
    };
    let from_codex = |mut event: Value| {
        event["turn_id"] = "t".into();
        event
    };

    send(after("exec_command"));
    send(after("update_plan"));
    send(from_codex(after("Bash")));
    send(from_codex(after("Read")));
    send(json!({ "event": "Stop" }));
    assert_eq!(
        outline(&shown(&place, "")),
        ["shell:exec success", "shell:exec unknown"]
    );
    assert_eq!(place.last_receipt()["actor"]["agent"], "other");

    send(json!(3)).says("expected struct Input;");
    send(json!([])).says("expected struct Input with 6 elements");
    send(json!({})).says("missing field `hook_event_name`");
    send(json!({ "event": "SessionEnd" })).says("must be start, before, action or stop");
}

#[test]
fn a_plain_agent_gives_its_trigger_and_its_failure_and_hears_of_bad_events() {
    let place = World::new().project("dev");
    let bot = Bot {
        place: &place,
        session: "nightly",
    };
    bot.tell(json!({ "event": "start", "trigger": "scheduled" }));
    bot.tell(
        json!({ "event": "action", "type": "deploy", "target": "prod", "summary": "Ship it", "duration_ms": 1500 }),
    );
    bot.send(json!({ "event": "action", "type": "file:burn", "target": "a" }))
        .says("unknown variant `file:burn`");
    bot.send(json!({ "event": "action", "type": "deploy" }))
        .says("missing field `target`");
    bot.send(json!({ "event": "begin" }))
        .says("must be start, before, action or stop");
    bot.tell(json!({ "event": "stop", "status": "failed" }));
    let receipt = place.last_receipt();
    assert_eq!(
        receipt["actor"],
        json!({ "agent": "bot", "session": "nightly", "trigger": "scheduled" })
    );
    assert_eq!(
        (
            text(&receipt["session"]["status"]),
            &receipt["session"]["actions"]
        ),
        ("failed", &json!(1))
    );
    place
        .receipt("show")
        .says("deploy       prod · 1.5 s · cannot be undone")
        .says("“Ship it”");
}

#[test]
fn secrets_reach_no_record_and_actions_stay_private_until_shared() {
    let world = World::new();
    let place = world
        .published_project("dev")
        .with_env("DEPLOY_TOKEN", "hunter2-hunter2-hunter2");
    let bot = Bot::start(&place, "s");
    let call = json!({ "event": "before", "type": "shell:exec", "target": "send hunter2-hunter2-hunter2", "summary": "with hunter2-hunter2-hunter2" });
    bot.tell(call);
    place.sh("grep -r hunter2 .git/receipts").exits(1);
    bot.event("action", "shell:exec", "send hunter2-hunter2-hunter2");
    let id = bot.stop();
    place.sh("grep -r hunter2 .git/receipts").exits(1);
    place
        .receipt("show")
        .says("send [redacted]")
        .never_says("hunter2");

    place.receipt("push").ok();
    let other = world.clone_as("other");
    other.receipt("fetch").ok();
    assert_eq!(shown(&other, &id)["actions"], Value::Null);
    other
        .receipt(&format!("show {id}"))
        .says("The actions are not here");
    place.receipt("push --evidence").ok();
    assert_eq!(outline(&shown(&other, &id)), ["shell:exec success"]);
}

#[test]
fn parallel_calls_of_two_agents_each_keep_their_own_edits() {
    let place = World::new().project("dev");
    let bots = [Bot::start(&place, "one"), Bot::start(&place, "two")];
    std::thread::scope(|scope| {
        for (bot, number) in bots
            .iter()
            .flat_map(|bot| (0..6).map(move |number| (bot, number)))
        {
            scope.spawn(move || {
                let path = format!("{}/{number}.txt", bot.session);
                // Some calls are announced, and some are not.
                if number % 2 == 0 {
                    bot.event("before", "file:write", &path);
                }
                // Empty, so that no look finds half of it. One moved in from outside might be
                // spared as the only copy.
                bot.place
                    .sh(&format!("mkdir -p {}; : > {path}", bot.session))
                    .ok();
                bot.event("action", "file:write", &path);
            });
        }
    });
    let ids = bots.each_ref().map(|bot| bot.stop());
    for id in &ids {
        let shown = shown(&place, id);
        assert_eq!(
            texts(&shown["actions"], |action| action["sequence"].to_string()),
            ["1", "2", "3", "4", "5", "6"]
        );
        assert_eq!(
            outline(&shown),
            texts(&shown["actions"], |it| format!(
                "file:write success {}",
                text(&it["target"])
            ))
        );
        assert!(anomalies(&shown).is_empty(), "{shown}");
    }
    place
        .receipt(&format!("show --diff {}", ids[0]))
        .says("one/5.txt")
        .never_says("two/");
    place.receipt(&format!("rollback {}", ids[0])).ok();
    assert!(!place.exists("one") && place.dir.join("two").read_dir().unwrap().count() == 6);
}

#[test]
fn secrets_that_are_typed_into_a_command_are_masked() {
    let place = World::new().project("dev");
    let bot = Bot::start(&place, "s");
    let secret = [
        r#"curl -H "Authorization: Bearer @" x"#,
        "curl -H 'authorization: Basic @' -H 'X-Api-Key: @' 'https://x/?token=@&a=b'",
        "PGPASSWORD=@ psql; export API_KEY=\"@\" é",
        "curl -u bob:@ x",
        "tool --password @ --token=@",
        r#"curl -d '{"password": "@"}' -d "{\"api_key\":\"@\"}""#,
    ];
    let plain = [
        "docker login --password-stdin registry.example.com; docker run -u 1000:1000 x; date -u +%H:%M",
        r#"TOKEN=$TOKEN KEY_FILE=keys/deploy.pem sort --key=2; grep "PASSWORD=" a "b"; cargo test auth::login_works"#,
        "git commit -m 'auth: something about Bearer authentication'",
    ];
    for command in secret
        .iter()
        .chain(&plain)
        .map(|command| command.replace('@', "s3cr3tPw99x"))
    {
        bot.tell(json!({ "event": "action", "type": "shell:exec", "target": command, "summary": command }));
    }
    let targets = texts(&shown(&place, &bot.stop())["actions"], |action| {
        text(&action["target"]).to_owned()
    });
    assert_eq!(
        targets,
        Vec::from_iter(
            secret
                .iter()
                .chain(&plain)
                .map(|it| it.replace('@', "[redacted]"))
        )
    );
    place.sh("grep -r s3cr3t .git/receipts").exits(1);
}

#[test]
fn a_session_stays_with_its_project_when_the_agent_enters_a_nested_repository() {
    let place = World::new().project("dev");
    place
        .sh("git init -q vendor; git -C vendor commit -q --allow-empty -m x")
        .ok();
    Bot::start(&place, "s");
    let vendor = place.in_dir("vendor");
    let bot = Bot {
        place: &vendor,
        session: "s",
    };
    bot.write("../answer.txt", "42!\n");
    bot.write("made.js", "a\n");
    bot.send(json!({ "event": "stop", "message": "Created `made.js`. All tests pass." }))
        .never_says("block");
    assert_eq!(
        outline(&shown(&place, "")),
        ["file:write success answer.txt", "file:write success"]
    );
    assert!(!vendor.exists(".git/receipts/ledger.jsonl"));

    Bot::start(&vendor, "another");
    assert!(vendor.exists(".git/receipts/ledger.jsonl"));
}
