//! Python, with pip, uv, Poetry, tox, nox, pytest and unittest.

mod bytecode;
mod copied_packages;
mod detect;
mod early_exit;
mod environments;
mod imports;
mod old_extension;
mod pytest_report;
mod selection;
mod signs;
mod single_tests;
mod virtualenv;

use crate::ecosystem::check_run::{CheckRun, FinishedRun};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::output::{Cache, Console, Reader, Sign, runners};
use crate::ecosystem::package_graph::PackageGraph;
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{
    ChosenTests, FilterOptions, FilterVariable, Names, ReportFile, ReportHint, StopRule, Toolchain,
};
use crate::ecosystem::topic::Topic;
use crate::model::build_unit::BuildUnit;
use crate::model::error::Result;
use crate::model::receipt::{Definition, Ending, Tests};
use crate::sys::git::{Repo, TreeEntry};
use crate::sys::process::Launch;
use std::path::Path;

pub struct Python;

impl Toolchain for Python {
    fn detect_tests(&self, project: &Project) -> Vec<Detected> {
        detect::tests(project)
    }

    fn install_files(&self) -> Names {
        &[
            "pyproject.toml",
            "setup.py",
            "setup.cfg",
            "requirements*",
            "constraints*",
            "uv.lock",
            "poetry.lock",
            "Pipfile*",
        ]
    }

    fn build_units(&self, repo: &Repo, files: &[TreeEntry]) -> Result<Vec<BuildUnit>> {
        copied_packages::build_units(repo, files)
    }

    fn detect_packages(&self, project: &Project) -> Option<PackageGraph> {
        detect::uv_packages::graph(project)
    }

    fn manifests(&self) -> Names {
        virtualenv::MANIFESTS
    }

    fn topic_words(&self, topic: Topic) -> Names {
        match topic {
            Topic::Tests => &["pytest", "unittest"],
            Topic::Lint => &["flake8", "pylint"],
            Topic::Types => &["mypy", "pyright"],
            Topic::Build => &[],
        }
    }

    fn kept_variables(&self) -> Names {
        &[
            "PYENV_ROOT",
            "PYENV_VERSION",
            "PIP_INDEX_URL",
            "PIP_CERT",
            "PIP_EXTRA_INDEX_URL",
            "PIP_FIND_LINKS",
            "PIP_NO_INDEX",
            "PIP_TRUSTED_HOST",
            "PIP_CONFIG_FILE",
            "UV_INDEX_URL",
            "UV_DEFAULT_INDEX",
            "UV_NATIVE_TLS",
            "UV_SYSTEM_CERTS",
            "UV_INDEX",
            "UV_EXTRA_INDEX_URL",
            "UV_FIND_LINKS",
            "UV_INSECURE_HOST",
            "UV_OFFLINE",
            "UV_CACHE_DIR",
            "UV_CONFIG_FILE",
            "UV_PYTHON_INSTALL_DIR",
            "UV_PYTHON_INSTALL_MIRROR",
            "POETRY_HOME",
            "POETRY_CACHE_DIR",
            "POETRY_CONFIG_DIR",
            "REQUESTS_CA_BUNDLE",
        ]
    }

    fn incidental_variables(&self) -> Names {
        &["VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT"]
    }

    fn is_environment(&self, folder: &Path) -> bool {
        virtualenv::is_virtualenv(folder)
    }

    fn plan_environment(
        &self,
        definition: &Definition,
        launch: &mut Launch,
        scratch: &Path,
    ) -> Option<Vec<String>> {
        virtualenv::plan(definition, launch, scratch)
    }

    fn stopped_at_failure(
        &self,
        run: &FinishedRun,
        _console: &Console,
        tests: &Tests,
    ) -> Option<String> {
        // Failed tests give 1, and the other codes are for trouble beside them.
        match run.ending {
            Ending::Exited(code @ 2..) if tests.runner == runners::PYTEST.runner => {
                Some(format!("exit {code} says that more went wrong than tests"))
            }
            _ => None,
        }
    }

