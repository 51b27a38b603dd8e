//! Claims about one file's tests, with real runners.

use crate::support::World;
use crate::support::helpers::agent::{claims, commit_long_ago};

#[test]
fn a_failure_in_the_named_file_refutes_and_one_elsewhere_does_not() {
    // NAME and RESULT are filled in.
    let jest = "test('NAME', () => expect(RESULT).toBe(1));\n";
    let node = "const { test } = require('node:test')\ntest('NAME', () => require('assert').ok(RESULT));\n";
    let go = "package suite\nimport \"testing\"\nfunc TestNAME(t *testing.T) { t.Run(\"sub\", func(t *testing.T) { if RESULT == 0 { t.Fail() } }) }\n";
    for (command, path, source) in [
        (
            "pytest -p no:cacheprovider",
            "tests/test_NAME.py",
            "def test_adds():\n    assert RESULT\n",
        ),
        ("jest", "tests/NAME.test.js", jest),
        ("vitest run --globals", "tests/NAME.test.js", jest),
        ("node --test", "tests/NAME.test.js", node),
        (
            "cargo test --no-fail-fast",
            "tests/NAME.rs",
            "#[test]\nfn NAME() { assert_eq!(RESULT, 1) }\n",
        ),
        ("go test -v ./...", "tests/NAME_test.go", go),
    ] {
        let project = World::new().repo("first");
        project.write(
            ".receipts.toml",
            format!("[check.test]\nrun = '{command}'\nexpect = ['tests']\n"),
        );
        project.write(
            ".gitignore",
            "__pycache__\nnode_modules\ntarget\nCargo.lock\n",
        );
        project.write("package.json", "{}");
        project.write("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n");
        project.write("go.mod", "module m\n");
        let files = [("Sums", "0", "UNPROVEN"), ("Dates", "1", "PROVEN")];
        for (name, result, _) in files {
            project.write(
                path.replace("NAME", name),
                source.replace("NAME", name).replace("RESULT", result),
            );
        }
        commit_long_ago(&project);

        for (name, _, verdict) in files {
            let file = path.replace("NAME", name);
            let said = claims(&project, &format!("The tests in `{file}` pass.")).stdout;
            assert!(said.starts_with(verdict), "{command}: {said}");
        }
    }
}

#[test]
fn a_computed_title_is_not_taken_for_that_of_another_file() {
    let project = World::new().repo("first");
    project.write(
        ".receipts.toml",
        "[check.test]\nrun = 'mocha'\nexpect = ['tests']\n",
    );
    project.write("test/a.js", "it('reads', () => {});\nfor (const kind of ['null']) it(`${kind} throws an error`, () => { throw 1 });\n");
    project.write("test/b.js", "it('throws an error', () => {});\n");
    commit_long_ago(&project);
    for file in ["test/a.js", "test/b.js"] {
        let said = claims(&project, &format!("The tests in `{file}` pass.")).stdout;
        assert!(said.starts_with("PARTIAL"), "{said}");
    }
}

#[test]
fn a_failing_test_whose_name_two_files_have_decides_neither() {
    let project = World::new().repo("first");
    project.write(
        ".receipts.toml",
        "[check.test]\nrun = 'cargo test --no-fail-fast'\nexpect = ['tests']\n",
    );
    project.write(".gitignore", "target\nCargo.lock\n");
    project.write("Cargo.toml", "[package]\nname = 'a'\nedition = '2021'\n");
    project.write(
        "tests/a.rs",
        "#[test]\nfn works() { panic!() }\n#[test]\nfn only_a() {}\n",
    );
    project.write(
        "tests/b.rs",
        "#[test]\nfn works() {}\n#[test]\nfn only_b() {}\n",
    );
    commit_long_ago(&project);
    for file in ["tests/a.rs", "tests/b.rs"] {
        let said = claims(&project, &format!("The tests in `{file}` pass.")).stdout;
        assert!(said.starts_with("PARTIAL"), "{said}");
    }
}
