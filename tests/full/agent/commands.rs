//! Claims that are checked by a real test runner and `make`.

use crate::support::World;
use crate::support::helpers::agent::{allowed, assert_has, blocked, judged};

#[test]
fn manifests_declare_commands_where_there_is_no_policy() {
    let project = World::new().repo("first");
    project.write(
        "test_sum.py",
        "import unittest\nclass T(unittest.TestCase):\n  def test_sum(self): assert 1 + 1 == 3\n",
    );
    project.write("Makefile", "lint:\n\tfalse\nbuild:\n\ttrue\n");
    assert_has(
        &blocked(&project, "All tests pass."),
        &["unittest", "test_sum"],
    );
    assert_has(&blocked(&project, "Lint passes."), &["make lint"]);
    judged(&project, "The build passes.", "PROVEN", &[]);
    project.write(
        "test_sum.py",
        "import unittest\nimport only_in_the_agents_virtualenv\n",
    );
    allowed(&project, "All tests pass.");
}

#[test]
fn a_failing_lint_refutes_however_its_manifest_is_saved() {
    for (name, content, command) in [
        ("GNUmakefile", "lint:\n\t@echo it ran; false\n", "make lint"),
        (
            "makefile",
            "\u{feff}lint:\n\t@echo it ran; false\n",
            "make lint",
        ),
        (
            "package.json",
            "\u{feff}{\"scripts\": {\"lint\": \"echo it ran; false\"}}\r\n",
            "npm run lint",
        ),
    ] {
        let project = World::new().repo("first");
        project.write("Makefile", "lint:\n\ttrue\n");
        project.write(name, content);
        assert_has(&blocked(&project, "Lint passes."), &[command, "it ran"]);
    }
}
