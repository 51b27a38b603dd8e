//! `init`, `claims` and the search for weakened checks read a project's files in the same way.

use crate::support::helpers::agent::{assert_has, commit_long_ago, judged};
use crate::support::{Place, World};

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
