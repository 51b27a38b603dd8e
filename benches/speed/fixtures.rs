//! Repositories and stores of a given size.

use crate::support::{Place, World, note_path};
use rayon::prelude::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::fmt::Write;

pub const TRIVIAL: &str = "git-receipt run --expect exit -- true";

/// With `KEEP` set it is left behind, to profile in.
pub fn world() -> World {
    let world = World::new();
    if std::env::var_os("KEEP").is_some() {
        eprintln!("keeping {}", world.path("").display());
        std::mem::forget(world.clone());
    }
    world
}

/// A committed project with `count` files of 1 KB, twenty to a folder.
pub fn files(world: &World, name: &str, count: usize) -> Place {
    let place = world.project(name);
    (0..count).into_par_iter().for_each(|number| {
        place.write(file_name(number), format!("line {number:>10}\n").repeat(64))
    });
    settle(&place);
    place
}

pub fn file_name(number: usize) -> String {
    format!(
        "src/{}/{}/file{number}.txt",
        number / 1000,
        number / 20 % 50
    )
}

/// Commits and packs everything, and leaves an index that vouches for every file.
pub fn settle(place: &Place) {
    place.sh("git add -A && git commit -q --allow-empty -m Files && git gc -q && sleep 1.1 && git update-index --really-refresh; git status; sync").ok();
}

/// Rewrites the first few `paths`, differently each time.
pub fn dirty(place: &Place, paths: impl IntoIterator<Item = String>) {
    paths
        .into_iter()
        .take(3)
        .for_each(|path| place.write(path, fastrand::u64(..).to_string()));
}

fn digest(bytes: &str) -> String {
    Sha256::digest(bytes)
        .iter()
        .fold("sha256:".to_owned(), |hex, byte| format!("{hex}{byte:02x}"))
}

pub fn random_trees(count: usize) -> Vec<String> {
    (0..count)
        .map(|number| digest(&number.to_string())[7..47].to_owned())
        .collect()
}

/// Adds a passing receipt for each of `trees` to the store and the ledger, modelled on a real run.
/// Gives their lines.
pub fn receipts(place: &Place, trees: &[String]) -> Vec<Value> {
    place.receipt("run").ok();
    let (model, key) = (place.last_receipt(), place.key());
    let mut ledger = place.read(".git/receipts/ledger.jsonl");
    let last: Value = ledger.lines().last().unwrap().parse().unwrap();
    let (mut previous_entry, mut previous) = (last["digest"].clone(), last["entry"]["id"].clone());
    let secret = minisign::SecretKey::from_unencrypted_box(
        place
            .read(place.home.join(".config/git-receipt/key"))
            .into(),
    )
    .unwrap();
    let mut append = |mut entry: Value, at: &str| {
        (entry["previous"], entry["at"]) = (previous_entry.clone(), at.into());
        previous_entry = digest(&entry.to_string()).into();
        writeln!(
            ledger,
            "{}",
            json!({ "digest": previous_entry, "entry": entry })
        )
        .unwrap();
        previous_entry.clone()
    };
    let mut lines = Vec::new();
    for (number, tree) in trees.iter().enumerate() {
        let moment = time::OffsetDateTime::UNIX_EPOCH
            + time::Duration::days(20_000)
            + time::Duration::seconds(number as i64 * 97);
        let at = moment
            .format(&time::format_description::well_known::Rfc3339)
            .unwrap();
        let start = append(
            json!({ "event": "start", "nonce": number.to_string(), "check": "test", "tree": tree }),
            &at,
        );
        let mut receipt = model.clone();
        let facts = json!({
            "workspace_before": tree, "workspace_after": tree, "started_at": at, "finished_at": at, "ledger": start, "previous": previous,
            "after": if trees[..number].last() == Some(tree) { json!([previous]) } else { json!([]) },
            "output_digest": digest(&at), "evidence": digest(&format!("{at} evidence")), "duration_ms": fastrand::u16(..),
        });
        receipt
            .as_object_mut()
            .unwrap()
            .extend(facts.as_object().unwrap().clone());
        let bytes = receipt.to_string();
        let signature = minisign::sign(
            None,
            &secret,
            bytes.as_bytes(),
            Some("git-receipt"),
            Some("git-receipt"),
        )
        .unwrap()
        .into_string();
        previous = digest(&bytes).into();
        let line = json!({ "id": previous, "key": key, "receipt": bytes, "signature": signature });
        let mut finish = line.clone();
        (finish["event"], finish["start"]) = ("finish".into(), start);
        append(finish, &at);
        lines.push(line);
    }
    place.write(".git/receipts/ledger.jsonl", ledger);

    let mut notes = std::collections::BTreeMap::<&String, Vec<String>>::new();
    trees
        .iter()
        .zip(&lines)
        .for_each(|(tree, line)| notes.entry(tree).or_default().push(format!("{line}\n")));
    let mut stream = "commit refs/receipts/store\ncommitter a <a@example.com> 1700000000 +0000\ndata 4\nAdd\nfrom refs/receipts/store^0\n".to_owned();
    for (tree, mut note) in notes {
        note.sort();
        write!(
            stream,
            "M 100644 inline {}\ndata {}\n{}\n",
            note_path(tree),
            note.iter().map(String::len).sum::<usize>(),
            note.concat()
        )
        .unwrap();
    }
    place.write(place.home.join("stream"), stream);
    place
        .sh("git fast-import --quiet < ~/stream && rm ~/stream && git gc -q --prune=now && sync")
        .ok();
    lines
}

/// The bare signature checks, with nothing around them.
pub fn verify_signature(line: &Value) {
    let text = |field: &str| line[field].as_str().unwrap();
    let (key, signature) = (
        minisign::PublicKey::from_base64(text("key")),
        minisign::SignatureBox::from_string(text("signature")),
    );
    minisign::verify(
        &key.unwrap(),
        &signature.unwrap(),
        std::io::Cursor::new(text("receipt")),
        true,
        false,
        false,
    )
    .unwrap();
}
