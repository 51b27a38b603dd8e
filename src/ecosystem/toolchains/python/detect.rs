//! Works out how a Python project is tested, from its test files and its settings.

use super::pip;
use super::virtualenv::is_virtualenv;
use crate::ecosystem::detected::Detected;
use crate::ecosystem::listing;
use crate::ecosystem::project::Project;

const MAX_TEST_FILES: usize = 20;
const TEST_FILE_PATTERNS: &[&str] = &[
    "tests/**/test*.py",
    "test/**/test*.py",
    "testing/**/test*.py",
    "test*.py",
    "*_test.py",
    "tests/**/*_test.py",
    "*/tests/test*.py",
    "src/*/tests/test*.py",
];
/// Only pytest reads these.
const PYTEST_FILES: &[&str] = &["pytest.ini", "conftest.py", "tests/conftest.py"];
/// These name pytest if the project uses it.
const SETTINGS: &[&str] = &[
    "pyproject.toml",
    "setup.cfg",
    "setup.py",
    "tox.ini",
    "requirements.txt",
    "requirements-dev.txt",
];

struct TestFile {
    /// From the root.
    path: String,
    text: String,
}

pub fn tests(project: &Project) -> Option<Detected> {
    let test_files = first_test_files(project);
    let first = test_files.first()?;

    let runner;
    let setup;
    if is_pytest_configured(project) || test_files.iter().any(|file| needs_pytest(project, file)) {
        runner = "python3 -m pytest".to_owned();
        setup = pip::install_command(project, &["pytest"]);
    } else {
        runner = unittest_command(project, first);
        setup = pip::install_command(project, &[]);
    }

    Some(Detected {
        kind: "Python",
        run: in_virtualenv(project, runner),
        setup,
        env: variables(project),
        tools: vec!["python3 --version"],
        reports_tests: true,
        ..Detected::default()
    })
}

fn first_test_files(project: &Project) -> Vec<TestFile> {
    let paths = TEST_FILE_PATTERNS
        .iter()
        .flat_map(|pattern| listing::matching(project.root, pattern));
    let mut files = Vec::new();
    for path in paths.take(MAX_TEST_FILES) {
        let path = path.strip_prefix(project.root).unwrap_or(&path);
        let path = path.to_string_lossy().into_owned();
        if project.ships(&path)
            && let Some(text) = project.read(&path)
        {
            files.push(TestFile { path, text });
        }
    }
    files
}

fn is_pytest_configured(project: &Project) -> bool {
    PYTEST_FILES.iter().any(|name| project.ships(name))
        || SETTINGS.iter().any(|name| project.mentions(name, "pytest"))
}

fn needs_pytest(project: &Project, file: &TestFile) -> bool {
    let TestFile { path, text } = file;
    let has_plain_functions =
        text.starts_with("def test") || (text.contains("\ndef test") && !text.contains("unittest"));
    // unittest would silently pass over a folder of tests that is not a package.
    let is_out_of_reach = path.matches('/').count() > 1
        && !project
            .root
            .join(path)
            .with_file_name("__init__.py")
            .exists();
    text.contains("pytest") || has_plain_functions || is_out_of_reach
}

fn unittest_command(project: &Project, test_file: &TestFile) -> String {
    const DISCOVER: &str = "python3 -m unittest discover -v";
    match test_file.path.split_once('/') {
        Some((folder, _)) if !project.ships(&format!("{folder}/__init__.py")) => {
            format!("{DISCOVER} -s {folder}")
        }
        _ => DISCOVER.to_owned(),
    }
}

/// A fresh checkout has no such folder, and finds the virtualenv that is made for it instead.
fn in_virtualenv(project: &Project, command: String) -> String {
    let folder = [".venv", "venv"]
        .into_iter()
        .find(|folder| is_virtualenv(&project.root.join(folder)));
    match folder {
        Some(folder) => format!("PATH=\"$PWD/{folder}/bin:$PATH\" {command}"),
        None => command,
    }
}

fn variables(project: &Project) -> Vec<&'static str> {
    let mut variables = Vec::new();
    let in_src = listing::entries(&project.root.join("src"));
    if in_src.iter().any(|path| path.join("__init__.py").exists()) {
        // The tree's own code is what gets tested, whatever copy is installed.
        variables.push("PYTHONPATH=src");
    }
    if !project.is_ignored("__pycache__/a.pyc") {
        variables.push("PYTHONDONTWRITEBYTECODE=1");
    }
    variables
}
