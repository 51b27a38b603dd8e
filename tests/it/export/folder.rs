use crate::support::World;
use crate::support::helpers::export::{exported_dirty_run, hostile_project};

#[test]
fn an_imported_run_on_uncommitted_files_can_be_replayed() {
    let world = World::new();
    let project = exported_dirty_run(&world);
    let (id, second) = (project.receipt_ids()[0].clone(), world.clone_as("second"));
    second
        .receipt("import ../../out")
        .ok()
        .says("PROVEN")
        .says("Imported 1 new receipt.");
    assert_eq!(second.receipt_ids(), [id.as_str()]);
    assert_eq!(second.git("status --porcelain"), "");
    second
        .receipt(&format!("show {id} --output"))
        .ok()
        .says("ok 1 - tests/answer.sh");
    assert_eq!(
        second.receipt("import ../../out --json").ok().json()["receipts"][0]["outcome"],
        "known"
    );
    second.verdict(&format!("verify {id} --local"), "PROVEN", &[]);
    second.git("fsck --strict");
    second.receipt("audit").ok().says("failed 0");
}

#[test]
fn importing_grants_no_trust() {
    let world = World::new();
    let (project, stranger) = (world.published_project("first"), world.clone_as("stranger"));
    stranger.commit("Reword");
    stranger
        .sh("git receipt run && git receipt export HEAD -o ../../out")
        .ok();
    let third = world.clone_as("third");
    third
        .receipt("import ../../out")
        .ok()
        .says("untrusted-signer");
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
        (
            "echo >> worktree.diff".to_owned(),
            "worktree.diff does not match MANIFEST.sha256",
        ),
        (
            format!("echo >> receipt.json; {resum}"),
            "the signature on receipt.json is wrong",
        ),
        (
            format!("echo >> output.log; {resum}"),
            "not what the receipt signed",
        ),
        (
            format!("rm tests.json; {resum}"),
            "not what the receipt signed",
        ),
        (
            format!("echo '[' > receipt.json; {resum}"),
            "receipt.json is not a receipt",
        ),
        (
            format!("rm receipt.json.minisig; {resum}"),
            "does not list receipt.json.minisig",
        ),
        (
            "sha256sum ../out/output.log >> MANIFEST.sha256".to_owned(),
            "names no plain file",
        ),
        (
            "ln -sf ../out/output.log output.log".to_owned(),
            "output.log: ",
        ),
        (
            "rm output.log; mkfifo output.log".to_owned(),
            "not a regular file",
        ),
        ("truncate -s 1G output.log".to_owned(), "too large"),
        ("rm MANIFEST.sha256".to_owned(), "MANIFEST.sha256: "),
        ("rm ./*".to_owned(), "there is no receipt.json"),
    ];
    for (damage, cause) in damages {
        second
            .sh(&format!(
                "cd ../.. && rm -rf bad && cp -r out bad && cd bad && {damage}"
            ))
            .ok();
        second.receipt("import ../../bad").refuses(cause);
    }
    second
        .receipt("import ../../absent")
        .refuses("cannot be imported");
    assert!(second.receipt_ids().is_empty());
}

#[test]
fn an_export_overwrites_nothing_and_leaves_the_fingerprint_alone() {
    let project = World::new().project("first");
    project
        .receipt("export")
        .refuses("no receipt on this branch");
    project
        .receipt("export HEAD")
        .refuses("no receipt covers commit");
    project
        .receipt("export HEAD..HEAD")
        .refuses("holds no commit");
    project.sh("git receipt run && git receipt run").ok();
    project
        .receipt("export -o tests")
        .refuses("tests exists and is not an empty folder");
    project
        .receipt("export -o answer.txt")
        .refuses("answer.txt exists");

    let exported = project.receipt("export HEAD --json").ok().json();
    assert_eq!(
        exported["receipts"],
        serde_json::json!(project.receipt_ids())
    );
    for id in project.receipt_ids() {
        assert!(project.exists(format!(
            "{}/{}/receipt.json",
            exported["path"].as_str().unwrap(),
            &id[7..19]
        )));
    }
    project.verdict("check", "PROVEN", &[]);
}

#[test]
fn a_receipt_whose_log_is_gone_is_still_exported() {
    let world = World::new();
    world.published_project("first");
    let second = world.clone_as("second");
    second
        .sh("git receipt fetch && git receipt export -o ../../out")
        .ok()
        .says("without its log");
    assert!(!world.path("out/output.log").exists());
    world
        .clone_as("third")
        .receipt("import ../../out")
        .ok()
        .says("Imported 1 new receipt.");
}

#[test]
fn terminal_escapes_stay_text() {
    let world = World::new();
    hostile_project(&world).receipt("export -o ../../out").ok();
    let second = world.repo("second");
    second
        .sh("cat ../../out/*.txt ../../out/junit.xml")
        .ok()
        .says("\\u{1b}[31m")
        .never_says("\u{1b}");
    second
        .receipt("import ../../out")
        .ok()
        .says("\\u{1b}[31m")
        .never_says("\u{1b}");
}
