//! Tests that run through a package manager, a task runner or tox.

use crate::support::{Place, TOOLS, World};
use serde_json::json;

const TEST: &str =
    "require('node:test')('works', () => require('node:assert').ok(require('../../flag.json')))";

/// Two packages with one test each, which both read a file outside themselves.
fn workspace() -> Place {
    let place = World::new()
        .repo("first")
        .with_env("TURBO_TELEMETRY_DISABLED", "1")
        .with_env("TURBO_NO_UPDATE_NOTIFIER", "1")
        .with_env("NX_DAEMON", "false")
        .with_env("NX_NO_CLOUD", "true");
    for name in ["a", "b"] {
        let manifest =
            json!({"name": name, "version": "1.0.0", "scripts": {"test": "node --test"}});
        place.write(
            format!("packages/{name}/package.json"),
            manifest.to_string(),
        );
        place.write(format!("packages/{name}/x.test.js"), TEST);
    }
    let root = json!({"name": "root", "private": true, "packageManager": "npm@10.0.0", "workspaces": ["packages/*"]});
    place.write("package.json", root.to_string());
    place.write("flag.json", "true");
    place.write(
        ".npmrc",
        "offline=true\naudit=false\nupdate-notifier=false\npackage-manager-strict=false\n",
    );
    place.write("pnpm-workspace.yaml", "packages: ['packages/*']\n");
    place.write(
        "turbo.json",
        r#"{"tasks": {"test": {"outputs": ["report.xml"]}, "lint": {}}}"#,
    );
    place.write(
        "nx.json",
        r#"{"targetDefaults": {"test": {"cache": true}}}"#,
    );
    place.write(".gitignore", "node_modules\n.turbo\n.nx\nreport.xml\n");
    place
        .sh(&format!(
            "npm install && ln -s {}/node_modules/nx node_modules/nx",
            TOOLS.display()
        ))
        .ok();
    place.commit("Start");
    place
}

#[test]
fn every_package_is_counted_and_failures_are_named_with_theirs() {
    let place = workspace();
    let commands = [
        ("pnpm -r test", "packages/b test: works"),
        ("turbo run test --force --continue", "b:test: works"),
        ("nx run-many -t test --skip-nx-cache", "b: works"),
        ("bun --filter '*' test", "b test: works"),
    ];
    for (command, _) in commands {
        place.verdict(&format!("run -- {command}"), "PROVEN", &[]);
        assert_eq!(place.last_receipt()["tests"]["passed"], 2, "{command}");
    }

    place.write("packages/b/x.test.js", TEST.replace(".ok(", ".ifError("));
    for (command, name) in commands {
        let hidden = shell_words::quote(&format!("{command} | cat")).into_owned();
        place.verdict(
            &format!("run -- sh -c {hidden}"),
            "UNPROVEN",
            &["tests-failed"],
        );
        assert_eq!(place.last_receipt()["tests"]["failing"], json!([name]));
    }
}

#[test]
fn a_terminal_hides_no_package() {
    let place = workspace();
    place.write(
        "packages/a/x.test.js",
        format!("for (let n = 0; n < 40; n++) {TEST}"),
    );
    for command in ["pnpm -r test", "bun --filter '*' test"] {
        let script = "import pty, sys; sys.exit(pty.spawn(sys.argv[1:]) >> 8)";
        place
            .sh(&format!(
                "TERM=xterm python3 -c '{script}' git receipt run -- {command}"
            ))
            .ok();
        assert_eq!(place.last_receipt()["tests"]["passed"], 41, "{command}");
    }
}

#[test]
fn a_task_runners_cache_is_no_proof() {
    for (command, flag) in [
        ("turbo run test --log-prefix=none", "--force"),
        ("turbo run test", "--force"),
        ("nx run-many -t test", "--skip-nx-cache"),
    ] {
        let place = workspace();
        place.verdict(&format!("run -- {command}"), "PROVEN", &[]);
        place.write("flag.json", "false");
        let result = place.verdict(&format!("run -- {command}"), "PARTIAL", &["cached-result"]);
        assert!(
            result["reasons"][0]["detail"]
                .as_str()
                .unwrap()
                .contains(flag),
            "{result}"
        );
        place.verdict(
            &format!("run -- {command} {flag}"),
            "UNPROVEN",
            &["tests-failed", "exit-nonzero"],
        );
    }
}

#[test]
fn a_report_or_an_exit_code_from_the_cache_is_no_proof() {
    let place = workspace();
    let scripts = json!({"test": "node --test --test-reporter=junit --test-reporter-destination=report.xml", "lint": "true"});
    for name in ["a", "b"] {
        let manifest = json!({"name": name, "version": "1.0.0", "scripts": scripts});
        place.write(
            format!("packages/{name}/package.json"),
            manifest.to_string(),
        );
    }
    place.write(
        ".receipts.toml",
        "[check.test]\nrun = 'rm -f packages/*/report.xml; turbo run test --output-logs=none'\n\
         junit = 'packages/*/report.xml'\n[check.lint]\nrun = 'turbo run lint'\nexpect = ['exit']\n",
    );
    place.verdict("run", "PROVEN", &[]);

    place.write("flag.json", "false");
    place.verdict("run test", "PARTIAL", &["cached-result"]);
    assert_eq!(place.last_receipt()["tests"]["cached"], true);
    place.verdict("run lint", "PARTIAL", &["cached-result"]);
    assert_eq!(place.last_receipt()["critical"], json!(["cached_by"]));
    place
        .receipt("check --check lint")
        .exits(3)
        .says("next: give turbo --force");
}

