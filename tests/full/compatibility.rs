//! The test vectors, some of which have SSH signatures.

use crate::support::{SOURCE, World};
use serde_json::json;

#[test]
fn each_test_vector_gives_what_its_folder_says() {
    let place = World::new().repo("reader");
    place
        .sh(&format!(
            "cp {SOURCE}/tests/vectors/policy.toml .receipts.toml"
        ))
        .ok();
    let vectors: Vec<_> = glob::glob(&format!("{SOURCE}/tests/vectors/*/*.json"))
        .unwrap()
        .map(Result::unwrap)
        .collect();
    assert_eq!(vectors.len(), 17);
    for path in vectors {
        place.overwrite_note(
            "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
            &format!("cat {}", path.display()),
        );
        let log = place.receipt("log --all --json").ok();
        let shown = &log.json()["receipts"][0];
        match path.iter().nth_back(1).unwrap().to_str().unwrap() {
            "malformed" => assert!(
                shown.is_null() && log.stderr.contains("skipped"),
                "{path:?}{log}"
            ),
            "proven" => assert_eq!(shown["verdict"], "PROVEN", "{path:?}{log}"),
            code => assert_eq!(shown["reasons"][0]["code"], json!(code), "{path:?}{log}"),
        }
    }
}
