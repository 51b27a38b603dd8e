//! Checks with `inputs` on another host, and with real toolchains.

use crate::support::helpers::inputs::two_packages;
use crate::support::{Sshd, TOOLS, World};

#[test]
fn a_replica_is_made_from_the_inputs_alone_and_carries() {
    let world = World::new();
    let (ana, host) = (
        two_packages(&world, "replicas = 1"),
        Sshd::start(&world, "ci-box"),
    );
    host.admit(&ana);
    host.use_own_host_name();
    ana.receipt(&format!("key trust ci {}", host.account.key()))
        .ok();
    ana.write("a/test.sh", "test -e core/lib.txt && test ! -e docs");
    ana.sh("git config receipt.host ci-box; git receipt run")
        .ok();
    ana.write("docs/guide.txt", "Other words");
    ana.verdict("check", "PARTIAL", &["needs-replica"]);
    ana.receipt("verify --check a").ok().says("match on ci-box");
    ana.write("docs/guide.txt", "Yet other words");
    ana.verdict("check", "PROVEN", &[]);
}

#[test]
fn cargo_packages_take_turns_and_build_only_what_changed() {
    let place = World::new().repo("ana");
    place.write(
        "Cargo.toml",
        "[workspace]\nmembers = ['a', 'b', 'base']\nresolver = '2'\n",
    );
    place.write(".gitignore", "target\n");
    let mut policy = String::new();
    for name in ["a", "b", "base"] {
        let mut manifest =
            format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
        let mut source = "pub const N: u8 = 1;";
        if name != "base" {
            manifest += "[dependencies]\nbase = { path = '../base' }\n";
            source = "#[test] fn is_one() { assert_eq!(base::N, 1); }";
            policy += &format!(
                "[check.{name}]\nrun = 'cargo test --offline -p {name}'\ninputs = ['/{name}', '/base', 'Cargo.*']\n"
            );
        }
        place.write(format!("{name}/Cargo.toml"), manifest);
        place.write(format!("{name}/src/lib.rs"), source);
    }
    place.write(".receipts.toml", policy);
    place.sh("cargo generate-lockfile --offline").ok();
    place.receipt("run a").ok().says("Compiling base");
    place
        .receipt("run b")
        .ok()
        .says("Compiling b ")
        .never_says("Compiling base");
    place.receipt("run").ok().never_says("Compiling");

    for (number, code) in [(2, 1), (1, 0)] {
        place.write("base/src/lib.rs", format!("pub const N: u8 = {number};"));
        place.receipt("run a").exits(code);
        place.receipt("run b").exits(code);
    }
    // What another check has built does not stand in for sources that are left out.
    place
        .sh("sed -i \"s|'/b', '/base', |'/b', |\" .receipts.toml")
        .ok();
    place
        .receipt("run b")
        .exits(1)
        .says("not among the check's `inputs`");
}

