//! The inputs that `init --per-package` writes, its edits to a policy file, and what `doctor` says
//! of them. `tests/full/detection/per_package.rs` runs the checks.

use super::{Files, project};
use crate::support::Place;
use serde_json::{Value, json};

const POLICY: &str = ".receipts.toml";
const TEST: &str = "#[test]\nfn works() {}\n";

fn add_crate(place: &Place, folder: &str, tables: &str, source: &str) {
    let name = folder.rsplit('/').next().unwrap();
    let manifest = format!("{tables}\n[package]\nname = '{name}'\n");
    place.write(format!("{folder}/Cargo.toml"), manifest);
    place.write(format!("{folder}/src/lib.rs"), source);
}

/// Three crates with tests, of which `api` needs `core`.
fn crates() -> Place {
    let place = project(&[
        ("Cargo.toml", "[workspace]\nmembers = ['crates/*']\n"),
        ("Cargo.lock", ""),
        (".gitignore", "target/\n"),
        ("README.md", ""),
    ]);
    add_crate(
        &place,
        "crates/api",
        "dependencies.core.path = '../core'",
        TEST,
    );
    add_crate(&place, "crates/core", "", TEST);
    add_crate(&place, "crates/web", "", TEST);
    place
}

fn policy(place: &Place) -> Value {
    toml::from_str(&place.read(POLICY)).unwrap()
}

fn checks(place: &Place) -> Value {
    place.receipt("init --per-package").ok();
    policy(place)["check"].take()
}

#[track_caller]
fn assert_inputs(check: &Value, expected: &str) {
    let expected: Vec<&str> = expected.split_whitespace().collect();
    assert_eq!(check["inputs"], json!(expected), "{check}");
}

#[test]
fn a_crate_gets_every_kind_of_dependency_and_only_its_own_for_tests() {
    let place = crates();
    let root = "[workspace]\nmembers = ['crates/*']\n\
                dependencies.other = { package = 'core', path = 'crates/core' }\n\
                [patch.crates-io]\nlog.path = 'forks/log'\n";
    place.write("Cargo.toml", root);
    let tables = "dependencies.other = { workspace = true, optional = true }\n\
                  target.'cfg(unix)'.build-dependencies.gen.path = '../gen'\n\
                  dev-dependencies.kit.path = '../kit'";
    add_crate(&place, "crates/api", tables, TEST);
    let tables = "dependencies.log = '1'\ndev-dependencies.web.path = '../web'";
    add_crate(&place, "crates/core", tables, "/// ```\n/// 1;\n/// ```\n");
    add_crate(&place, "crates/gen", "", "/// ```text\n/// a\n/// ```\n");
    add_crate(&place, "crates/kit", "dependencies.api.path = '../api'", "");
    add_crate(&place, "forks/log", "", TEST);
    place.write(".cargo/config.toml", "");

    place
        .receipt("init --per-package")
        .ok()
        .says("3 checks")
        .says("each of gen, kit: it has no tests")
        .says("log: it is no member");
    let policy = policy(&place);
    assert_eq!(policy["version"], 2);
    assert_eq!(policy["check"]["test-api"]["run"], "cargo test -p api");
    assert_inputs(
        &policy["check"]["test-api"],
        "/crates/api /crates/core /crates/gen /crates/kit /forks/log \
         /Cargo.toml /crates/*/Cargo.toml /.cargo /.gitignore /Cargo.lock",
    );
}

#[test]
fn a_package_leaves_out_those_inside_it() {
    let place = crates();
    let root = "[package]\nname = 'top'\n[dependencies]\ncore.path = 'crates/core'\n\
                [workspace]\nmembers = ['crates/*', 'crates/core/macros']\n";
    place.write("Cargo.toml", root);
    place.write("src/lib.rs", TEST);
    place.write(".github/workflows/ci.yml", "");
    add_crate(&place, "crates/core/macros", "", "");
    assert_inputs(
        &checks(&place)["test-top"],
        "* !/.github !/crates/api !/crates/core/macros !/crates/web \
         /crates/*/Cargo.toml /crates/core/macros/Cargo.toml",
    );
}

#[test]
fn files_that_sources_name_are_inputs() {
    let place = crates();
    let source = "// ../../../README.md\nconst A: &str = include_str!(\"../../../data/a.txt\");";
    place.write("crates/core/src/a.rs", source);
    place.write("crates/core/tests/b.rs", "read(\"../../samples\")");
    place.write("data/a.txt", "");
    place.write("data/linked.txt", "");
    place.write("samples/b.txt", "");
    place.sh("ln -s ../../data/linked.txt crates/web/link").ok();

    let checks = checks(&place);
    let shared = "/Cargo.toml /crates/*/Cargo.toml /.gitignore /Cargo.lock";
    for (name, folders, named) in [
        ("test-core", "/crates/core", "/data/a.txt /samples"),
        ("test-api", "/crates/api /crates/core", "/data/a.txt"),
        ("test-web", "/crates/web", "/data/linked.txt"),
    ] {
        assert_inputs(&checks[name], &format!("{folders} {shared} {named}"));
    }
}

