//! Countersigning that needs receipts signed by stock minisign.

use crate::support::helpers::export::{SIGN, pass_on_a_laptop, pipeline, with};
use crate::support::{Place, World};
use serde_json::{Value, json};

/// Replaces the exported folder with `receipt`, well signed by the job.
fn export_by_hand(job: &Place, receipt: Value) {
    let line: Value = serde_json::from_str(&job.sign_by_hand(receipt)).unwrap();
    let out = job.in_dir("../../out");
    job.sh("rm -rf ../../out").ok();
    out.write("receipt.json", line["receipt"].as_str().unwrap());
    out.write("receipt.json.minisig", line["signature"].as_str().unwrap());
    out.sh("sha256sum receipt.json receipt.json.minisig > MANIFEST.sha256")
        .ok();
}

#[test]
fn a_countersigned_replay_is_a_replica() {
    let world = World::new();
    let [project, job, signer] = pipeline(&world, "replicas = 1");
    let original = pass_on_a_laptop(&project);
    project.receipt("push").ok();
    project.verdict("check HEAD", "PARTIAL", &["needs-replica"]);
    // The replay is of the same files under another commit than the original's.
    project.commit("Reword");
    project.git("push --no-verify");
    signer.git("pull -q");
    job.git("pull -q");
    job.sh("git receipt fetch && git receipt verify HEAD --local && git receipt export HEAD -o ../../out").ok();

    signer.receipt(SIGN).refuses("nothing was signed");
    signer.receipt("fetch").ok();
    signer
        .receipt(SIGN)
        .ok()
        .says("Countersigned 1 new receipt; 1 already here.");
    assert_eq!(signer.last_receipt()["replay_of"], original);
    signer.receipt("push").ok();
    project.receipt("fetch").ok();
    project.verdict("check HEAD", "PROVEN", &[]);
}

#[test]
fn failures_are_signed_too_and_keep_their_order() {
    let world = World::new();
    let [_, job, signer] = pipeline(&world, "");
    job.sh("git receipt run").ok();
    let pass = job.last_receipt();
    let failing = json!({ "runner": "tap", "passed": 1, "failed": 1, "skipped": 0, "failing": ["tests/answer.sh"] });
    let failure = with(&pass, json!({ "exit_code": 1, "tests": failing }));
    export_by_hand(&job, failure);
    let id = format!(
        "sha256:{}",
        &job.sh("sha256sum ../../out/receipt.json").stdout[..64]
    );
    job.sh("mv ../../out ../../failure").ok();
    // Dated before the failure that it follows.
    export_by_hand(
        &job,
        with(
            &pass,
            json!({ "after": [id], "finished_at": "2020-01-01T00:00:00.000Z" }),
        ),
    );
    job.sh("cd ../.. && mv out pass && mkdir out && mv pass failure out")
        .ok();
    signer
        .receipt(SIGN)
        .ok()
        .says("Countersigned 2 new receipts.");
    signer.verdict("check HEAD", "PARTIAL", &["flaky"]);
}

#[test]
fn the_job_gets_no_signature_on_anything_else() {
    let world = World::new();
    let [_, job, signer] = pipeline(&world, "");
    job.receipt("run").ok();
    let (run, other_tree) = (job.last_receipt(), job.git("rev-parse 'HEAD~^{tree}'"));
    let cases = [
        (
            json!({ "kind": "acceptance" }),
            "neither a run nor a replay",
        ),
        (json!({ "kind": "session" }), "neither a run nor a replay"),
        (json!({ "kind": "lesson" }), "neither a run nor a replay"),
        (json!({ "session": {} }), "neither a run nor a replay"),
        (json!({ "waives": ["flaky"] }), "neither a run nor a replay"),
        (
            json!({ "replay_of": run["ledger"] }),
            "neither a run nor a replay",
        ),
        (
            json!({ "kind": "replay", "replay_of": run["ledger"] }),
            "the run that it replays is not here",
        ),
        (json!({ "format": 2 }), "it has format 2"),
        (
            json!({ "check": null }),
            "not of one of the policy's checks",
        ),
        (
            json!({ "check": "deploy" }),
            "not of one of the policy's checks",
        ),
        (
            json!({ "definition": { "command": ["true"] } }),
            "the policy defines `test` differently",
        ),
        (json!({ "workspace_before": other_tree }), "other files"),
        (json!({ "workspace_tracked": other_tree }), "other files"),
        (json!({ "untracked": ["answer.txt"] }), "other files"),
        (
            json!({ "revision": job.git("rev-parse HEAD~") }),
            "was not made on commit",
        ),
        (
            json!({ "finished_at": "2999-01-01T00:00:00.000Z" }),
            "dated in the future",
        ),
    ];
    for (changes, cause) in cases {
        export_by_hand(&job, with(&run, changes));
        signer.receipt(SIGN).refuses(cause);
    }
    export_by_hand(&job, run);
    signer
        .receipt("import ../../out --sign")
        .exits(2)
        .says("--rev");
    signer
        .receipt("import ../../out --sign --rev HEAD~")
        .refuses("other files");
    assert!(signer.receipt_ids().is_empty());
    signer
        .receipt(SIGN)
        .ok()
        .says("Countersigned 1 new receipt.");
}

#[test]
fn files_left_behind_and_unknown_fields_are_not_signed_for() {
    let world = World::new();
    let [_, job, signer] = pipeline(&world, "tolerate = [\"left-files\"]");
    job.receipt("run").ok();
    let other_tree = job.git("rev-parse 'HEAD~^{tree}'");
    export_by_hand(
        &job,
        with(
            &job.last_receipt(),
            json!({ "workspace_after": other_tree, "future": true }),
        ),
    );
    signer.receipt(SIGN).ok();
    assert_eq!(signer.last_receipt().get("future"), None);
    signer.verdict("check HEAD", "PROVEN", &[]);
    signer.receipt("audit").ok().says("failed 0");
    signer.verdict("check HEAD~", "UNPROVEN", &["no-receipt"]);
}

#[test]
fn a_retired_key_does_not_countersign() {
    let world = World::new();
    let [project, job, signer] = pipeline(&world, "");
    project.write(
        ".receipts.toml",
        project.read(".receipts.toml") + "valid_until = \"2021-01-01\"\n",
    );
    project.commit("Retire the key");
    project.git("push --no-verify");
    job.sh("git pull -q && git receipt run").ok();
    export_by_hand(
        &job,
        with(
            &job.last_receipt(),
            json!({ "finished_at": "2020-01-01T00:00:00.000Z" }),
        ),
    );
    signer.git("pull -q");
    signer
        .receipt(SIGN)
        .refuses("this key cannot countersign now");
}
