//! Projects below the root, task runners, history, and what `init` says.

use super::{init, init_in, project, with_programs};
use crate::support::helpers::agent::judged;

const PACKAGE: &str = r#"{"scripts": {"test": "node --test"}}"#;
const PYTEST: &str = "def test_a(): pass\n";
const HALVES: [(&str, &str); 3] = [
    ("backend/pyproject.toml", "[project]\nname = 'a'\n"),
    ("backend/tests/test_a.py", PYTEST),
    ("frontend/package.json", PACKAGE),
];
const BOTH: &[(&str, &str)] = &[("test-backend", "backend"), ("test-frontend", "frontend")];

#[test]
fn each_project_below_the_root_gets_a_check() {
    init(&HALVES).has_checks(BOTH);
    init(&[&HALVES[..], &[("pyproject.toml", "[tool.ruff]\n")]].concat()).has_checks(BOTH);
    init(&[("services/my api/package.json", PACKAGE)]).has_checks(&[("test", "services/my api")]);
    init(&[("go.mod", ""), ("web/package.json", PACKAGE)])
        .has_checks(&[("test", ""), ("test-web", "web")]);
}

#[test]
fn examples_fixtures_and_ignored_folders_get_none() {
    init(&[
        ("package.json", PACKAGE),
        (".gitignore", "copy/\n"),
        ("copy/package.json", PACKAGE),
        ("examples/a/package.json", PACKAGE),
        ("fixtures/package.json", PACKAGE),
        ("part/package.json", PACKAGE),
        ("server/package.json", PACKAGE),
        ("server/package-lock.json", "{}"),
    ])
    .has_checks(&[("test", ""), ("test-server", "server")])
    .reports("left_out", "examples/")
    .reports("left_out", "part/");
}

#[test]
fn a_makefile_counts_where_it_has_tests_of_its_own() {
    let with_makefile = |text| init(&[&HALVES[..], &[("Makefile", text)]].concat());
    with_makefile("test: back\nback:\n\tcd backend && pytest\n")
        .has_checks(BOTH)
        .reports("left_out", "`make test`");
    with_makefile("test:\n\t./run-c-tests\n").has_checks(&[&[("test", "")], BOTH].concat());
}

#[test]
fn a_recipe_that_calls_a_known_runner_must_report_tests() {
    for (file, text, expects) in [
        ("Makefile", "test:\n\tprove $(flags) t/\n", true),
        (
            "Makefile",
            "BATS ?= bats\r\ntest: unit\r\nunit:\r\n\t@$(BATS) \\\r\n\t\ttest\r\n",
            true,
        ),
        ("Makefile", "test:\n\t$(MAKE) unit\nunit: ; pytest\n", true),
        (
            "Makefile",
            "test:\n\t@echo 'run bats'\n\tcommand -v bats\n\t./t\nother:\n\tbats t\n",
            false,
        ),
        ("Makefile", "test:\n\tprove > log\n", false),
        (
            "justfile",
            "tool := 'bats'\n[private]\n@test *args: unit\nunit:\n  {{ tool }} t\n",
            true,
        ),
        (
            "justfile",
            "alias test := unit\nunit name='a:b':\n  bats t\n",
            true,
        ),
        (".justfile", "test:\n  ./t\n", false),
    ] {
        let init = init(&[(file, text)]);
        assert!(
            init.key("run").as_str().unwrap().ends_with(" test"),
            "{text}"
        );
        assert_eq!(init.key("expect").is_array(), expects, "{text}");
    }
}

#[test]
fn just_comes_before_make_and_make_before_a_plain_suite() {
    let files = [
        ("justfile", "test:\n  ./t\n"),
        ("Makefile", "test:\n"),
        ("test/a.bats", ""),
    ];
    init(&files)
        .has("run", "just test")
        .reports("left_out", "`make test`");
    init(&files[1..])
        .has("run", "make test")
        .reports("left_out", "bats");
    init(&files[2..]).has("run", "bats --tap --recursive test");
    init(&[
        ("justfile", "test name:\n  ./t\ncheck:\n  shellcheck *\n"),
        ("t/a.t", ""),
    ])
    .has("run", "prove -lrv t")
    .reports("left_out", "without arguments");
    init(&[("test/a.bats", ""), ("test/bats-assert/test/b.bats", "")])
        .has("run", "bats --tap test");
}

