//! Works out the pip command that installs what a project's tests need.

use crate::ecosystem::manifest;
use crate::ecosystem::project::Project;
use toml::Value;

const INSTALL: &str = "python3 -m pip install -q";
/// The usual names of the dependencies for tests, the likeliest first.
const TEST_GROUPS: [&str; 4] = ["test", "tests", "testing", "dev"];

/// Installs the project, its requirements and `packages`. Nothing if there is nothing to install.
pub fn install_command(project: &Project, packages: &[&str]) -> Option<String> {
    let manifest = manifest::parse_toml(&project.read("pyproject.toml").unwrap_or_default());
    let metadata = manifest.get("project");
    let mut wanted = Vec::new();

    if project.ships("setup.py") || metadata.is_some() || manifest.contains_key("build-system") {
        let extras = metadata.and_then(|metadata| metadata.get("optional-dependencies"));
        match extras.and_then(test_group) {
            Some(extra) => wanted.push(format!("-e '.[{extra}]'")),
            None => wanted.push("-e .".to_owned()),
        }
    }
    let group = manifest.get("dependency-groups").and_then(test_group);
    if let Some(group) = group {
        wanted.push(format!("--group {group}"));
    }
    if project.ships("requirements.txt") {
        wanted.push("-r requirements.txt".to_owned());
    }
    if let Some(file) = test_requirements(project) {
        wanted.push(format!("-r {file}"));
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

fn test_group(table: &Value) -> Option<&'static str> {
    TEST_GROUPS
        .into_iter()
        .find(|name| table.get(name).is_some())
}

fn test_requirements(project: &Project) -> Option<String> {
    let mut files = TEST_GROUPS.iter().flat_map(|name| {
        [
            format!("requirements/{name}.txt"),
            format!("requirements-{name}.txt"),
            format!("{name}-requirements.txt"),
            format!("{name}/requirements.txt"),
        ]
    });
    files.find(|file| project.ships(file))
}
