//! Works out the pip command that installs what a project's tests need.

use super::pyproject::{Pyproject, TEST_GROUPS};
use crate::ecosystem::project::Project;

pub const INSTALL: &str = "python3 -m pip install -q";

/// Installs the project, its requirements and `packages`. Nothing if there is nothing to install.
pub fn install_command(
    project: &Project,
    pyproject: &Pyproject,
    packages: &[&str],
) -> Option<String> {
    let mut wanted = Vec::new();
    if project.ships("setup.py") || pyproject.is_package() {
        match pyproject.test_extra().or_else(|| older_test_extra(project)) {
            Some(extra) => wanted.push(format!("-e '.[{extra}]'")),
            None => wanted.push("-e .".to_owned()),
        }
    }
    let group = pyproject.test_group();
    if let Some(group) = group {
        wanted.push(format!("--group {group}"));
    }
    if project.ships("requirements.txt") {
        wanted.push("-r requirements.txt".to_owned());
    }
    if let Some(file) = test_requirements(project) {
        wanted.push(format!("-r {file}"));
    }
    for package in pyproject.test_packages_of_tools() {
        wanted.push(shell_words::quote(package).into_owned());
    }
    wanted.extend(packages.iter().map(|name| (*name).to_owned()));

    if wanted.is_empty() {
        return None;
    }
    let command = format!("{INSTALL} {}", wanted.join(" "));
    if group.is_some() {
        // Dependency groups need pip 25.1.
        return Some(format!("{INSTALL} -U pip && {command}"));
    }
    Some(command)
}

/// An extra in `setup.cfg` or `setup.py`. A wrong guess costs only a warning from pip.
fn older_test_extra(project: &Project) -> Option<&'static str> {
    let text = ["setup.cfg", "setup.py"].map(|file| project.read(file).unwrap_or_default());
    let text = text.join("\n");
    let (_, extras) = text.split_once("extras_require")?;
    TEST_GROUPS.into_iter().find(|name| {
        let forms = [
            format!("\n{name} ="),
            format!("\"{name}\":"),
            format!("'{name}':"),
        ];
        forms.iter().any(|form| extras.contains(form))
    })
}

fn test_requirements(project: &Project) -> Option<String> {
    let mut files = TEST_GROUPS.iter().flat_map(|name| {
        [
            format!("requirements/{name}.txt"),
            format!("requirements-{name}.txt"),
            format!("requirements_{name}.txt"),
            format!("{name}-requirements.txt"),
            format!("{name}_requirements.txt"),
            format!("{name}/requirements.txt"),
        ]
    });
    files.find(|file| project.ships(file))
}
