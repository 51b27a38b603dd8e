//! Claims about one file's tests, with real runners.

use crate::support::World;
use crate::support::helpers::agent::{claims, commit_long_ago};

#[test]
fn a_failure_in_the_named_file_refutes_and_one_elsewhere_does_not() {
    let javascript = |passes| format!("test('adds', () => expect({passes}).toBe(true));\n");
    let python = |passes| format!("def test_adds():\n    assert {passes}\n");
    for (command, [bad, good], [failing, passing], of_good) in [
        (
            "pytest -p no:cacheprovider",
            ["test_a.py", "test_b.py"],
            [python("False"), python("True")],
            "PROVEN",
        ),
        (
            "jest",
            ["a.test.js", "b.test.js"],
            [javascript("false"), javascript("true")],
            "PARTIAL",
        ),
        (
            "vitest run --globals",
            ["a.test.js", "b.test.js"],
            [javascript("false"), javascript("true")],
            "PARTIAL",
        ),
    ] {
        let project = World::new().repo("first");
        project.write(
            ".receipts.toml",
            format!("[check.test]\nrun = '{command}'\nexpect = ['tests']\n"),
        );
        project.write(".gitignore", "__pycache__\nnode_modules\n");
        project.write("package.json", "{}");
        project.write(format!("suite/{bad}"), failing);
        project.write(format!("suite/{good}"), passing);
        commit_long_ago(&project);

        for (file, verdict) in [(bad, "UNPROVEN"), (good, of_good)] {
            let said = claims(&project, &format!("The tests in `suite/{file}` pass.")).stdout;
            assert!(said.starts_with(verdict), "{command}: {said}");
        }
    }
}