#[test]
fn a_version_from_tags_asks_for_history() {
    let test = ("tests/test_a.py", PYTEST);
    let java = ("src/test/java/ATest.java", "");
    let cases: [&[(&str, &str)]; 11] = [
        &[
            test,
            (
                "pyproject.toml",
                "[build-system]\nrequires = ['hatch-vcs']\n",
            ),
        ],
        &[test, ("pyproject.toml", "[tool.setuptools_scm]\n")],
        &[
            test,
            ("pyproject.toml", "[tool.pdm.version]\nsource = 'scm'\n"),
        ],
        &[
            test,
            ("pyproject.toml", "[tool.poetry-dynamic-versioning]\n"),
        ],
        &[test, ("setup.py", "import versioneer\n")],
        &[
            ("Cargo.toml", ""),
            ("build.rs", r#"Command::new("git").arg("describe")"#),
        ],
        &[(
            "Makefile",
            "V := $(shell git -C . describe --tags)\ntest:\n",
        )],
        &[(
            "CMakeLists.txt",
            "project(a)\ninclude(CTest)\nexecute_process(COMMAND ${GIT_EXECUTABLE} describe)",
        )],
        &[
            java,
            (
                "build.gradle",
                "plugins { id 'pl.allegro.tech.build.axion-release' }",
            ),
        ],
        &[
            java,
            ("pom.xml", "<project/>"),
            (".mvn/extensions.xml", "<a>jgitver</a>"),
        ],
        &[
            ("A.Tests.csproj", "<Project/>"),
            ("Directory.Build.props", "<a b='Nerdbank.GitVersioning'/>"),
        ],
    ];
    for files in cases {
        let place = project(files);
        let init = init_in(&place).reports("checks", "gets history");
        assert_eq!(init.key("history"), true, "{files:?}");
        assert_eq!(init.policy["version"], 2);
        place.receipt("init").ok().says("set up already");
    }

    let cases: [&[(&str, &str)]; 2] = [
        &[test, ("pyproject.toml", "# Once built with hatch-vcs.\n")],
        &[
            ("go.mod", ""),
            ("Makefile", "V := $(shell git describe)\ntest:\n"),
        ],
    ];
    for files in cases {
        let init = init(files);
        assert!(
            init.key("history").is_null() && init.policy["version"].is_null(),
            "{files:?}"
        );
    }
}

#[test]
fn init_says_why_what_it_left_out_and_what_is_missing() {
    let files = [("go.mod", ""), ("Makefile", "test:\n")];
    project(&files)
        .receipt("init")
        .ok()
        .says("Why `test` runs that:\n  go.mod is a Go module\nLeft out:\n  `make test`: ")
        .says("! `go` is not on PATH");
    let place = with_programs(&project(&files), &["go"]);
    place.receipt("init").ok().never_says("not on PATH");
}

#[test]
fn a_manifest_that_cannot_be_parsed_is_named() {
    for (file, text, cause) in [
        ("package.json", "{\n\"scripts\": {,}}", "line 2"),
        ("web/package.json", "", "line 1"),
        ("pyproject.toml", "\n[project", "line 2"),
        ("Cargo.toml", "a = ", "line 1"),
        ("composer.json", "[", "line 1"),
        ("pom.xml", "<project>", "never closed"),
        ("pnpm-workspace.yaml", "packages: ['a", "line 1"),
    ] {
        let place = project(&[
            ("package.json", "{}"),
            ("src/test/ATest.java", ""),
            (file, text),
        ]);
        init_in(&place)
            .reports("advice", &format!("{file} cannot be parsed"))
            .reports("advice", cause);
    }
}

#[test]
fn claims_runs_an_inferred_command_in_its_folder() {
    let place = with_programs(&project(&[("web/package.json", PACKAGE)]), &["npm"]);
    place.write_script(
        place.home.join("bin/npm"),
        "test -f package.json && echo 1..1 && echo ok 1",
    );
    place.commit("Start");
    judged(&place, "All tests pass.", "PROVEN", &[]);
}
