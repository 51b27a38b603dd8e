//! `init` in real projects of each kind that it detects.

use crate::runners::sample;
use crate::support::{Place, World};

#[track_caller]
fn assert_detected(place: &Place, command: &str) {
    place.receipt("init").ok().says(command);
    place.commit("Set up");
    place.verdict("run", "PROVEN", &[]);
    place.verdict("verify --local", "PROVEN", &[]);
}

#[test]
fn init_detects_cargo_go_unittest_and_make() {
    let world = World::new();
    assert_detected(&sample(&world, "cargo"), "cargo test (Cargo)");
    assert_detected(&sample(&world, "go"), "go test -v -count=1 ./... (Go)");
    assert_detected(
        &sample(&world, "unittest"),
        "python3 -m unittest discover -v (Python)",
    );
    let make = world.repo("make");
    make.add_project();
    make.sh("rm .receipts.toml; printf 'FLAGS := x\\nall check:\\n\\tsh test.sh\\n' > Makefile")
        .ok();
    assert_detected(&make, "make check (Make)");
}

#[test]
fn init_detects_npm_pnpm_and_yarn() {
    for manager in ["npm", "pnpm", "yarn"] {
        let place = sample(&World::new(), "node");
        place.write(
            "local/package.json",
            r#"{"name": "local", "version": "1.0.0"}"#,
        );
        place.write(
            "package.json",
            r#"{"name": "a", "scripts": {"test": "node --test"}, "dependencies": {"local": "file:local"}}"#,
        );
        place.write(
            ".npmrc",
            "offline=true\naudit=false\nupdate-notifier=false\n",
        );
        place.write(".yarnrc", "disable-self-update-check true\n");
        place.sh(&format!("{manager} install")).ok();
        assert_detected(&place, &format!("{manager} test ({manager})"));
    }
}

#[test]
fn init_detects_pytest_with_its_layout_and_dependencies() {
    let place = World::new().repo("first");
    place.write(
        "pyproject.toml",
        "[project]\nname = 'adder'\nversion = '1'\n[project.optional-dependencies]\ntests = ['pytest']\n",
    );
    place.write("src/adder/__init__.py", "def add(a, b): return a + b\n");
    place.write(
        "tests/test_add.py",
        "import adder\ndef test_add(): assert adder.add(1, 1) == 2\n",
    );
    place
        .receipt("init")
        .ok()
        .says("python3 -m pytest (Python)");
    assert!(
        place
            .read(".receipts.toml")
            .contains("pip install -q -e '.[tests]' pytest")
    );
    place.verdict("run", "PROVEN", &[]);
    place.verdict("check", "PROVEN", &[]);
}
