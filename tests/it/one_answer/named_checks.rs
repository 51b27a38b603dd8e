//! A receipt that bears a check's name is judged by that check, wherever it is shown.

use crate::support::{POLICY, Place, World};
use serde_json::Value;

/// Two checks with one command, of which the second asks for more tests than there are.
fn project_with_a_stricter_twin() -> Place {
    let project = World::new().project("first");
    let twin = POLICY.replace("check.test", "check.many");
    project.write(
        ".receipts.toml",
        format!("{POLICY}\n{twin}min_tests = 50\n"),
    );
    project.commit("Ask for many tests");
    project
}

fn codes(judged: &Value) -> Vec<&str> {
    let reasons = judged["reasons"].as_array().unwrap();
    reasons
        .iter()
        .map(|reason| reason["code"].as_str().unwrap())
        .collect()
}

/// The newest receipt of `check`, as `log` and as `show` judge it.
#[track_caller]
fn assert_shown(project: &Place, check: &str, verdict: &str, reasons: &[&str]) -> String {
    let log = project
        .receipt(&format!("log --all --json --check {check}"))
        .json();
    let receipts = log["receipts"].as_array().unwrap();
    let logged = receipts
        .iter()
        .find(|it| it["receipt"]["kind"] == "run")
        .unwrap();
    let id = logged["id"].as_str().unwrap();
    let shown = project.receipt(&format!("show --json {id}")).json();
    for judged in [logged, &shown] {
        assert_eq!(
            (judged["verdict"].as_str().unwrap(), &codes(judged)[..]),
            (verdict, reasons)
        );
    }
    id.to_owned()
}

#[test]
fn of_two_checks_with_one_command_each_keeps_its_own_rules() {
    let project = project_with_a_stricter_twin();
    project.verdict("run", "PARTIAL", &["too-few-tests"]);
    project.verdict("check", "PARTIAL", &["too-few-tests"]);
    assert_shown(&project, "test", "PROVEN", &[]);
    let id = assert_shown(&project, "many", "PARTIAL", &["too-few-tests"]);
    assert_eq!(project.receipt("ledger --json").json()["proven"], 1);
    project.verdict(
        &format!("verify --local {id}"),
        "PARTIAL",
        &["too-few-tests"],
    );
}

#[test]
fn claims_runs_a_shared_command_once_and_holds_it_to_each_checks_rules() {
    let project = project_with_a_stricter_twin();
    project
        .receipt_with_input("claims --json", "All tests pass.")
        .verdict("PARTIAL", &["too-few-tests"]);
    assert_eq!(project.receipt_ids().len(), 1);
}

#[test]
fn claims_does_not_share_a_run_in_the_workspace_with_a_check_that_must_be_clean() {
    let project = World::new().project("first");
    let twin = POLICY.replace("check.test", "check.fresh");
    project.write(".receipts.toml", format!("{POLICY}\n{twin}clean = true\n"));
    project.write("tests/needs.sh", "test -e secret.local\n");
    project.write("secret.local", "");
    project.commit("Depend on an ignored file");
    let claims = project.receipt_with_input("claims --json", "All tests pass.");
    assert_eq!(claims.json()["verdict"], "UNPROVEN");
}

#[test]
fn a_run_under_a_branchs_own_definition_is_check_changed_until_that_is_waived() {
    let project = World::new().project("first");
    project.receipt("key trust lead --human").ok();
    project.commit("List a human");
    project.git("config receipt.policy main");
    project.git("switch -qc weaker");
    let policy = project.read(".receipts.toml");
    project.write(
        ".receipts.toml",
        policy.replace("sh test.sh", "sh ./test.sh"),
    );
    project.commit("Redefine the check");

    project.receipt("run").ok();
    project.verdict("check", "PARTIAL", &["check-changed"]);
    assert_shown(&project, "test", "PARTIAL", &["check-changed"]);
    project
        .receipt("ledger --min-proven 1")
        .exits(1)
        .says("check-changed");
    project.receipt("accept --waive check-changed").ok();
    project.verdict("check", "PROVEN", &[]);
    assert_shown(&project, "test", "PROVEN", &[]);
}

#[test]
fn where_each_tree_is_judged_by_its_own_file_a_later_edit_leaves_old_receipts_proven() {
    let project = World::new().project("first");
    project.receipt("run").ok();
    project.write(
        ".receipts.toml",
        POLICY.replace("sh test.sh", "sh ./test.sh"),
    );
    project.commit("Redefine the check");
    project.verdict("check HEAD~", "PROVEN", &[]);
    assert_shown(&project, "test", "PROVEN", &[]);
}
