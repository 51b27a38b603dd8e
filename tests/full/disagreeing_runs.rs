//! Test-by-test judging, Ctrl-C and quarantines, with real test runners and a real host.

use crate::support::helpers::judging::FAILED;
use crate::support::helpers::replaying::replay;
use crate::support::helpers::team::team;
use crate::support::{Place, Ran, Sshd, TOOLS, World, eventually, send_signal};
use serde_json::json;

fn project(files: &[(&str, &str)]) -> Place {
    let place = World::new().repo("first");
    place.write(
        ".gitignore",
        "__pycache__\n.pytest_cache\ntarget\nCargo.lock\nnode_modules\n.turbo\n.nx\n",
    );
    for (path, text) in files {
        place.write(path, text);
    }
    place
}

fn with_check(place: &Place, run: &str, keys: &str) {
    place.write(
        ".receipts.toml",
        format!("[check.test]\nrun = \"{run}\"\n{keys}"),
    );
}

#[test]
fn pytest_a_test_that_fails_with_a_database_and_is_skipped_without() {
    let source = "import os, uuid, pytest\n\
        @pytest.mark.parametrize('id', [str(uuid.uuid4())])\ndef test_id(id): pass\n\
        @pytest.mark.skipif('DB' not in os.environ, reason='no database')\ndef test_db(): assert 0\n";
    let place = project(&[("test_a.py", source)]);
    with_check(&place, "pytest", "");
    place.receipt("run").ok();
    assert_eq!(
        replay(&place, "--local", "match", "PROVEN", &[])["compared"],
        "names"
    );
    place.with_env("DB", "1").verdict("run", "UNPROVEN", FAILED);
    place.receipt("run --clean").ok();
    place.verdict("check", "UNPROVEN", FAILED);
}

#[test]
fn mocha_a_namesake_that_was_skipped_here_is_not_reproduced() {
    let source = "describe('a', () => it('works', () => {}))\n\
        describe('b', () => it('works', function () { if (process.env.QUICK) this.skip(); throw new Error('no') }))";
    let place = project(&[("test/a.js", source)]);
    with_check(&place, "mocha", "");
    place.with_env("QUICK", "1").receipt("run").ok();
    replay(
        &place,
        "--local",
        "diverged",
        "PARTIAL",
        &["not-reproduced"],
    );
}

#[test]
fn ctrl_c_refutes_nothing_under_any_runner() {
    let wait = "touch ~/started; sleep 60";
    let bats = format!("@test quick {{\n true\n}}\n@test slow {{\n {wait}\n}}\n");
    let node = format!(
        "require('node:test')('slow', (_, done) => {{ require('child_process').exec('{wait}', done) }})"
    );
    let go = format!(
        "package m\nimport (\"os/exec\"; \"testing\")\nfunc TestSlow(t *testing.T) {{ if exec.Command(\"sh\", \"-c\", \"{wait}\").Run() != nil {{ t.Fail() }} }}"
    );
    let place = project(&[
        ("a.bats", &bats),
        ("a.test.js", &node),
        ("go.mod", "module m"),
        ("a_test.go", &go),
        (
            "t/a.t",
            &format!("print \"1..1\\n\"; print system('{wait}') ? 'not ok' : 'ok', \"\\n\";"),
        ),
        (
            "test_a.py",
            &format!("import os\ndef test_slow(): assert os.system('{wait}') == 0\n"),
        ),
    ]);
    for command in [
        "bats a.bats",
        "node --test",
        "go test -v",
        "prove",
        "pytest",
    ] {
        let child = place.spawn(&format!("--json run -- {command}"));
        eventually("the slow test starts", || {
            place.home.join("started").exists()
        });
        send_signal("INT", child.id());
        Ran::of(child).verdict("UNAVAILABLE", &["interrupted"]);
        place.sh("rm ~/started").ok();
    }

    // A failure from before it still counts.
    place.write("a.bats", bats.replace("true", "false"));
    place.verdict(
        "run --timeout 5s -- bats a.bats",
        "UNPROVEN",
        &["tests-failed", "timeout"],
    );
    assert_eq!(place.last_receipt()["tests"]["failing"], json!(["quick"]));
}

