//! The record and its exports, once an agent has worked in the repository.

use crate::auditing::ledger_lines;
use crate::support::World;
use crate::support::helpers::auditing::{LEDGER, audit, counts};
use crate::support::helpers::export::{act, turn};

#[test]
fn sessions_and_rollbacks_are_audited_and_count_for_no_check() {
    let place = World::new().project("first");
    let id = turn(&place, "echo x > .env", "All tests pass.");
    place.receipt(&format!("rollback {id}")).ok();
    assert_eq!(counts(&audit(&place, 0, &[])), [4, 0, 0]);
    let ledger = place.receipt("ledger --json").ok().json();
    assert_eq!(
        [
            &ledger["started"],
            &ledger["proven"],
            &ledger["unreadable_lines"]
        ],
        [1, 1, 0]
    );
    place.receipt("log HEAD").ok().says("rolled back");
    assert_eq!(
        place.receipt("status --json").ok().json()["rungs"][2]["reasons"][0]["code"],
        "extra-files"
    );
    place
        .receipt("export --format junit")
        .ok()
        .says(r#"errors="1""#);
    place
        .receipt(&format!("export {id} --format in-toto"))
        .refuses("no test result");
    place
        .receipt(&format!("export {id} --format html"))
        .ok()
        .says("“All tests pass.” · PROVEN")
        .says("touched .env</dd>");
}

#[test]
fn the_folder_of_a_commit_leaves_out_what_was_rolled_back() {
    let world = World::new();
    let place = world.published_project("first");
    let id = turn(&place, "echo thrown-away > draft.txt", "Done.");
    place
        .receipt(&format!(
            "rollback {id} && git receipt export HEAD -o ../commit"
        ))
        .ok()
        .says("Exported 2 receipts");
    place.sh("grep -r thrown-away ../commit").exits(1);
    place.receipt(&format!("export {id} -o ../turn")).ok();
    assert!(place.read("../turn/changes.diff").contains("+thrown-away"));

    let second = world.clone_as("second");
    second
        .receipt(&format!("import {}/../commit", place.dir.display()))
        .ok()
        .says("Imported 2 new receipts");
    audit(&second, 0, &[]);
}

#[test]
fn a_power_cut_that_takes_unflushed_actions_is_no_accusation() {
    let place = World::new().project("first");
    place.receipt("run").ok();
    let flushed = place.read(LEDGER);
    act(&place, "touch new.txt");
    assert_eq!(ledger_lines(&place).len(), 4);
    place.write(LEDGER, flushed);
    audit(&place, 0, &[]);

    // Once a receipt has flushed them, they are guarded like any other line.
    turn(&place, "touch newer.txt", "Done.");
    audit(&place, 0, &[]);
    let mut lines = ledger_lines(&place);
    lines.remove(lines.len() - 2);
    place.write(LEDGER, lines.concat());
    audit(&place, 1, &["ledger-gap"]);
}
