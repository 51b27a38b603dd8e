//! A DSSE envelope for each tree, holding an in-toto Statement with the test-result predicate.

use super::{ExportSet, JudgedTree};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::receipt::Signed;
use crate::model::receipt::{Digest, TestOutcome};
use crate::model::verdict::{CheckResult, Verdict};
use crate::ops::context::Context;
use crate::storage::evidence::Outcomes;
use crate::sys::git::Repo;
use crate::trust::signing::Key;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE: &str = "https://in-toto.io/attestation/test-result/v0.1";

/// One envelope a line, which is also in-toto's form for a bundle.
pub fn in_toto(context: &Context, export_set: &ExportSet) -> Result<String> {
    export_set.ensure_about_runs()?;
    let statements = export_set
        .trees
        .iter()
        .map(|tree| statement(&context.repo, tree, &export_set.policy))
        .collect::<Result<Vec<_>>>()?;

    let key = context.key()?;
    let mut bundle = String::new();
    for statement in statements {
        bundle += &format!("{}\n", envelope(&statement.to_string(), key)?);
    }
    Ok(bundle)
}

/// The predicate has no word for "could not be checked", and FAILED would be a false accusation.
fn result(tree: &JudgedTree) -> Result<&'static str> {
    let overall = &tree.summary.overall;
    let ran = |check: &CheckResult| matches!(check.verdict(), Verdict::Proven | Verdict::Partial);
    // A run on files that were changing counts neither for nor against the tree.
    let is_about_tree = tree
        .receipts
        .iter()
        .any(|judged| !judged.judgement.is_about_other_files());
    match overall.verdict() {
        Verdict::Proven => Ok("PASSED"),
        _ if is_about_tree && overall.reasons().iter().any(|reason| reason.code.refutes()) => {
            Ok("FAILED")
        }
        Verdict::Partial if tree.summary.checks.iter().all(ran) => Ok("WARNED"),
        _ => Err(nothing_to_attest(tree)),
    }
}

fn nothing_to_attest(tree: &JudgedTree) -> Error {
    let reasons = tree.summary.overall.reasons();
    let gaps = reasons.iter().filter(|reason| !reason.code.refutes());
    // A gap that only makes the verdict PARTIAL is named if there is no other.
    let gravest = gaps.min_by_key(|reason| reason.code.verdict() == Verdict::Partial);

    let mut message = format!("there is no test result to attest for {}", tree.name());
    if let Some(reason) = gravest {
        message += &format!(" ({}: {})", reason.code.name(), reason.detail);
    }
    Error::new(
        ErrorCode::EvidenceMissing,
        message,
        "`git receipt check` says what would give one",
    )
}

/// The predicate's three lists of test names.
#[derive(Default)]
struct TestLists {
    passed: Vec<String>,
    warned: Vec<String>,
    failed: Vec<String>,
}

impl TestLists {
    fn add(&mut self, check: &CheckResult, outcomes: &Outcomes) {
        let passed = tests_with(outcomes, TestOutcome::Passed);
        if check.verdict() == Verdict::Proven {
            self.passed.extend(tests_or_check(passed, check));
        } else if check.verdict() == Verdict::Partial {
            self.warned.extend(tests_or_check(passed, check));
        } else if check.reasons().iter().any(|reason| reason.code.refutes()) {
            let failed = tests_with(outcomes, TestOutcome::Failed);
            self.passed.extend(passed);
            self.failed.extend(tests_or_check(failed, check));
        }
    }
}

fn tests_with(outcomes: &Outcomes, wanted: TestOutcome) -> Vec<String> {
    outcomes
        .iter()
        .filter(|(_, outcome)| *outcome == wanted)
        .map(|(test, _)| test.clone())
        .collect()
}

/// Where no test is named, the check stands for its tests.
fn tests_or_check(tests: Vec<String>, check: &CheckResult) -> Vec<String> {
    if tests.is_empty() {
        vec![check.label().to_owned()]
    } else {
        tests
    }
}

fn statement(repo: &Repo, tree: &JudgedTree, policy: &str) -> Result<Value> {
    let result = result(tree)?;

    let mut tests = TestLists::default();
    let mut configuration = Vec::new();
    for check in &tree.summary.checks {
        if let Some(judged) = tree.decisive(check)
            && judged.trusted()
        {
            tests.add(check, &judged.outcomes(repo));
            configuration.push(describe_check(check, &judged.signed, policy));
        }
    }

    let mut subjects = vec![json!({ "name": "tree", "digest": { "gitTree": tree.id } })];
    if let Some(commit) = tree.commit {
        subjects.push(json!({ "name": "commit", "digest": { "gitCommit": commit.to_string() } }));
    }

    Ok(json!({
        "_type": STATEMENT_TYPE,
        "subject": subjects,
        "predicateType": PREDICATE_TYPE,
        "predicate": {
            "result": result,
            "configuration": configuration,
            "passedTests": tests.passed,
            "warnedTests": tests.warned,
            "failedTests": tests.failed,
        },
    }))
}

fn describe_check(check: &CheckResult, signed: &Signed, policy: &str) -> Value {
    let definition = signed.receipt.definition.as_ref();
    json!({
        "name": check.label(),
        "digest": { "sha256": signed.id().hex() },
        "annotations": {
            "command": definition.map(|definition| &definition.command),
            "signer": signed.line.key,
            "policy": policy,
            "verdict": check.verdict(),
            "reasons": check.reasons(),
            "limitations": check.limitations,
        },
    })
}

fn envelope(payload: &str, key: &Key) -> Result<Value> {
    let encoded = format!(
        "DSSEv1 {} {PAYLOAD_TYPE} {} {payload}",
        PAYLOAD_TYPE.len(),
        payload.len()
    );
    let (public, signature) = key.sign_ed25519(encoded.as_bytes())?;
    // in-toto's libraries find a signature by this id, which they derive from the key in the same
    // way.
    let described = format!(
        r#"{{"keytype":"ed25519","keyval":{{"public":"{}"}},"scheme":"ed25519"}}"#,
        Digest(public).hex()
    );
    Ok(json!({
        "payloadType": PAYLOAD_TYPE,
        "payload": BASE64_STANDARD.encode(payload),
        "signatures": [{
            "keyid": Digest::of(described).hex(),
            "sig": BASE64_STANDARD.encode(signature),
        }],
    }))
}
