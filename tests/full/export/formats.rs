//! In-toto and JUnit exports, read by Python libraries.

use crate::support::helpers::export::{break_it, hostile_project};
use crate::support::{Place, Ran, SOURCE, World};
use serde_json::{Value, json};

fn verify_in_toto(project: &Place, envelope: &str, key: &str) -> Ran {
    project.sh(&format!(
        "{envelope} | python3 {SOURCE}/tests/fixtures/export/verify_in_toto.py {key}"
    ))
}

fn statement(project: &Place, words: &str) -> Value {
    verify_in_toto(
        project,
        &format!("git receipt export --format in-toto {words}"),
        &project.key(),
    )
    .ok()
    .json()
}

/// As Python's XML parser reads it: the totals, then each case's name and what it holds.
fn junit(project: &Place, words: &str) -> (Value, Value) {
    let read = "import json, sys, xml.etree.ElementTree as x; r = x.parse(sys.stdin).getroot(); \
                print(json.dumps([[int(r.get(k)) for k in sys.argv[1:]], \
                [[c.get(\"name\"), *(e.tag for e in c)] for c in r.iter(\"testcase\")]]))";
    let command = format!(
        "git receipt export --format junit {words} | python3 -c '{read}' tests failures errors"
    );
    let parsed = project.sh(&command).ok().json();
    (parsed[0].clone(), parsed[1].clone())
}

#[test]
fn in_toto_libraries_verify_the_attestation() {
    let world = World::new();
    let project = world.project("first");
    project
        .receipt("export --format in-toto")
        .refuses("no test result to attest");
    project.receipt("run").ok();
    let passed = statement(&project, "");
    assert_eq!(
        passed["predicateType"],
        "https://in-toto.io/attestation/test-result/v0.1"
    );
    assert_eq!(
        passed["subject"][0]["digest"]["gitTree"],
        project.head_tree()
    );
    assert_eq!(
        passed["subject"][1]["digest"]["gitCommit"],
        project.git("rev-parse HEAD")
    );
    assert_eq!(passed["predicate"]["result"], "PASSED");
    assert_eq!(
        passed["predicate"]["passedTests"],
        json!(["tests/always.sh", "tests/answer.sh"])
    );
    assert_eq!(
        passed["predicate"]["configuration"][0]["digest"]["sha256"],
        project.receipt_ids()[0][7..]
    );

    let export = "git receipt export --format in-toto";
    verify_in_toto(&project, export, &world.person("other").key())
        .fails()
        .says("SignatureVerificationError");
    let altered = format!("{export} | sed s/vnd.in-toto/vnd.in-tutu/");
    verify_in_toto(&project, &altered, &project.key())
        .fails()
        .says("SignatureVerificationError");

    break_it(&project);
    project.receipt("run").exits(1);
    let failed = &statement(&project, "")["predicate"];
    assert_eq!(
        (&failed["result"], &failed["failedTests"]),
        (&json!("FAILED"), &json!(["tests/answer.sh"]))
    );
    project.receipt("run -- true").exits(3);
    assert_eq!(
        statement(&project, &project.receipt_ids()[0])["predicate"]["result"],
        "WARNED"
    );
}

#[test]
fn a_strangers_pass_is_not_attested_or_reported_green() {
    let world = World::new();
    world.published_project("first");
    let stranger = world.clone_as("stranger");
    stranger.receipt("run").ok();
    stranger
        .receipt("export --format in-toto --policy origin/main")
        .refuses("untrusted-signer");
    assert_eq!(
        junit(&stranger, "--policy origin/main"),
        (json!([1, 0, 1]), json!([["test", "error"]]))
    );
}

#[test]
fn junit_is_green_only_when_proven() {
    let project = World::new().project("first");
    project.receipt("run").ok();
    assert_eq!(
        junit(&project, ""),
        (
            json!([2, 0, 0]),
            json!([["tests/always.sh"], ["tests/answer.sh"]])
        )
    );
    project.configure("min_tests = 3");
    project.commit("Ask for more");
    project.receipt("run").exits(3);
    assert_eq!(
        junit(&project, "").1,
        json!([["tests/always.sh"], ["tests/answer.sh"], ["test", "error"]])
    );
    break_it(&project);
    assert_eq!(junit(&project, "").1, json!([["test", "error"]]));
    project.receipt("run").exits(1);
    assert_eq!(
        junit(&project, "").1,
        json!([["tests/always.sh"], ["tests/answer.sh", "failure"]])
    );
    assert_eq!(junit(&project, "HEAD~2..").0, json!([5, 1, 1]));
    project.git("rm -q .receipts.toml && git commit -qm Drop");
    assert_eq!(junit(&project, "").1, json!([["policy", "error"]]));
}

#[test]
fn names_stay_text_in_junit() {
    let (_, cases) = junit(&hostile_project(&World::new()), "");
    assert!(
        cases[0][0]
            .as_str()
            .unwrap()
            .starts_with("<script>alert(1)</script> <img src=x> ]]> &amp; \"q\""),
        "{cases}"
    );
}
