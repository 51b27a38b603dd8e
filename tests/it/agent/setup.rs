//! `init --agent` and `demo`.

use super::*;

const THEIRS: &str = r#"{
  "permissions": {
    "deny": [],
    "allow": [
      "Bash(ls)"
    ]
  },
  "hooks": {
    "Stop": [
      {
        "hooks": [
          {
            "type": "command",
            "command": "true",
            "timeout": 1.50
          }
        ]
      }
    ]
  },
  "env": {}
}
"#;

#[test]
fn the_installed_command_gates_a_stop() {
    for (agent, file) in [
        ("claude", ".claude/settings.json"),
        ("codex", ".codex/hooks.json"),
    ] {
        let project = broken_project();
        project
            .receipt(&format!("init --agent {agent}"))
            .ok()
            .says(file);
        let settings: Value = serde_json::from_str(&project.read(file)).unwrap();
        let hook = &settings["hooks"]["Stop"][0]["hooks"][0];
        assert_eq!(
            (&hook["type"], &hook["timeout"]),
            (&json!("command"), &json!(600))
        );
        project.write(
            "../event.json",
            stop_event(&project, "All tests pass.").to_string(),
        );
        let reply = project
            .sh(&format!(
                "{} < ../event.json",
                hook["command"].as_str().unwrap()
            ))
            .ok()
            .json();
        assert_eq!(reply["decision"], "block");
    }
}

#[test]
fn what_was_in_the_settings_stays_through_init_and_undo() {
    let (project, file) = (World::new().project("first"), ".claude/settings.json");
    project.write(file, THEIRS);
    project.receipt("init --agent claude").ok();
    let merged = project.read(file);
    assert_has(&merged, &["\"command\": \"true\"", "hook agent"]);
    project
        .receipt("init --agent claude")
        .ok()
        .says("set up already");
    assert_eq!(project.read(file), merged);
    project.receipt("init --undo --agent claude").ok();
    assert!(project.read(file) == THEIRS && project.exists(".git/hooks/pre-push"));
    project
        .sh("git receipt init --agent claude && git receipt init --undo")
        .ok();
    assert_eq!(project.read(file), THEIRS);
}

#[test]
fn settings_that_cannot_be_understood_are_left_alone() {
    let project = World::new().project("first");
    for content in ["{ // mine\n}", "[]", r#"{"hooks": {"Stop": "x"}}"#] {
        project.write(".codex/hooks.json", content);
        project
            .receipt("init --agent codex")
            .refuses(".codex/hooks.json");
        assert_eq!(project.read(".codex/hooks.json"), content);
    }
}

#[test]
fn only_strict_json_is_edited() {
    let project = World::new().project("first");
    for content in [r#"{"a": 1,}"#, "{a: 1}", "{'a': 1}", r#"{"a": 0x1}"#] {
        project.write(".codex/hooks.json", content);
        project
            .receipt("init --agent codex")
            .refuses(".codex/hooks.json");
        assert_eq!(project.read(".codex/hooks.json"), content);
    }
}

#[test]
fn the_layout_of_the_settings_survives_init_and_undo() {
    let project = World::new().project("first");
    let file = ".claude/settings.json";
    for content in ["{}\n", "{\r\n\t\"b\": [1,2],\r\n\t\"a\": \"\\u00e9\"\r\n}"] {
        project.write(file, content);
        project.receipt("init --agent claude").ok();
        serde_json::from_str::<Value>(&project.read(file)).unwrap();
        project.receipt("init --undo --agent claude").ok();
        assert_eq!(project.read(file), content);
    }
}

#[test]
fn undo_keeps_the_other_hooks_of_a_group_and_a_repeated_key_counts_last() {
    let project = World::new().project("first");
    let file = ".claude/settings.json";
    let group =
        json!({ "hooks": [{ "command": "git receipt hook agent" }, { "command": "true" }] });
    project.write(
        file,
        format!(r#"{{"hooks":1,"hooks":{{"Stop":[{group}]}}}}"#),
    );

    project
        .receipt("init --agent claude")
        .ok()
        .says("(SubagentStop, SessionStart, ");
    project.receipt("init --undo --agent claude").ok();
    assert_eq!(
        serde_json::from_str::<Value>(&project.read(file)).unwrap(),
        json!({ "hooks": { "Stop": [{ "hooks": [{ "command": "true" }] }] } })
    );
}

#[test]
fn the_demo_needs_only_git_and_sh_and_touches_nothing() {
    let person = World::new().person("first");
    person
        .sh("mkdir ../bin; for tool in git sh; do ln -s \"$(command -v $tool)\" ../bin; done")
        .ok();
    let listing = || person.sh("find .. $TMPDIR").ok().stdout;
    let (before, bare) = (
        listing(),
        person.with_env("PATH", person.dir.join("../bin")),
    );
    let shown = bare
        .with_env("GIT_DIR", "absent")
        .receipt_with_input("demo", "")
        .ok();
    shown
        .says("UNPROVEN  tests")
        .says("2 + 2 is 4")
        .says("PROVEN  tests")
        .says("signer ")
        .says("match on");
    let steps = bare.receipt_with_input("demo --json", "").ok().json()["steps"].clone();
    assert_eq!(
        (&steps[0]["exit_code"], &steps[4]["exit_code"]),
        (&json!(1), &json!(0))
    );
    assert_eq!(listing(), before);
    person
        .with_env("PATH", "/absent")
        .receipt_with_input("demo", "")
        .refuses("needs git and sh");
}
