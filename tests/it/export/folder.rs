use super::hostile_project;
use crate::support::{Place, World};

/// A run on edits of every sort, exported to `out` in the world.
fn exported_dirty_run(world: &World) -> Place {
    let project = world.published_project("first");
    project.write("answer.txt", "42  \r\n");
    project.write("-odd name\n.bin", [0, 159, 146, 150, 0]);
    project.sh("chmod +x test.sh && ln -s nowhere link && rm tests/always.sh").ok();
    project.receipt("run").ok();
    project.receipt("export -o ../../out").ok().says("Exported 1 receipt to ../../out.");
    project
}

#[test]
fn stock_tools_check_a_receipt_and_rebuild_its_tree() {
    let world = World::new();
    let project = exported_dirty_run(&world);
    let (receipt, stranger) = (project.last_receipt(), world.clone_as("stranger"));
    let out = stranger.in_dir(world.path("out"));
    let names = "MANIFEST.sha256 evidence.json identity.txt junit.xml output.log receipt.json receipt.json.minisig \
                 signer.pub snapshot.txt status.txt tests.json worktree.diff";
    assert_eq!(out.sh("LC_ALL=C ls -A").stdout.split_whitespace().collect::<Vec<_>>().join(" "), names);

    assert_eq!(out.sh("sha256sum -c MANIFEST.sha256").ok().stdout.matches(": OK").count(), 11);
    out.sh("minisign -V -m receipt.json -p signer.pub").ok();
    assert_eq!(out.read("signer.pub").lines().last().unwrap(), project.key());
    let sum = |name: &str| format!("sha256:{}", &out.sh(&format!("sha256sum {name}")).stdout[..64]);
    assert_eq!(sum("receipt.json"), project.receipt_ids()[0]);
    assert_eq!(sum("output.log"), receipt["output_digest"]);
    assert_eq!(sum("evidence.json"), receipt["evidence"]);

    stranger.git(&format!("checkout -q {}", receipt["revision"].as_str().unwrap()));
    stranger.git("apply --index --allow-empty ../../out/worktree.diff");
    assert_eq!(stranger.git("write-tree"), receipt["workspace_before"]);
    out.sh("cat status.txt").says("verdict: PROVEN\n").says("deleted: tests/always.sh\n").says("added: link\n");
}

#[test]
fn an_imported_run_on_uncommitted_files_can_be_replayed() {
    let world = World::new();
    let project = exported_dirty_run(&world);
    let (id, second) = (project.receipt_ids()[0].clone(), world.clone_as("second"));
    second.receipt("import ../../out").ok().says("PROVEN").says("Imported 1 new receipt.");
    assert_eq!(second.receipt_ids(), [id.as_str()]);
    assert_eq!(second.git("status --porcelain"), "");
    second.receipt(&format!("show {id} --output")).ok().says("ok 1 - tests/answer.sh");
    assert_eq!(second.receipt("import ../../out --json").ok().json()["receipts"][0]["outcome"], "known");
    second.verdict(&format!("verify {id} --local"), "PROVEN", &[]);
    second.git("fsck --strict");
    second.receipt("audit").ok().says("failed 0");
}

#[test]
fn importing_grants_no_trust() {
    let world = World::new();
    let (project, stranger) = (world.published_project("first"), world.clone_as("stranger"));
    stranger.commit("Reword");
    stranger.sh("git receipt run && git receipt export HEAD -o ../../out").ok();
    let third = world.clone_as("third");
    third.receipt("import ../../out").ok().says("untrusted-signer");
    third.verdict("check HEAD", "UNPROVEN", &["untrusted-signer"]);
    assert_ne!(project.key(), stranger.key());
}

