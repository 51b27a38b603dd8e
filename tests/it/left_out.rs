//! `init` takes in, or names, the tests that a project's main command would miss.

use crate::support::World;

#[test]
fn tests_that_the_usual_command_misses_are_taken_in_or_named() {
    let runs_node = r#"{"scripts": {"test": "node --test"}}"#;
    let workspace = ("package.json", r#"{"workspaces": ["a", "b"]}"#);
    let unit_test = "import unittest\n";
    let cases: [(&[(&str, &str)], &str); 8] = [
        (
            &[("meson.build", ""), ("tests/meson.build", "")],
            "  meson.build: no check is written for Meson",
        ),
        (
            &[("package.json", runs_node), ("server/mix.exs", "")],
            "server/mix.exs: no check is written for Mix",
        ),
        (
            &[(
                "Cargo.toml",
                "[package]\nname = 'a'\n[workspace]\n[dependencies]\ns = { path = 's' }\n",
            )],
            "cargo test --workspace",
        ),
        (
            &[
                ("tests/test_a.py", unit_test),
                ("tests/b_test.py", unit_test),
            ],
            "-m pytest",
        ),
        (
            &[
                workspace,
                ("a/package.json", runs_node),
                ("b/package.json", r#"{"scripts": {"test:unit": "jest"}}"#),
            ],
            "the script `test:unit` in b/",
        ),
        (
            &[
                workspace,
                ("a/package.json", runs_node),
                ("test/root.test.js", ""),
            ],
            "test/root.test.js: it is in no package",
        ),
        (
            &[(
                "package.json",
                r#"{"scripts": {"test:unit": "jest a", "test:integration": "jest b"}}"#,
            )],
            "the script `test:integration`",
        ),
        (
            &[
                ("tests/test_a.py", "import pytest\n"),
                (
                    "tox.ini",
                    "[testenv]\ncommands =\n  unit: pytest a\n  integ: pytest b\n",
                ),
            ],
            "tox's factor `integ`",
        ),
    ];
    for (files, said) in cases {
        let place = World::new().repo("first");
        for (path, text) in files {
            place.write(path, text);
        }
        place.receipt("init").ok().says(said);
    }
}
