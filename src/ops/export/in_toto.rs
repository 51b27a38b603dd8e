//! A DSSE envelope for each tree, holding an in-toto Statement with the test-result predicate.

use super::{ExportSet, Subject};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::receipt::{Digest, TestOutcome};
use crate::model::verdict::{CheckResult, Verdict};
use crate::ops::context::Context;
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
    let statement = |subject| statement(&context.repo, subject, &export_set.policy);
    let statements = export_set
        .subjects
        .iter()
        .map(statement)
        .collect::<Result<Vec<_>>>()?;
    let key = context.key()?;
    statements
        .iter()
        .map(|statement| Ok(format!("{}\n", envelope(&statement.to_string(), key)?)))
        .collect()
}

/// The predicate has no word for "could not be checked", and FAILED would be a false accusation.
fn result(subject: &Subject) -> Result<&'static str> {
    let overall = &subject.summary.overall;
    let ran = |check: &CheckResult| matches!(check.verdict(), Verdict::Proven | Verdict::Partial);
    // A run on files that were changing counts neither for nor against the tree.
    let is_about_tree = subject
        .receipts
        .iter()
        .any(|judged| !judged.judgement.is_about_other_files());
    match overall.verdict() {
        Verdict::Proven => Ok("PASSED"),
        _ if is_about_tree && overall.reasons().iter().any(|reason| reason.code.refutes()) => {
            Ok("FAILED")
        }
        Verdict::Partial if subject.summary.checks.iter().all(ran) => Ok("WARNED"),
        _ => {
            let gaps = overall
                .reasons()
                .iter()
                .filter(|reason| !reason.code.refutes());
            let lack = gaps.min_by_key(|reason| reason.code.verdict() == Verdict::Partial);
            let why = lack
                .map(|reason| format!(" ({}: {})", reason.code.name(), reason.detail))
                .unwrap_or_default();
            Err(Error::new(
                ErrorCode::EvidenceMissing,
                format!(
                    "there is no test result to attest for {}{why}",
                    subject.name()
                ),
                "`git receipt check` says what would give one",
            ))
        }
    }
}

fn statement(repo: &Repo, subject: &Subject, policy: &str) -> Result<Value> {
    let result = result(subject)?;
    let (mut passed, mut warned, mut failed, mut configuration) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for check in &subject.summary.checks {
        let Some(judged) = subject.decisive(check).filter(|judged| judged.trusted()) else {
            continue;
        };
        let (outcomes, name) = (judged.outcomes(repo), check.label());
        let named = |wanted| {
            outcomes
                .iter()
                .filter(move |(_, outcome)| *outcome == wanted)
                .map(|(test, _)| test.as_str())
        };
        // Where no test is named, the check stands for its tests.
        let or_check = |wanted| {
            named(wanted)
                .chain(named(wanted).next().is_none().then_some(name))
                .map(str::to_owned)
        };
        if check.verdict() == Verdict::Proven {
            passed.extend(or_check(TestOutcome::Passed));
        } else if check.verdict() == Verdict::Partial {
            warned.extend(or_check(TestOutcome::Passed));
        } else if check.reasons().iter().any(|reason| reason.code.refutes()) {
            passed.extend(named(TestOutcome::Passed).map(str::to_owned));
            failed.extend(or_check(TestOutcome::Failed));
        }
        configuration.push(json!({
            "name": name,
            "digest": { "sha256": judged.signed.id().hex() },
            "annotations": {
                "command": judged.signed.receipt.definition.as_ref().map(|definition| &definition.command),
                "signer": judged.signed.line.key,
                "policy": policy,
                "verdict": check.verdict(),
                "reasons": check.reasons(),
                "limitations": check.limitations,
            },
        }));
    }
    let mut subjects = vec![json!({ "name": "tree", "digest": { "gitTree": subject.tree } })];
    subjects.extend(
        subject
            .commit
            .map(|id| json!({ "name": "commit", "digest": { "gitCommit": id.to_string() } })),
    );
    Ok(json!({
        "_type": STATEMENT_TYPE,
        "subject": subjects,
        "predicateType": PREDICATE_TYPE,
        "predicate": {
            "result": result,
            "configuration": configuration,
            "passedTests": passed,
            "warnedTests": warned,
            "failedTests": failed,
        },
    }))
}

fn envelope(payload: &str, key: &Key) -> Result<Value> {
    let encoded = format!(
        "DSSEv1 {} {PAYLOAD_TYPE} {} {payload}",
        PAYLOAD_TYPE.len(),
        payload.len()
    );
    let (public, signature) = key.sign_ed25519(encoded.as_bytes())?;
    // in-toto's libraries find a signature by this id, which they derive from the key in the same way.
    let described = format!(
        r#"{{"keytype":"ed25519","keyval":{{"public":"{}"}},"scheme":"ed25519"}}"#,
        Digest(public).hex()
    );
    Ok(json!({
        "payloadType": PAYLOAD_TYPE,
        "payload": BASE64_STANDARD.encode(payload),
        "signatures": [{ "keyid": Digest::of(described).hex(), "sig": BASE64_STANDARD.encode(signature) }],
    }))
}
