//! Replays of real Python, Cargo and Node projects.

use crate::support::helpers::replaying::replay;
use crate::support::{Place, World};
use serde_json::json;

/// A package that only works with an ignored file, installed editable by a build backend that needs
/// no download.
fn editable_python_project(check: &str) -> Place {
    let place = World::new().repo("first");
    place.write(
        "pyproject.toml",
        "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
    );
    place.write(
        "backend.py",
        include_str!("../fixtures/editable_backend.py"),
    );
    place.write("src/adder/__init__.py", "from .generated import add\n");
    place.write("src/adder/generated.py", "def add(a, b): return a + b\n");
    place.write(
        "tests/test_add.py",
        "import unittest, adder\nclass T(unittest.TestCase):\n    def test(self): assert adder.add(1, 1) == 2\n",
    );
    place.write(".gitignore", "__pycache__/\n.venv/\ngenerated.py\n");
    place.write(".receipts.toml", format!("[check.test]\n{check}\n"));
    place
        .sh("python3 -m venv .venv && .venv/bin/pip install -q --no-index -e .")
        .ok();
    let path = format!(
        "{}/.venv/bin:{}",
        place.dir.display(),
        place.variables["PATH"].display()
    );
    // The tools' own virtualenv is dropped from a replay's PATH like any other.
    place
        .with_env("PATH", path)
        .with_env("VIRTUAL_ENV", place.dir.join(".venv"))
}

#[test]
fn an_editable_install_never_matches_on_the_originals_code_and_is_left_alone() {
    let place = editable_python_project(
        "run = 'python3 -m unittest discover -s tests'\nsetup = 'pip install -q --no-index -e .'",
    );
    place.verdict("run", "PROVEN", &[]);
    let virtualenv = || {
        place
            .sh("find .venv -type f ! -name '*.pyc' -exec cksum {} + | sort")
            .stdout
    };
    let before = virtualenv();
    let found = replay(&place, "", "diverged", "PARTIAL", &["not-reproduced"]);
    assert!(
        found["diagnosis"]["ignored_files"]
            .as_array()
            .unwrap()
            .contains(&json!("src/adder/generated.py"))
    );
    assert_eq!(virtualenv(), before);

    place
        .sh("git add -f src/adder/generated.py; git receipt run")
        .ok();
    replay(&place, "", "match", "PROVEN", &[]);
    assert_eq!(virtualenv(), before);

    place
        .sh("mv .venv ~/venv; git receipt run -- ~/venv/bin/python -m unittest discover -s tests")
        .ok();
    replay(
        &place,
        &place.receipt_ids()[0],
        "unavailable",
        "PARTIAL",
        &["foreign-code"],
    );
}

#[test]
fn a_shared_cargo_target_folder_gives_no_false_pass() {
    for sharing in [
        "export CARGO_TARGET_DIR=~/shared",
        "mkdir -p ~/.cargo; echo \"build.target-dir = '$HOME/shared'\" > ~/.cargo/config.toml",
    ] {
        let place = World::new().repo("first");
        place.write(
            "Cargo.toml",
            "[package]\nname = 'a'\nversion = '0.1.0'\nedition = '2021'\n[lib]\ndoctest = false\n",
        );
        place.write(
            "src/lib.rs",
            "#[test]\nfn reads() { assert!(include_str!(\"data.local\").is_empty()) }\n",
        );
        place.write(".gitignore", "*.local\nCargo.lock\n");
        place.write(
            ".receipts.toml",
            "[check.test]\nrun = 'cargo test'\nenv = ['CARGO_TARGET_DIR']\n",
        );
        place
            .sh(&format!("{sharing}; touch src/data.local; git receipt run"))
            .ok();
        let built = || {
            place
                .sh("find ~/shared -type f -exec stat -c '%n %y' {} + | sort")
                .stdout
        };
        let before = built();
        place
            .sh(&format!("{sharing}; git receipt verify --json"))
            .verdict("PARTIAL", &["not-reproduced"]);
        assert_eq!(built(), before);
    }
}

#[test]
fn node_does_not_find_the_originals_modules() {
    let place = World::new().repo("first");
    place.write("node_modules/undeclared/index.js", "");
    place.write(
        "a.test.js",
        "require('node:test')('loads', () => { require('undeclared') })",
    );
    place.write("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    place.write(
        ".npmrc",
        "offline=true\naudit=false\nupdate-notifier=false\n",
    );
    place.write(".gitignore", "node_modules/\n");
    place.sh("git receipt init && git receipt run").ok();
    let tempted = place
        .with_env("NODE_PATH", place.dir.join("node_modules"))
        .with_env("TMPDIR", place.dir.join("node_modules"));
    replay(&tempted, "", "diverged", "UNPROVEN", &["replay-failed"]);
    assert!(place.exists("node_modules/undeclared/index.js"));

    place.sh("cp -R node_modules $TMPDIR/").ok();
    replay(&place, "", "unavailable", "PARTIAL", &["foreign-code"]);
}
