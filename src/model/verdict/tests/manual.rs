//! The rules of docs/reasons.md for several runs, one test for each sentence.

use super::*;
use crate::model::verdict::{Deployment, EvidenceKey, Party, SeveralRuns};

fn pass() -> Signed {
    receipt(json!({}))
}

fn failing_test() -> Signed {
    receipt(failing(json!({})))
}

fn pass_after(earlier: &Signed) -> Signed {
    receipt(json!({ "after": [earlier.id()] }))
}

fn with_runs<T>(runs: &[&Signed], rules: &Rules, ask: impl FnOnce(&SeveralRuns) -> T) -> T {
    let standing = |signed: &Signed| match signed.line.key.as_str() {
        "stranger" => Standing::Refused(Code::UntrustedSigner.because("")),
        _ => Standing::Own,
    };
    ask(&SeveralRuns::new(runs, rules, now(), &standing))
}

fn words(judgement: &Judgement) -> String {
    format!(
        "{} {}",
        judgement.verdict().name(),
        codes(&judgement.reasons)
    )
    .trim_end()
    .to_owned()
}

/// What `check` says.
fn verdict(runs: &[&Signed]) -> String {
    with_runs(runs, &Rules::default(), |runs| {
        words(&runs.finding().unwrap().judgement)
    })
}

/// What the agent gate says, having seen the first of `runs` itself.
fn verdict_at_the_gate(runs: &[&Signed], rules: &Rules) -> String {
    let mut judgement = judge_run(runs[0], rules, now());
    with_runs(runs, rules, |runs| runs.add_doubts(&mut judgement));
    words(&judgement)
}

#[test]
fn a_failure_that_no_pass_follows_refutes() {
    assert_eq!(
        verdict(&[&pass(), &failing_test()]),
        "UNPROVEN tests-failed exit-nonzero"
    );
}

#[test]
fn clocks_never_order_runs() {
    let pass_dated_later = receipt(json!({ "finished_at": "2026-01-09T12:00:00Z" }));
    assert_eq!(
        verdict(&[&pass_dated_later, &failing_test()]),
        "UNPROVEN tests-failed exit-nonzero"
    );
}

#[test]
fn a_pass_after_a_failing_test_is_flaky() {
    let failure = failing_test();
    assert_eq!(verdict(&[&pass_after(&failure), &failure]), "PARTIAL flaky");
}

#[test]
fn a_pass_after_a_build_failure_costs_nothing() {
    let failure = receipt(json!({ "exit_code": 1, "tests": { "passed": 0, "build_errors": 1 } }));
    assert_eq!(verdict(&[&pass_after(&failure), &failure]), "PROVEN");
}

#[test]
fn a_run_that_is_unavailable_untrusted_or_on_other_files_changes_nothing() {
    for changes in [
        json!({ "timed_out": true }),
        failing(json!({ "signer": "stranger" })),
        failing(json!({ "workspace_changed": true })),
        failing(json!({ "foreign_code": ["elsewhere"] })),
    ] {
        assert_eq!(verdict(&[&receipt(changes), &pass()]), "PROVEN");
    }
}

#[test]
fn the_gate_calls_its_own_pass_flaky_where_check_does() {
    let failure = failing_test();
    let runs = [&pass_after(&failure), &failure];
    assert_eq!(
        verdict_at_the_gate(&runs, &Rules::default()),
        "PARTIAL flaky"
    );
    assert_eq!(
        verdict_at_the_gate(&runs, &tolerating(Code::Flaky)),
        "PROVEN"
    );
}

#[test]
fn an_unanswered_failure_is_never_tolerated_at_the_gate_and_never_sends_the_agent_back() {
    assert_eq!(
        verdict_at_the_gate(&[&pass(), &failing_test()], &tolerating(Code::Flaky)),
        "PARTIAL flaky"
    );
}

#[test]
fn a_pass_on_another_commit_does_not_answer_a_failed_deployment() {
    let deployed = tree("this commit");
    let failure = receipt(json!({ "revision": deployed, "exit_code": 1, "tests": null }));
    let later_pass_on = |commit| receipt(json!({ "revision": commit, "after": [failure.id()] }));
    let deployment = |pass: &Signed| {
        with_runs(&[pass, &failure], &Rules::default(), |runs| {
            runs.deployment(Some(deployed))
        })
    };
    assert!(matches!(
        deployment(&later_pass_on(tree("another commit"))),
        Deployment::Failed { .. }
    ));
    assert!(matches!(
        deployment(&later_pass_on(deployed)),
        Deployment::Seen(_)
    ));
}

#[test]
fn a_replica_needs_a_key_and_a_machine_of_its_own() {
    let original = pass();
    let is_replica = |key: &str, host: &str| {
        let replay = receipt(json!({ "signer": key, "environment": { "host": host } }));
        Party::of(&replay).is_independent_of(&Party::of(&original))
    };
    assert!(is_replica("second", "second"));
    assert!(!is_replica("first", "second"));
    assert!(!is_replica("second", "first"));
}

#[test]
fn a_run_is_evidence_for_its_files_and_its_definition_whatever_its_name() {
    let run = pass();
    let key = EvidenceKey::of(&run.receipt).unwrap();
    let is_evidence = |changes: Value| key.matches(&receipt(changes).receipt);
    assert!(is_evidence(
        json!({ "check": "any name", "branch": "any branch" })
    ));
    assert!(!is_evidence(json!({ "workspace_before": "other files" })));
    assert!(!is_evidence(
        json!({ "definition": { "directory": "elsewhere" } })
    ));
    assert!(!is_evidence(json!({ "kind": "acceptance" })));
}
