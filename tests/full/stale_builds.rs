//! Builds that would run other code than the tree's.

use crate::support::{Place, World};

const FAILED: &[&str] = &["tests-failed", "exit-nonzero"];
const LIBRARY: &str = "#[test]\nfn adds() { assert_eq!(1 + 1, 2) }\n";

fn project(files: &[(&str, &str)]) -> Place {
    let place = World::new().repo("first");
    place.write(".gitignore", "target\nbuild\nCargo.lock\n*.bak\n/t\n");
    for (path, text) in files {
        place.write(path, text);
    }
    place.commit("Start");
    place
}

fn cargo_project() -> Place {
    let manifest = "[package]\nname = 'a'\nedition = '2021'\n[lib]\ndoctest = false\n";
    project(&[("Cargo.toml", manifest), ("src/lib.rs", LIBRARY)])
}

#[test]
fn a_file_that_comes_back_with_its_old_date_is_built_again() {
    let place = cargo_project();
    place
        .sh("sed -i.bak s/2/3/ src/lib.rs && ! cargo test && mv src/lib.rs.bak src/lib.rs")
        .ok();
    place.verdict("run -- cargo test", "PROVEN", &[]);
    assert_eq!(place.last_receipt()["limitations"], serde_json::json!([]));
    place
        .receipt("run -- cargo test")
        .ok()
        .never_says("Compiling");

    place
        .sh("cp -R src ~/broken && sed -i s/2/3/ ~/broken/lib.rs && touch src/lib.rs && cargo test")
        .ok();
    place.sh("mv src ~/good && mv ~/broken src").ok();
    place.verdict("run -- cargo test", "UNPROVEN", FAILED);
}

#[test]
fn make_builds_a_backdated_file_again_and_other_files_keep_their_dates() {
    let place = project(&[
        ("Makefile", "test: t\n\t./t\nt: t.c\n\tcc -o t t.c\n"),
        (
            "t.c",
            "#include <stdio.h>\nint main() { puts(\"1..1\\nok 1\"); }\n",
        ),
    ]);
    place.verdict("run -- make test", "PROVEN", &[]);
    place
        .sh("sed -i 's/ok 1/not ok 1/' t.c && touch -t 200102030405 t.c photo.jpg")
        .ok();
    place.verdict("run -- make test", "UNPROVEN", &["tests-failed"]);
    assert_eq!(place.sh("date -r photo.jpg +%Y").stdout, "2001\n");
}

#[test]
fn worktrees_that_share_cargos_build_folder_run_their_own_tests() {
    for (variable, wrapper) in [
        ("RUSTC_WRAPPER", ""),
        ("RUSTC_WRAPPER", "sccache"),
        ("RUSTC_WORKSPACE_WRAPPER", "env"),
    ] {
        let main = cargo_project();
        let main = main
            .with_env("CARGO_TARGET_DIR", main.home.join("shared"))
            .with_env(variable, wrapper)
            .with_env("SCCACHE_SERVER_PORT", free_port().to_string())
            .with_env("SCCACHE_IDLE_TIMEOUT", "5");
        main.git("worktree add -q ../second");
        let second = main.in_dir("../second");
        second.write("src/lib.rs", LIBRARY.replace('2', "3"));

        main.verdict("run -- cargo test", "PROVEN", &[]);
        second.verdict("run -- cargo test", "UNPROVEN", FAILED);
        second.sh("touch src/lib.rs && cargo test").fails();
        main.receipt("run -- cargo test")
            .ok()
            .never_says("Compiling");
    }
}

