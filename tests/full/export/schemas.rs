//! The published schemas, held against real receipts and against the config parser.

use crate::support::helpers::export::turn;
use crate::support::{Place, Ran, SOURCE, World};

fn validate(place: &Place, schema: &str, file: &str) -> Ran {
    place.sh(&format!(
        "python3 {SOURCE}/tests/fixtures/export/validate.py {SOURCE}/docs/schemas/{schema}.schema.json {file}"
    ))
}

const EVERY_KEY: &str = r#"version = 2
[check.test]
run = "sh test.sh"
setup = ["true"]
directory = "."
expect = ["tests", "file:answer.*", "output:ok", "probe:true"]
junit = "*.xml"
env = ["TZ=UTC", "DB_URL"]
history = true
required = true
claim = "it works"
limitations = ["unit tests only"]
tools = ["git --version"]
timeout = "10m"
min_tests = 1
max_skipped = 0
max_age = "7d"
tolerate = ["flaky", "unfinished"]
clean = false
replicas = 0
replay = true
reproducible = true
rung = "validated"
[push]
protect = ["main"]
protect_tags = ["v*"]
[agent]
bounces = 2
budget = "5m"
reuse = "any"
strict = true
patterns = ["claims.toml"]
tools = ["write_file", "mcp__files__*"]
sensitive = [".env*", "deploy/"]
[[signer]]
name = "first"
key = "KEY"
roles = ["human"]
valid_from = 2020-01-01
valid_until = "2999-01-01T00:00:00Z"
revoked = false
"#;

#[test]
fn real_receipts_fit_the_receipt_schema() {
    let project = World::new().repo("first");
    project.add_project();
    project.receipt("run").ok();
    project.write(".receipts.toml", EVERY_KEY.replace("KEY", &project.key()));
    project.write("Cargo.lock", "");
    project.write(".gitignore", "Cargo.lock\n");
    project.commit("Start");
    let job = project.with_env("HOME", project.world.person("job").home);
    job.sh(
        "git clone -q . ~/clone && cd ~/clone && git receipt run && git receipt export -o ~/out",
    )
    .ok();
    let commands = [
        "import ../../job/home/out --sign --rev HEAD",
        "run --task T-1 --trigger scheduled --agent bot",
        "verify --local",
        "accept --claim fine",
        "lesson add Mind --trigger always --path test.sh --check test",
        "accept --check test --waive flaky",
        "run --expect change -- sh -c 'for i in $(seq 30); do echo > $i.txt; done; echo 41 > answer.txt'",
        "run --expect 'file:*.txt' -- true",
        "run",
        "run -- no-such-program",
        "run -- sh -c 'kill -9 $$'",
    ];
    commands
        .iter()
        .for_each(|command| assert_ne!(project.receipt(command).code, Some(2), "{command}"));

    let log = project.receipt("log --all --json").ok().json();
    let receipts: Vec<String> = log["receipts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["receipt"].to_string())
        .collect();
    project.write("../receipts.jsonl", receipts.join("\n"));
    validate(&project, "receipt", "../receipts.jsonl")
        .ok()
        .says(&format!("{} checked", commands.len() + 1));

    project.write(
        "../receipts.jsonl",
        receipts[0]
            .replace("sha256:", "md5:")
            .replace("\"signer\"", "\"signee\""),
    );
    validate(&project, "receipt", "../receipts.jsonl")
        .exits(1)
        .says("$.evidence")
        .says("'signer' is a required");
}

#[test]
fn receipts_of_sessions_rollbacks_and_unfinished_runners_fit_it_too() {
    let project = World::new().project("first");
    turn(&project, "true", "Done.");
    let turn = turn(&project, "echo x > .env", "Created `.env`. All tests pass.");
    project.receipt(&format!("rollback {turn}")).ok();
    project.write("../cut.txt", "running 1 test\ntest a ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s\n\nrunning 2 tests\ntest b ... ok\n");
    project.verdict("run -- cat ../cut.txt", "PARTIAL", &["unfinished"]);

    let log = project.receipt("log --all --json").ok().json();
    let receipts: Vec<String> = log["receipts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["receipt"].to_string())
        .collect();
    let all = receipts.join("\n");
    for held in [
        r#""unfinished":true"#,
        r#""follows":"#,
        r#""rollback_of":"#,
        "sensitive-path",
        "All tests pass",
    ] {
        assert!(all.contains(held), "{held}: {all}");
    }
    project.write("../receipts.jsonl", all);
    validate(&project, "receipt", "../receipts.jsonl")
        .ok()
        .says(&format!("{} checked", receipts.len()));
}

#[test]
fn the_config_schema_and_the_parser_agree() {
    let project = World::new().project("first");
    validate(&project, "config", ".receipts.toml").ok();
    let whole = EVERY_KEY.replace("KEY", &project.key());
    project.write(".receipts.toml", &whole);
    validate(&project, "config", ".receipts.toml").ok();
    project.verdict("check", "UNPROVEN", &["no-receipt"]);

    let mistakes = [
        ("min_tests", "min_test"),
        ("run = \"sh test.sh\"", ""),
        ("[\"true\"]", "[]"),
        ("\"tests\", ", "\"test\", "),
        ("\"flaky\"", "\"tests-failed\""),
        ("replicas = 0", "replicas = -1"),
        ("\"10m\"", "\"soon\""),
        ("\"human\"", "\"robot\""),
        ("DB_URL", "DB URL"),
        ("bounces = 2", "bounces = -2"),
        ("\"any\"", "\"all\""),
        ("strict", "stern"),
    ];
    for (right, wrong) in mistakes {
        project.write(".receipts.toml", whole.replace(right, wrong));
        validate(&project, "config", ".receipts.toml")
            .exits(1)
            .says("1 checked");
        project.receipt("check").refuses(".receipts.toml");
    }
}
