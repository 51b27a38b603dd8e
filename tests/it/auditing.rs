//! `audit`: what is wrong fails, what cannot be checked is unverifiable, and a crash or a copy is
//! neither.

use crate::support::helpers::auditing::{LEDGER, audit, counts, with_three_runs};
use crate::support::{Place, World, note_path};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub fn ledger_lines(place: &Place) -> Vec<String> {
    place
        .read(LEDGER)
        .lines()
        .map(|line| format!("{line}\n"))
        .collect()
}

pub fn ledger_entries(place: &Place) -> Vec<(String, Value)> {
    let lines = ledger_lines(place)
        .into_iter()
        .map(|line| serde_json::from_str::<Value>(&line).unwrap());
    lines
        .map(|line| {
            (
                line["digest"].as_str().unwrap().to_owned(),
                line["entry"].clone(),
            )
        })
        .collect()
}

/// The ledger line for `entry`, and its digest.
fn envelope(entry: &Value) -> (String, String) {
    let hex: String = Sha256::digest(entry.to_string())
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    (
        format!("{{\"digest\":\"sha256:{hex}\",\"entry\":{entry}}}\n"),
        format!("sha256:{hex}"),
    )
}

/// Writes a ledger whose digests and links all fit, as only someone who knows the format could.
pub fn rewrite_ledger(place: &Place, entries: Vec<(String, Value)>) {
    let (mut text, mut previous, mut renamed) =
        (String::new(), Value::Null, serde_json::Map::new());
    for (old, mut entry) in entries {
        entry["previous"] = previous;
        if let Some(start) = entry["start"].as_str() {
            entry["start"] = renamed[start].clone();
        }
        let (line, digest) = envelope(&entry);
        text += &line;
        previous = digest.into();
        renamed.insert(old, previous.clone());
    }
    place.write(LEDGER, text);
    place.sh("rm .git/receipts/ledger.head").ok();
}

/// Passes the local store's note on HEAD's tree through `filter`.
pub fn edit_note(place: &Place, filter: &str) {
    let tree = place.head_tree();
    place.overwrite_note(
        &tree,
        &format!(
            "git cat-file blob refs/receipts/store:{} | {filter}",
            note_path(&tree)
        ),
    );
}

#[test]
fn a_sound_record_is_verified_with_no_key_and_no_write() {
    let world = World::new();
    world
        .repo("empty")
        .receipt("audit")
        .ok()
        .says("verified 0 · unverifiable 0 · failed 0");
    let place = with_three_runs(world.published_project("first"));
    place
        .sh("echo new > untracked.txt; git receipt run -- sh -c 'echo left > left.txt; false'")
        .exits(1);
    place
        .receipt("verify HEAD --local && git receipt push")
        .ok();
    let state = "find .git -type f | sort | xargs cksum";
    let before = place.sh(state).stdout;
    assert_eq!(counts(&audit(&place, 0, &[])), [5, 0, 0]);
    assert_eq!(place.sh(state).stdout, before);

    let second = world.clone_as("second");
    second.git("fetch -q origin 'refs/receipts/*:refs/receipts-remote/origin/*'");
    assert_eq!(
        second.receipt("audit").ok().stdout,
        "verified 5 · unverifiable 0 · failed 0\n"
    );
    assert!(!second.home.join(".config").exists());
}

#[test]
fn every_edit_of_the_ledger_fails_with_its_line() {
    let place = with_three_runs(World::new().project("first"));
    let sound = ledger_lines(&place);
    type Edit = fn(&mut Vec<String>);
    let edits: [(Edit, &str, u64); 10] = [
        (
            |lines| lines[2] = lines[2].replacen("test", "tost", 1),
            "ledger-altered",
            3,
        ),
        (
            |lines| lines[2] = lines[2].replacen("}\n", " \n", 1),
            "ledger-altered",
            3,
        ),
        (
            |lines| lines[5] = lines[5].replacen("}\n", " \n", 1),
            "ledger-altered",
            6,
        ),
        (
            |lines| lines[5] = lines[5].replacen('\n', " ", 1),
            "ledger-altered",
            6,
        ),
        (|lines| drop(lines.remove(0)), "ledger-gap", 1),
        (|lines| drop(lines.remove(3)), "ledger-gap", 4),
        (|lines| drop(lines.pop()), "ledger-gap", 6),
        (|lines| lines.clear(), "ledger-gap", 1),
        (
            |lines| lines.insert(2, lines[1].clone()),
            "ledger-repeated",
            3,
        ),
        (|lines| lines.swap(1, 2), "ledger-gap", 2),
    ];
    for (edit, code, line) in edits {
        let mut lines = sound.clone();
        edit(&mut lines);
        place.write(LEDGER, lines.concat());
        let first = place.receipt("audit --json").exits(1).json()["findings"][0].clone();
        assert_eq!(
            (&first["code"], &first["outcome"], &first["line"]),
            (&json!(code), &json!("failed"), &json!(line))
        );
        place
            .receipt("audit")
            .exits(1)
            .says(&format!("ledger line {line} "));
    }
    place.write(LEDGER, sound.concat());
    audit(&place, 0, &[]);
}

