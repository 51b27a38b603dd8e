//! Recognises a virtualenv, and gives a fresh checkout one of its own.

use crate::model::receipt::{Definition, command_line};
use crate::sys::process::Launch;
use std::ffi::{OsStr, OsString};
use std::path::Path;

pub const MANIFESTS: &[&str] = &[
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "requirements-dev.txt",
];

pub fn is_virtualenv(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").exists()
}

/// Activates a virtualenv in `scratch` for the check's `setup` to fill, and gives the command that
/// makes it.
pub fn plan(definition: &Definition, launch: &mut Launch, scratch: &Path) -> Option<Vec<String>> {
    if !is_needed(definition, &launch.directory) {
        return None;
    }
    let python = launch
        .locate("python3")
        .or_else(|| launch.locate("python"))?;
    let folder = scratch.join("venv");

    let mut path = OsString::from(folder.join("bin"));
    path.push(":");
    if let Some(rest) = launch.variables.get(OsStr::new("PATH")) {
        path.push(rest);
    }
    launch.variables.insert("PATH".into(), path);
    launch
        .variables
        .insert("VIRTUAL_ENV".into(), folder.clone().into());

    let argv = [
        &python.to_string_lossy(),
        "-m",
        "venv",
        &folder.to_string_lossy(),
    ];
    Some(argv.map(str::to_owned).into())
}

fn is_needed(definition: &Definition, directory: &Path) -> bool {
    let setup = command_line(&definition.setup);
    // uv makes one in the checkout, and warns of any other.
    if setup.is_empty() || setup.starts_with("uv sync") {
        return false;
    }
    setup.contains("pip ")
        || setup.contains("pip3 ")
        || MANIFESTS.iter().any(|name| directory.join(name).exists())
}
