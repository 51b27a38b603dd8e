use super::*;

/// The reasons for `runs`, which must not depend on their order. The key `stranger` is not trusted.
#[track_caller]
fn judged(runs: &[&Signed], rules: &Rules) -> String {
    let standing = |signed: &Signed| match signed.line.key.as_str() {
        "stranger" => Standing::Refused(Code::UntrustedSigner.because("")),
        _ => Standing::Own,
    };
    let reasons = |runs: &[&Signed]| {
        codes(
            &judge_runs(runs, rules, now(), &standing)
                .unwrap()
                .judgement
                .reasons,
        )
    };
    assert_eq!(
        reasons(runs),
        reasons(&runs.iter().rev().copied().collect::<Vec<_>>())
    );
    reasons(runs)
}

fn replay(original: &Signed, key: &str, host: &str, changes: Value) -> Signed {
    let mut fields = json!({ "kind": "replay", "clean": true, "replay_of": original.id(), "signer": key, "environment": { "host": host } });
    merge(&mut fields, changes);
    receipt(fields)
}

const FAILED: &str = "tests-failed exit-nonzero";

#[test]
fn a_failure_stands_until_a_trusted_pass_follows_it() {
    let rules = &Rules::default();
    let (pass, failure) = (receipt(json!({})), receipt(failing(json!({}))));
    let following = |earlier: &Signed, mut changes: Value| {
        merge(&mut changes, json!({ "after": [earlier.id()] }));
        receipt(changes)
    };
    assert_eq!(judged(&[&pass, &failure], rules), FAILED);
    assert_eq!(
        judged(&[&following(&failure, json!({})), &failure], rules),
        "flaky"
    );
    assert_eq!(
        judged(
            &[&following(&failure, json!({})), &failure],
            &tolerating(Code::Flaky)
        ),
        ""
    );
    assert_eq!(
        judged(
            &[&following(&failure, json!({ "clean": true })), &failure],
            rules
        ),
        ""
    );
    for useless in [
        json!({ "signer": "stranger" }),
        json!({ "workspace_changed": true }),
        json!({ "timed_out": true }),
    ] {
        assert_eq!(
            judged(&[&following(&failure, useless), &failure, &pass], rules),
            FAILED
        );
    }
    let between = following(&failure, json!({ "timed_out": true, "clean": true }));
    assert_eq!(
        judged(
            &[&following(&between, json!({})), &between, &failure],
            rules
        ),
        "flaky"
    );

    let (clean_failure, build_failure) = (
        receipt(failing(json!({ "clean": true }))),
        receipt(json!({ "exit_code": 1, "tests": null })),
    );
    assert_eq!(
        judged(
            &[
                &following(&clean_failure, json!({ "clean": true })),
                &clean_failure
            ],
            rules
        ),
        "flaky"
    );
    let unbuilt = receipt(json!({ "exit_code": 1, "tests": { "passed": 0, "build_errors": 1 } }));
    assert_eq!(
        judged(&[&following(&unbuilt, json!({})), &unbuilt], rules),
        ""
    );
    assert_eq!(
        judged(
            &[&following(&build_failure, json!({})), &build_failure],
            rules
        ),
        ""
    );
}

#[test]
fn weaker_evidence_speaks_only_where_there_is_no_other() {
    let rules = &Rules::default();
    let cases = [
        (failing(json!({ "signer": "stranger" })), "untrusted-signer"),
        (
            failing(json!({ "workspace_changed": true })),
            "no-receipt workspace-changed",
        ),
        (json!({ "workspace_changed": true }), "workspace-changed"),
        (json!({ "timed_out": true }), "timeout"),
        (
            failing(json!({ "dirty_submodules": ["lib"] })),
            "no-receipt dirty-submodule",
        ),
        (
            failing(json!({ "absent": ["a"] })),
            "no-receipt files-absent",
        ),
        (json!({ "tests": { "cached": true } }), "cached-result"),
    ];
    for (changes, alone) in cases {
        let weak = receipt(changes);
        assert_eq!(judged(&[&weak], rules), alone);
        assert_eq!(judged(&[&weak, &receipt(json!({}))], rules), "");
    }
    assert_eq!(
        judged(
            &[
                &receipt(json!({ "timed_out": true })),
                &receipt(json!({ "workspace_changed": true }))
            ],
            rules
        ),
        "workspace-changed"
    );
}

#[test]
fn a_divergence_counts_until_that_machine_matches() {
    let (rules, original) = (&Rules::default(), receipt(json!({})));
    assert_eq!(
        judged(
            &[&original, &replay(&original, "b", "b", failing(json!({})))],
            rules
        ),
        "replay-failed"
    );
    let broken = replay(
        &original,
        "b",
        "b",
        json!({ "exit_code": 1, "tests": null }),
    );
    let later = |host: &str, changes: Value| {
        let mut fields = json!({ "after": [broken.id()] });
        merge(&mut fields, changes);
        replay(&original, "b", host, fields)
    };
    assert_eq!(judged(&[&original, &broken], rules), "not-reproduced");
    assert_eq!(
        judged(&[&original, &broken, &later("c", json!({}))], rules),
        "not-reproduced"
    );
    assert_eq!(
        judged(
            &[
                &original,
                &broken,
                &later("b", json!({ "timed_out": true }))
            ],
            rules
        ),
        "not-reproduced"
    );
    assert_eq!(
        judged(&[&original, &broken, &later("b", json!({}))], rules),
        ""
    );
    let rules_that_tolerate = tolerating(Code::NotReproduced);
    let tolerated = judge_runs(&[&original, &broken], &rules_that_tolerate, now(), &|_| {
        Standing::Own
    })
    .unwrap();
    assert_eq!(
        (
            tolerated.judgement.reasons.len(),
            tolerated.judgement.limitations.len(),
            tolerated.replays[0].1
        ),
        (0, 1, ReplayOutcome::Diverged)
    );

    let failure = receipt(failing(json!({})));
    assert_eq!(
        judged(&[&failure, &replay(&failure, "b", "b", json!({}))], rules),
        ""
    );
    let strangers = receipt(json!({ "signer": "stranger" }));
    assert_eq!(
        judged(
            &[
                &strangers,
                &replay(&strangers, "b", "b", failing(json!({})))
            ],
            rules
        ),
        FAILED
    );
}

#[test]
fn replicas_need_a_key_and_a_machine_of_their_own() {
    let original = receipt(json!({}));
    let of = |key: &str, host: &str| replay(&original, key, host, json!({}));
    let counted = |replays: &[Signed]| {
        let runs: Vec<&Signed> = replays.iter().chain([&original]).collect();
        (1..5)
            .take_while(|replicas| {
                judged(
                    &runs,
                    &Rules {
                        replicas: *replicas,
                        ..Rules::default()
                    },
                )
                .is_empty()
            })
            .count()
    };
    assert_eq!(
        counted(&[of("first", "b"), of("b", "first"), of("stranger", "c")]),
        0
    );
    assert_eq!(
        counted(&[replay(&original, "b", "b", json!({ "absent": ["a"] }))]),
        0
    );
    assert_eq!(
        counted(&[replay(
            &original,
            "b",
            "first",
            json!({ "environment": { "machine": "another" } })
        )]),
        1
    );
    assert_eq!(counted(&[of("b", "b"), of("b", "c")]), 1);
    assert_eq!(
        counted(&[
            of("b", "b"),
            replay(&of("b", "b"), "first", "first", json!({}))
        ]),
        1
    );
    assert_eq!(counted(&[of("b", "b"), of("c", "b")]), 1);
    assert_eq!(counted(&[of("b", "b"), of("c", "c")]), 2);
}