#[test]
fn ctest_on_an_old_build_or_another_checkouts_proves_nothing() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nenable_testing()\n\
                 add_executable(t t.c)\nadd_test(NAME t COMMAND t)\n";
    let place = project(&[
        ("CMakeLists.txt", lists),
        ("t.c", "int main() { return 0; }\n"),
    ]);
    place.sh("cmake -B build && cmake --build build").ok();
    place.verdict("run -- ctest --test-dir build", "PROVEN", &[]);

    place
        .sh("echo '# a comment' >>CMakeLists.txt && cmake --build build")
        .ok();
    place.verdict("run -- ctest --test-dir build", "PROVEN", &[]);

    place.git("worktree add -q ../second");
    let second = place.in_dir("../second");
    second.write("t.c", "int main() { return 1; }\n");
    let script = "cmake --build ../project/build && ctest --test-dir ../project/build";
    second.verdict(
        &format!("run -- sh -c '{script}'"),
        "PARTIAL",
        &["foreign-code"],
    );

    place.write("t.c", "int main() { return 1; }\n");
    place.verdict(
        "run -- ctest --test-dir build",
        "PARTIAL",
        &["cached-result"],
    );
    place.verdict("run -- make -C build test", "PARTIAL", &["cached-result"]);
    place.verdict(
        "run -- sh -c 'cmake --build build && ctest --test-dir build'",
        "UNPROVEN",
        FAILED,
    );
}

#[test]
fn a_go_workspace_outside_the_tree_is_foreign_code() {
    let place = project(&[
        ("go.mod", "module example.com/m\ngo 1.18\n"),
        (
            "a_test.go",
            "package m\nimport \"testing\"\nfunc TestA(t *testing.T) {}\n",
        ),
    ]);
    place
        .sh("go work init . && git worktree add -q .trees/fix")
        .ok();
    place.verdict("run -- go test -v -count=1 example.com/m", "PROVEN", &[]);
    let worktree = place.in_dir(".trees/fix");
    worktree.verdict(
        "run -- go test -v -count=1 example.com/m",
        "PARTIAL",
        &["foreign-code"],
    );
}

fn free_port() -> u16 {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.local_addr().unwrap().port()
}

#[test]
fn a_new_date_does_not_have_a_committed_file_generated_again() {
    let place = project(&[
        ("api.proto", ""),
        ("api_pb.py", ""),
        ("client.py", ""),
        (
            "Makefile",
            "test: api_pb.py client.py\n\t@printf '1..1\\nok 1\\n'\n%_pb.py: %.proto\n\tno-such-generator\nclient.py: api.proto\n\tno-such-generator\n",
        ),
    ]);
    place
        .sh("sleep 0.1 && chmod 664 api.proto && make test")
        .ok();
    place.verdict("run -- make test", "PROVEN", &[]);
    place.sh("make test").ok();
}

#[test]
fn go_does_not_use_its_cache_where_that_would_not_be_seen() {
    let test = "package m\nimport (\"testing\"; \"os/exec\")\nfunc TestA(t *testing.T) { if exec.Command(\"grep\", \"yes\", \"flag\").Run() != nil { t.Fail() } }\n";
    let place = project(&[
        ("go.mod", "module m\n"),
        ("a_test.go", test),
        ("flag", "yes"),
    ]);
    let run = "run -- sh -c 'go test -v . | sed s/.cached./0.001s/'";
    place.sh("go test -v .").ok();
    place.write("flag", "no");
    place.sh("go test -v .").ok().says("(cached)");
    place.verdict(run, "UNPROVEN", &["tests-failed"]);
}

#[test]
fn tests_that_import_old_build_output_prove_nothing() {
    let manifest = r#"{"main": "build/sum.js", "scripts": {"build": "mkdir -p build && cp src/sum.js build", "test": "node --test"}}"#;
    let test = "require('node:test')('adds', () => require('node:assert').equal(require('../build/sum.js'), 2))";
    let place = project(&[
        ("package.json", manifest),
        ("src/sum.js", "module.exports = 2"),
        ("test/sum.test.js", test),
    ]);
    place.sh("npm run build").ok();
    place.verdict("run -- npm test", "PROVEN", &[]);
    place.write("src/sum.js", "module.exports = 3");
    place.verdict("run -- npm test", "PARTIAL", &["cached-result"]);

    place.write(
        "test/sum.test.js",
        test.replace("build", "src").replace('2', "3"),
    );
    place.verdict("run -- npm test", "PROVEN", &[]);
    place.write("test/sum.test.js", test);
    place.verdict(
        "run -- sh -c 'npm run build && npm test'",
        "UNPROVEN",
        FAILED,
    );
}

