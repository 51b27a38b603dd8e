//! Exported folders, checked by stock minisign and ssh-keygen.

use crate::support::World;
use crate::support::helpers::export::exported_dirty_run;

#[test]
fn stock_tools_check_a_receipt_and_rebuild_its_tree() {
    let world = World::new();
    let project = exported_dirty_run(&world);
    let (receipt, stranger) = (project.last_receipt(), world.clone_as("stranger"));
    let out = stranger.in_dir(world.path("out"));
    let names = "MANIFEST.sha256 evidence.json identity.txt junit.xml output.log receipt.json receipt.json.minisig \
                 signer.pub snapshot.txt status.txt tests.json worktree.diff";
    assert_eq!(
        out.sh("LC_ALL=C ls -A")
            .stdout
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
        names
    );

    assert_eq!(
        out.sh("sha256sum -c MANIFEST.sha256")
            .ok()
            .stdout
            .matches(": OK")
            .count(),
        11
    );
    out.sh("minisign -V -m receipt.json -p signer.pub").ok();
    assert_eq!(
        out.read("signer.pub").lines().last().unwrap(),
        project.key()
    );
    let sum = |name: &str| {
        format!(
            "sha256:{}",
            &out.sh(&format!("sha256sum {name}")).stdout[..64]
        )
    };
    assert_eq!(sum("receipt.json"), project.receipt_ids()[0]);
    assert_eq!(sum("output.log"), receipt["output_digest"]);
    assert_eq!(sum("evidence.json"), receipt["evidence"]);

    stranger.git(&format!(
        "checkout -q {}",
        receipt["revision"].as_str().unwrap()
    ));
    stranger.git("apply --index --allow-empty ../../out/worktree.diff");
    assert_eq!(stranger.git("write-tree"), receipt["workspace_before"]);
    out.sh("cat status.txt")
        .says("verdict: PROVEN\n")
        .says("deleted: tests/always.sh\n")
        .says("added: link\n");
}

#[test]
fn a_forged_receipt_in_the_store_does_not_spoil_the_folder() {
    let world = World::new();
    let project = world.published_project("first");
    let mut receipt = project.last_receipt();
    receipt["claim"] = "forged".into();
    let mut line: serde_json::Value = serde_json::from_str(&project.sign_by_hand(receipt)).unwrap();
    line["signature"] = project.store_lines(&project.head_tree())[0]["signature"].clone();
    project.plant(&project.head_tree(), &line.to_string());
    project
        .receipt("export HEAD -o ../../out")
        .ok()
        .says("is left out")
        .says("Exported 1 receipt");
    world
        .clone_as("second")
        .receipt("import ../../out")
        .ok()
        .says("Imported 1 new receipt.");
}

#[test]
fn an_ssh_signature_is_checked_by_ssh_keygen() {
    let world = World::new();
    let project = world.project("first");
    project
        .sh("ssh-keygen -q -t ed25519 -N '' -f ~/id && git config receipt.key ~/id")
        .ok();
    project
        .sh("git receipt run && git receipt export -o ../../out")
        .ok();
    let verify = r#"echo "signer $(cat signer.pub)" > ../allowed
        ssh-keygen -Y verify -f ../allowed -I signer -n git-receipt -s receipt.json.sig < receipt.json"#;
    project.in_dir(world.path("out")).sh(verify).ok();
    world
        .repo("second")
        .receipt("import ../../out")
        .ok()
        .says("Imported 1 new receipt.");
    project
        .receipt("export --format in-toto")
        .refuses("an SSH key cannot");
}
