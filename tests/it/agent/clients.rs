//! The clients' own forms of events and settings, the briefing, and what `doctor` says of them.

use super::*;
use crate::support::helpers::agent::event;

fn send_as(place: &Place, agent: &str, event: &Value) -> Value {
    let ran = place
        .receipt_with_input(&format!("hook agent --agent {agent}"), event.to_string())
        .ok();
    if ran.stdout.is_empty() {
        Value::Null
    } else {
        ran.json()
    }
}

fn cursor_event(place: &Place, name: &str, mut keys: Value) -> Value {
    keys["hook_event_name"] = json!(name);
    keys["conversation_id"] = json!("talk");
    keys["workspace_roots"] = json!([place.dir]);
    keys
}

fn finding(place: &Place, name: &str) -> Value {
    let report = place.receipt("doctor --json").json();
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == name)
        .unwrap()
        .clone()
}

#[test]
fn a_subagent_of_cursor_is_sent_back_for_its_summary() {
    let project = World::new().project("first");
    let cursor = |name, keys| send_as(&project, "cursor", &cursor_event(&project, name, keys));
    cursor("sessionStart", json!({}));
    let call =
        json!({ "tool_name": "Shell", "tool_input": { "command": "./edit" }, "tool_use_id": "1" });
    cursor("preToolUse", call.clone());
    project.write("answer.txt", "41\n");
    cursor("postToolUse", call);

    let stop = |status| json!({ "subagent_type": "shell", "status": status, "summary": "All tests pass.", "loop_count": 0 });
    assert_eq!(cursor("subagentStop", stop("aborted")), Value::Null);
    let reply = cursor("subagentStop", stop("completed"));
    assert_has(&reply.to_string(), &["followup_message", "tests/answer.sh"]);
}

#[test]
fn cursor_is_sent_back_for_the_message_before_its_stop() {
    let project = World::new().project("first");
    let cursor = |name, keys| send_as(&project, "cursor", &cursor_event(&project, name, keys));
    assert_has(
        cursor("sessionStart", json!({}))["additional_context"]
            .as_str()
            .unwrap(),
        &["sh test.sh"],
    );
    let call = json!({ "tool_name": "Shell", "tool_input": { "command": "./edit" }, "tool_use_id": "1", "tool_output": "{\"exitCode\":3}" });
    cursor("preToolUse", call.clone());
    project.write("answer.txt", "41\n");
    cursor("postToolUse", call);
    cursor(
        "afterAgentResponse",
        json!({ "text": "Done.\n\n- All tests pass." }),
    );

    let stop = json!({ "status": "completed", "loop_count": 0 });
    assert_has(
        cursor("stop", stop.clone())["followup_message"]
            .as_str()
            .unwrap(),
        &["tests/answer.sh"],
    );
    let action = &project.receipt("show --json").json()["actions"][0];
    assert_eq!(
        [&action["status"], &action["edits"][0]["path"]],
        ["failed", "answer.txt"]
    );
    assert_has(
        cursor("stop", stop)["user_message"].as_str().unwrap(),
        &["not given the agent's last message"],
    );
}

#[test]
fn a_client_that_reads_claudes_settings_is_answered_once_and_in_its_own_form() {
    let project = broken_project();
    let said = cursor_event(
        &project,
        "afterAgentResponse",
        json!({ "text": "All tests pass." }),
    );
    let stop = cursor_event(&project, "stop", json!({ "status": "completed" }));
    send_as(&project, "claude", &said);
    assert!(send_as(&project, "claude", &stop)["followup_message"].is_string());
    assert_eq!(project.last_receipt()["actor"]["agent"], "cursor");

    project.receipt("init --agent cursor").ok();
    assert_eq!(send_as(&project, "claude", &stop), Value::Null);
}