#[test]
fn a_dropped_end_stays_in_sight_after_a_push_or_a_later_run_or_without_the_head() {
    let place = with_three_runs(World::new().published_project("first"));
    let (sound, head) = (
        ledger_lines(&place),
        place.read(".git/receipts/ledger.head"),
    );
    place.write(LEDGER, sound[..5].concat());
    place.sh("rm .git/receipts/ledger.head").ok();
    audit(&place, 1, &["ledger-gap"]);

    place.write(".git/receipts/ledger.head", head);
    place.receipt("push").ok();
    place.write(LEDGER, sound[..4].concat());
    audit(&place, 1, &["ledger-gap"]);
    place.receipt("run").ok();
    assert_eq!(audit(&place, 1, &["ledger-gap"])["findings"][0]["line"], 5);

    place.sh(&format!("mv {LEDGER} ~/old-ledger")).ok();
    audit(&place, 3, &["ledger-absent"]);
    place.receipt("run").ok();
    assert_eq!(counts(&audit(&place, 0, &[])), [5, 0, 0]);
}

#[test]
fn a_ledger_rewritten_with_fitting_digests_is_given_away_by_its_receipts() {
    let place = with_three_runs(World::new().project("first"));
    let mut entries = ledger_entries(&place);
    entries.drain(2..4);
    rewrite_ledger(&place, entries);
    audit(&place, 1, &["ledger-mismatch"]);
}

#[test]
fn a_torn_line_is_reported_and_is_no_failure() {
    for whole_lines in [5, 6] {
        let place = with_three_runs(World::new().project("first"));
        let lines = ledger_lines(&place);
        place.write(LEDGER, lines[..whole_lines].concat() + &lines[5][..200]);
        let report = audit(&place, 0, &["torn"]);
        assert_eq!(
            (counts(&report), &report["findings"][0]["line"]),
            ([3, 0, 0], &json!(whole_lines + 1))
        );
        place.receipt("run").ok();
        assert_eq!(counts(&audit(&place, 0, &["torn"])), [4, 0, 0]);
        place
            .receipt("ledger")
            .ok()
            .says("1 line of the ledger could not be read");
    }
}

#[test]
fn a_start_with_no_finish_and_an_unknown_event_pass() {
    let place = World::new().project("first");
    place.receipt("run -- sh -c 'kill -9 $PPID'").fails();
    let previous = ledger_entries(&place)[0].0.clone();
    let (line, _) = envelope(
        &json!({ "previous": previous, "at": "2026-01-31T00:00:00Z", "event": "later", "x": [] }),
    );
    place.write(LEDGER, place.read(LEDGER) + &line);
    place.receipt("run").ok();
    let report = audit(&place, 0, &["never-finished"]);
    assert_eq!(
        (counts(&report), &report["findings"][0]["line"]),
        ([1, 0, 0], &json!(1))
    );
}

#[test]
fn a_changed_byte_in_the_store_fails_and_names_the_receipt() {
    let place = with_three_runs(World::new().project("first"));
    let (sound, id) = (
        place.git("rev-parse refs/receipts/store"),
        place.receipt_ids()[0].clone(),
    );
    let edits: [(&str, &[&str]); 5] = [
        (
            r#"sed 's/passed\\":2/passed\\":3/'"#,
            &["missing-receipt", "wrong-id"],
        ),
        (
            "sed 's/trusted comment: git-receipt\\\\n\\([^R]\\|R[^U]\\)/trusted comment: git-receipT\\\\n\\1/'",
            &["bad-signature", "missing-receipt"],
        ),
        (
            "sed 's/untrusted comment: g/untrusted comment: G/'",
            &["missing-receipt"],
        ),
        ("sed 's/^{/[/'", &["garbage", "missing-receipt"]),
        ("sed d", &["missing-receipt"]),
    ];
    for (filter, codes) in edits {
        edit_note(&place, filter);
        let report = audit(&place, 1, codes);
        assert_eq!(
            (counts(&report), &report["findings"][0]["receipt"]),
            ([2, 0, 1], &json!(id)),
            "{filter}"
        );
        place.git(&format!("update-ref refs/receipts/store {sound}"));
    }
}