#[test]
fn a_file_whose_date_a_test_checks_keeps_it() {
    let place = project(&[
        ("Makefile", "test:\n\t@sh tests/date.sh\n"),
        ("tests/old.txt", ""),
        (
            "tests/date.sh",
            "echo 1..1; [ $(date -r tests/old.txt +%Y) = 2001 ] && echo ok 1\n",
        ),
    ]);
    place
        .sh("touch -t 200102030405 tests/old.txt && make test")
        .ok();
    place.verdict("run -- make test", "PROVEN", &[]);
}

/// The program passes its second test only while its own source is from 2001.
const DATED_SOURCE: &str = "#include <stdio.h>\n#include <sys/stat.h>\n\
    int main() { struct stat s; stat(\"t.c\", &s); int old = s.st_mtime < 1000000000, sum = 1 + 1;\n\
    printf(\"1..2\\n%sok 1\\n%sok 2\\n\", sum == 2 ? \"\" : \"not \", old ? \"\" : \"not \"); return !old || sum != 2; }\n";

#[test]
fn a_source_whose_date_a_test_needs_keeps_it_and_is_built_again() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nenable_testing()\n\
        add_custom_command(OUTPUT copy.c COMMAND cp ${CMAKE_SOURCE_DIR}/t.c copy.c DEPENDS t.c)\n\
        add_executable(t copy.c)\nadd_test(NAME t COMMAND t WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})\n";
    let makefile = "OUT = build\ntest: $(OUT)/suite\n\t@$<\n$(OUT)/suite: t.c\n\tmkdir -p $(OUT) && cc -o $@ $<\n";
    let cmake = "cmake --build build && ctest --test-dir build";
    for (prepare, command) in [
        ("true", "make test"),
        ("cmake -B build", cmake),
        ("cmake -B build -G Ninja", cmake),
    ] {
        let place = project(&[
            ("Makefile", makefile),
            ("CMakeLists.txt", lists),
            ("t.c", DATED_SOURCE),
        ]);
        let run = format!("run -- sh -c '{command}'");
        place.write("notes.bak", "the user's own");
        place
            .sh("touch -t 200202030405 notes.bak t.bak && touch -t 200102030405 t.c")
            .ok();
        place.sh(&format!("{prepare} && {command}")).ok();
        place.sh("sleep 0.1 && touch -t 200102030405 t.c").ok();
        place.verdict(&run, "PROVEN", &[]);

        place
            .sh("sed -i 's/1 + 1/1 + 2/' t.c && touch -t 200102030405 t.c")
            .ok();
        place.sh(command).ok();
        place.verdict(&run, "UNPROVEN", FAILED);
        assert_eq!(
            place
                .sh("date -r t.c +%Y; date -r notes.bak +%Y; date -r t.bak +%Y")
                .stdout,
            "2001\n2002\n2002\n"
        );
    }
}

#[test]
fn a_build_that_cannot_be_made_older_than_such_a_source_proves_nothing() {
    let makefile =
        "test: $(OUT)/suite\n\t@$<\n$(OUT)/suite: t.c\n\tmkdir -p $(OUT) && cc -o $@ $<\n";
    for (folder, date) in [("../out", "2001-02-03"), ("build", "@0")] {
        let place =
            project(&[("Makefile", makefile), ("t.c", DATED_SOURCE)]).with_env("OUT", folder);
        place.write("build/scratch.py", "");
        place.sh(&format!("touch -d {date} t.c && make test")).ok();
        place
            .sh(&format!(
                "sed -i 's/1 + 1/1 + 2/' t.c && touch -d {date} t.c"
            ))
            .ok();
        place.verdict("run -- make test", "PARTIAL", &["cached-result"]);
    }
}