#[test]
fn a_damaged_folder_is_refused_and_nothing_is_stored() {
    let world = World::new();
    exported_dirty_run(&world);
    let second = world.clone_as("second");
    let resum = "rm MANIFEST.sha256; sha256sum $(ls) > MANIFEST.sha256";
    let damages = [
        ("echo >> worktree.diff".to_owned(), "worktree.diff does not match MANIFEST.sha256"),
        (format!("echo >> receipt.json; {resum}"), "the signature on receipt.json is wrong"),
        (format!("echo >> output.log; {resum}"), "not what the receipt signed"),
        (format!("rm tests.json; {resum}"), "not what the receipt signed"),
        (format!("echo '[' > receipt.json; {resum}"), "receipt.json is not a receipt"),
        (format!("rm receipt.json.minisig; {resum}"), "does not list receipt.json.minisig"),
        ("sha256sum ../out/output.log >> MANIFEST.sha256".to_owned(), "names no plain file"),
        ("ln -sf ../out/output.log output.log".to_owned(), "output.log: "),
        ("rm output.log; mkfifo output.log".to_owned(), "not a regular file"),
        ("truncate -s 1G output.log".to_owned(), "too large"),
        ("rm MANIFEST.sha256".to_owned(), "MANIFEST.sha256: "),
        ("rm ./*".to_owned(), "there is no receipt.json"),
    ];
    for (damage, cause) in damages {
        second.sh(&format!("cd ../.. && rm -rf bad && cp -r out bad && cd bad && {damage}")).ok();
        second.receipt("import ../../bad").refuses(cause);
    }
    second.receipt("import ../../absent").refuses("cannot be imported");
    assert!(second.receipt_ids().is_empty());
}

#[test]
fn an_export_overwrites_nothing_and_leaves_the_fingerprint_alone() {
    let project = World::new().project("first");
    project.receipt("export").refuses("no receipt on this branch");
    project.receipt("export HEAD").refuses("no receipt covers commit");
    project.receipt("export HEAD..HEAD").refuses("holds no commit");
    project.sh("git receipt run && git receipt run").ok();
    project.receipt("export -o tests").refuses("tests exists and is not an empty folder");
    project.receipt("export -o answer.txt").refuses("answer.txt exists");

    let exported = project.receipt("export HEAD --json").ok().json();
    assert_eq!(exported["receipts"], serde_json::json!(project.receipt_ids()));
    for id in project.receipt_ids() {
        assert!(project.exists(format!("{}/{}/receipt.json", exported["path"].as_str().unwrap(), &id[7..19])));
    }
    project.verdict("check", "PROVEN", &[]);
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
    project.receipt("export HEAD -o ../../out").ok().says("is left out").says("Exported 1 receipt");
    world.clone_as("second").receipt("import ../../out").ok().says("Imported 1 new receipt.");
}

#[test]
fn a_receipt_whose_log_is_gone_is_still_exported() {
    let world = World::new();
    world.published_project("first");
    let second = world.clone_as("second");
    second.sh("git receipt fetch && git receipt export -o ../../out").ok().says("without its log");
    assert!(!world.path("out/output.log").exists());
    world.clone_as("third").receipt("import ../../out").ok().says("Imported 1 new receipt.");
}

#[test]
fn an_ssh_signature_is_checked_by_ssh_keygen() {
    let world = World::new();
    let project = world.project("first");
    project.sh("ssh-keygen -q -t ed25519 -N '' -f ~/id && git config receipt.key ~/id").ok();
    project.sh("git receipt run && git receipt export -o ../../out").ok();
    let verify = r#"echo "signer $(cat signer.pub)" > ../allowed
        ssh-keygen -Y verify -f ../allowed -I signer -n git-receipt -s receipt.json.sig < receipt.json"#;
    project.in_dir(world.path("out")).sh(verify).ok();
    world.repo("second").receipt("import ../../out").ok().says("Imported 1 new receipt.");
    project.receipt("export --format in-toto").refuses("an SSH key cannot");
}

#[test]
fn terminal_escapes_stay_text() {
    let world = World::new();
    hostile_project(&world).receipt("export -o ../../out").ok();
    let second = world.repo("second");
    second.sh("cat ../../out/*.txt ../../out/junit.xml").ok().says("\\u{1b}[31m").never_says("\u{1b}");
    second.receipt("import ../../out").ok().says("\\u{1b}[31m").never_says("\u{1b}");
}
