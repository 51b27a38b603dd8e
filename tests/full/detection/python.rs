//! uv, Poetry, tox and nox, which install from a folder of wheels.

use super::{assert_proven_until_broken, init, project};
use crate::support::{Place, TOOLS};

pub const BUILD_SYSTEM: &str =
    "[build-system]\nrequires = ['flit_core']\nbuild-backend = 'flit_core.buildapi'\n";
const TEST: &str =
    "import adder\ndef test_answer(): assert adder.answer() == open('answer.txt').read()\n";

pub fn metadata(name: &str) -> String {
    format!(
        "[project]\nname = '{name}'\nversion = '1'\ndescription = 'A'\nrequires-python = '>=3.11'\n"
    )
}

fn package(settings: &str) -> Place {
    let place = project(&[
        (
            "pyproject.toml",
            &format!("{BUILD_SYSTEM}{}{settings}", metadata("adder")),
        ),
        ("src/adder/__init__.py", "def answer(): return '42'\n"),
        ("tests/test_answer.py", TEST),
        (".gitignore", "__pycache__/\n.tox/\n.nox/\n"),
    ]);
    with_wheels(&place)
}

pub fn with_wheels(place: &Place) -> Place {
    let wheels = TOOLS.join("wheels");
    place
        .with_env("PIP_NO_INDEX", "1")
        .with_env("PIP_FIND_LINKS", &wheels)
        .with_env("UV_OFFLINE", "1")
        .with_env("UV_FIND_LINKS", &wheels)
}

/// One wheel is for Windows only, and is not in the folder.
pub const UV_SETTINGS: &str =
    "[tool.uv]\nno-index = true\nenvironments = [\"sys_platform != 'win32'\"]\n";

#[test]
fn uv_installs_a_group_or_an_extra() {
    for table in ["dependency-groups", "project.optional-dependencies"] {
        let place = package(&format!("[{table}]\ntest = ['pytest']\n{UV_SETTINGS}"));
        place.sh("uv sync").ok();
        assert_proven_until_broken(&place, "uv run --frozen", 1);
    }
}

#[test]
fn uv_tests_every_member_of_a_workspace() {
    let place = package(&format!(
        "[dependency-groups]\ndev = ['pytest']\n{UV_SETTINGS}workspace.members = ['libs/*']\n"
    ));
    place.write(
        "libs/other/pyproject.toml",
        format!("{BUILD_SYSTEM}{}", metadata("other")),
    );
    place.write("libs/other/src/other/__init__.py", "GOOD = True\n");
    place.write(
        "libs/other/tests/test_answer.py",
        "import other\ndef test_other(): assert other.GOOD\n",
    );
    place.sh("uv sync").ok();
    init(&place, "in libs/other/");
    place.receipt("run").ok();
    place.receipt("verify --local").ok();

    place.write("libs/other/src/other/__init__.py", "GOOD = False\n");
    place
        .receipt("run")
        .exits(1)
        .says("UNPROVEN  test-libs-other");
}

#[test]
fn poetry_installs_an_optional_group() {
    let wheels = TOOLS.join("wheels");
    let place = package("");
    let copy = format!(
        "cp '{}'/iniconfig* . && printf %s iniconfig*",
        wheels.display()
    );
    let wheel = place.sh(&copy).ok().stdout;
    let group = format!(
        "[tool.poetry.group.test]\noptional = true\ndependencies.iniconfig.path = '{wheel}'\n"
    );
    place.write("pyproject.toml", metadata("adder") + &group);
    place.write(
        "tests/test_answer.py",
        "import adder, iniconfig, unittest\nclass A(unittest.TestCase):\n  \
         def test_answer(self): assert adder.answer() == open('answer.txt').read()\n",
    );
    place.sh("poetry install --with test").ok();
    assert_proven_until_broken(&place, "poetry run python -m unittest", 1);
}

#[test]
fn tox_runs_one_environment_of_its_matrix() {
    let place = package("");
    place.write(
        "tox.ini",
        "[tox]\nenv_list = py27,py3,lint\n[testenv]\ndeps = pytest\ncommands = pytest\n\
         [testenv:lint]\ncommands = false\n",
    );
    assert_proven_until_broken(&place, "tox -e py", 1);
}

#[test]
fn nox_runs_one_session_with_the_interpreter_at_hand() {
    let place = package("");
    place.write(
        "noxfile.py",
        "import nox\n@nox.session\ndef lint(session): session.error()\n\
         @nox.session(python=['3.6', '3.7'])\ndef tests(session):\n  \
         session.install('.', 'pytest')\n  session.run('pytest')\n",
    );
    assert_proven_until_broken(&place, "nox -s tests", 1);
}
