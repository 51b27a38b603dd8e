//! Helpers for the tests of the agent gate.

use crate::support::{Place, Ran, World};
use serde_json::{Value, json};

/// A project with two tests, of which `tests/answer.sh` fails.
pub fn broken_project() -> Place {
    let project = World::new().project("first");
    project.write("answer.txt", "41\n");
    project
}

pub fn claims(place: &Place, message: &str) -> Ran {
    place.receipt_with_input("claims", message)
}

#[track_caller]
pub fn judged(place: &Place, message: &str, verdict: &str, codes: &[&str]) -> Value {
    place
        .receipt_with_input("claims --json", message)
        .verdict(verdict, codes)
}

pub fn stop_event(place: &Place, message: &str) -> Value {
    json!({ "hook_event_name": "Stop", "session_id": "one", "cwd": place.dir, "last_assistant_message": message })
}

/// The hook's reply, or null if it gave none.
#[track_caller]
pub fn send(place: &Place, event: &Value) -> Value {
    let ran = place
        .receipt_with_input("hook agent --agent claude", event.to_string())
        .ok();
    if ran.stdout.is_empty() {
        Value::Null
    } else {
        ran.json()
    }
}

/// What the agent is told.
#[track_caller]
pub fn blocked(place: &Place, message: &str) -> String {
    let reply = send(place, &stop_event(place, message));
    assert_eq!(reply["decision"], "block", "{message}: {reply}");
    reply["reason"].as_str().unwrap().to_owned()
}

/// What the person is told.
#[track_caller]
pub fn allowed(place: &Place, message: &str) -> String {
    let reply = send(place, &stop_event(place, message));
    assert_eq!(reply["decision"], Value::Null, "{message}: {reply}");
    reply["systemMessage"]
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    assert!(
        parts.iter().all(|part| text.contains(part)),
        "expected {parts:?} in:\n{text}"
    );
}

pub fn set_rules(place: &Place, keys: &str) {
    place.write(
        ".receipts.toml",
        format!("{}\n[agent]\n{keys}\n", place.read(".receipts.toml")),
    );
    place.commit("Configure the gate");
}

/// Commits everything as work from long before any session.
pub fn commit_long_ago(place: &Place) {
    place
        .with_env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
        .commit("Earlier work");
}

/// Makes the tests count their runs, outside the repository.
pub fn count_runs(place: &Place) -> impl Fn() -> usize {
    place.write("tests/always.sh", "echo >> ~/runs\n");
    || place.read(place.home.join("runs")).len()
}

/// An event of the session that `stop_event` ends, with `keys` added.
pub fn event(place: &Place, name: &str, keys: Value) -> Value {
    let mut event = json!({ "hook_event_name": name, "session_id": "one", "cwd": place.dir });
    event
        .as_object_mut()
        .unwrap()
        .extend(keys.as_object().unwrap().clone());
    event
}

/// Runs `command` as an agent would, between its two events, which also get `keys`.
#[track_caller]
pub fn shell(place: &Place, command: &str, mut keys: Value) {
    keys["tool_name"] = json!("Bash");
    keys["tool_input"] = json!({ "command": command });
    assert_eq!(
        send(place, &event(place, "PreToolUse", keys.clone())),
        Value::Null
    );
    place.sh(command).ok();
    assert_eq!(send(place, &event(place, "PostToolUse", keys)), Value::Null);
}
