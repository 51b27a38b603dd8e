//! `init`, `claims` and the search for weakened checks read a project's files in the same way.

use crate::support::helpers::agent::{assert_has, commit_long_ago, judged};
use crate::support::{Place, World};

/// A shell function that edits a script or a manifest, and keeps its mode.
const REWRITE: &str = r#"rewrite() {
    sed 's/false/true/; s/ok 1/ok 1 - a/' "$1" > ~/new && cat ~/new > "$1"
}"#;
const FAILING_LINT: &str = r#"{"scripts": {"lint": "false"}}"#;

/// A repository with no policy. Its `make`, `npm`, `pnpm` and `yarn` run `script` and no more.
fn repo_with_stand_ins(script: &str) -> Place {
    let project = World::new().repo("first");
    let folder = project.home.join("bin");
    for tool in ["make", "npm", "pnpm", "yarn"] {
        project.write_script(folder.join(tool), script);
    }
    let path = project.sh("printf %s \"$PATH\"").stdout;
    project.with_env("PATH", format!("{}:{path}", folder.display()))
}

fn utf8(text: &str) -> Vec<u8> {
    text.into()
}

fn with_bom(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").into()
}

fn utf16(text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[track_caller]
fn assert_lint_is_refuted_by(command: &str, files: &[(&str, Vec<u8>)]) {
    let project = repo_with_stand_ins("exit 1");
    for (name, content) in files {
        project.write(name, content);
    }
    project.commit("Start");
    let report = judged(&project, "Lint passes.", "UNPROVEN", &["exit-nonzero"]);
    assert_has(&report["claims"][0].to_string(), &[command]);
}

#[test]
fn lint_is_found_in_any_makefile() {
    for name in ["GNUmakefile", "makefile", "Makefile"] {
        for content in [
            utf8("lint:\n\tfalse\n"),
            utf8("lint:\r\n\tfalse\r\n"),
            utf8("style lint : sources\n\tfalse\n"),
            with_bom("lint:\n\tfalse\n"),
            b"# caf\xe9\nlint:\n\tfalse\n".to_vec(),
        ] {
            assert_lint_is_refuted_by("make lint", &[(name, content)]);
        }
    }
}

#[test]
fn only_the_makefile_that_make_reads_counts() {
    for (read, shadowed) in [("GNUmakefile", "Makefile"), ("makefile", "Makefile")] {
        let project = repo_with_stand_ins("exit 1");
        project.write(shadowed, "lint:\n\tfalse\ntest:\n\tfalse\n");
        project.write(read, "lint ::= no rule\ncheck:\n\ttrue\n");
        project.commit("Start");
        judged(&project, "Lint passes.", "UNAVAILABLE", &["not-checkable"]);
        project.receipt("init").ok().says("make check");
    }
}

#[test]
fn lint_is_found_in_a_package_json_in_any_encoding() {
    for encode in [utf8, with_bom, utf16] {
        let manifest = encode(&format!("{FAILING_LINT}\r\n"));
        assert_lint_is_refuted_by("npm run lint", &[("package.json", manifest)]);
    }
}

#[test]
fn lint_runs_under_the_package_manager_that_init_finds() {
    let manifest = r#"{"packageManager": "pnpm@9.0.0", "scripts": {"lint": "false"}}"#;
    assert_lint_is_refuted_by("pnpm run lint", &[("package.json", utf8(manifest))]);
    assert_lint_is_refuted_by(
        "yarn run lint",
        &[
            ("package.json", utf8(FAILING_LINT)),
            (".yarnrc.yml", utf8("")),
        ],
    );
}

#[test]
fn an_edited_script_is_noticed_in_any_encoding() {
    for encode in [utf8, with_bom, utf16] {
        let project = repo_with_stand_ins("true");
        project.write(
            ".receipts.toml",
            "[check.lint]\nrun = 'npm run lint'\nexpect = ['exit']\n",
        );
        project.write("package.json", utf8(FAILING_LINT));
        commit_long_ago(&project);
        project.write("package.json", encode(&format!("{FAILING_LINT}\r\n")));
        judged(&project, "Lint passes.", "PROVEN", &[]);

        commit_long_ago(&project);
        project.write(
            "package.json",
            encode(&FAILING_LINT.replace("false", "true")),
        );
        judged(&project, "Lint passes.", "PARTIAL", &["check-changed"]);
    }
}

#[test]
fn a_skip_is_noticed_in_any_encoding() {
    for encode in [with_bom, utf16] {
        let project = World::new().project("first");
        project.write("Sum.cs", encode("[Test]\r\nvoid Adds() {}\r\n"));
        commit_long_ago(&project);
        project.write("Sum.cs", encode("[Test]\r\n[Ignore]\r\nvoid Adds() {}\r\n"));
        judged(&project, "All tests pass.", "PARTIAL", &["tests-weakened"]);
    }
}

/// What `claims` says of a passing check that runs `command` in `directory`, after the shell script
/// `edit`. The root, `pkg` and `other` each have a script, a makefile and a `package.json`.
fn reasons_after_edit(directory: &str, command: &str, edit: &str) -> String {
    let project = repo_with_stand_ins("echo 1..1; echo ok 1");
    for folder in [".", "pkg", "other"] {
        for script in ["t.sh", "my tests.sh"] {
            project.write_script(format!("{folder}/{script}"), "echo 1..1; echo ok 1");
        }
        project.write(format!("{folder}/Makefile"), "test:\n\tfalse\n");
        project.write(
            format!("{folder}/package.json"),
            r#"{"scripts": {"test": "false"}}"#,
        );
    }
    project.write("pkg/src/rules.mk", "test:\n\tfalse\n");
    project.write("other/GNUmakefile", "test:\n\tfalse\n");
    project.write("lower/makefile", "test:\n\tfalse\n");
    project.write(
        ".receipts.toml",
        format!("[check.test]\nrun = '''{command} '''\ndirectory = '{directory}'\n"),
    );
    commit_long_ago(&project);

    project.sh(&format!("{REWRITE}; {edit}")).ok();
    let report = project
        .receipt_with_input("claims --json", "All tests pass.")
        .json();
    format!("{} {}", report["verdict"], report["reasons"])
}

#[test]
fn an_edit_to_what_a_check_runs_is_found_from_its_directory() {
    for (directory, command, file) in [
        ("pkg", "sh t.sh", "pkg/t.sh"),
        ("pkg", "./t.sh", "pkg/t.sh"),
        ("pkg", "sh ../t.sh", "t.sh"),
        ("pkg", "sh ../other/./t.sh", "other/t.sh"),
        ("pkg", "sh 't.sh'", "pkg/t.sh"),
        ("pkg", "sh \"my tests.sh\"", "pkg/my tests.sh"),
        ("pkg", "sh my\\ tests.sh", "pkg/my tests.sh"),
        ("pkg", "sh \"$PWD/t.sh\"", "pkg/t.sh"),
        ("pkg", "true&&./t.sh;true", "pkg/t.sh"),
        ("pkg", "sh <t.sh 2>&1", "pkg/t.sh"),
        ("pkg", "sh -c 'sh t.sh'", "pkg/t.sh"),
        ("pkg", "# it's short\n./t.sh;true", "pkg/t.sh"),
        (".", "cd pkg && sh t.sh", "pkg/t.sh"),
        (".", "(cd pkg); sh t.sh", "t.sh"),
        (".", "cd pkg; cd -; sh t.sh", "t.sh"),
        (".", "{ cd pkg; sh t.sh; }", "pkg/t.sh"),
        ("pkg", "make test", "pkg/Makefile"),
        ("other", "make test", "other/GNUmakefile"),
        ("lower", "make test", "lower/makefile"),
        (".", "make -C pkg test", "pkg/Makefile"),
        (
            ".",
            "make --directory=pkg -f src/rules.mk test",
            "pkg/src/rules.mk",
        ),
        ("pkg", "npm test", "pkg/package.json"),
        ("pkg/src", "npm test", "pkg/package.json"),
        ("pkg", "npm --prefix=../other test", "other/package.json"),
        ("pkg", "pnpm --filter other test", "other/package.json"),
        (".", "pnpm -r test", "pkg/package.json"),
    ] {
        let reasons = reasons_after_edit(directory, command, &format!("rewrite '{file}'"));
        assert_has(
            &format!("`{command}` in {directory}: {reasons}"),
            &["PARTIAL", "check-changed", &format!(" {file}")],
        );
    }
}

#[test]
fn a_file_of_the_same_name_elsewhere_is_no_part_of_the_check() {
    for (directory, command, file) in [
        ("pkg", "sh t.sh", "t.sh"),
        ("pkg", "./t.sh", "other/t.sh"),
        ("pkg", "sh ../t.sh", "pkg/t.sh"),
        (".", "sh t.sh", "pkg/t.sh"),
        (".", "cd pkg && sh t.sh", "t.sh"),
        ("pkg", "make test", "Makefile"),
        ("other", "make test", "other/Makefile"),
        (".", "make -C pkg test", "Makefile"),
        ("pkg", "make -f src/rules.mk test", "pkg/Makefile"),
        ("pkg", "npm test", "package.json"),
        ("pkg", "npm test", "other/package.json"),
    ] {
        let reasons = reasons_after_edit(directory, command, &format!("rewrite '{file}'"));
        assert_eq!(
            reasons, r#""PROVEN" []"#,
            "`{command}` in {directory}, with {file} edited"
        );
    }
}

#[test]
fn a_manifest_that_takes_the_place_of_another_changes_the_check() {
    for (directory, command, edit) in [
        ("pkg", "make test", "echo test: > pkg/GNUmakefile"),
        ("other", "make test", "rm other/GNUmakefile"),
        ("pkg", "npm test", "rm pkg/package.json"),
        (
            "pkg/src",
            "npm test",
            "cp package.json pkg/src; rewrite pkg/src/package.json",
        ),
    ] {
        let reasons = reasons_after_edit(directory, command, edit);
        assert_has(&format!("{edit}: {reasons}"), &["PARTIAL", "check-changed"]);
    }
}
