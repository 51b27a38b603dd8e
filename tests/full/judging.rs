//! Verdicts on receipts that were edited and then signed by stock minisign.

use crate::support::World;
use crate::support::helpers::judging::{FAILED, flaky_project};
use serde_json::{Value, json};

#[test]
fn a_failure_after_a_pass_refutes_whatever_the_clocks_say() {
    let place = flaky_project(&World::new());
    place.receipt("run").ok();
    let mut fast_clock = place.last_receipt();
    fast_clock["finished_at"] = json!("2099-01-01T00:00:00Z");
    place.plant(&place.head_tree(), &place.sign_by_hand(fast_clock));
    place.write("broken.local", "");
    place.verdict("run", "UNPROVEN", FAILED);
    place.verdict("check", "UNPROVEN", FAILED);
}

#[test]
fn runs_that_say_nothing_never_change_a_verdict() {
    let world = World::new();
    let place = world.project("first");
    place.write("tests/mode.sh", "test ! -e mode.local || . ./mode.local\n");
    place.commit("Modes");
    place.write("mode.local", "sleep 300");
    place.verdict("run --timeout 300ms", "UNAVAILABLE", &["timeout"]);
    place.verdict("check", "UNAVAILABLE", &["timeout"]);
    place.sh("rm mode.local; git receipt run").ok();

    let mut failure = place.last_receipt();
    failure["exit_code"] = json!(1);
    place.plant(
        &place.head_tree(),
        &world.person("stranger").sign_by_hand(failure.clone()),
    );
    let mut forged: Value = world
        .person("forger")
        .sign_by_hand(failure)
        .parse()
        .unwrap();
    forged["key"] = place.key().into();
    place.plant(&place.head_tree(), &forged.to_string());
    place.write("mode.local", "echo 43 >> answer.txt; false");
    place.sh("git receipt run; git checkout answer.txt").ok();
    place.verdict("check", "PROVEN", &[]);
}

#[test]
fn what_is_newer_than_this_version_is_unavailable_and_what_is_merely_extra_is_kept() {
    let place = World::new().project("first");
    place.receipt("run").ok();
    let (tree, genuine) = (place.head_tree(), place.last_receipt());
    let judged = |changes: Value, verdict: &str, codes: &[&str]| {
        let mut receipt = genuine.clone();
        receipt
            .as_object_mut()
            .unwrap()
            .extend(changes.as_object().unwrap().clone());
        // The real pass would otherwise count from the ledger.
        place.sh("rm -f .git/receipts/ledger.*").ok();
        place.overwrite_note(&tree, "true");
        place.plant(&tree, &place.sign_by_hand(receipt));
        place.verdict("check", verdict, codes);
    };
    judged(
        json!({ "format": 2, "tests": "another shape" }),
        "UNAVAILABLE",
        &["unknown-format"],
    );
    judged(
        json!({ "critical": ["sandbox"], "sandbox": false }),
        "UNAVAILABLE",
        &["unknown-format"],
    );
    judged(
        json!({ "definition": { "command": ["x"], "expect": ["coverage:90"] } }),
        "UNAVAILABLE",
        &["unknown-format"],
    );
    judged(
        json!({ "critical": ["tests"], "mood": "fine" }),
        "PROVEN",
        &[],
    );
    assert_eq!(place.last_receipt()["mood"], "fine");

    // Beside a pass, such a receipt may be a failure, unless it is of another check.
    for (changes, verdict, codes) in [
        (
            json!({ "format": 2, "tests": "another shape" }),
            "UNAVAILABLE",
            &["unknown-format"][..],
        ),
        (
            json!({ "critical": ["sandbox"], "sandbox": false }),
            "UNAVAILABLE",
            &["unknown-format"],
        ),
        (json!({ "format": 2, "check": "lint" }), "PROVEN", &[]),
    ] {
        let mut receipt = genuine.clone();
        receipt
            .as_object_mut()
            .unwrap()
            .extend(changes.as_object().unwrap().clone());
        place.overwrite_note(&tree, "true");
        place.plant(&tree, &place.sign_by_hand(genuine.clone()));
        place.plant(&tree, &place.sign_by_hand(receipt));
        place.verdict("check", verdict, codes);
    }
}