#[test]
fn cargo_builds_a_source_again_whose_date_a_test_needs() {
    let dated = "#[test] fn old() { assert!(std::fs::metadata(file!()).unwrap().modified().unwrap().elapsed().unwrap().as_secs() > 9999) }";
    for folder in ["target", "../builds"] {
        let place = cargo_project().with_env("CARGO_TARGET_DIR", folder);
        place.write("src/lib.rs", format!("{LIBRARY}{dated}"));
        place
            .sh("touch -t 200102030405 src/lib.rs && cargo test")
            .ok();
        place.verdict("run -- cargo test", "PROVEN", &[]);
        place
            .receipt("run -- cargo test")
            .ok()
            .never_says("Compiling");
        place
            .sh("sed -i 's/1, 2/1, 3/' src/lib.rs && touch -t 200102030405 src/lib.rs")
            .ok();
        place.verdict("run -- cargo test", "UNPROVEN", FAILED);
    }
}

#[test]
fn go_flags_of_a_makefile_are_left_as_they_are() {
    let makefile = "GOFLAGS ?= -tags=integration\ntest:\n\tgo build $(GOFLAGS) ./...\n\tgo test -v $(GOFLAGS) ./...\nhelp:\n\t@grep : Makefile | sort\n";
    let test = |name: &str, body: &str| {
        format!("package m\nimport \"testing\"\nfunc Test{name}(t *testing.T) {{ {body} }}\n")
    };
    let place = project(&[
        ("go.mod", "module m\n"),
        ("Makefile", makefile),
        ("m.go", "package m\n"),
        ("a_test.go", &test("A", "")),
    ]);
    place.verdict("run -- make test", "PROVEN", &[]);
    place.write(
        "b_test.go",
        format!("//go:build integration\n\n{}", test("B", "t.Fail()")),
    );
    place.verdict("run -- make test", "UNPROVEN", FAILED);
}

#[test]
fn only_a_build_of_the_code_before_the_tests_counts_as_one() {
    for scripts in [
        r#""test": "node --test && npm run build""#,
        r#""build:docs": "true", "pretest": "npm run build:docs", "test": "node --test""#,
    ] {
        let manifest = format!(
            r#"{{"main": "build/inspect.js", "scripts": {{"build": "mkdir -p build && cp src/* build", {scripts}}}}}"#
        );
        let test = "require('node:test')('adds', () => require('node:assert').equal(require('../build/inspect.js'), 2))";
        let place = project(&[
            ("package.json", &manifest),
            ("src/inspect.js", "module.exports = 2"),
            ("test/a.test.js", test),
        ]);
        place.sh("npm run build && git receipt init").ok();
        place.write("src/inspect.js", "module.exports = 3");
        place.verdict("run -- npm test", "PARTIAL", &["cached-result"]);
        place.write("build/inspect.js", "module.exports = 2");
        place.verdict("run", "UNPROVEN", FAILED);
    }
}

#[test]
fn old_build_output_that_the_runner_does_not_load_is_no_gap() {
    let root = r#"{"workspaces": ["a", "b"], "scripts": {"test": "jest"}, "jest": {"moduleNameMapper": {"^a$": "<rootDir>/a/src"}}}"#;
    let place = project(&[
        ("package.json", root),
        (
            "a/package.json",
            r#"{"name": "a", "main": "build/index.js"}"#,
        ),
        ("a/build/index.js", "module.exports = 1"),
        (
            "b/package.json",
            r#"{"name": "b", "dependencies": {"a": "*"}}"#,
        ),
        (
            "b/b.test.js",
            "test('adds', () => expect(require('a')).toBe(2))",
        ),
    ]);
    place.write("a/src/index.js", "module.exports = 2");
    place.verdict("run -- npm test", "PROVEN", &[]);
}

#[test]
fn data_that_is_compiled_in_gets_a_new_date_and_data_that_a_test_lists_keeps_its_own() {
    let library = "#[test] fn rate() { assert_eq!(include_str!(\"data/rate.txt\"), \"5\") }\n\
        #[test] fn old() { for file in std::fs::read_dir(\"tests/fixtures\").unwrap() {\n\
        assert!(file.unwrap().metadata().unwrap().modified().unwrap().elapsed().unwrap().as_secs() > 9999) } }";
    let place = cargo_project();
    for (path, text) in [
        ("src/lib.rs", library),
        ("src/data/rate.txt", "5"),
        ("tests/fixtures/a.txt", ""),
        ("rate.bak", "6"),
    ] {
        place.write(path, text);
    }
    place.commit("Data");
    place
        .sh("touch -t 200102030405 tests/fixtures/a.txt rate.bak")
        .ok();
    place.verdict("run -- cargo test", "PROVEN", &[]);
    place.sh("mv rate.bak src/data/rate.txt").ok();
    place.verdict("run -- cargo test", "UNPROVEN", FAILED);
}

