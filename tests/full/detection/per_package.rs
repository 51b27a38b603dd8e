//! The checks that `init --per-package` writes, run by the real tools with no network.
//!
//! In each workspace `api` needs `core`, and `web` needs neither. The tests of `api` pass while
//! `core` gives 42.

use super::python::{BUILD_SYSTEM, UV_SETTINGS, metadata, with_wheels};
use super::{init_with, project};
use crate::support::Place;
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// The checks that `run --reuse` started.
#[track_caller]
fn rerun(place: &Place, exit_code: i32) -> Vec<String> {
    let known = place.receipt_ids();
    place.receipt("run --reuse").exits(exit_code);
    let mut names = BTreeSet::new();
    for id in place.receipt_ids().iter().filter(|id| !known.contains(id)) {
        let shown = place.receipt(&format!("show {id} --json")).json();
        names.insert(shown["receipt"]["check"].as_str().unwrap().to_owned());
    }
    names.into_iter().collect()
}

/// `core` and `web` are a source file of each.
#[track_caller]
fn assert_only_dependents_run_again(place: &Place, core: &str, web: &str) {
    init_with(place, "init --per-package", "3 checks");
    assert_eq!(rerun(place, 0), ["test-api", "test-core", "test-web"]);
    place.receipt("doctor").ok().says("3 packages with tests");
    place.verdict("verify --local", "PROVEN", &[]);

    place.write("README.md", "A typo was fixed.");
    assert_eq!(rerun(place, 0), [""; 0]);
    place.write(web, place.read(web) + "\n");
    assert_eq!(rerun(place, 0), ["test-web"]);
    place.write(core, place.read(core) + "\n");
    assert_eq!(rerun(place, 0), ["test-api", "test-core"]);
    place.commit("Edit");
    place.verdict("check HEAD", "PROVEN", &[]);

    place.write(core, place.read(core).replace("42", "41"));
    assert_eq!(rerun(place, 1), ["test-api", "test-core"]);
    place
        .receipt("check --check test-api")
        .exits(1)
        .says("tests-failed");
}

#[test]
fn cargo() {
    let place = project(&[
        (
            "Cargo.toml",
            "[workspace]\nresolver = '2'\nmembers = ['crates/*']\n",
        ),
        (".gitignore", "target/\n"),
    ]);
    let uses_core = "[dependencies]\nbase = { package = 'core', path = '../core' }";
    for (name, tables, source) in [
        (
            "api",
            uses_core,
            "#[test] fn api() { assert_eq!(base::ANSWER, 42); }",
        ),
        (
            "core",
            "[lib]\nname = 'base'",
            "pub const ANSWER: u8 = 42;\n#[test] fn base() {}",
        ),
        ("web", "", "#[test] fn web() {}"),
        ("bare", "", ""),
    ] {
        let package = format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'");
        place.write(
            format!("crates/{name}/Cargo.toml"),
            format!("{package}\n{tables}\n"),
        );
        place.write(format!("crates/{name}/src/lib.rs"), source);
    }
    place.sh("cargo generate-lockfile --offline").ok();
    assert_only_dependents_run_again(&place, "crates/core/src/lib.rs", "crates/web/src/lib.rs");
}

