//! Asks pytest for a JUnit file, because its usual output does not name the tests that pass.
//!
//! The request goes through a variable, which every pytest under the command inherits. So it is
//! left out wherever the project could notice it, and the console's counts then serve.

use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::manifest;
use crate::sys::process::Launch;
use std::ffi::OsStr;
use std::path::Path;

pub const FILE_NAME: &str = "pytest.xml";
pub const OPTIONS_VARIABLE: &str = "PYTEST_ADDOPTS";
pub const SETTINGS: &[&str] = &[
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
];

/// In pytest's default form of the file, `record_property` warns, and warnings can be errors.
const FAMILY_OPTION: &str = "-o junit_family=xunit1";

/// With these a project asks for a report of its own, switches the plugin off, or relies on the
/// variable.
const CONFLICTS: &[&str] = &["junitxml", "junit-xml", OPTIONS_VARIABLE];

/// With these a test starts another pytest, whose output the request would change, or looks at
/// the report's settings.
const TEST_CONFLICTS: &[&str] = &[
    "\"pytest\"",
    "'pytest'",
    "-m pytest",
    "pytest.main(",
    "xmlpath",
];

/// Besides Python, the kinds of file that can give pytest its options.
const OPTION_FILE_EXTENSIONS: &[&str] = &["ini", "toml", "cfg", "sh", "mk"];

pub fn request(run: &CheckRun, launch: &mut Launch, folder: &Path) {
    let theirs = launch.variable(OPTIONS_VARIABLE).into_owned();
    if run.definition.junit.is_some()
        || conflicts(&theirs)
        || !may_run_pytest(run)
        || could_notice(run)
    {
        return;
    }

    let report = format!("--junitxml={}/{FILE_NAME}", folder.display());
    let options = format!("{} {FAMILY_OPTION} {theirs}", shell_words::quote(&report));
    launch
        .variables
        .insert(OPTIONS_VARIABLE.into(), options.into());
}

fn conflicts(text: &str) -> bool {
    CONFLICTS.iter().any(|word| text.contains(word))
}

fn may_run_pytest(run: &CheckRun) -> bool {
    let mut words = run.words();
    words.any(|word| word.contains("pytest")) || run.is_below_any(SETTINGS)
}

fn could_notice(run: &CheckRun) -> bool {
    let mut words = run.words();
    // Settings count even if they are ignored, or above the tree.
    let mut settings = run
        .directory
        .ancestors()
        .flat_map(|folder| SETTINGS.iter().map(|name| folder.join(name)));

    words.any(conflicts)
        || settings.any(|path| manifest::mentions(&path, CONFLICTS))
        || run.files().iter().any(|path| file_could_notice(run, path))
}

fn file_could_notice(run: &CheckRun, path: &Path) -> bool {
    let extension = path.extension().and_then(OsStr::to_str).unwrap_or_default();
    if extension == "py" && path.to_string_lossy().contains("test") {
        return manifest::mentions(&run.root.join(path), &[CONFLICTS, TEST_CONFLICTS].concat());
    }
    let holds_options = OPTION_FILE_EXTENSIONS.contains(&extension) || path.ends_with("noxfile.py");
    holds_options && manifest::mentions(&run.root.join(path), CONFLICTS)
}