#[test]
fn a_clone_with_no_ledger_notices_a_removal_from_the_remote() {
    let world = World::new();
    let first = with_three_runs(world.published_project("first"));
    let id = first.receipt_ids()[0].clone();
    first.git("push -q");
    edit_note(&first, "sed d");
    first.git("push -q --no-verify origin refs/receipts/store");
    let second = world.clone_as("second");
    second.receipt("fetch").ok();
    assert_eq!(
        audit(&second, 1, &["missing-receipt"])["findings"][0]["receipt"],
        id
    );

    // With the history gone too, only the commit's note is left to name it.
    let rootless = first.git("commit-tree -m Rewrite 'refs/receipts/store^{tree}'");
    first.git(&format!(
        "push -q --no-verify --force origin {rootless}:refs/receipts/store"
    ));
    let third = world.clone_as("third");
    third.receipt("fetch").ok();
    audit(&third, 3, &["unseen-receipt"]);
    third
        .receipt("audit")
        .says(&format!("receipt {} is missing", &id[7..19]));
}

#[test]
fn a_copied_clone_is_no_accusation_even_if_copied_during_a_run() {
    let place = World::new().published_project("first");
    place.receipt("run --expect exit -- cp -a . ../copy").ok();
    let copy = place.in_dir("../copy");
    for clone in [&place, &copy, &place] {
        clone
            .receipt("run && git receipt push && git receipt fetch")
            .ok();
    }
    copy.receipt("fetch").ok();
    assert_eq!(counts(&audit(&place, 0, &[])), [5, 0, 0]);
    assert_eq!(counts(&audit(&copy, 0, &["finished-elsewhere"])), [5, 0, 0]);
}

#[test]
fn garbage_and_oversized_lines_in_a_fetched_store_are_reported() {
    let world = World::new();
    let (first, second) = (world.published_project("first"), world.clone_as("second"));
    edit_note(
        &first,
        "{ cat; echo junk; printf '\\377\\033[2J\\n'; head -c 17000000 /dev/zero | tr '\\0' x; echo; }",
    );
    first.git("push -q --no-verify origin refs/receipts/store");
    second.git("fetch -q origin 'refs/receipts/*:refs/receipts-remote/origin/*'");
    assert_eq!(
        counts(&audit(&second, 1, &["garbage", "oversized"])),
        [1, 0, 2]
    );
    second
        .receipt("audit")
        .says("refs/receipts-remote/origin/store is not a receipt, like 1 other there");
    second.verdict("check HEAD", "PROVEN", &[]);
}

#[test]
fn a_note_on_a_commit_must_say_what_its_receipt_says() {
    let place = World::new().project("first");
    place.receipt("run -- false").exits(1);
    place.git("update-ref refs/notes/commits refs/receipts/notes");
    place
        .sh("git notes show | sed 's/exit 1/exit 0/' > ~/note && git notes add -f -F ~/note")
        .ok();
    place.git("update-ref refs/receipts/notes refs/notes/commits");
    audit(&place, 1, &["note-altered", "note-missing"]);
}

#[test]
fn altered_evidence_fails_and_absent_evidence_does_not() {
    let place = World::new().project("first");
    place.write("answer.txt", "42, uncommitted\n");
    place.receipt("run").ok();
    let log = place.last_receipt()["output_digest"].as_str().unwrap()[7..].to_owned();
    let path = format!(".git/receipts/evidence/{}/{}.zst", &log[..2], &log[2..]);
    place.write(
        &path,
        zstd::bulk::compress(b"ok 1 - everything\n", 1).unwrap(),
    );
    let report = audit(&place, 1, &["evidence-altered"]);
    assert_eq!(
        (counts(&report), &report["findings"][0]["receipt"]),
        ([0, 0, 1], &json!(place.receipt_ids()[0]))
    );
    place.sh(&format!("rm {path}")).ok();
    audit(&place, 0, &[]);

    place
        .sh("set -- .git/receipts/evidence/objects/??/*; rm -f $1; cp $2 $1")
        .ok();
    assert_eq!(counts(&audit(&place, 1, &["evidence-altered"])), [1, 0, 1]);
    place.sh("rm -rf .git/receipts/evidence").ok();
    audit(&place, 0, &[]);
}
