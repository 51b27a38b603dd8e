//! Workspaces under each package manager and task runner.

use super::{assert_all_run_until_broken, assert_proven_until_broken, init, project};
use crate::support::{Place, TOOLS};
use serde_json::{Value, json};

const NAMES: &[&str] = &["first works", "second works"];

/// Two packages with a test each, and one with none. The answer lies outside them all, so no task
/// runner takes it for an input.
fn workspace(mut root: Value) -> Place {
    root["name"] = "root".into();
    root["private"] = true.into();
    root["workspaces"] = json!(["packages/*"]);
    let place = project(&[
        ("package.json", &root.to_string()),
        (
            "packages/bare/package.json",
            r#"{"name": "bare", "version": "1.0.0"}"#,
        ),
        (
            ".gitignore",
            "node_modules/\ndist/\n.turbo/\n.nx/\n.yarn/\n.pnp.*\n",
        ),
        (
            ".npmrc",
            "offline=true\naudit=false\nupdate-notifier=false\nlink-workspace-packages=true\nmanage-package-manager-versions=false\n",
        ),
        (".yarnrc", "disable-self-update-check true\n"),
    ]);
    for name in ["first", "second"] {
        let manifest =
            json!({ "name": name, "version": "1.0.0", "scripts": { "test": "node --test" } });
        place.write(
            format!("packages/{name}/package.json"),
            manifest.to_string(),
        );
        write_test(&place, name, "fs.readFileSync('../../answer.txt', 'utf8')");
    }
    place
        .with_env("DO_NOT_TRACK", "1")
        .with_env("TURBO_TELEMETRY_DISABLED", "1")
}

fn write_test(place: &Place, package: &str, answer: &str) {
    place.write(
        format!("packages/{package}/a.test.js"),
        format!(
            "const fs = require('fs'), assert = require('assert');\n\
             require('node:test')('{package} works', () => assert.equal({answer}, '42'));\n"
        ),
    );
}

fn install(place: &Place, manager: &str) {
    if manager == "pnpm" {
        place.write("pnpm-workspace.yaml", "packages:\n  - packages/*\n");
    }
    place.sh(&format!("{manager} install")).ok();
}

#[test]
fn npm_and_yarn_test_every_package_with_no_root_script() {
    for (manager, command) in [("npm", "--workspaces"), ("yarn", "yarn test")] {
        let place = workspace(json!({}));
        install(&place, manager);
        assert_proven_until_broken(&place, command, 2);
    }
}

#[test]
fn pnpm_and_bun_test_every_package_with_no_root_script() {
    for (manager, command) in [("pnpm", "pnpm -r"), ("bun", "bun run --filter")] {
        let place = workspace(json!({}));
        install(&place, manager);
        assert_all_run_until_broken(&place, command, NAMES);
    }
}

#[test]
fn yarn_berry_tests_every_package() {
    let place = workspace(json!({}));
    let yarn = TOOLS.join("berry/node_modules/@yarnpkg/cli-dist/bin/yarn.js");
    let settings = "enableTelemetry: false\nenableNetwork: false";
    place.write(
        ".yarnrc.yml",
        format!("yarnPath: {}\n{settings}\n", yarn.display()),
    );
    install(&place, "yarn");
    assert_all_run_until_broken(&place, "yarn workspaces foreach", NAMES);
}

#[test]
fn a_root_script_with_a_package_that_watches_is_passed_over() {
    let place = workspace(json!({ "scripts": { "test": "pnpm -r test" } }));
    place.write(
        "packages/bare/package.json",
        r#"{"name": "bare", "scripts": {"test": "node --test --watch"}}"#,
    );
    install(&place, "pnpm");
    assert_all_run_until_broken(&place, "--filter '!./packages/bare'", NAMES);
}

#[test]
fn an_imported_package_is_built_in_every_run() {
    for manager in ["npm", "pnpm", "yarn", "bun"] {
        let place = workspace(json!({}));
        let build =
            "mkdir -p dist && echo module.exports = $(cat ../../answer.txt) > dist/index.js";
        let library = json!({ "name": "bare", "version": "1.0.0", "main": "dist/index.js", "scripts": { "build": build } });
        place.write("packages/bare/package.json", library.to_string());
        for name in ["first", "second"] {
            let manifest = json!({ "name": name, "version": "1.0.0",
                "scripts": { "test": "node --test" }, "dependencies": { "bare": "1.0.0" } });
            place.write(
                format!("packages/{name}/package.json"),
                manifest.to_string(),
            );
            write_test(&place, name, "require('bare')");
        }
        install(&place, manager);
        assert_all_run_until_broken(&place, "is build output", NAMES);
    }
}

#[test]
fn turbo_replays_nothing_from_its_cache() {
    for (scripts, command) in [
        (json!({}), "turbo run test"),
        (json!({ "test": "turbo test --continue" }), "pnpm test"),
    ] {
        let place = workspace(json!({ "packageManager": "pnpm@10.0.0", "scripts": scripts }));
        place.write(
            "turbo.json",
            r#"{"ui": "tui", "noUpdateNotifier": true, "tasks": {"test": {}}}"#,
        );
        install(&place, "pnpm");
        assert_all_run_until_broken(&place, command, NAMES);
    }
}

#[test]
fn nx_replays_nothing_from_its_cache() {
    for (test, command) in [
        ("nx affected -t test", "nx run-many"),
        ("nx run-many -t test", "pnpm test"),
    ] {
        // A lock file would hold a relative path to it, which a fresh checkout cannot follow.
        let link = format!(
            "ln -sfn '{}' node_modules/nx",
            TOOLS.join("node_modules/nx").display()
        );
        let place = workspace(json!({
            "scripts": { "test": test, "postinstall": link },
            "devDependencies": { "local": "file:local" },
        }));
        // With nothing to install, pnpm leaves out a file that Nx reads.
        place.write(
            "local/package.json",
            r#"{"name": "local", "version": "1.0.0"}"#,
        );
        place.write(
            "nx.json",
            r#"{"analytics": false, "targetDefaults": {"test": {"cache": true}}}"#,
        );
        install(&place, "pnpm");
        assert_all_run_until_broken(&place, command, NAMES);
    }
}

#[test]
fn a_script_that_would_watch_or_rewrite_runs_once_and_changes_nothing() {
    for test in [
        "vitest --globals",
        "jest --watchAll",
        "sh fix.sh --fix && jest",
    ] {
        let place = project(&[
            (
                "package.json",
                &json!({ "scripts": { "test": test } }).to_string(),
            ),
            (".gitignore", "node_modules/\n"),
            ("fix.sh", "echo >> answer.txt"),
            (
                "a.test.js",
                "test('a', () => expect(require('fs').readFileSync('answer.txt', 'utf8')).toBe('42'))",
            ),
        ]);
        let place = place
            .with_env("TERM", "xterm")
            .with_env("npm_config_update_notifier", "false");
        init(&place, "(npm)");
        place
            .sh("script -qec 'git receipt run --timeout 120s' /dev/null")
            .ok()
            .says("1 passed");
    }
}
