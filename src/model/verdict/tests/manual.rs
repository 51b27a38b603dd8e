//! The rules of docs/reference/reasons.md for several runs, one test for each sentence.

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
    with_runs(runs, rules, |all| all.add_doubts(runs[0], &mut judgement));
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

fn for_linux_and_macos() -> Rules {
    let platforms = ["linux", "macos-aarch64"].map(|name| Platform::parse(name).unwrap());
    Rules {
        platforms: platforms.into(),
        ..Rules::default()
    }
}

fn on(os: &str, arch: &str, mut fields: Value) -> Signed {
    merge(
        &mut fields,
        json!({ "environment": { "os": os, "arch": arch } }),
    );
    receipt(fields)
}

fn verdict_by_platform(runs: &[&Signed]) -> String {
    with_runs(runs, &for_linux_and_macos(), |runs| {
        words(&runs.finding().unwrap().judgement)
    })
}

#[test]
fn each_platform_needs_a_pass_of_its_own() {
    let on_intel_mac = on("macos", "x86_64", json!({}));
    assert_eq!(
        verdict_by_platform(&[&pass(), &on_intel_mac]),
        "PARTIAL needs-platform"
    );
    assert_eq!(
        verdict_by_platform(&[&pass(), &on("macos", "aarch64", json!({}))]),
        "PROVEN"
    );
    let cached = on("macos", "aarch64", json!({ "tests": { "cached": true } }));
    assert_eq!(
        verdict_by_platform(&[&pass(), &cached]),
        "PARTIAL cached-result"
    );
}

#[test]
fn a_pass_on_one_platform_never_answers_a_failure_on_another() {
    let failure = on("macos", "aarch64", failing(json!({ "signer": "second" })));
    let later = receipt(json!({ "after": [failure.id()], "clean": true }));
    assert_eq!(
        verdict_by_platform(&[&later, &failure]),
        "UNPROVEN tests-failed exit-nonzero"
    );
    assert_eq!(verdict(&[&later, &failure]), "PROVEN");
}

#[test]
fn a_run_on_a_platform_that_is_not_listed_changes_nothing() {
    let runs = [
        &pass(),
        &on("macos", "aarch64", json!({})),
        &on("freebsd", "x86_64", failing(json!({}))),
    ];
    assert_eq!(verdict_by_platform(&runs), "PROVEN");
}

#[test]
fn a_replay_on_another_listed_platform_may_have_other_tests() {
    let original = pass();
    let fields = json!({ "kind": "replay", "clean": true, "replay_of": original.id(), "tests": { "skipped": 1 } });
    let runs = [&on("macos", "aarch64", fields), &original];
    assert_eq!(verdict_by_platform(&runs), "PROVEN");
    assert_eq!(verdict(&runs), "PARTIAL replay-differs");
}