/// Each command with nothing if the quarantine applies, or else with words of why it does not.
fn assert_quarantine(place: &Place, cases: &[(&str, Option<&str>)]) {
    for (command, why_not) in cases {
        with_check(place, command, "quarantine = ['*moody*']");
        match why_not {
            None => place.receipt("run").ok().says("failed in quarantine"),
            Some(why) => place
                .receipt("run")
                .exits(1)
                .says("the quarantine does not apply")
                .says(why),
        };
    }
}

#[test]
fn a_quarantine_under_pytest_needs_the_whole_suite() {
    let place = project(&[(
        "test_a.py",
        "def test_a(): pass\ndef test_moody(): assert 0\ndef test_z(): pass\ndef unused():\n    pass\n",
    )]);
    assert_quarantine(
        &place,
        &[
            ("pytest", None),
            ("python3 -m compileall -q . && pytest -q", None),
            ("pytest -qx", Some("take out -x")),
            ("pytest && python3 -c 'exit(1)'", Some("more to do")),
        ],
    );
    place.write(".gitignore", place.read(".gitignore") + ".coverage\n");
    assert_quarantine(
        &place,
        &[(
            "pytest --cov=. --cov-fail-under=100",
            Some("the coverage threshold failed too"),
        )],
    );
}

#[test]
fn a_quarantine_under_cargo_and_go_needs_every_target() {
    let go = "package m\nimport \"testing\"\nfunc TestA(t *testing.T) {}\nfunc Test_moody(t *testing.T) { t.Fail() }\nfunc TestZ(t *testing.T) {}";
    let place = project(&[
        (
            "Cargo.toml",
            "[package]\nname = 'm'\nversion = '0.1.0'\nedition = '2021'",
        ),
        (
            "src/lib.rs",
            "#[test] fn a() {}\n#[test] fn moody() { panic!() }",
        ),
        ("tests/later.rs", "#[test] fn z() {}"),
        ("go.mod", "module m"),
        ("a_test.go", go),
    ]);
    assert_quarantine(
        &place,
        &[
            ("cargo test", Some("add --no-fail-fast")),
            ("cargo test --no-fail-fast", None),
            ("go test -v -count=1 ./...", None),
            (
                "failed=0; for folder in .; do (cd ./$folder && go test -v -count=1) || failed=1; done; exit $failed",
                None,
            ),
            (
                "for folder in . .; do go test -v -count=1 || exit 1; done",
                Some("more to do"),
            ),
            ("go test -v -failfast", Some("`-failfast`")),
        ],
    );
    place.write("a_test.go", go.replace("t.Fail()", "panic(1)"));
    assert_quarantine(&place, &[("go test -v ./...", Some(""))]);
}

