use crate::support::World;
use crate::support::helpers::export::{SIGN, pipeline, with};
use serde_json::json;

#[test]
fn a_countersigned_run_repeats_the_facts_and_runs_nothing() {
    let world = World::new();
    let [project, job, signer] = pipeline(&world, "");
    let marker = world.path("ran");
    project.write("tests/always.sh", format!("touch {}\n", marker.display()));
    project.commit("Leave a mark");
    project.git("push --no-verify");
    job.sh(
        "git pull -q && git receipt run --clean --rev HEAD && git receipt export HEAD -o ../../out",
    )
    .ok();
    std::fs::remove_file(&marker).unwrap();

    signer.git("pull -q");
    signer
        .receipt(SIGN)
        .ok()
        .says("signed by ci")
        .says("Countersigned 1 new receipt.");
    assert!(!marker.exists());
    let (original, repeated) = (job.last_receipt(), signer.last_receipt());
    let own = json!({ "signer": signer.key(), "countersigns": job.receipt_ids()[0], "ledger": repeated["ledger"] });
    assert_eq!(repeated, with(&original, own));
    signer.verdict("check HEAD --policy origin/main", "PROVEN", &[]);
    signer.receipt("audit").ok().says("failed 0");
    signer
        .receipt("show --output")
        .ok()
        .says("ok 1 - tests/always.sh");

    signer
        .receipt(SIGN)
        .ok()
        .says("Countersigned 0 new receipts; 1 already here.");
    assert_eq!(signer.receipt_ids().len(), 1);
}

#[test]
fn a_countersigned_run_on_inputs_does_not_carry() {
    let world = World::new();
    let [project, job, signer] = pipeline(&world, "inputs = ['*', '!*.md']");
    job.sh("git receipt run --clean --rev HEAD && git receipt export HEAD -o ../../out")
        .ok();
    signer.receipt(SIGN).ok();
    signer.verdict("check HEAD --policy origin/main", "PROVEN", &[]);

    project.write("NOTES.md", "Not an input");
    project.commit("Add notes");
    project.git("push --no-verify");
    signer.git("pull -q");
    signer
        .receipt("check HEAD --policy origin/main")
        .exits(1)
        .says("does not carry");
}