/// What `api` imports from `core` is build output. `of_web` is added to the scripts of `web`.
fn assert_node_workspace(manager: &str, of_web: &[(&str, &str)]) {
    let place = project(&[
        (
            "package.json",
            r#"{"name": "root", "private": true, "workspaces": ["packages/*"]}"#,
        ),
        (".gitignore", "node_modules/\ndist/\n"),
        (
            ".npmrc",
            "offline=true\naudit=false\nupdate-notifier=false\nlink-workspace-packages=true\n",
        ),
        ("packages/core/index.js", "module.exports = 42;\n"),
        ("packages/web/index.js", ""),
    ]);
    if manager == "pnpm" {
        place.write("pnpm-workspace.yaml", "packages:\n  - packages/*\n");
    }
    let add = |name: &str, mut manifest: Value, answer: &str| {
        manifest["name"] = format!("@acme/{name}").into();
        manifest["version"] = "1.0.0".into();
        manifest["scripts"]["test"] = "node --test".into();
        place.write(
            format!("packages/{name}/package.json"),
            manifest.to_string(),
        );
        let test =
            format!("require('node:test')('{name}', () => require('assert').equal({answer}, 42));");
        place.write(format!("packages/{name}/a.test.js"), test);
    };
    add(
        "api",
        json!({ "dependencies": { "@acme/core": "1.0.0" } }),
        "require('@acme/core')",
    );
    let build = "mkdir -p dist && cp index.js dist";
    add(
        "core",
        json!({ "main": "dist/index.js", "scripts": { "build": build } }),
        "42",
    );
    add(
        "web",
        json!({ "scripts": Value::from_iter(of_web.iter().copied()) }),
        "42",
    );
    place.sh(&format!("{manager} install")).ok();
    assert_only_dependents_run_again(&place, "packages/core/index.js", "packages/web/index.js");
}

#[test]
fn pnpm() {
    assert_node_workspace("pnpm", &[]);
}

#[test]
fn npm() {
    assert_node_workspace("npm", &[]);
}

#[test]
fn npm_with_a_package_whose_install_needs_its_sources() {
    assert_node_workspace("npm", &[("prepare", "node index.js")]);
}

fn assert_go_modules(files: &[(&str, &str)], of_api: &str) {
    let place = project(files);
    for (name, lines, imports, answer) in [
        ("api", of_api, "import \"example.com/core\"", "core.Answer"),
        ("core", "", "", "42"),
        ("web", "", "", "42"),
    ] {
        place.write(
            format!("{name}/go.mod"),
            format!("module example.com/{name}\ngo 1.18\n{lines}"),
        );
        let source = format!("package {name}\n{imports}\nconst Answer = {answer}\n");
        place.write(format!("{name}/a.go"), source);
        let test = "func TestAnswer(t *testing.T) { if Answer != 42 { t.Fail() } }";
        place.write(
            format!("{name}/a_test.go"),
            format!("package {name}\nimport \"testing\"\n{test}\n"),
        );
    }
    assert_only_dependents_run_again(&place, "core/a.go", "web/a.go");
}

#[test]
fn go_work() {
    assert_go_modules(
        &[("go.work", "go 1.18\nuse (\n./api\n./core\n./web\n)\n")],
        "",
    );
}

#[test]
fn go_replace() {
    assert_go_modules(
        &[],
        "require example.com/core v0.0.0\nreplace example.com/core => ../core\n",
    );
}

#[test]
fn uv() {
    let root = format!(
        "{}[dependency-groups]\ndev = ['pytest']\n{UV_SETTINGS}workspace.members = ['libs/*']\n\
         sources.core.workspace = true\n",
        metadata("root")
    );
    let place = with_wheels(&project(&[
        ("pyproject.toml", &root),
        (".gitignore", "__pycache__/\n"),
    ]));
    for (name, tables, source) in [
        (
            "api",
            "dependencies = ['Core>=1']",
            "from core import ANSWER",
        ),
        ("core", "", "ANSWER = 42"),
        // A group of its own, of the same name as the root's that has pytest.
        (
            "web",
            "[dependency-groups]\ndev = ['iniconfig']",
            "ANSWER = 42",
        ),
    ] {
        let manifest = format!("{BUILD_SYSTEM}{}{tables}\n", metadata(name));
        place.write(format!("libs/{name}/pyproject.toml"), manifest);
        place.write(format!("libs/{name}/src/{name}/__init__.py"), source);
        let test = format!("import {name}\ndef test_answer(): assert {name}.ANSWER == 42\n");
        place.write(format!("libs/{name}/tests/test_answer.py"), test);
    }
    place.sh("uv lock").ok();
    let [core, web] = ["core", "web"].map(|it| format!("libs/{it}/src/{it}/__init__.py"));
    assert_only_dependents_run_again(&place, &core, &web);
}
