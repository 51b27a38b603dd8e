//! uv, Poetry, tox and nox.

use super::{Files, Init, init, init_in, project, with_programs};

const TEST: (&str, &str) = ("tests/test_a.py", "def test_a(): pass\n");
const UV_LOCK: (&str, &str) = ("uv.lock", "[[package]]\nname = \"pytest\"\n");

fn with_tools(programs: &[&str], files: Files) -> Init {
    init_in(&with_programs(
        &project(&[&[TEST], files].concat()),
        programs,
    ))
}

#[test]
fn uv_installs_the_group_or_extra_that_the_tests_need() {
    for (pyproject, options) in [
        (
            "[dependency-groups]\ndev = ['ruff']\nqa = ['pytest>8']",
            " --group qa",
        ),
        (
            "[project.optional-dependencies]\ntesting = ['pytest']",
            " --extra testing",
        ),
        (
            "[project]\nname = 'a'\n[build-system]\nrequires = ['maturin']",
            " --reinstall-package a",
        ),
    ] {
        init(&[TEST, UV_LOCK, ("pyproject.toml", pyproject)])
            .has("run", &format!("uv run --frozen{options} python -m pytest"))
            .has("setup", &format!("uv sync --frozen{options}"));
    }
    init(&[TEST, ("uv.lock", "")]).has("run", "uv run --frozen --with pytest python -m pytest");
    init(&[
        TEST,
        UV_LOCK,
        (
            "pyproject.toml",
            "[project.optional-dependencies]\nyaml = []",
        ),
        (".github/workflows/ci.yml", "- run: uv sync --all-extras"),
    ])
    .has("setup", "uv sync --frozen --all-extras");
}

#[test]
fn uv_is_not_made_to_write_a_lock_file_that_counts() {
    let pyproject = (
        "pyproject.toml",
        "[tool.uv]\ndev-dependencies = [\"pytest\"]",
    );
    with_tools(&["uv"], &[pyproject]).has("run", "python3 -m pytest");
    with_tools(&["uv"], &[pyproject, (".gitignore", "uv.lock")])
        .has("run", "uv run python -m pytest");
}

#[test]
fn a_member_of_a_uv_workspace_is_tested_once() {
    let workspace = |settings: &str| {
        let pyproject = format!("[tool.uv.workspace]\nmembers = ['libs/*']\n{settings}");
        let member = [
            ("libs/b/pyproject.toml", "[project]"),
            ("libs/b/tests/test_b.py", TEST.1),
        ];
        init(&[
            TEST,
            UV_LOCK,
            ("pyproject.toml", &pyproject),
            member[0],
            member[1],
        ])
    };
    workspace("")
        .has_checks(&[("test", ""), ("test-libs-b", "libs/b")])
        .mentions("run", "--ignore=libs/b");
    workspace("[tool.pytest.ini_options]\ntestpaths = ['tests', 'libs/*/tests']")
        .has_checks(&[("test", "")]);
}

#[test]
fn poetry_installs_an_optional_group() {
    let pyproject =
        "[build-system]\n[tool.poetry.group.test]\noptional = true\ndependencies.pytest = '*'";
    init(&[
        TEST,
        ("poetry.lock", ""),
        ("pyproject.toml", pyproject),
        ("tox.ini", "[testenv]"),
    ])
    .has("run", "poetry run python -m pytest")
    .has("setup", "poetry install --no-interaction --with test")
    .reports("left_out", "tox");
}

#[test]
fn tox_runs_one_environment() {
    for (file, text, run) in [
        (
            "tox.ini",
            "[tox]\nenvlist = py3{9,10},lint\n[testenv]\ncommands = pytest",
            "tox -e py",
        ),
        (
            "tox.ini",
            "[testenv]\ncommands =\n  tests: pytest\n  mypy: mypy",
            "tox -e py-tests",
        ),
        (
            "tox.ini",
            "[testenv]\ncommands =\n  !cov: pytest",
            "tox -e py",
        ),
        (
            "setup.cfg",
            "[tox:tox]\n[testenv:unit]\ncommands = pytest",
            "tox -e unit",
        ),
        (
            "tox.toml",
            "[env_run_base]\ncommands = [['pytest']]",
            "tox -e py",
        ),
        (
            "pyproject.toml",
            "[tool.tox]\nlegacy_tox_ini = '''\n[testenv]\ncommands = pytest'''",
            "tox -e py",
        ),
        (
            "tox.ini",
            "[testenv]\ndeps = pytest\ncommands = flake8",
            "python3 -m pytest",
        ),
    ] {
        with_tools(&["tox"], &[(file, text)]).has("run", run);
    }
}

#[test]
fn tox_gives_way_to_pytest_where_only_that_is_installed() {
    let files = [("tox.ini", "[testenv]\ncommands = pytest")];
    with_tools(&["pytest"], &files)
        .has("run", "python3 -m pytest")
        .reports("left_out", "not installed");
    with_tools(&[], &files)
        .has("run", "tox -e py")
        .reports("advice", "`tox` is not on PATH");
}

#[test]
fn nox_runs_one_session() {
    let nox = |text| with_tools(&["nox"], &[("noxfile.py", text)]);
    nox("@nox.session(python='3.9')\ndef lint(s): pass\n@nox.session\ndef tests(s): pass")
        .has("run", "nox -s tests");
    nox("@session(\n  name='unit',\n  python=ALL,\n)\ndef run(s): pass")
        .mentions("run", "nox -s unit --force-python ");
    nox("@nox.session\ndef docs(s): pass").has("run", "python3 -m pytest");
}

#[test]
fn django_runs_its_own_tests() {
    init(&[
        ("manage.py", "import django"),
        ("requirements.txt", ""),
        ("polls/tests.py", ""),
    ])
    .has("run", "python3 manage.py test -v 2");
}

#[test]
fn pip_installs_what_another_tool_lists_for_the_tests() {
    for table in [
        "[tool.hatch.envs.test]\ndependencies",
        "[tool.pdm.dev-dependencies]\ntest",
    ] {
        let pyproject = format!("{table} = ['pytest-mock>=3', 'a @ {{root:uri}}']");
        init(&[TEST, ("pyproject.toml", &pyproject)])
            .has("setup", "python3 -m pip install -q 'pytest-mock>=3' pytest");
    }
}

#[test]
fn a_manager_that_lives_in_a_virtualenv_is_installed_in_a_fresh_checkout() {
    let place = with_programs(&project(&[TEST, UV_LOCK]), &["uv"]);
    place.write(place.home.join("pyvenv.cfg"), "");
    init_in(&place).mentions("setup", "pip install -q uv; uv sync --frozen");
}