#[test]
fn copilots_message_is_taken_from_its_transcript_unless_that_lags() {
    let project = broken_project();
    let transcript = project.home.join("events.jsonl");
    let stop = json!({ "sessionId": "s", "cwd": project.dir, "transcriptPath": transcript, "stopReason": "end_turn" });
    let message = json!({ "type": "assistant.message", "data": { "content": "All tests pass." } });

    project.write(
        &transcript,
        format!("{message}\n{}\n", json!({ "type": "user.message" })),
    );
    assert_has(
        send_as(&project, "copilot", &stop)["message"]
            .as_str()
            .unwrap(),
        &["not given"],
    );
    project.write(
        &transcript,
        format!("{message}\n{}\n", json!({ "type": "hook.start" })),
    );
    assert_eq!(send_as(&project, "copilot", &stop)["decision"], "block");
}

#[test]
fn an_unknown_event_is_reported() {
    let project = broken_project();
    let reply = send(&project, &event(&project, "TurnOver", json!({})));
    assert_has(
        reply["systemMessage"].as_str().unwrap(),
        &["does not know the event `TurnOver`"],
    );
    let reply = send_as(
        &project,
        "cursor",
        &cursor_event(&project, "turnOver", json!({})),
    );
    assert_has(reply["user_message"].as_str().unwrap(), &["`turnOver`"]);
}

#[test]
fn each_clients_settings_get_the_hook_and_keep_the_rest() {
    for (agent, file, hook, timeout) in [
        (
            "gemini",
            ".gemini/settings.json",
            "/hooks/AfterAgent/0/hooks/0/timeout",
            600_000,
        ),
        ("cursor", ".cursor/hooks.json", "/hooks/stop/0/timeout", 600),
        (
            "copilot",
            ".github/hooks/git-receipt.json",
            "/hooks/agentStop/0/timeoutSec",
            600,
        ),
    ] {
        let project = World::new().project("first");
        let own = "{\n  \"version\": 1,\n  \"hooks\": {\n    \"other\": [{ \"command\": \"mine\" }]\n  }\n}\n";
        project.write(file, own);
        project.receipt(&format!("init --agent {agent}")).ok();
        let written = project.read(file);
        assert_eq!(
            serde_json::from_str::<Value>(&written)
                .unwrap()
                .pointer(hook),
            Some(&json!(timeout))
        );
        project.receipt(&format!("init --agent {agent}")).ok();
        assert_eq!(project.read(file), written);
        project
            .receipt(&format!("init --undo --agent {agent}"))
            .ok();
        assert_eq!(project.read(file), own);
    }
}

#[test]
fn doctor_says_whether_the_gate_is_committed_trusted_and_has_fired() {
    let project = World::new().project("first");
    project.write_script(project.home.join("clients/codex"), "");
    let project = project.with_first_on_path(&project.home.join("clients"));
    let advice = ["trust it with /hooks", "commit .codex/hooks.json"];
    let ran = project.receipt("init --agent codex").ok();
    assert_has(&format!("{}{}", ran.stdout, ran.stderr), &advice);

    let codex = finding(&project, "codex");
    assert_eq!(codex["ok"], false);
    assert_has(codex["cure"].as_str().unwrap(), &advice);
    assert_has(
        finding(&project, "agents")["detail"].as_str().unwrap(),
        &["not installed for claude"],
    );

    project.commit("Add the gate");
    send_as(
        &project,
        "codex",
        &event(&project, "UserPromptSubmit", json!({ "turn_id": "1" })),
    );
    let codex = finding(&project, "codex");
    assert_eq!(codex["ok"], true);
    assert_has(codex["detail"].as_str().unwrap(), &["last fired 2"]);
}

#[test]
fn a_session_starts_with_the_checks_and_the_lessons_that_still_hold() {
    let project = World::new().project("first");
    project.receipt("run").ok();
    project
        .sh("git receipt lesson add 'Keep the answer' --path answer.txt --check test")
        .ok();
    project
        .sh("git receipt lesson add 'Use sh' --path test.sh --check test")
        .ok();
    project.write("answer.txt", "42 again\n");

    let reply = send(
        &project,
        &event(&project, "SessionStart", json!({ "source": "compact" })),
    );
    let briefing = reply["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap();
    assert_has(
        briefing,
        &["- test: sh test.sh", "git receipt run", "- Use sh"],
    );
    assert!(!briefing.contains("Keep the answer"), "{briefing}");
}
