//! The rules at their edges, on receipts made by hand. The scenarios run through the binary.

mod compare;
mod manual;
mod run;
mod tree;

use super::*;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, Signed, StoreLine, Timestamp};
use serde_json::{Value, json};

fn now() -> Timestamp {
    Timestamp::parse("2026-01-10T00:00:00Z").unwrap()
}

fn merge(base: &mut Value, changes: Value) {
    match (base, changes) {
        (Value::Object(base), Value::Object(changes)) => changes
            .into_iter()
            .for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value)),
        (base, changes) => *base = changes,
    }
}

fn tree(name: &str) -> ObjectId {
    ObjectId::parse(&Digest::of(name).hex()).unwrap()
}

/// A passing run of two tests, with `changes`.
fn receipt(changes: Value) -> Signed {
    let mut fields = json!({
        "type": "git-receipt", "format": 1, "kind": "run", "signer": "first", "definition": { "command": ["test"] }, "exit_code": 0,
        "workspace_before": "tree", "workspace_after": "tree", "finished_at": "2026-01-09T00:00:00Z",
        "tests": { "runner": "tap", "passed": 2 }, "environment": { "host": "first", "os": "linux" },
    });
    merge(&mut fields, changes);
    // Trees go by names here, and each name stands for an id of its own.
    for field in ["workspace_before", "workspace_after"] {
        fields[field] = json!(tree(fields[field].as_str().unwrap()));
    }
    let (bytes, key) = (
        fields.to_string(),
        fields["signer"].as_str().unwrap().to_owned(),
    );
    Signed::open(StoreLine {
        id: Digest::of(&bytes),
        key,
        receipt: bytes,
        signature: String::new(),
    })
    .unwrap()
}

fn failing(changes: Value) -> Value {
    let mut fields =
        json!({ "exit_code": 1, "tests": { "passed": 1, "failed": 1, "failing": ["adds"] } });
    merge(&mut fields, changes);
    fields
}

fn codes(reasons: &[Reason]) -> String {
    reasons
        .iter()
        .map(|reason| reason.code.name())
        .collect::<Vec<_>>()
        .join(" ")
}

fn tolerating(code: Code) -> Rules {
    Rules {
        excused: vec![(code, "tolerated".to_owned())],
        ..Rules::default()
    }
}

#[test]
fn parts_combine_by_the_table() {
    use Verdict::{Partial, Proven, Unavailable, Unproven};
    let [gap, lack, failure, missing] = [
        Code::Flaky,
        Code::NoReceipt,
        Code::TestsFailed,
        Code::Timeout,
    ]
    .map(|code| vec![code.because("")]);
    let none = Vec::new();
    let cases = [
        (vec![&none, &none], Proven),
        (vec![&none, &failure], Unproven),
        (vec![&none, &lack], Partial),
        (vec![&gap, &missing], Partial),
        (vec![&missing, &missing], Unavailable),
        (vec![&missing, &lack], Unproven),
        (vec![], Unproven),
    ];
    for (parts, verdict) in cases {
        assert_eq!(
            Overall::of(
                parts
                    .iter()
                    .map(|reasons| Overall::because(reasons.to_vec()))
            )
            .verdict(),
            verdict,
            "{parts:?}"
        );
    }
}

#[test]
fn names_in_text_are_the_names_in_json() {
    for verdict in [
        Verdict::Proven,
        Verdict::Partial,
        Verdict::Unproven,
        Verdict::Unavailable,
    ] {
        assert_eq!(json!(verdict), verdict.name());
    }
    for outcome in [
        ReplayOutcome::Match,
        ReplayOutcome::SameFailure,
        ReplayOutcome::Diverged,
        ReplayOutcome::Unavailable,
    ] {
        assert_eq!(json!(outcome), outcome.name());
    }
    assert_eq!(
        json!(Code::Crashed.because("why")),
        json!({ "code": "crashed", "refutes": true, "detail": "why" })
    );
    assert_eq!(
        (
            Code::gap_named("flaky"),
            Code::gap_named("no-tests").is_err()
        ),
        (Ok(Code::Flaky), true)
    );
}

#[test]
fn the_cure_is_for_the_weightiest_reason_and_works_as_it_stands() {
    let cured = |codes: &[Code], situation: &Situation| {
        cure(
            &codes
                .iter()
                .map(|code| code.because(""))
                .collect::<Vec<_>>(),
            situation,
        )
        .map(|advice| advice.to_string())
    };
    let old = Situation {
        check: Some("a b".into()),
        revision: Some("abc1234".into()),
        policy: Some("origin/main".into()),
        ..Situation::default()
    };
    assert_eq!(cured(&[], &old), None);
    assert_eq!(
        cured(&[Code::Flaky, Code::NoReceipt], &old).unwrap(),
        "git receipt run --policy origin/main --clean --rev abc1234 'a b'"
    );
    assert_eq!(
        cured(&[Code::NotClean], &old)
            .unwrap()
            .matches("--clean")
            .count(),
        1
    );
    assert_eq!(
        cured(&[Code::NeedsReplica], &old).unwrap(),
        "git receipt verify abc1234 --check 'a b' --host HOST"
    );
    assert_eq!(
        cured(&[Code::NoTests, Code::Crashed], &old).unwrap(),
        "fix the failure, then: git receipt run --policy origin/main 'a b'"
    );
    assert!(
        cured(&[Code::ExitOnly], &old)
            .unwrap()
            .starts_with("give the check an `expect`")
    );
    let ad_hoc =
        Situation::repeating(&receipt(json!({ "definition": { "junit": "*.xml" } })).receipt);
    assert!(
        cured(&[Code::ExitOnly], &ad_hoc)
            .unwrap()
            .ends_with("git receipt run --expect exit --junit '*.xml' -- test")
    );
    assert_eq!(
        Situation::repeating(&receipt(json!({ "check": "lint" })).receipt)
            .check
            .unwrap(),
        "lint"
    );
    let clean = Situation::repeating(&receipt(json!({ "check": "lint", "clean": true })).receipt);
    assert_eq!(
        cured(&[Code::Expired], &clean).unwrap(),
        "git receipt run --clean lint"
    );
    let refused = |code: Code| {
        rollback_cure(&[code.because("")], "abc")
            .unwrap()
            .to_string()
    };
    assert!(refused(Code::SnapshotMissing).starts_with("restore those files"));
    assert!(refused(Code::ChangedSince).ends_with("git receipt rollback abc --action N"));
}

#[test]
fn a_summary_keeps_general_reasons_apart() {
    let check = CheckResult::new(
        None,
        None,
        tree("tree").into(),
        Code::Flaky.because("").into(),
    );
    let summary = Summary::of(
        String::new(),
        vec![check],
        &[Code::PolicyUnknown.because("")],
    );
    assert_eq!(
        (codes(summary.general_reasons()), summary.checks[0].label()),
        ("policy-unknown".to_owned(), "ad hoc")
    );
    assert_eq!(summary.cure.unwrap().to_string(), "git receipt fetch");
}
