//! Mutated receipts and store lines are refused or read, and never pass for what was signed.

use super::stored_lines::{claimed_ids, parse_line};
use crate::model::fuzzing::{mutate, rounds};
use crate::model::ids::ObjectId;
use crate::model::receipt::{
    Definition, Digest, Kind, Lesson, Observation, Receipt, Signed, StoreLine, Tests, Timestamp,
    shell_command,
};
use crate::model::text;
use crate::model::verdict::{Rules, Situation, cure, judge_run};
use crate::storage::receipts::commit_note;
use crate::sys::clock;
use crate::trust::signing::{self, Signature};

fn sample() -> Signed {
    let pair = minisign::KeyPair::generate_unencrypted_keypair().unwrap();
    let receipt = Receipt {
        check: Some("test".into()),
        workspace_before: ObjectId::parse(&"1a".repeat(20)).unwrap().into(),
        workspace_after: ObjectId::parse(&"2b".repeat(20)).unwrap().into(),
        definition: Some(Definition {
            command: shell_command("make test"),
            expect: vec!["tests".into(), "output:ok".into()],
            ..Definition::default()
        }),
        observations: vec![Observation {
            expect: "output:ok".into(),
            held: Some(true),
            detail: "é".into(),
        }],
        exit_code: Some(0),
        finished_at: Timestamp::parse("2026-01-31T12:00:00Z"),
        tests: Some(Tests {
            passed: 3,
            skipped: 1,
            ..Tests::default()
        }),
        totals: [("touched".to_owned(), 30)].into(),
        after: vec![Digest::of("earlier")],
        lesson: Some(Lesson::default()),
        ..Receipt::new(Kind::Run)
    };
    let sign = |bytes: &[u8]| {
        Ok(
            minisign::sign(None, &pair.sk, bytes, Some("git-receipt"), Some(""))
                .unwrap()
                .into_string(),
        )
    };
    Signed::seal(receipt, &pair.pk.to_base64(), sign).unwrap()
}

#[test]
fn a_mutated_store_line_never_verifies_as_another_receipt() {
    let original = sample();
    let mut random = fastrand::Rng::with_seed(6);
    let rounds = rounds(10_000);
    assert_eq!(signing::verify(&original), Signature::Good);
    let line = original.encode();
    let mut opened = 0;
    for _ in 0..rounds {
        let bytes = mutate(&mut random, &line);
        assert!(claimed_ids(&bytes).len() <= 2);
        let Some(signed) = parse_line(&bytes).and_then(|(_, line)| Signed::open(line).ok()) else {
            continue;
        };
        opened += 1;
        assert_eq!(signed.line.receipt, original.line.receipt);
        assert!(
            signing::verify(&signed) != Signature::Good || signed.line.key == original.line.key
        );
    }
    assert!(
        opened > rounds / 100 && opened < rounds / 2,
        "{opened} of {rounds}"
    );
}

#[test]
fn a_mutated_receipt_with_a_fitting_id_is_judged_and_worded_and_never_verifies() {
    let original = sample();
    let mut random = fastrand::Rng::with_seed(7);
    let rounds = rounds(10_000);
    let rules = Rules {
        max_age: Some(std::time::Duration::from_secs(60)),
        min_tests: Some(2),
        ..Rules::default()
    };
    let mut opened = 0;
    for _ in 0..rounds {
        let receipt = text::decode_output(&mutate(&mut random, original.line.receipt.as_bytes()))
            .into_owned();
        let line = StoreLine {
            id: Digest::of(&receipt),
            receipt,
            ..original.line.clone()
        };
        let Ok(signed) = Signed::open(line) else {
            continue;
        };
        opened += 1;
        let reasons = judge_run(&signed, &rules, clock::now()).reasons;
        assert_eq!(
            cure(&reasons, &Situation::repeating(&signed.receipt)).is_some(),
            !reasons.is_empty()
        );
        assert!(!commit_note(&signed).contains(char::is_control));
        assert_eq!(
            signing::verify(&signed) == Signature::Good,
            signed.id() == original.id()
        );
    }
    assert!(
        opened > rounds / 100 && opened < rounds,
        "{opened} of {rounds}"
    );
}

#[test]
fn a_line_with_any_one_byte_changed_still_says_which_receipt_it_was() {
    let original = sample();
    for at in 0..original.encode().len() {
        let mut bytes = original.encode();
        bytes[at] = if bytes[at] == b'"' { b'x' } else { b'"' };
        let in_id = (14..78).contains(&at);
        assert!(
            in_id || claimed_ids(&bytes).contains(&original.id()),
            "byte {at}"
        );
    }
}

#[test]
fn a_signature_that_is_cut_short_is_bad_and_does_not_panic() {
    let mut signed = sample();
    let whole = signed.line.signature.trim_end().to_owned();
    for end in 0..whole.len() {
        whole[..end].clone_into(&mut signed.line.signature);
        assert_eq!(signing::verify(&signed), Signature::Bad, "{end}");
    }
}