    fn stop_rules(&self) -> &'static [StopRule] {
        &[
            StopRule::Line {
                pattern: r"! (?:stopping after|xdist.*stopping after) \d+ failure",
                why: "pytest stops at a failure; take out -x or --maxfail",
            },
            StopRule::Line {
                pattern: r"_ ERROR at teardown of ",
                why: "a fixture failed in its teardown, which pytest puts on whichever test came last",
            },
            StopRule::Command {
                words: &["unittest", "-f"],
                why: "`-f` stops the tests at a failure; take it out",
            },
            StopRule::Command {
                words: &["tox"],
                why: "tox stops at a command that fails; have the check start the test runner itself",
            },
            StopRule::Command {
                words: &["nox"],
                why: "nox stops at a command that fails; have the check start the test runner itself",
            },
        ]
    }

    fn readers(&self) -> &'static [Reader] {
        &[runners::PYTEST, runners::UNITTEST]
    }

    fn report_files(&self) -> &'static [ReportFile] {
        &[ReportFile {
            runner: runners::PYTEST.runner,
            name: pytest_report::FILE_NAME,
        }]
    }

    fn says_tool_is_missing(&self, line: &str) -> bool {
        line.ends_with(": No module named pytest")
    }

    fn build_output(&self) -> Names {
        // setuptools-scm, hatch-vcs and their like write the version into the package.
        &["_version.py", "version.py", "__version__.py"]
    }

    fn products(&self) -> Names {
        &[
            ".venv/",
            "venv/",
            "__pycache__/",
            ".pytest_cache/",
            ".mypy_cache/",
            ".tox/",
            ".nox/",
            "htmlcov/",
            ".hypothesis/",
            "*.egg-info/",
            ".coverage",
        ]
    }

    fn lock_files(&self) -> Names {
        &["uv.lock", "poetry.lock", "Pipfile.lock"]
    }

    fn dependency_folders(&self) -> Names {
        &[".venv/", "venv/"]
    }

    fn foreign_imports(&self, run: &FinishedRun) -> Vec<String> {
        imports::foreign(run)
    }

    fn test_files(&self) -> Names {
        &[
            "test_*.py",
            "*_test.py",
            "tests.py",
            "conftest.py",
            "/testing/",
            "pytest.ini",
            "*.ambr",
        ]
    }

    fn source_extensions(&self) -> Names {
        &["py"]
    }

    fn test_patterns(&self) -> Names {
        &[r"(?:async )?def test"]
    }

    fn skip_patterns(&self) -> Names {
        &[
            r"\bpytest\.(?:mark\.)?(?:skip|xfail)\w*",
            r"@unittest\.(?:skip\w*|expectedFailure)",
            r"\.skipTest\(",
        ]
    }

    fn settings_files(&self, topic: Topic) -> Names {
        match topic {
            Topic::Tests => &["pytest.ini", "tox.ini", "conftest.py"],
            Topic::Lint => &[".flake8"],
            Topic::Types => &["mypy.ini", "pyrightconfig.json"],
            Topic::Build => &[],
        }
    }

    fn signs(&self) -> &'static [Sign] {
        signs::SIGNS
    }

    fn report_hints(&self) -> &'static [ReportHint] {
        signs::HINTS
    }

    fn headerless_runners(&self) -> Names {
        &[runners::UNITTEST.runner]
    }

    fn early_exit(&self, run: &FinishedRun, tests: &Tests) -> Option<String> {
        early_exit::find(run.check, tests)
    }

    fn filter_variables(&self) -> &'static [FilterVariable] {
        selection::VARIABLES
    }

    fn filter_options(&self) -> &'static [FilterOptions] {
        selection::OPTIONS
    }

    fn request_reports(&self, run: &CheckRun, launch: &mut Launch, folder: &Path) {
        pytest_report::request(run, launch, folder);
        environments::show_parallel_output(run, launch);
    }

    fn filtering_state(&self, run: &CheckRun, _launch: &Launch) -> Vec<String> {
        selection::by_cache(run)
    }

    fn filtering_settings(&self, run: &FinishedRun, tests: &Tests) -> Vec<String> {
        selection::by_settings(run, tests)
    }

    fn avoid_doubtful_caches(&self, run: &CheckRun, _launch: &mut Launch) {
        bytecode::discard_doubtful(run);
    }

    fn used_cache(&self, run: &FinishedRun) -> Option<Cache> {
        environments::reused_installation(run).or_else(|| old_extension::find(run))
    }

    fn run_only(&self, chosen: &ChosenTests, launch: &mut Launch) -> Option<Vec<String>> {
        single_tests::command(chosen, launch)
    }

    fn failure_records(&self) -> Names {
        &[".hypothesis", ".pytest_cache"]
    }
}
