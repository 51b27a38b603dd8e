//! `audit --repair` rebuilds from whichever copy survives, and deletes nothing.

use crate::auditing::edit_note;
use crate::support::helpers::auditing::{LEDGER, audit, counts, with_three_runs};
use crate::support::{World, note_path};

#[test]
fn lost_refs_come_back_from_the_ledger() {
    let place = with_three_runs(World::new().project("first"));
    let trees = || place.git("rev-parse 'refs/receipts/store^{tree}' 'refs/receipts/notes^{tree}'");
    let (before, ledger) = (trees(), place.read(LEDGER));
    place.git("update-ref -d refs/receipts/store && git update-ref -d refs/receipts/notes");
    assert_eq!(
        counts(&audit(&place, 1, &["missing-receipt", "note-missing"])),
        [0, 0, 3]
    );
    place
        .receipt("audit --repair")
        .ok()
        .says("Restored 3 receipts")
        .says("verified 3 · unverifiable 0 · failed 0");
    assert_eq!(trees(), before);
    assert!(place.read(LEDGER).starts_with(&ledger));

    let state = || place.git("for-each-ref") + &place.read(LEDGER);
    let repaired = state();
    assert_eq!(
        place.receipt("audit --repair --json").ok().json()["repaired"]["restored"],
        0
    );
    assert_eq!(state(), repaired);
}

#[test]
fn notes_come_back_from_the_store_when_the_ledger_is_gone() {
    let place = with_three_runs(World::new().project("first"));
    let before = place.git("log");
    place
        .sh("rm -r .git/receipts && git update-ref -d refs/receipts/notes")
        .ok();
    assert_ne!(place.git("log"), before);
    place.receipt("audit --repair").ok();
    assert_eq!(place.git("log"), before);
}

#[test]
fn a_receipt_removed_from_the_remote_comes_back_from_its_history_and_can_be_pushed() {
    let world = World::new();
    let first = world.published_project("first");
    edit_note(&first, "sed d");
    first.git("push -q --no-verify origin refs/receipts/store");
    let second = world.clone_as("second");
    second.receipt("fetch").ok();
    second.verdict("check HEAD", "UNPROVEN", &["no-receipt"]);
    second
        .receipt("audit --repair")
        .ok()
        .says("Restored 1 receipt ");
    second.verdict("check HEAD", "PROVEN", &[]);
    second.receipt("push").ok().says("Sent 1 new receipt");
}

#[test]
fn a_damaged_line_stays_and_is_set_aside_only_once_its_receipt_is_back() {
    let place = World::new().project("first");
    place.receipt("run").ok();
    let sound = place.git("rev-parse refs/receipts/store");
    edit_note(
        &place,
        r#"{ sed 's/passed\\":2/passed\\":3/'; echo junk; }"#,
    );
    let rootless = place.git("commit-tree -m Rewrite 'refs/receipts/store^{tree}'");
    place
        .sh(&format!(
            "git update-ref refs/receipts/store {rootless} && rm -r .git/receipts"
        ))
        .ok();
    place
        .receipt("audit --repair")
        .exits(1)
        .says("no sound copy is here");
    audit(&place, 1, &["set-aside", "wrong-id"]);

    place.git(&format!(
        "update-ref refs/receipts-remote/backup/store {sound}"
    ));
    place.receipt("audit --repair").ok();
    assert_eq!(counts(&audit(&place, 0, &["set-aside"])), [1, 0, 0]);
    let note = place.git(&format!(
        "cat-file blob refs/receipts/store:{}",
        note_path(&place.head_tree())
    ));
    assert_eq!(note.lines().count(), 3);
    place.verdict("check HEAD", "PROVEN", &[]);

    edit_note(&place, "{ cat; echo new junk; }");
    place.receipt("audit").exits(1);
}

#[test]
fn what_a_power_cut_leaves_of_refs_and_objects_is_rebuilt() {
    let place = with_three_runs(World::new().project("first"));
    let lose =
        |name: &str| format!("rm -f .git/objects/$(git rev-parse '{name}' | sed 's|..|&/|')");
    let path = note_path(&place.head_tree());
    let damages = [
        lose(&format!("refs/receipts/store:{path}")),
        lose(&format!("refs/receipts/store:{}", &path[..2])),
        lose("refs/receipts/store"),
        lose("refs/receipts/notes^{tree}"),
        ": > .git/refs/receipts/store".to_owned(),
    ];
    for damage in damages {
        place.sh(&damage).ok();
        place.receipt("audit").exits(1).says("unreadable");
        place.receipt("audit --repair").ok();
        assert_eq!(counts(&audit(&place, 0, &[])), [3, 0, 0], "{damage}");
        place.git("fsck --strict");
    }
}