#[test]
fn a_quarantine_in_a_workspace_needs_every_task() {
    let package = |name: &str, test: &str| {
        json!({"name": name, "version": "1.0.0", "scripts": {"test": test}}).to_string()
    };
    let root = json!({"name": "root", "private": true, "packageManager": "npm@10.0.0", "workspaces": ["packages/*"]});
    let place = project(&[
        ("package.json", &root.to_string()),
        (
            ".npmrc",
            "offline=true\naudit=false\nupdate-notifier=false\npackage-manager-strict=false\n",
        ),
        ("pnpm-workspace.yaml", "packages: ['packages/*']"),
        ("turbo.json", r#"{"tasks": {"test": {}}}"#),
        ("nx.json", "{}"),
        ("packages/a/package.json", &package("a", "mocha")),
        (
            "packages/a/test/a.js",
            "it('works', () => {}); it('moody', () => { throw new Error('no') })",
        ),
        ("packages/b/package.json", &package("b", "mocha")),
        ("packages/b/test/b.js", "it('works', () => {})"),
    ])
    .with_env("TURBO_TELEMETRY_DISABLED", "1")
    .with_env("TURBO_NO_UPDATE_NOTIFIER", "1")
    .with_env("NX_DAEMON", "false")
    .with_env("NX_NO_CLOUD", "true");
    place
        .sh(&format!(
            "npm install && ln -s {}/node_modules/nx node_modules/nx",
            TOOLS.display()
        ))
        .ok();
    place.commit("Start");

    let commands = [
        "npm test --workspaces",
        "pnpm -r --stream --no-bail test",
        "turbo run test --force --continue",
        "nx run-many -t test --skip-nx-cache",
    ];
    assert_quarantine(&place, &commands.map(|command| (command, None)));
    assert_quarantine(
        &place,
        &[(
            "pnpm -r --workspace-concurrency=1 test",
            Some("add --no-bail"),
        )],
    );

    place.write(
        "packages/b/package.json",
        package("b", "node -e 'process.exit(1)'"),
    );
    assert_quarantine(
        &place,
        &commands.map(|command| (command, Some("a task failed in which no test did"))),
    );
    place.write("packages/a/.mocharc.json", r#"{"bail": true}"#);
    assert_quarantine(
        &place,
        &[(
            "cd packages/a && npm test",
            Some(".mocharc.json stops the tests"),
        )],
    );
}

#[test]
fn a_host_runs_requires_and_teardown_and_says_what_it_answers() {
    let world = World::new();
    let [ana] = team(
        &world,
        ["ana"],
        "requires = 'test ! -e ~/down'\nteardown = 'touch ~/torn-down'",
    );
    let host = Sshd::start(&world, "ci-box");
    host.admit(&ana);
    ana.sh(&format!(
        "git receipt key trust ci-box {} && git commit -qam Host && git push -q --no-verify",
        host.account.key()
    ))
    .ok();
    ana.run_with("stores fail, waits skip", "run");
    ana.receipt("run").ok();

    host.account.sh("touch ~/down").ok();
    replay(
        &ana,
        "--host ci-box",
        "unavailable",
        "UNAVAILABLE",
        &["precondition-failed"],
    );
    host.account.sh("rm ~/down ~/torn-down").ok();

    // The counts would do, and the names show that it is the wrong test that was skipped.
    host.account.plan("stores skip");
    ana.receipt("verify --host ci-box").exits(3);
    ana.verdict("check", "PARTIAL", &["flaky", "replay-differs"]);
    host.account.plan("");
    replay(&ana, "--host ci-box", "match", "PROVEN", &[]);
    ana.verdict("check", "PROVEN", &[]);
}

#[test]
fn a_host_of_the_first_release_replays_what_it_can_and_is_sent_no_more() {
    let world = World::new();
    let [ana] = team(
        &world,
        ["ana"],
        "quarantine = ['waits']\n[check.db]\nrun = 'sh test.sh'\nrequires = 'true'",
    );
    let host = Sshd::start(&world, "ci-box");
    host.admit(&ana);
    host.force_command(&format!(
        "{}/released/bin/git-receipt serve",
        TOOLS.display()
    ));
    ana.run_with("stores fail", "run test");
    ana.receipt("run").ok();

    replay(&ana, "--check test --host ci-box", "match", "PROVEN", &[]);
    replay(
        &ana,
        "--check db --host ci-box",
        "unavailable",
        "UNAVAILABLE",
        &["unknown-format"],
    );
    host.account.plan("waits fail");
    replay(
        &ana,
        "--check test --host ci-box",
        "diverged",
        "PARTIAL",
        &["not-reproduced"],
    );
}

#[test]
fn a_test_that_crashes_is_not_answered_by_a_pass_that_skips_it() {
    let source = "import os, ctypes, pytest\ndef test_a(): pass\n\
        @pytest.mark.skipif('DB' not in os.environ, reason='no database')\ndef test_db():\n    if os.environ['DB'] == 'bad': ctypes.string_at(0)\n";
    let place = project(&[("test_a.py", source)]);
    with_check(&place, "pytest", "");
    place
        .with_env("DB", "bad")
        .receipt("run")
        .exits(1)
        .says("crashed");
    place.receipt("run").ok();
    place.verdict("check", "UNPROVEN", &["crashed"]);
    place.with_env("DB", "good").receipt("run").ok();
    place.verdict("check", "PROVEN", &[]);
}

#[test]
fn a_failed_fixture_is_answered_by_the_counts() {
    let hook = |when: &str| {
        format!(
            "describe('db', () => {{ {when}(() => {{ if (process.env.DOWN) throw new Error('down') }}); it('reads', () => {{}}) }}); it('adds', () => {{}})"
        )
    };
    let unittest = "import os, unittest\nclass A(unittest.TestCase):\n    @classmethod\n    def setUpClass(cls): assert 'DOWN' not in os.environ\n    def test_a(self): pass\n";
    let place = project(&[
        ("before.js", &hook("before")),
        ("after.js", &hook("after")),
        (
            "a.bats",
            "setup_file() {\n test -z \"$DOWN\"\n}\n@test reads {\n true\n}\n",
        ),
        ("test_a.py", unittest),
    ]);
    for command in [
        "mocha before.js",
        "mocha after.js",
        "bats a.bats",
        "python3 -m unittest -v",
    ] {
        with_check(&place, command, "quarantine = ['*reads*']");
        place.with_env("DOWN", "1").receipt("run").exits(1);
        place.receipt("run --clean").ok();
        place.verdict("check", "PROVEN", &[]);
    }
}

#[test]
fn a_quarantine_hides_no_other_failure() {
    let fails = "() => { throw new Error('no') }";
    let place = project(&[
        (
            "test_a.py",
            "def test_a(): pass\ndef test_moody(): assert 0\n",
        ),
        (
            "ci.sh",
            "failed=0\nsh lint.sh || failed=1\npytest || failed=1\nexit $failed\n",
        ),
        (
            "exits.py",
            "def pytest_sessionfinish(session): session.exitstatus = 3\n",
        ),
        (
            "a.bats",
            "teardown_file() {\n false\n}\n@test a {\n true\n}\n@test moody {\n false\n}\n",
        ),
        (
            "hook.js",
            &format!(
                "it('a', () => {{}}); describe('db', () => {{ beforeEach({fails}); it('moody', () => {{}}) }})"
            ),
        ),
        ("one.test.js", "it('moody', () => {})"),
        ("two.test.js", &format!("it('moody', {fails})")),
    ]);
    assert_quarantine(
        &place,
        &[
            ("sh ci.sh", Some("another program's failure")),
            ("python3 -m pytest -p exits", Some("exit 3")),
            ("bats a.bats", Some("a fixture")),
            ("mocha hook.js", Some("a fixture")),
            ("mocha *.test.js", Some("several tests are called `moody`")),
            (
                "vitest run --globals",
                Some("several tests are called `moody`"),
            ),
        ],
    );
    place.write("one.test.js", format!("describe('a', function () {{ this.bail(true); it('a', () => {{}}); it('moody too', {fails}) }})"));
    assert_quarantine(&place, &[("mocha one.test.js", Some("`this.bail`"))]);
}

#[test]
fn the_quarantine_that_log_flaky_advises_covers_those_tests_and_no_others() {
    let source = "import os, uuid, pytest\n@pytest.mark.parametrize('user', [str(uuid.uuid4()), 'admin'])\n\
        def test_login(user): assert os.environ.get('FAIL') != ('admin' if user == 'admin' else 'flaky')\n";
    let go = "package m\nimport (\"os\"; \"testing\")\nfunc TestA(t *testing.T) {\n\
        t.Run(\"admin\", func(t *testing.T) { if os.Getenv(\"FAIL\") == \"admin\" { t.Fail() } })\n\
        t.Run(\"flaky\", func(t *testing.T) { if os.Getenv(\"FAIL\") == \"flaky\" { t.Fail() } })\n}";
    for command in ["pytest", "go test -v -count=1"] {
        let place = project(&[
            ("test_a.py", source),
            ("go.mod", "module m"),
            ("a_test.go", go),
        ]);
        with_check(&place, command, "");
        place.sh("FAIL=flaky git receipt run; git receipt run").ok();
        let advice = place.receipt("log --flaky").ok().stdout;
        with_check(&place, command, advice.rsplit_once(".toml: ").unwrap().1);
        place.with_env("FAIL", "flaky").receipt("run").ok();
        place
            .with_env("FAIL", "admin")
            .receipt("run")
            .exits(1)
            .says("not in quarantine: ");
    }
}

#[test]
fn a_file_or_subtest_that_failed_is_not_answered_by_a_pass_that_skips_it() {
    let python = "import os, pytest\nif 'DB' not in os.environ: pytest.skip('no database', allow_module_level=True)\n\
        if os.environ['DB'] == 'broken': from os import missing\ndef test_db(): pass\n";
    let jest = "if (process.env.DB === 'broken') require('missing');\n(process.env.DB ? test : test.skip)('db', () => {})";
    let perl = "use Test::More; subtest store => sub { ok 1; SKIP: { skip 'no database', 1 unless $ENV{DB}; isnt $ENV{DB}, 'broken' } }; done_testing;";
    for command in ["pytest", "jest", "prove -v a.t"] {
        let place = project(&[
            (
                "test_a.py",
                "import pytest\ndef test_a(): pass\n@pytest.mark.skip\ndef test_b(): pass\n",
            ),
            ("test_db.py", python),
            ("package.json", "{}"),
            ("a.test.js", "test('a', () => {})"),
            ("db.test.js", jest),
            ("a.t", perl),
        ]);
        with_check(&place, command, "env = ['DB']");
        place.with_env("DB", "broken").receipt("run").exits(1);
        place.receipt("run --clean").ok();
        place.receipt("check").exits(1);
        place.with_env("DB", "good").receipt("run --clean").ok();
        place.verdict("check", "PROVEN", &[]);
    }
}

#[test]
fn a_quarantine_hides_no_failure_after_the_tests() {
    let fixture = "import pytest\n@pytest.fixture(scope='session', autouse=True)\ndef server():\n    yield\n    assert 0\n\
        def test_a(): pass\ndef test_moody(): pass\n";
    let node = "const test = require('node:test')\ntest('moody', () => { throw 1 })\n\
        test('b', () => { setTimeout(() => { throw new Error('late') }, 20) })";
    let place = project(&[
        ("test_a.py", fixture),
        ("late.js", node),
        (
            "package.json",
            r#"{"jest": {"globalTeardown": "./end.js"}}"#,
        ),
        (
            "end.js",
            "module.exports = () => { throw new Error('end') }",
        ),
        (
            "a.test.js",
            "test('a', () => {}); test('moody', () => { throw 1 })",
        ),
    ]);
    assert_quarantine(
        &place,
        &[
            ("pytest", Some("teardown")),
            ("node --test late.js", Some("after it had ended")),
            ("jest", Some("globalTeardown")),
        ],
    );
}

#[test]
fn a_skip_that_the_failure_never_reached_does_not_keep_a_pass_from_answering() {
    let perl = "use Test::More; subtest db => sub { ok(!$ENV{DOWN}) or return; SKIP: { skip 'elsewhere', 1 } }; done_testing;";
    for command in ["pytest -x", "prove -v a.t"] {
        let place = project(&[
            (
                "test_a.py",
                "import os\nassert 'DOWN' not in os.environ\ndef test_a(): pass\n",
            ),
            (
                "test_z.py",
                "import pytest\npytest.importorskip('missing')\n",
            ),
            ("a.t", perl),
        ]);
        with_check(&place, command, "");
        place.with_env("DOWN", "1").receipt("run").exits(1);
        place.receipt("run --clean").ok();
        place.verdict("check", "PROVEN", &[]);
    }
}