#[test]
fn a_build_script_does_not_outlive_the_file_that_it_read() {
    let place = World::new().repo("ana");
    place.write("Cargo.toml", "[package]\nname = 'a'\nversion = '0.1.0'\n");
    place.write("build.rs", r#"fn main() { println!("cargo:rerun-if-changed=build.rs"); std::fs::read("data.txt").unwrap(); }"#);
    place.write("src/lib.rs", "");
    place.write("data.txt", "");
    let table = |name, inputs| {
        format!(
            "[check.{name}]\nrun = 'cargo check --offline'\nexpect = ['exit']\ninputs = {inputs}\n"
        )
    };
    place.write(
        ".receipts.toml",
        table("full", "['*']") + &table("short", "['*', '!*.txt']"),
    );
    place.receipt("run full").ok();
    place.receipt("run short").exits(1);
    place.receipt("run full").ok();
    place.sh("rm data.txt; git receipt run full").exits(1);
}

#[test]
fn checks_share_a_plain_install_until_one_writes_to_it() {
    let place = two_packages(&World::new(), "");
    place.write(
        "package.json",
        r#"{"name": "root", "workspaces": ["core"], "scripts": {"prepare": "husky"}}"#,
    );
    place.write(
        "core/package.json",
        r#"{"name": "core", "version": "1.0.0"}"#,
    );
    place.write(".gitignore", "node_modules\n");
    place.sh(r#"npm install --offline && sed -i "s|^inputs = \[|setup = 'npm ci --offline'\n&'package*.json', |" .receipts.toml"#).ok();
    place.write("a/test.sh", "mkdir -p node_modules/.cache");
    place.write(
        "b/test.sh",
        "cd node_modules && test -e core && test ! -e generated && test ! -e .cache",
    );
    place.receipt("run a").ok().says("added 1 package");
    place.receipt("run b").ok().never_says("added 1 package");
    place
        .sh("find ~ -path '*/warm/*' -name node_modules -prune -exec rm -r {} +")
        .ok();
    place.receipt("run b").ok().says("added 1 package");
    place.write("a/test.sh", "mkdir node_modules/generated");
    place.receipt("run a").ok();
    place.receipt("run b").ok().says("added 1 package");
}

#[test]
fn a_build_script_that_reads_another_package_is_run_again_when_that_changes() {
    let place = World::new().repo("ana");
    place.write("Cargo.toml", "[workspace]\nmembers = ['a', 'b']\n");
    for name in ["a", "b"] {
        place.write(
            format!("{name}/Cargo.toml"),
            format!("[package]\nname = '{name}'\nversion = '0.1.0'\n"),
        );
        place.write(format!("{name}/src/lib.rs"), "");
    }
    place.write(
        "a/build.rs",
        r#"fn main() { assert_eq!(std::fs::read("../b/data").unwrap(), b"good"); }"#,
    );
    place.write("b/data", "good");
    let table = |name, inputs| {
        format!(
            "[check.{name}]\nrun = 'cargo check --offline -p a'\nexpect = ['exit']\ninputs = {inputs}\n"
        )
    };
    place.write(
        ".receipts.toml",
        table("full", "['*']") + &table("short", "['*', '!data']"),
    );
    place.receipt("run full").ok();
    place.receipt("run short").exits(1);
    place.receipt("run full").ok();
    place.write("b/data", "bad");
    place.receipt("run full").exits(1);
}

#[test]
fn a_program_of_the_workspace_is_linked_for_each_check_that_has_it() {
    let place = two_packages(&World::new(), "");
    place.write("package.json", r#"{"name": "root", "workspaces": ["b"]}"#);
    place.write(
        "b/package.json",
        r#"{"name": "b", "version": "1.0.0", "bin": {"hello": "hello.sh"}}"#,
    );
    place.write_script("b/hello.sh", "true");
    place.write("b/test.sh", "node_modules/.bin/hello");
    place.write(".gitignore", "node_modules\n");
    place.sh(r#"npm install --offline && sed -i "s|^inputs = \[|setup = 'npm ci --offline'\n&'package*.json', |" .receipts.toml"#).ok();
    place.receipt("run a").ok();
    place.receipt("run b").ok();
}

#[test]
fn an_install_is_repeated_where_a_dependency_may_generate_code() {
    let place = two_packages(&World::new(), "");
    place.write(place.home.join("package/package.json"), r#"{"name": "generator", "version": "1.0.0", "scripts": {"postinstall": "cp $INIT_CWD/core/lib.txt ."}}"#);
    place.write("package.json", r#"{"name": "root"}"#);
    place.write(".gitignore", "node_modules\n");
    place.write(
        "a/test.sh",
        "cmp core/lib.txt node_modules/generator/lib.txt",
    );
    // A `file:` in the manifests would have the install repeated for another reason.
    place.sh(r#"tar -C ~ -czf ~/generator.tgz package && npm install --offline ~/generator.tgz && sed -i 's|"file:[^"]*"|"1.0.0"|; /"resolved"/s|"1.0.0"|"http://127.0.0.1:1/generator.tgz"|' package*.json"#).ok();
    place.sh(r#"sed -i "s|^inputs = \[|setup = 'npm ci --offline'\n&'package*.json', |" .receipts.toml"#).ok();
    place.receipt("run a").ok();
    place.write("core/lib.txt", "2\n");
    place.receipt("run a").ok();
}

#[test]
fn uv_installs_a_copied_package_again_when_its_source_changes() {
    let place = World::new()
        .repo("ana")
        .with_env("UV_NO_INDEX", "1")
        .with_env("UV_OFFLINE", "1")
        .with_env("UV_FIND_LINKS", TOOLS.join("wheels"));
    place.write("pyproject.toml", "[project]\nname = 'app'\nversion = '1'\ndependencies = ['shared']\n[tool.uv.sources]\nshared = { path = 'libs/shared' }\n");
    place.write("libs/shared/pyproject.toml", "[project]\nname = 'shared'\nversion = '1'\ndescription = 'x'\n[build-system]\nrequires = ['flit_core']\nbuild-backend = 'flit_core.buildapi'\n");
    place.write("libs/shared/shared.py", "ONE = 1\n");
    place.write(".gitignore", ".venv\n");
    place.write(
        ".receipts.toml",
        r#"[check.app]
run = "uv run --frozen python -c 'import shared; assert shared.ONE == 1'"
expect = ['exit']
env = ['UV_NO_INDEX', 'UV_OFFLINE', 'UV_FIND_LINKS']
inputs = ['*']
"#,
    );
    place.sh("uv lock && git receipt run").ok();
    place.write("libs/shared/shared.py", "ONE = 22\n");
    place.receipt("run").exits(1).says("AssertionError");
}

#[test]
fn lfs_files_that_a_check_lacks_are_named_and_blame_no_commit() {
    let place = two_packages(&World::new(), "");
    place
        .sh("git lfs install --local && git lfs track '*.bin' && echo data >a/x.bin")
        .ok();
    place.commit("Data");
    place
        .receipt("run a")
        .says("a/x.bin is only an LFS pointer");

    place.write("a/test.sh", "grep data a/x.bin");
    place
        .sh(r"sed -i 's|^inputs = \[|&\x27/.gitattributes\x27, |' .receipts.toml")
        .ok();
    place.commit("Read it");
    place
        .sh("rm -r .git/lfs/objects && git update-ref BISECT_HEAD HEAD")
        .ok();
    place.receipt("run --bisect a").exits(125);
}

#[test]
fn settings_that_came_later_and_packages_that_are_gone_are_reported() {
    let place = World::new().repo("ana");
    place.write("Cargo.toml", "[workspace]\nmembers = ['crates/*']\n");
    for name in ["a", "b", "c"] {
        place.write(
            format!("crates/{name}/Cargo.toml"),
            format!("[package]\nname = '{name}'\n"),
        );
        place.write(format!("crates/{name}/src/lib.rs"), "#[test] fn works() {}");
    }
    place.receipt("init --per-package").ok();
    place.write(".cargo/config.toml", "");
    place.write("Cargo.lock", "");
    place.sh("rm -r crates/c").ok();
    place
        .receipt("doctor")
        .says("the inputs of `test-a` lack .cargo");
    place
        .receipt("init --per-package")
        .ok()
        .says("added /.cargo, /Cargo.lock to the inputs of `test-b`")
        .says("no file matches /crates/c");
}

#[test]
fn branches_with_the_same_inputs_are_pending_once_in_any_number_of_shards() {
    let world = World::new();
    let place = two_packages(&world, "");
    let key = world.person("puller").key();
    place.receipt(&format!("key trust puller {key}")).ok();
    place.commit("Trust");
    place.publish(&world);
    place
        .sh("for n in 1 2 3 4 5 6; do echo $n >docs/guide.txt; [ $n != 6 ] || echo >>a/test.sh; git commit -qam $n; git receipt run --reuse; git push origin HEAD:refs/heads/topic$n; done")
        .ok();

    let puller = world.clone_as("puller");
    puller.receipt("fetch").ok();
    // Each share goes to a clone of its own, which cannot see what the others have replayed.
    for shard in 1..=3 {
        puller
            .sh(&format!("cp -R . ../{shard} && cd ../{shard} && bwrap --dev-bind / / --unshare-uts --hostname puller git receipt verify --pending --shard {shard}/3"))
            .ok();
    }
    assert_eq!(puller.ran(), "a a b");
}

#[test]
fn what_an_install_or_a_build_script_copied_from_a_changed_input_is_copied_again() {
    let script = r#"fn main() { std::fs::copy("../data/index.js", std::env::var("OUT_DIR").unwrap() + "/v").unwrap(); }"#;
    type Files<'a> = &'a [(&'a str, &'a str)];
    let cases: [(&str, &str, Files); 3] = [
        (
            "pnpm install --offline --no-lockfile",
            "grep 1 node_modules/data/index.js",
            &[
                ("package.json", r#"{"dependencies": {"data": "*"}}"#),
                ("pnpm-workspace.yaml", "overrides:\n  data: file:./data\n"),
            ],
        ),
        (
            "npm ci --offline",
            "grep 1 made",
            &[(
                "package.json",
                r#"{"workspaces": ["data"], "scripts": {"dependencies": "cp data/index.js made"}}"#,
            )],
        ),
        (
            "true",
            "cd a && cargo build --offline && grep 1 target/debug/build/*/out/v",
            &[
                (
                    "a/Cargo.toml",
                    "[package]\nname = 'a'\nbuild = 'src/generate.rs'\n",
                ),
                ("a/src/lib.rs", ""),
                ("a/src/generate.rs", script),
            ],
        ),
    ];
    for (setup, run, files) in cases {
        let place = World::new().repo("ana");
        files
            .iter()
            .for_each(|(path, text)| place.write(path, text));
        place.write(".gitignore", "node_modules\nmade\ntarget\nCargo.lock\n");
        place.write(
            "data/package.json",
            r#"{"name": "data", "version": "1.0.0"}"#,
        );
        place.write("data/index.js", "1");
        if setup.starts_with("npm") {
            place.sh("npm install --offline --package-lock-only").ok();
        }
        place.write(
            ".receipts.toml",
            format!(
                "[check.t]\nsetup = '{setup}'\nrun = '{run}'\nexpect = ['exit']\ninputs = ['*']\n"
            ),
        );
        place.verdict("run", "PROVEN", &[]);
        // A new file, since pnpm links the old one.
        place.sh("rm data/index.js; echo 2 >data/index.js").ok();
        place.verdict("run", "UNPROVEN", &["exit-nonzero"]);
    }
}
