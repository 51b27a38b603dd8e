//! Variables and files outside the tree that choose other tests or other code.

use crate::partial_runs::{assert_filtered, project, run};

const TOX: &str =
    "[tox]\nskipsdist = true\n[testenv]\nallowlist_externals = pytest\ncommands = pytest\n";

#[test]
fn toxs_variables_are_noticed() {
    let place = project(&[("tox.ini", TOX), ("test_a.py", "def test_a(): pass\n")]);
    place.sh("echo .tox >>.gitignore").ok();
    run(&place, "tox -e py", "PROVEN", &[]);
    run(
        &place.with_env("TOX_SKIP_PKG_INSTALL", "1"),
        "tox -e py",
        "PARTIAL",
        &["cached-result"],
    );
    let overridden = place.with_env("TOX_OVERRIDE", "testenv.commands=pytest test_a.py");
    assert_filtered(&overridden, "tox -e py", "TOX_OVERRIDE");
}

#[test]
fn personal_settings_of_prove_rspec_and_mocha_are_noticed() {
    let place = project(&[
        ("t/good.t", "print \"1..1\\nok 1\\n\";"),
        ("t/bad.t", "print \"1..1\\nnot ok 1\\n\";"),
        (
            "spec/a_spec.rb",
            "describe('d') { it('good') {}; it('bad') { raise } }\n",
        ),
        (
            "test/a.js",
            "it('good', () => {}); it('bad', () => { throw 1 })",
        ),
    ]);
    place.write(place.home.join(".proverc"), "t/good.t\n");
    assert_filtered(&place, "prove", "~/.proverc");

    let settings = place.home.join("settings");
    place.write(settings.join("rspec/options"), "-e good\n");
    assert_filtered(
        &place.with_env("XDG_CONFIG_HOME", settings),
        "rspec",
        "$XDG_CONFIG_HOME/rspec/options",
    );

    place.write("../.mocharc.json", r#"{"grep": "good"}"#);
    assert_filtered(
        &place,
        "mocha",
        "Mocha's settings in a folder above the tree",
    );
}

#[test]
fn minitests_variables_are_noticed() {
    let tests = "require 'minitest/autorun'\nclass T < Minitest::Test\n def test_good; end\n def test_bad; flunk; end\nend\n";
    let place = project(&[
        (
            "Rakefile",
            "require 'minitest/test_task'\nMinitest::TestTask.create\n",
        ),
        ("test/test_a.rb", tests),
    ]);
    for (name, value) in [("N", "/good/"), ("X", "/bad/"), ("A", "-n test_good")] {
        assert_filtered(&place.with_env(name, value), "rake test", name);
    }
}

#[test]
fn an_ignored_phpunit_xml_that_chooses_other_tests_is_noticed() {
    let settings = |path: &str| {
        format!(
            "<phpunit cacheResult='false'><testsuites><testsuite name='a'><directory>{path}</directory></testsuite></testsuites></phpunit>"
        )
    };
    let test = |name: &str, holds: bool| {
        format!(
            "<?php class {name} extends PHPUnit\\Framework\\TestCase {{ function testA() {{ $this->assertTrue({holds}); }} }}"
        )
    };
    let place = project(&[
        (".gitignore", "phpunit.xml\n"),
        ("phpunit.xml.dist", &settings("tests")),
        ("phpunit.xml", &settings("tests/good")),
        ("tests/good/GoodTest.php", &test("GoodTest", true)),
        ("tests/BadTest.php", &test("BadTest", false)),
    ]);
    assert_filtered(&place, "phpunit", "an ignored phpunit.xml");
}

#[test]
fn gos_overlay_is_foreign_code() {
    let test = |body: &str| {
        format!("package m\nimport \"testing\"\nfunc TestA(t *testing.T) {{ {body} }}\n")
    };
    let place = project(&[("go.mod", "module m\n"), ("a_test.go", &test("t.Fail()"))]);
    place.write("../other.go", test(""));
    place.write(
        "../overlay.json",
        r#"{"Replace": {"a_test.go": "../other.go"}}"#,
    );
    let overlaid = place.with_env("GOFLAGS", "-overlay=../overlay.json");
    run(
        &overlaid,
        "go test -v -count=1 -vet=off",
        "PARTIAL",
        &["foreign-code"],
    );
}

#[test]
fn cargos_paths_outside_the_tree_are_foreign_code() {
    let place = project(&[
        (".gitignore", "target\nCargo.lock\n"),
        (
            "Cargo.toml",
            "[package]\nname = 'a'\nedition = '2021'\n[lib]\ndoctest = false\n",
        ),
        ("src/lib.rs", "#[test] fn works() {}"),
    ]);
    run(&place, "cargo test", "PROVEN", &[]);
    place.write(
        "../other/Cargo.toml",
        "[package]\nname = 'other'\nedition = '2021'\n",
    );
    place.write("../other/src/lib.rs", "");
    place.write("../.cargo/config.toml", "paths = ['other']\n");
    run(&place, "cargo test", "PARTIAL", &["foreign-code"]);
}

#[test]
fn a_copy_that_uv_installed_earlier_is_foreign_code() {
    let test = "import unittest, sums\nclass T(unittest.TestCase):\n def test_a(self): assert sums.TWO == 2\n";
    let manifest = "[project]\nname = 'sums'\nversion = '1'\n[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n";
    let place = project(&[
        (".gitignore", ".venv\nuv.lock\n__pycache__\n"),
        ("pyproject.toml", manifest),
        ("src/sums/__init__.py", "TWO = 2\n"),
        ("test_a.py", test),
    ]);
    let place = place
        .with_env("UV_NO_EDITABLE", "1")
        .with_env("UV_OFFLINE", "1");
    run(&place, "uv run python -m unittest", "PROVEN", &[]);
    place.write("src/sums/__init__.py", "TWO = 3\n");
    run(
        &place,
        "uv run python -m unittest",
        "PARTIAL",
        &["foreign-code"],
    );
}