#[test]
fn a_worktree_that_builds_into_this_ones_folder_changes_no_verdict_here() {
    let main = cargo_project();
    main.git("worktree add -q ../second");
    main.write("src/lib.rs", LIBRARY.replace('2', "3"));
    let second = main
        .in_dir("../second")
        .with_env("CARGO_TARGET_DIR", main.dir.join("target"));
    second.sh("cargo test").ok();
    main.sh("cargo test").ok();
    main.verdict("run -- cargo test", "UNPROVEN", FAILED);
    main.git("worktree remove --force ../second");
    main.verdict("run -- cargo test", "UNPROVEN", FAILED);
}

#[test]
fn what_another_clone_built_into_this_ones_folder_is_built_again() {
    for (options, edited) in [
        ("", "tests/a.rs"),
        ("", "src/lib.rs"),
        ("--release", "tests/a.rs"),
    ] {
        let main = cargo_project();
        main.write("src/lib.rs", "pub const TWO: u8 = 2;");
        main.write("tests/a.rs", "#[test] fn adds() { assert_eq!(a::TWO, 3) }");
        main.commit("Break");
        // Its path starts with that of this checkout.
        main.git("clone -q . build/other");
        let other = main
            .in_dir("build/other")
            .with_env("CARGO_TARGET_DIR", main.dir.join("target"));
        let command = format!("cargo test {options}");
        main.verdict(&format!("run -- {command}"), "UNPROVEN", FAILED);

        other
            .sh(&format!(
                "sed -i 's/[23]\\([;)]\\)/X\\1/; s/X)/2)/; s/X;/3;/' {edited} && {command}"
            ))
            .ok();
        main.sh(&format!("rm -rf build && {command}")).ok();
        main.verdict(&format!("run -- {command}"), "UNPROVEN", FAILED);
    }
}

