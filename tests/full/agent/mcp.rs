//! `git receipt mcp`, through the client of the protocol's TypeScript SDK.

use crate::support::Place;
use crate::support::TOOLS;
use crate::support::helpers::agent::{assert_has, broken_project};
use serde_json::{Value, json};

/// Prints the names of the tools, and then the result of each call in `CALLS`.
const CLIENT: &str = r#"
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
(async () => {
  const client = new Client({ name: "tester", version: "1" });
  await client.connect(new StdioClientTransport({ command: "git", args: ["receipt", "mcp"], env: process.env }));
  const results = [(await client.listTools()).tools.map((tool) => tool.name)];
  for (const [name, input, timeout] of JSON.parse(process.env.CALLS)) {
    const result = await client.callTool({ name, arguments: input }, undefined, { timeout }).catch((error) => error);
    results.push(`${result.isError ? "refused: " : ""}${result.content?.[0].text ?? result.message}`);
  }
  await client.close();
  console.log(JSON.stringify(results));
})();
"#;

fn call(place: &Place, calls: Value) -> Value {
    place.write(place.home.join("client.cjs"), CLIENT);
    let place = place.with_env("NODE_PATH", TOOLS.join("agents/node_modules"));
    place
        .with_env("CALLS", calls.to_string())
        .sh("node ~/client.cjs")
        .ok()
        .json()
}

#[test]
fn an_agent_runs_declared_checks_and_reads_their_results() {
    let project = broken_project();
    project.git("worktree add -q ../wt");
    let results = call(
        &project,
        json!([["run_checks", {}], ["verdict", {}], ["receipt", { "lines": 5 }], ["run_checks", { "directory": "../wt" }], ["lessons", {}]]),
    );
    assert_eq!(
        results[0],
        json!(["run_checks", "verdict", "receipt", "lessons"])
    );
    let text = |position: usize| results[position].as_str().unwrap();
    assert_has(text(1), &["UNPROVEN", "│ not ok 2"]);
    assert_has(text(2), &["Overall: UNPROVEN"]);
    assert_has(text(3), &["failed: tests/answer.sh", "│ not ok 2"]);
    assert!(text(4).starts_with("PROVEN"), "{results}");
    assert_eq!(text(5), "No lessons.");
    assert_eq!(project.last_receipt()["actor"]["agent"], "tester");
}

#[test]
fn nothing_that_the_agent_supplies_is_run() {
    let project = broken_project();
    project.sh("git clone -q . ../other").ok();
    let results = call(
        &project,
        json!([
            ["run_checks", { "command": "touch ran" }],
            ["run_checks", { "checks": ["--", "touch", "ran"] }],
            ["run_checks", { "directory": "../other" }],
            ["verdict", { "revision": "--output=ran" }],
            ["accept", {}],
        ]),
    );
    let causes = [
        "unknown field `command`",
        "refused: ",
        "not a worktree of this project",
        "refused: ",
        "no tool `accept`",
    ];
    for (position, cause) in causes.into_iter().enumerate() {
        assert_has(results[position + 1].as_str().unwrap(), &[cause]);
    }
    assert!(!project.exists("ran"));
    assert!(project.receipt_ids().is_empty());
}

#[test]
fn a_cancelled_call_ends_its_check_and_leaves_a_receipt() {
    let project = broken_project();
    project.write("test.sh", "sleep 600\n");
    call(&project, json!([["run_checks", {}, 5000]]));
    crate::support::eventually("the run has its receipt", || {
        !project.receipt_ids().is_empty()
    });
    assert_eq!(project.last_receipt()["interrupted"], true);
}
