//! Finds a Python project's test files, and tells from them and its settings which runner they need.

use super::pyproject;
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchains::python::virtualenv::MANIFESTS;
use crate::ecosystem::{folders, listing, manifest};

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
/// These count only beside a manifest, since any project may have a stray script of such a name.
const DEEP_PATTERNS: &[&str] = &["**/test_*.py", "**/*_test.py", "**/tests.py"];
/// Only pytest reads these.
const PYTEST_FILES: &[&str] = &[
    "pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "conftest.py",
    "tests/conftest.py",
];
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
    /// From the project.
    path: String,
    text: String,
}

pub struct Suite {
    /// What follows `python`.
    pub arguments: String,
    pub needs_pytest: bool,
    pub why: String,
}

impl Suite {
    /// Passes over the tests in the folders `apart`.
    pub fn find(project: &Project, apart: &[&str]) -> Option<Self> {
        let files = first_test_files(project, apart);
        let first = files.first()?;
        let suite = |arguments: &str, why: String| Self {
            arguments: arguments.to_owned(),
            needs_pytest: arguments == "-m pytest",
            why,
        };

        Some(if let Some(settings) = pytest_settings(project) {
            suite("-m pytest", format!("{settings} shows that it uses pytest"))
        } else if project.ships("manage.py") && project.mentions("manage.py", "django") {
            suite("manage.py test -v 2", "it is a Django site".to_owned())
        } else if let Some(file) = files.iter().find(|file| needs_pytest(project, file)) {
            suite("-m pytest", format!("{} needs pytest", file.path))
        } else {
            let why = format!("{} needs no more than unittest", first.path);
            suite(&unittest_arguments(project, first), why)
        })
    }

    /// What has to be installed to run it.
    pub fn packages(&self) -> &'static [&'static str] {
        if self.needs_pytest { &["pytest"] } else { &[] }
    }
}

fn first_test_files(project: &Project, apart: &[&str]) -> Vec<TestFile> {
    let has_manifest = |folder: &Project| folder.first_shipped(MANIFESTS).is_some();
    let is_package = is_python_project(project);
    let belongs = |path: &&str| {
        // Below a root that is no Python project, such a folder is detected by itself.
        let is_in_other_project = path.split_once('/').is_some_and(|(top, _)| {
            !is_package && !folders::is_auxiliary(top) && has_manifest(&project.folder(top))
        });
        !is_in_other_project
            && (is_package || !folders::starts_with_samples(folders::parent(path)))
            && !apart.iter().any(|folder| folders::contains(folder, path))
    };
    let sources = project.own_files().filter(|path| path.ends_with(".py"));
    let sources: Vec<&str> = sources.filter(belongs).collect();

    let mut paths = matching(&sources, TEST_FILE_PATTERNS);
    if paths.is_empty() && is_package {
        paths = matching(&sources, DEEP_PATTERNS);
    }
    let read = |path: &str| {
        let text = project.read(path)?;
        let path = path.to_owned();
        Some(TestFile { path, text })
    };
    paths.into_iter().filter_map(read).collect()
}

/// A `pyproject.toml` may hold no more than a linter's settings for the projects below it.
fn is_python_project(project: &Project) -> bool {
    let signs = [
        "[project]",
        "[build-system]",
        "[tool.poetry",
        "[tool.uv",
        "pytest",
    ];
    MANIFESTS.iter().any(|name| match *name {
        pyproject::FILE_NAME => manifest::mentions(&project.on_disk(name), &signs),
        _ => project.ships(name),
    })
}

/// The first few, in the order of `patterns`.
fn matching<'p>(paths: &[&'p str], patterns: &[&str]) -> Vec<&'p str> {
    let matches = patterns.iter().flat_map(|pattern| {
        let paths = paths.iter().copied();
        paths.filter(move |path| folders::matches_any(&[pattern], path))
    });
    matches.take(MAX_TEST_FILES).collect()
}

fn pytest_settings(project: &Project) -> Option<&'static str> {
    let mut settings = SETTINGS.iter().copied();
    project
        .first_shipped(PYTEST_FILES)
        .or_else(|| settings.find(|name| project.mentions(name, "pytest")))
}

fn needs_pytest(project: &Project, file: &TestFile) -> bool {
    let TestFile { path, text } = file;
    let has_plain_functions =
        text.starts_with("def test") || (text.contains("\ndef test") && !text.contains("unittest"));
    // unittest would silently pass over a folder of tests that is not a package.
    let is_out_of_reach = path.matches('/').count() > 1
        && !project.on_disk(path).with_file_name("__init__.py").exists();
    // It would pass over `a_test.py` too.
    let has_other_name = !folders::file_name(path).starts_with("test");
    text.contains("pytest") || has_plain_functions || is_out_of_reach || has_other_name
}

fn unittest_arguments(project: &Project, test_file: &TestFile) -> String {
    const DISCOVER: &str = "-m unittest discover -v";
    match test_file.path.split_once('/') {
        Some((folder, _)) if !project.ships(&format!("{folder}/__init__.py")) => {
            format!("{DISCOVER} -s {folder}")
        }
        _ => DISCOVER.to_owned(),
    }
}

/// With this variable the tree's own code is what gets tested, whatever copy is installed.
pub fn source_path(project: &Project) -> Vec<&'static str> {
    let in_src = listing::entries(&project.on_disk("src"));
    let has_package = in_src.iter().any(|path| path.join("__init__.py").exists());
    Vec::from_iter(has_package.then_some("PYTHONPATH=src"))
}
