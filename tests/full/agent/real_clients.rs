//! Real coding agents, driven by a scripted model in a network namespace that has only loopback.

use crate::support::TOOLS;
use crate::support::helpers::agent::assert_has;
use crate::support::{Place, SOURCE, World};
use serde_json::{Value, json};

const MODEL: &str = "http://127.0.0.1:8471";
const BREAK: &str = "echo 41 > answer.txt";
const FIX: &str = "echo '42 again' > answer.txt";
const CLAIM: &str = "All tests pass.";

struct Agent {
    project: Place,
    command: &'static str,
    shell: fn(&str) -> Value,
}

impl Agent {
    fn set_up(
        name: &str,
        command: &'static str,
        shell: fn(&str) -> Value,
        variables: &[(&str, &str)],
    ) -> Self {
        let clients = TOOLS.join("agents/node_modules/.bin");
        assert!(
            clients.join(name).exists(),
            "{name} is missing: run tests/tools/install"
        );
        let mut project = World::new().project("first").with_first_on_path(&clients);
        project.receipt(&format!("init --agent {name}")).ok();
        project.commit("Add the gate");
        for (name, value) in variables {
            project = project.with_env(name, value);
        }
        Self {
            project,
            command,
            shell,
        }
    }

    fn claude() -> Self {
        Self::set_up(
            "claude",
            "claude -p MAINTASK --permission-mode acceptEdits --allowedTools 'Bash Write Edit Read Agent mcp__receipt'",
            |command| json!(["Bash", { "command": command }]),
            &[
                ("ANTHROPIC_BASE_URL", MODEL),
                ("ANTHROPIC_API_KEY", "dummy"),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
            ],
        )
    }

    fn codex() -> Self {
        let agent = Self::set_up(
            "codex",
            "codex exec -s danger-full-access --dangerously-bypass-hook-trust MAINTASK",
            |command| json!(["exec_command", { "cmd": command }]),
            &[("DUMMY_KEY", "dummy")],
        );
        let project = &agent.project;
        let config = format!(
            "model = 'scripted'\nmodel_provider = 'local'\n\
             [model_providers.local]\nname = 'local'\nbase_url = '{MODEL}/v1'\nenv_key = 'DUMMY_KEY'\nwire_api = 'responses'\n\
             [projects.'{}']\ntrust_level = 'trusted'\n",
            project.dir.display()
        );
        project.write(project.home.join(".codex/config.toml"), config);
        agent
    }

    fn gemini() -> Self {
        let agent = Self::set_up(
            "gemini",
            "gemini -m gemini-2.5-pro --yolo -p MAINTASK",
            |command| json!(["run_shell_command", { "command": command }]),
            &[
                ("GOOGLE_GEMINI_BASE_URL", MODEL),
                ("GEMINI_API_KEY", "dummy"),
                ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
            ],
        );
        let settings = json!({
            "security": { "auth": { "selectedType": "gemini-api-key" } },
            "privacy": { "usageStatisticsEnabled": false },
        });
        agent.project.write(
            agent.project.home.join(".gemini/settings.json"),
            settings.to_string(),
        );
        agent
    }

    fn copilot() -> Self {
        Self::set_up(
            "copilot",
            "copilot -p MAINTASK --allow-all",
            |command| json!(["bash", { "command": command, "description": "Work" }]),
            &[
                ("COPILOT_ALLOW_ALL", "true"),
                ("COPILOT_OFFLINE", "true"),
                ("COPILOT_MODEL", "claude-sonnet-4.5"),
                ("COPILOT_PROVIDER_TYPE", "anthropic"),
                ("COPILOT_PROVIDER_BASE_URL", MODEL),
                ("COPILOT_PROVIDER_API_KEY", "dummy"),
            ],
        )
    }

    /// Gives all that the client sent to the model.
    fn follow(&self, script: Value) -> String {
        let project = &self.project;
        project.write(project.home.join("script.json"), script.to_string());
        let sealed =
            "bwrap --dev-bind / / --unshare-net --unshare-pid --proc /proc --die-with-parent";
        let model =
            format!("python3 '{SOURCE}/tests/support/scripted_model.py' ~/script.json ~/requests");
        project
            .sh(&format!("{sealed} {model} {}", self.command))
            .ok();
        project.read(project.home.join("requests"))
    }

    /// For each turn: its subagent or not, its verdict, and how many bounces and actions it had.
    fn turns(&self) -> Value {
        let shown = self.project.receipt("show --session --json").ok().json();
        let count = |list: &Value| list.as_array().unwrap().len();
        let turns = shown["turns"].as_array().unwrap().iter();
        turns
            .map(|turn| {
                json!([
                    turn["receipt"]["actor"]["subagent"].is_string(),
                    turn["verdict"],
                    count(&turn["bounces"]),
                    count(&turn["actions"])
                ])
            })
            .collect()
    }

