//! Asks pytest for a JUnit file, because its usual output does not name the tests that pass.

use crate::ecosystem::manifest;
use crate::model::receipt::Definition;
use crate::sys::process::Launch;
use std::ffi::{OsStr, OsString};
use std::path::Path;

pub const FILE_NAME: &str = "pytest.xml";

const OPTIONS_VARIABLE: &str = "PYTEST_ADDOPTS";
const SETTINGS: &[&str] = &[
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
];

pub fn request(definition: &Definition, launch: &mut Launch, folder: &Path) {
    // A path that the project chose must win.
    if definition.junit.is_some()
        || is_disabled(definition, launch)
        || is_configured(&launch.directory)
    {
        return;
    }

    let option = format!("--junitxml={}/{FILE_NAME}", folder.display());
    let mut options = OsString::from(format!("{} ", shell_words::quote(&option)));
    if let Some(theirs) = launch.variables.get(OsStr::new(OPTIONS_VARIABLE)) {
        options.push(theirs);
    }
    launch.variables.insert(OPTIONS_VARIABLE.into(), options);
}

/// Without its plugin, pytest would reject the option.
fn is_disabled(definition: &Definition, launch: &Launch) -> bool {
    const PLUGIN_OFF: &str = "no:junitxml";
    let options = launch.variables.get(OsStr::new(OPTIONS_VARIABLE));
    options.is_some_and(|options| options.to_string_lossy().contains(PLUGIN_OFF))
        || definition.command_line().contains(PLUGIN_OFF)
}

fn is_configured(directory: &Path) -> bool {
    SETTINGS
        .iter()
        .any(|name| manifest::mentions(&directory.join(name), &["junitxml", "junit-xml"]))
}
