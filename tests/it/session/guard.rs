//! `guard`: one tool's claim against the bytes.

use crate::support::helpers::session::{Bot, files};
use crate::support::{Place, World};
use serde_json::json;

#[track_caller]
fn guard(place: &Place, flags: &str, [name, path]: [&str; 2], verdict: &str, codes: &[&str]) {
    let claim = json!({ "name": name, "path": path }).to_string();
    place
        .receipt_with_input(&format!("guard --json {flags}"), claim)
        .verdict(verdict, codes);
}

#[test]
fn a_claim_holds_only_for_an_allowed_tool_and_changed_bytes() {
    let place = World::new().project("dev");
    place
        .sh("touch answer.txt; chmod +x test.sh; echo x > x.local")
        .ok();
    for path in ["answer.txt", "test.sh", "absent.txt"] {
        guard(
            &place,
            "",
            ["write_file", path],
            "UNPROVEN",
            &["no-byte-change"],
        );
    }
    guard(
        &place,
        "",
        ["write_file", "x.local"],
        "UNAVAILABLE",
        &["not-observed"],
    );
    place
        .sh("echo 43 > answer.txt; echo new > tests/new.sh; rm tests/always.sh")
        .ok();
    let before = (
        files(&place),
        std::fs::read(place.dir.join(".git/index")).unwrap(),
    );
    for path in [
        "answer.txt",
        "tests/../tests/new.sh",
        "tests",
        place.dir.join("answer.txt").to_str().unwrap(),
    ] {
        guard(&place, "", ["write_file", path], "PROVEN", &[]);
    }
    guard(
        &place.in_dir("tests"),
        "",
        ["Edit", "new.sh"],
        "PROVEN",
        &[],
    );
    guard(
        &place,
        "",
        ["write_files", "answer.txt"],
        "UNPROVEN",
        &["name-not-allowlisted"],
    );
    assert_eq!(
        before,
        (
            files(&place),
            std::fs::read(place.dir.join(".git/index")).unwrap()
        )
    );

    place
        .sh("printf '\\n[agent]\\ntools = [\"mcp__fs__*\"]\\n' >> .receipts.toml")
        .ok();
    guard(&place, "", ["mcp__fs__save", "answer.txt"], "PROVEN", &[]);
    guard(
        &place,
        "",
        ["write_file", "answer.txt"],
        "UNPROVEN",
        &["name-not-allowlisted"],
    );
    place
        .receipt_with_input("guard", r#"{"name": "write_file"}"#)
        .refuses("missing field `path`");
}

#[test]
fn a_change_of_the_ignore_rules_is_no_change_of_a_file() {
    let place = World::new().project("dev");
    place.sh("echo a > notes.txt; echo b > b.local").ok();
    Bot::start(&place, "s");
    place.write(".gitignore", "notes.txt\n");
    for path in ["notes.txt", "b.local"] {
        guard(
            &place,
            "",
            ["write_file", path],
            "UNAVAILABLE",
            &["not-observed"],
        );
    }
}

#[test]
fn a_path_that_leaves_the_working_tree_is_refused() {
    let place = World::new().project("dev");
    place
        .sh("mkdir ../project2; ln -s ../project2 out; ln -s ../gone dangling; ln -s loop loop")
        .ok();
    let sibling = place.dir.with_file_name("project2").join("a");
    for path in [
        "../a",
        "tests/../../a",
        "out/a",
        "out/../a",
        "dangling",
        "loop",
        ".git/config",
        "",
        sibling.to_str().unwrap(),
    ] {
        guard(
            &place,
            "",
            ["write_file", path],
            "UNPROVEN",
            &["path-escapes-root"],
        );
    }
}

#[test]
fn the_bytes_are_held_against_the_last_recorded_state_a_receipt_or_a_revision() {
    let place = World::new().project("dev");
    let claim = ["write_file", "answer.txt"];
    place.write("answer.txt", "the person's edit\n");
    let bot = Bot::start(&place, "s");
    guard(&place, "", claim, "UNPROVEN", &["no-byte-change"]);
    guard(&place, "--since HEAD", claim, "PROVEN", &[]);
    let since = format!("--since {}", bot.stop());
    guard(&place, &since, claim, "UNPROVEN", &["no-byte-change"]);
    place.write("answer.txt", "42\n");
    guard(&place, "", claim, "PROVEN", &[]);
    guard(&place, &since, claim, "PROVEN", &[]);
    guard(
        &place,
        "--since HEAD",
        claim,
        "UNPROVEN",
        &["no-byte-change"],
    );
}

#[test]
fn a_checkout_a_mode_or_the_opposite_deed_proves_nothing() {
    let place = World::new().project("dev");
    place.write("answer.txt", "43\n");
    place.commit("Next");
    Bot::start(&place, "s").stop();
    place
        .sh("git checkout -q HEAD^; chmod +x tests/answer.sh")
        .ok();
    for path in ["answer.txt", "tests"] {
        guard(
            &place,
            "",
            ["write_file", path],
            "UNPROVEN",
            &["no-byte-change"],
        );
    }
    place.sh("rm answer.txt; echo more >> test.sh").ok();
    guard(
        &place,
        "",
        ["write_file", "answer.txt"],
        "UNPROVEN",
        &["file-missing"],
    );
    guard(
        &place,
        "",
        ["delete_file", "test.sh"],
        "UNPROVEN",
        &["file-remains"],
    );
    for tool in ["delete_file", "apply_patch"] {
        guard(&place, "", [tool, "answer.txt"], "PROVEN", &[]);
    }
}

#[test]
fn a_file_that_a_revision_ignored_is_not_observed() {
    let place = World::new().project("dev");
    place
        .sh("echo a | tee a.local tests/b.local new.txt; : > .gitignore")
        .ok();
    for path in ["a.local", "tests/b.local", "tests"] {
        guard(
            &place,
            "--since HEAD",
            ["write_file", path],
            "UNAVAILABLE",
            &["not-observed"],
        );
    }
    guard(
        &place,
        "--since HEAD",
        ["write_file", "new.txt"],
        "PROVEN",
        &[],
    );
}

#[test]
fn a_file_that_an_uncommitted_exception_reveals_is_not_observed() {
    let place = World::new().project("dev");
    place
        .sh("echo a > a.local; echo '!a.local' >> .gitignore")
        .ok();
    guard(
        &place,
        "--since HEAD",
        ["write_file", "a.local"],
        "UNAVAILABLE",
        &["not-observed"],
    );
}