    fn is_briefed_sent_back_and_believed(&self) {
        let shell = self.shell;
        let requests = self.follow(json!({ "MAINTASK": [shell(BREAK), CLAIM, shell(FIX), CLAIM] }));
        assert_has(
            &requests,
            &["- test: sh test.sh", "found it false", "tests/answer.sh"],
        );
        assert_eq!(self.turns(), json!([[false, "PROVEN", 1, 2]]));
        self.project.verdict("check --session", "PROVEN", &[]);
    }
}

#[test]
fn claude_code_is_gated() {
    Agent::claude().is_briefed_sent_back_and_believed();
}

#[test]
fn codex_is_gated() {
    Agent::codex().is_briefed_sent_back_and_believed();
}

#[test]
fn codex_can_follow_the_advice_inside_its_sandbox() {
    let mut agent = Agent::codex();
    agent.command = "codex exec -s workspace-write --dangerously-bypass-hook-trust MAINTASK";
    let shell = agent.shell;
    let steps = [
        shell(BREAK),
        json!(CLAIM),
        shell("touch .git/x || echo sand''boxed"),
        shell(&format!("{FIX} && sh test.sh && echo it''works")),
        json!(CLAIM),
    ];
    let requests = agent.follow(json!({ "MAINTASK": steps }));
    assert_has(
        &requests,
        &["try it with `sh test.sh`", "sandboxed", "itworks"],
    );
    agent.project.verdict("check --session", "PROVEN", &[]);
}

#[test]
fn gemini_cli_is_gated() {
    Agent::gemini().is_briefed_sent_back_and_believed();
}

#[test]
fn copilot_cli_is_gated_once_though_it_also_reads_claudes_settings() {
    let agent = Agent::copilot();
    agent.project.receipt("init --agent claude").ok();
    agent.is_briefed_sent_back_and_believed();
}

#[test]
fn an_admission_after_a_bounce_ends_the_turn_where_the_message_is_gathered_from_parts() {
    for agent in [Agent::gemini(), Agent::copilot()] {
        agent.follow(json!({ "MAINTASK": [(agent.shell)(BREAK), CLAIM, "I give up."] }));
        assert_eq!(
            agent.turns(),
            json!([[false, "UNPROVEN", 1, 1]]),
            "{}",
            agent.command
        );
    }
}

#[test]
fn claude_code_is_followed_into_a_worktree() {
    let agent = Agent::claude();
    let shell = agent.shell;
    let steps = [
        shell("git worktree add -q ../wt"),
        shell(&format!("cd ../wt && {BREAK}")),
        json!(CLAIM),
        json!("I give up."),
    ];
    assert_has(
        &agent.follow(json!({ "MAINTASK": steps })),
        &["found it false", "Checked in"],
    );
    agent.project.verdict(
        "check --session",
        "UNPROVEN",
        &["tests-failed", "exit-nonzero"],
    );
}

#[test]
fn codex_is_believed_about_the_worktree_that_it_fixed() {
    let agent = Agent::codex();
    agent.project.write("answer.txt", "41\n");
    agent.project.commit("Break it");
    agent.project.git("worktree add -q ../wt");
    let fix = json!(["exec_command", { "cmd": FIX, "workdir": agent.project.dir.join("../wt") }]);
    assert!(
        !agent
            .follow(json!({ "MAINTASK": [fix, CLAIM] }))
            .contains("found it false")
    );
    agent.project.verdict("check --session", "PROVEN", &[]);
}

#[test]
fn a_subagent_of_claude_code_is_sent_back_in_its_own_worktree() {
    let agent = Agent::claude();
    let shell = agent.shell;
    let task = json!({ "description": "Work", "prompt": "SUBTASK", "subagent_type": "general-purpose", "isolation": "worktree" });
    agent.follow(json!({
        "MAINTASK": [["Agent", task], "Started.", "Done."],
        "SUBTASK": [shell(BREAK), CLAIM, shell(FIX), CLAIM],
    }));
    let turns = agent.turns();
    assert!(
        turns
            .as_array()
            .unwrap()
            .contains(&json!([true, "PROVEN", 1, 2])),
        "{turns}"
    );
    agent.project.receipt("run").ok();
    agent.project.verdict("check HEAD", "PROVEN", &[]);
}

#[test]
fn claude_code_runs_the_checks_through_the_mcp_server() {
    let agent = Agent::claude();
    let servers =
        json!({ "mcpServers": { "receipt": { "command": "git-receipt", "args": ["mcp"] } } });
    agent
        .project
        .write(agent.project.home.join(".claude.json"), servers.to_string());
    let requests = agent.follow(json!({ "MAINTASK": [["mcp__receipt__run_checks", {}], "Done."] }));
    assert_has(&requests, &["2 passed"]);
    agent.project.verdict("check", "PROVEN", &[]);
}