#[test]
fn packages_that_git_chose_are_not_the_suite() {
    let place = workspace();
    place.write("packages/a/x.test.js", format!("{TEST}\n"));
    for command in [
        "pnpm --filter '[HEAD]' test",
        "nx affected -t test --base=HEAD",
    ] {
        place.verdict(&format!("run -- {command}"), "PARTIAL", &["tests-filtered"]);
    }
    place.verdict("run -- pnpm --filter a test", "PROVEN", &[]);
}

#[test]
fn a_worktree_that_gets_its_main_checkouts_package_is_foreign_code() {
    let main = workspace();
    main.write("packages/a/index.js", "module.exports = true");
    main.write("packages/b/x.test.js", TEST.replace("../../flag.json", "a"));
    main.commit("Use a");
    main.git("worktree add -q .trees/fix");
    let worktree = main.in_dir(".trees/fix");
    worktree.verdict("run -- npm test --workspaces", "PROVEN", &[]);

    worktree.write("packages/a/index.js", "module.exports = false");
    worktree.verdict("run -- npm test --workspaces", "PARTIAL", &["foreign-code"]);
    worktree.sh("npm install").ok();
    worktree.verdict(
        "run -- npm test --workspaces",
        "UNPROVEN",
        &["tests-failed", "exit-nonzero"],
    );
}

#[test]
fn tox_is_read_side_by_side_and_its_variables_are_noticed() {
    let place = World::new()
        .repo("first")
        .with_env("VIRTUALENV_NO_SEED", "1")
        .with_env("VIRTUALENV_NO_PERIODIC_UPDATE", "1");
    place.write(
        "tox.ini",
        "[tox]\nenv_list = a, b\n[testenv]\nskip_install = true\nallowlist_externals = pytest\ncommands = pytest test_{env_name}.py\n",
    );
    place.write("test_a.py", "def test_a(): pass\n");
    place.write("test_b.py", "def test_b(): pass\n");
    place.write(".gitignore", ".tox\n__pycache__\n");
    place.verdict("run -- tox -p", "PROVEN", &[]);
    assert_eq!(place.last_receipt()["tests"]["passed"], 2);

    place.write("test_b.py", "def test_b(): assert 0\n");
    place
        .receipt("run -- tox -p")
        .exits(1)
        .says("1 test failed: test_b.py::test_b");
    for (name, value) in [("TOXENV", "a"), ("TOX_SKIP_ENV", "b")] {
        place
            .with_env(name, value)
            .verdict("run -- tox", "PARTIAL", &["tests-filtered"]);
        assert_eq!(place.last_receipt()["tests"]["filtered_by"], json!([name]));
    }
    place
        .with_env("TOXENV", "b")
        .verdict("run -- tox -e a", "PROVEN", &[]);
}

#[test]
fn with_no_report_the_hint_names_the_flag() {
    let place = World::new().repo("first");
    place.write("go.mod", "module m\n");
    place.write(
        "a_test.go",
        "package m\nimport \"testing\"\nfunc TestA(t *testing.T) {}\n",
    );
    place.write("Makefile", "test:\n\t@go test ./...\n");
    place
        .receipt("run -- make test")
        .exits(3)
        .says("next: add `-v -count=1` to go test");

    place.write(
        "package.json",
        r#"{"scripts": {"test": "mocha --reporter json a.js"}}"#,
    );
    place.write("a.js", "it('works', () => {})");
    place
        .receipt("run --expect tests -- npm test")
        .exits(1)
        .says("next: add `--reporter=spec` to mocha");
}

#[test]
fn a_cache_whose_output_is_thrown_away_is_not_used() {
    for command in ["turbo run test", "nx run-many -t test"] {
        assert_unseen_cache_is_off(command);
    }
}

fn assert_unseen_cache_is_off(command: &str) {
    let place = workspace();
    place.write(
        "nx.json",
        r#"{"targetDefaults": {"test": {"cache": true, "outputs": ["{projectRoot}/report.xml"]}}}"#,
    );
    let script = "node --test --test-reporter=junit --test-reporter-destination=report.xml";
    for name in ["a", "b"] {
        let manifest = json!({"name": name, "version": "1.0.0", "scripts": {"test": script}});
        place.write(
            format!("packages/{name}/package.json"),
            manifest.to_string(),
        );
    }
    place.write(
        ".receipts.toml",
        format!("[check.test]\nrun = 'rm -f packages/*/report.xml; {command} >/dev/null'\njunit = 'packages/*/report.xml'\n"),
    );
    place.verdict("run", "PROVEN", &[]);
    place.write("flag.json", "false");
    place.receipt("run").exits(1).says("tests-failed");
}

#[test]
fn a_script_that_wireit_may_have_skipped_is_no_proof() {
    let place = World::new().repo("first");
    let task = json!({"command": "test -f flag", "files": ["package.json"], "output": []});
    let manifest = json!({"scripts": {"lint": "wireit", "quiet": "npm run lint >/dev/null 2>&1"}, "wireit": {"lint": task}});
    place.write("package.json", manifest.to_string());
    place.write(".gitignore", ".wireit\n");
    place.write("flag", "");
    let run = "run --expect exit -- npm run";
    place.verdict(&format!("{run} lint"), "PROVEN", &[]);
    place.sh("npm run quiet && rm flag").ok();
    for script in ["lint", "quiet"] {
        place.verdict(&format!("{run} {script}"), "PARTIAL", &["cached-result"]);
    }
}