#[test]
fn a_readme_that_is_a_crates_documentation_is_an_input_and_may_hold_its_tests() {
    let place = crates();
    add_crate(
        &place,
        "crates/web",
        "",
        r#"#![doc = include_str!("../../../README.md")]"#,
    );
    place.write("README.md", "```rust\n1;\n```\n");
    assert_inputs(
        &checks(&place)["test-web"],
        "/crates/web /Cargo.toml /crates/*/Cargo.toml /.gitignore /Cargo.lock /README.md",
    );
}

#[test]
fn a_package_that_needs_history_and_its_dependents_get_no_inputs() {
    let place = crates();
    place.write("crates/core/build.rs", "git(\"describe\")");
    place
        .receipt("init --per-package")
        .ok()
        .says("`test-api` has no inputs and runs after any change: crates/core/build.rs mentions");
    let checks = &policy(&place)["check"];
    assert_eq!(checks["test-api"]["history"], true);
    assert!(checks["test-api"]["inputs"].is_null() && checks["test-web"]["inputs"].is_array());
    place.receipt("doctor").never_says("no check");
}

#[test]
fn a_workspace_below_the_root_stands_beside_other_projects() {
    let place = project(&[
        ("server/Cargo.toml", "[workspace]\nmembers = ['a', 'b']\n"),
        ("server/.gitignore", "target/\n"),
        ("client/package.json", r#"{"scripts": {"test": "jest"}}"#),
    ]);
    add_crate(&place, "server/a", "", TEST);
    add_crate(&place, "server/b", "", "");
    let checks = checks(&place);
    assert_eq!(checks.as_object().unwrap().len(), 2, "{checks}");
    assert_eq!(checks["test"]["directory"], "client");
    assert_eq!(checks["test-a"]["directory"], "server");
    assert_inputs(
        &checks["test-a"],
        "/server/a /server/*/Cargo.toml /server/Cargo.toml /server/.gitignore",
    );
}

#[test]
fn a_root_runner_is_given_each_folder_with_tests() {
    let place = project(&[
        (
            "package.json",
            r#"{"scripts": {"test": "vitest run", "prepare": "node tools/a.js"}}"#,
        ),
        ("pnpm-workspace.yaml", "packages: ['libs/*']\n"),
        ("tools/a.js", ""),
        (
            "vitest.config.ts",
            "setupFiles: ['./setup', './libs/b/index.ts']",
        ),
        ("setup.ts", ""),
        ("eslint.config.js", ""),
        ("libs/a/package.json", r#"{"name": "@acme/a"}"#),
        ("libs/a/a.test.ts", ""),
        ("libs/b/package.json", r#"{"name": "@acme/b"}"#),
        ("libs/b/index.ts", ""),
    ]);
    let checks = checks(&place);
    assert_eq!(checks["test-a"]["run"], "pnpm test libs/a/");
    assert_inputs(
        &checks["test-a"],
        "/libs/a /package.json /pnpm-workspace.yaml /setup.ts /tools /vitest.config.ts",
    );
}

#[test]
fn where_there_is_nothing_to_split_nothing_is_written() {
    let cases: [(Files, &str); 4] = [
        (
            &[("Cargo.toml", "[package]\nname = 'a'\n")],
            "there is no Cargo, pnpm",
        ),
        (
            &[("Cargo.toml", "[workspace\n")],
            "Cargo.toml cannot be parsed",
        ),
        (
            &[
                ("package.json", r#"{"workspaces": ["*"]}"#),
                ("a/package.json", "{}"),
                ("yarn.lock", ""),
            ],
            "there is no Cargo, pnpm",
        ),
        (
            &[
                ("package.json", r#"{"workspaces": ["*"]}"#),
                ("a/package.json", "{}"),
                ("b/package.json", "{}"),
            ],
            "no package of the workspace has tests",
        ),
    ];
    for (files, cause) in cases {
        let place = project(files);
        place.receipt("init --per-package").refuses(cause);
        assert!(!place.exists(POLICY) && !place.exists(".git/hooks/pre-push"));
    }
}

#[test]
fn the_check_that_init_wrote_becomes_optional_and_nothing_is_lost() {
    for line_end in ["\n", "\r\n"] {
        let place = crates();
        place.receipt("init").ok();
        let lint = "\n# Ours.\n[check.lint]\nrun = 'true' # for now\n\n# The end.\n";
        let before = (place.read(POLICY) + lint).replace('\n', line_end);
        place.write(POLICY, &before);

        place
            .receipt("init --per-package")
            .ok()
            .says("added 3 checks")
            .says("`test` is no longer required")
            .says("`lint` has no inputs");
        let after = place.read(POLICY);
        let mut lines = after.split_inclusive('\n');
        for line in before.split_inclusive('\n') {
            assert!(lines.any(|it| it == line), "{line} is not in {after}");
        }
        let policy = policy(&place);
        assert_eq!(policy["version"], 2);
        assert_eq!(policy["check"]["test"]["required"], false);
        assert!(policy["check"]["lint"]["required"].is_null());

        place
            .receipt("init --per-package")
            .ok()
            .says("set up already");
        assert_eq!(place.read(POLICY), after);
    }
}

#[test]
fn a_check_that_people_edited_stays_required() {
    let place = crates();
    place.receipt("init").ok();
    let edited = place
        .read(POLICY)
        .replace("expect =", "min_tests = 3\nexpect =");
    place.write(POLICY, edited);
    place
        .receipt("init --per-package")
        .ok()
        .says("give it `required = false`");
    assert!(policy(&place)["check"]["test"]["required"].is_null());
}

#[test]
fn checks_are_added_to_an_inline_table_too() {
    let place = crates();
    place.write(
        POLICY,
        "version = 1\ncheck = { test-web = { run = 'true' } }\n",
    );
    let checks = checks(&place);
    assert_eq!(checks["test-web"]["run"], "true");
    assert_eq!(checks["test-web-cargo"]["run"], "cargo test -p web");
    assert_eq!(policy(&place)["version"], 2);
}

#[test]
fn doctor_notices_a_new_dependency_and_a_new_package_and_init_adds_them() {
    let place = crates();
    place.receipt("init --per-package").ok();
    place.commit("Set up");
    place.receipt("doctor").ok().says("3 packages with tests");

    add_crate(
        &place,
        "crates/core",
        "dependencies.new.path = '../new'",
        TEST,
    );
    add_crate(&place, "crates/new", "", TEST);
    place
        .receipt("doctor")
        .exits(1)
        .says("the inputs of `test-api` lack the package new")
        .says("the inputs of `test-core` lack the package new")
        .says("add \"/crates/new\" at their end")
        .says("the package new has tests, and no check")
        .never_says("test-web");

    place
        .receipt("init --per-package")
        .ok()
        .says("added 1 check")
        .says("added /crates/new to the inputs of `test-api`");
    assert!(place.read(POLICY).contains(",\n    \"/crates/new\",\n]\n"));
    place.receipt("doctor").ok().says("4 packages with tests");

    place.sh("rm -r crates/web").ok();
    place
        .receipt("doctor")
        .exits(1)
        .says("no file matches \"/crates/web\" in the inputs of `test-web`");
}

#[test]
fn a_new_dependency_that_is_built_brings_a_proposal_for_the_command() {
    let place = project(&[
        ("package.json", r#"{"workspaces": ["*"]}"#),
        (".gitignore", "dist/\n"),
        (
            "a/package.json",
            r#"{"name": "a", "scripts": {"test": "jest"}}"#,
        ),
        (
            "b/package.json",
            r#"{"name": "b", "main": "dist/b.js", "scripts": {"build": "tsc"}}"#,
        ),
        ("b/b.ts", ""),
    ]);
    place.receipt("init --per-package").ok();
    // npm lets a package import any other without listing it.
    place.write("a/a.js", "import b from 'b';");
    place
        .receipt("init --per-package")
        .says("added /b to the inputs of `test-a`")
        .says("may need run = \"npm run build -w ./b && npm run test -w a\"");
}

#[test]
fn doctor_knows_a_check_that_was_written_by_hand() {
    let place = crates();
    let text = "[check.server]\nrun = 'cargo nextest run --package=api -p web'\n\
                inputs = ['/crates/api/src', '/crates/web', 'Cargo.*']\n\
                [check.base]\nrun = 'cargo test'\ndirectory = 'crates/core'\n";
    place.write(POLICY, text);
    place
        .receipt("doctor")
        .says("the inputs of `server` lack the package core")
        .never_says("no check");
    assert_inputs(
        &checks(&place)["server"],
        "/crates/api/src /crates/web Cargo.* /crates/core",
    );
}

#[test]
fn doctor_is_quiet_where_no_package_has_inputs_of_its_own() {
    let place = crates();
    for inputs in ["", "inputs = ['*', '!/README.md']"] {
        let text = format!("[check.test]\nrun = 'cargo test --workspace'\n{inputs}\n");
        place.write(POLICY, text);
        place.receipt("doctor").says("policy").never_says("inputs");
    }
}