#[test]
fn what_a_build_script_made_for_another_clone_is_made_again() {
    let main = cargo_project();
    main.write("n.txt", "3");
    main.write("build.rs", r#"fn main() { println!("cargo::rerun-if-changed=n.txt\ncargo::rustc-env=N={}", std::fs::read_to_string("n.txt").unwrap()) }"#);
    main.write(
        "src/lib.rs",
        r#"#[test] fn two() { assert_eq!(env!("N"), "2") }"#,
    );
    main.commit("Generate");
    main.git("clone -q . ../other");
    main.verdict("run -- cargo test", "UNPROVEN", FAILED);
    main.sh("cd ../other && printf 2 >n.txt && CARGO_TARGET_DIR=../project/target cargo test")
        .ok();
    main.verdict("run -- cargo test", "UNPROVEN", FAILED);
}

#[test]
fn what_cargo_built_from_this_checkout_is_not_built_again() {
    let place = cargo_project();
    place.write("build.rs", "fn main() {}");
    place.write("src/main.rs", "fn main() {}");
    place.write("tests/more-tests.rs", LIBRARY);
    let others = "cargo check --all-targets && cargo build --release";
    place
        .sh(&format!(
            "cargo test && touch tests/* && {others} && cargo test"
        ))
        .ok();
    place
        .receipt("run -- cargo test")
        .ok()
        .never_says("Compiling");

    place
        .sh(others)
        .ok()
        .never_says("Compiling")
        .never_says("Checking");

    // Here nothing says where a build is from, but that we saw it happen.
    place
        .receipt("run -- cargo test --release")
        .ok()
        .says("Compiling");
    place
        .receipt("run -- cargo test --release")
        .ok()
        .never_says("Compiling");
}

#[test]
fn a_wrapper_that_cargos_config_names_is_still_called() {
    let main = cargo_project();
    main.write_script("tools/wrap", "touch ~/wrapped; exec \"$@\"");
    main.write(
        ".cargo/config.toml",
        "[build]\ntarget-dir = '../builds'\nrustc-workspace-wrapper = 'tools/wrap'\n",
    );
    main.commit("Share");
    main.git("worktree add -q ../second");
    let second = main.in_dir("../second");
    second.write("src/lib.rs", LIBRARY.replace('2', "3"));
    main.verdict("run -- cargo test", "PROVEN", &[]);
    assert!(main.home.join("wrapped").exists());
    second.verdict("run -- cargo test", "UNPROVEN", FAILED);
}

#[test]
fn a_compiled_python_module_that_is_older_than_its_source_proves_nothing() {
    let test = "import ctypes\ndef test_two():\n    assert ctypes.CDLL('./sums/_fast.abi3.so').two() == 2\n";
    let place = project(&[
        (".gitignore", "*.so\n__pycache__\n"),
        ("sums/__init__.py", ""),
        ("sums/_fast.c", "int two() { return 2; }\n"),
        ("test_sums.py", test),
    ]);
    let build = "cc -shared -o sums/_fast.abi3.so sums/_fast.c";
    place.sh(build).ok();
    place.verdict("run -- pytest", "PROVEN", &[]);
    place.write("sums/_fast.c", "int two() { return 3; }\n");
    place.verdict("run --expect exit -- true", "PROVEN", &[]);
    place
        .sh("touch sums/_fast.cpython-39.so && sleep 0.05 && touch sums/_fast.c")
        .ok();
    place.verdict("run -- pytest", "PARTIAL", &["cached-result"]);
    place.verdict(
        &format!("run -- sh -c '{build} && pytest'"),
        "UNPROVEN",
        FAILED,
    );
}

#[test]
fn make_builds_a_python_module_only_if_the_tests_ask_for_it() {
    let test = "import ctypes\ndef test_two():\n    assert ctypes.CDLL('./sums/_fast.abi3.so').two() == 2\n";
    let build = "cc -shared -o sums/_fast.abi3.so sums/_fast.c";
    for (rules, with_build) in [
        (
            format!("module:\n\t{build}\ninstall:\n\tpip install -e .\n"),
            "module",
        ),
        (
            format!("sums/_fast.abi3.so: sums/_fast.c\n\t{build}\n"),
            "sums/_fast.abi3.so",
        ),
        (
            format!("M := sums/_fast.abi3.so\nall: $(M)\n$(M): sums/_fast.c\n\t@{build}\n"),
            "all",
        ),
    ] {
        let place = project(&[
            (".gitignore", "*.so\n__pycache__\n"),
            (
                "Makefile",
                &format!(
                    "{rules}test:\n\t@# Run build_ext first.\n\t$(MAKE) unit\nunit:\n\tpytest\n"
                ),
            ),
            ("sums/__init__.py", ""),
            ("sums/_fast.c", "int two() { return 2; }\n"),
            ("test_sums.py", test),
        ]);
        place.verdict(&format!("run -- make {with_build} test"), "PROVEN", &[]);
        place.write("sums/other.c", "");
        place.verdict("run -- make test", "PARTIAL", &["cached-result"]);
        place.verdict(&format!("run -- make {with_build} test"), "PROVEN", &[]);
        place.write("sums/_fast.c", "int two() { return 3; }\n");
        place.verdict("run -- make test", "PARTIAL", &["cached-result"]);
        place.verdict(
            "run -- sh -c 'pip --version; pytest'",
            "PARTIAL",
            &["cached-result"],
        );
        place.verdict(
            &format!("run -- make {with_build} test"),
            "UNPROVEN",
            FAILED,
        );
    }
}

#[test]
fn data_that_a_pattern_builds_from_gets_a_new_date_though_a_test_looks_at_other_dates() {
    let place = project(&[
        (
            "Makefile",
            "check: build\n\t@cat build\nbuild: $(wildcard tests/*/*.txt)\n\tcat $^ >$@\n",
        ),
        ("tests/cases/a.txt", "1..1\nok 1\n"),
        ("tests/test_cache.py", "from os.path import getmtime\n"),
    ]);
    place.verdict("run -- make check", "PROVEN", &[]);
    place
        .sh("sed -i 's/ok/not ok/' tests/cases/a.txt && touch -t 200102030405 tests/cases/a.txt")
        .ok();
    place.verdict("run -- make check", "UNPROVEN", &["tests-failed"]);
}

#[test]
fn plain_tsc_before_the_tests_counts_as_a_build() {
    let test = "require('node:test')('adds', () => require('node:assert').equal(require('../build/sum.js').sum, 2))";
    let place = project(&[
        ("package.json", r#"{"main": "build/sum.js"}"#),
        (".gitignore", "build\n*.tsbuildinfo\n"),
        (
            "tsconfig.json",
            r#"{"compilerOptions": {"outDir": "build", "rootDir": "src", "incremental": true, "skipLibCheck": true, "lib": ["es5"]}}"#,
        ),
        ("src/sum.ts", "export const sum = 2"),
        ("test/sum.test.js", test),
    ]);
    place.sh("tsc && sleep 0.1 && touch src/sum.ts").ok();
    place.verdict("run -- sh -c 'tsc && node --test'", "PROVEN", &[]);
    place.write("src/sum.ts", "export const sum = 3");
    place.verdict(
        "run -- sh -c 'tsc --noEmit && node --test'",
        "PARTIAL",
        &["cached-result"],
    );
}

#[test]
fn worktrees_also_run_their_own_shared_libraries_path_dependencies_and_lints() {
    let package = |name: &str| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    let test = "#[test] fn adds() { assert_eq!(a::TWO + b::TWO, 4) }";
    let manifest = package("a")
        + "[lib]\ncrate-type = ['cdylib', 'rlib']\ndoctest = false\n[dependencies]\nb.path = 'b'\n[workspace]\nexclude = ['b']\n";
    for (command, broken, text, codes) in [
        (
            "-- cargo test",
            "src/lib.rs",
            "pub const TWO: u8 = 3;",
            FAILED,
        ),
        (
            "-- cargo test",
            "b/src/lib.rs",
            "pub const TWO: u8 = 3;",
            FAILED,
        ),
        (
            "--expect exit -- cargo clippy --tests",
            "tests/a.rs",
            "no Rust",
            &["exit-nonzero"],
        ),
    ] {
        let main = project(&[
            ("Cargo.toml", &manifest),
            ("src/lib.rs", "pub const TWO: u8 = 2;"),
            ("tests/a.rs", test),
            ("b/Cargo.toml", &package("b")),
            ("b/src/lib.rs", "pub const TWO: u8 = 2;"),
        ]);
        let main = main.with_env("CARGO_TARGET_DIR", main.home.join("shared"));
        main.git("worktree add -q ../second");
        let second = main.in_dir("../second");
        second.write(broken, text);
        let run = format!("run {command}");
        main.verdict(&run, "PROVEN", &[]);
        second.verdict(&run, "UNPROVEN", codes);
        main.verdict(&run, "PROVEN", &[]);
    }
}

/// Gradle has no registry here, so a script stands in for its cache.
#[test]
fn a_report_that_gradle_restored_in_silence_is_no_proof() {
    let place = project(&[]);
    let report =
        r#"<testsuite name='a' tests='1' timestamp=\"$1\"><testcase name='a'/></testsuite>"#;
    place.write_script(
        "gradlew",
        &format!("mkdir -p build; echo \"{report}\" >build/a.xml"),
    );
    let run = "run --junit build/a.xml -- sh -c";
    place.verdict(
        &format!("{run} './gradlew $(date -u +%FT%T)'"),
        "PROVEN",
        &[],
    );
    place.verdict(
        &format!("{run} './gradlew 2020-01-01T00:00:00.436Z'"),
        "PARTIAL",
        &["cached-result"],
    );
}
