//! The members of a uv workspace, and the dependencies between them.

use super::pyproject::{self, Pyproject};
use super::suite::Suite;
use super::uv::{self, Environment, LOCK_FILE};
use crate::ecosystem::detected::Detected;
use crate::ecosystem::package_graph::{NO_TESTS, Package, PackageGraph};
use crate::ecosystem::project::Project;
use crate::ecosystem::{folders, manifest};
use serde_json::Value;
use shell_words::quote;
use std::collections::BTreeMap;

const SETTINGS: &[&str] = &[
    ".python-version",
    "uv.toml",
    "conftest.py",
    "pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "setup.cfg",
    "tox.ini",
    ".coveragerc",
];

struct Workspace<'p, 'r> {
    project: &'p Project<'r>,
    root: &'p Pyproject,
    /// From `project`.
    members: Vec<&'p str>,
    /// The folder of each member, from the repository's root, by its normalised name.
    by_name: BTreeMap<String, String>,
    lock: Value,
}

pub fn graph(project: &Project) -> Option<PackageGraph> {
    let root = Pyproject::of(project);
    let members = uv::members(project, &root);
    if members.is_empty() || !uv::manages(project, &root) {
        return None;
    }
    let mut waiting: Vec<String> = members
        .iter()
        .map(|it| project.path_from_root(it))
        .collect();
    waiting.push(project.directory.clone());
    let top = project.root();
    let named = |folder: &String| {
        let name = normalised(Pyproject::of(&top.folder(folder)).name()?);
        Some((name, folder.clone()))
    };
    let workspace = Workspace {
        project,
        root: &root,
        by_name: waiting.iter().filter_map(named).collect(),
        lock: project.parse(LOCK_FILE, manifest::toml).unwrap_or_default(),
        members,
    };

    let mut packages: Vec<Package> = Vec::new();
    while let Some(folder) = waiting.pop() {
        if packages.iter().all(|it| it.folder != folder) && top.holds_folder(&folder) {
            let package = workspace.package(&top.folder(&folder));
            waiting.extend(package.dependencies.iter().cloned());
            waiting.extend(package.dev_dependencies.iter().cloned());
            packages.push(package);
        }
    }
    // A root with neither a name nor tests only holds the settings.
    packages
        .retain(|it| it.folder != project.directory || root.name().is_some() || it.tests.is_ok());
    packages.sort_by(|left, right| left.folder.cmp(&right.folder));
    Some(PackageGraph {
        packages,
        manifests: vec![project.path_from_root(pyproject::FILE_NAME)],
        settings: SETTINGS,
        shared: vec![project.path_from_root(LOCK_FILE)],
    })
}

impl Workspace<'_, '_> {
    fn package(&self, place: &Project) -> Package {
        let folder = &place.directory;
        let own = Pyproject::of(place);
        let is_root = *folder == self.project.directory;

        let mut requirements = own.requirements();
        requirements.extend(
            own.name()
                .map(|it| self.locked_requirements(it))
                .unwrap_or_default(),
        );
        let mut dev_dependencies = self.locate(folder, &own, own.dev_requirements());
        if self.takes_all_members(folder) {
            dev_dependencies.extend(self.by_name.values().cloned());
        } else {
            // The root's group for tests is installed for every member.
            let shared = self.shared_group().map(|it| self.root.group(it));
            let start = &self.project.directory;
            dev_dependencies.extend(self.locate(start, self.root, shared.unwrap_or_default()));
        }

        let member = self
            .members
            .iter()
            .find(|it| self.project.path_from_root(it) == *folder);
        let tests = match member {
            Some(member) if folders::starts_with_samples(member) => {
                Err("by its folder, it is no part of the product")
            }
            Some(member) => self.tests(member, &own).ok_or(NO_TESTS),
            None if is_root => self.tests("", &own).ok_or(NO_TESTS),
            None => Err("it is no member of the workspace"),
        };
        let unnamed = if is_root { "root" } else { folder };
        let named_paths = own.described_by().into_iter();
        Package {
            name: own.name().unwrap_or(unnamed).to_owned(),
            folder: folder.clone(),
            dependencies: self.locate(folder, &own, requirements),
            dev_dependencies,
            named_paths: named_paths
                .filter_map(|it| folders::resolve(folder, it))
                .collect(),
            history: super::version_from_tags(place),
            tests,
        }
    }

    /// Only the lock file has the dependencies that a build backend works out.
    fn locked_requirements(&self, name: &str) -> Vec<&str> {
        let name = normalised(name);
        let locked = self.lock["package"].as_array().into_iter().flatten();
        let own = locked.filter(|it| it["name"] == name);
        let required = own
            .flat_map(|it| it["metadata"]["requires-dist"].as_array())
            .flatten();
        required.filter_map(|it| it["name"].as_str()).collect()
    }

    /// The tests of a root that is never built are there for the members.
    fn takes_all_members(&self, folder: &str) -> bool {
        folder == self.project.directory && !self.root.is_built()
    }

    /// The folders of those `requirements` that are in this repository.
    fn locate(&self, folder: &str, own: &Pyproject, requirements: Vec<&str>) -> Vec<String> {
        let mut found = Vec::new();
        for name in requirements.into_iter().map(normalised) {
            found.extend(self.by_name.get(&name).cloned());
            for (start, pyproject) in [(folder, own), (&self.project.directory, self.root)] {
                let paths = source_paths(&pyproject.tool("uv")["sources"], &name);
                found.extend(paths.filter_map(|path| folders::resolve(start, path)));
            }
        }
        found
    }

    /// The root's group with the tools for tests, which members mostly do not list again.
    fn shared_group(&self) -> Option<&str> {
        let has_old_list = !self.root.tool("uv")["dev-dependencies"].is_null();
        self.root.test_group().or(has_old_list.then_some("dev"))
    }

    /// `--package` leaves the root's groups out, so they take a command of their own.
    fn after_shared_group(&self, directory: &str, setup: String) -> String {
        let Some(group) = self.shared_group() else {
            return setup;
        };
        let mut command = format!("uv sync --only-group {}", quote(group));
        if self.project.ships(LOCK_FILE) {
            command += " --frozen";
        }
        if !directory.is_empty() {
            let steps = vec![".."; directory.split('/').count()];
            command += &format!(" --project {}", steps.join("/"));
        }
        format!("{command} && {setup} --inexact")
    }

    fn tests(&self, member: &str, own: &Pyproject) -> Option<Detected> {
        let nested: Vec<&str> = self
            .members
            .iter()
            .filter(|it| **it != member && folders::contains(member, it))
            .map(|it| it[member.len()..].trim_start_matches('/'))
            .collect();
        let place = self.project.folder(member);
        let mut suite = Suite::find(&place, &nested)?;

        let from_root = suite.needs_pytest && uv::is_tested_from_root(self.root, member);
        let (directory, path) = if from_root {
            ("", member)
        } else {
            (member, "")
        };
        if !path.is_empty() {
            suite.arguments += &format!(" {}", quote(path));
        }
        if suite.needs_pytest {
            for folder in nested {
                suite.arguments += &format!(" --ignore={}", quote(&folders::join(path, folder)));
            }
        }

        let name = own
            .name()
            .filter(|_| !self.takes_all_members(&place.directory));
        let environment = match name {
            Some(name) => Environment::of_member(self.project, self.root, name, own),
            None => Environment::of(self.project, self.root, &self.members),
        };
        let mut detected = environment.running(self.project, directory, &suite);
        if !member.is_empty() {
            detected.setup = detected
                .setup
                .map(|it| self.after_shared_group(directory, it));
        }
        Some(Detected {
            directory: self.project.path_from_root(directory),
            history: None,
            ..super::complete(self.project, detected)
        })
    }
}

/// The name that a requirement starts with, spelt so that equal names compare equal.
fn normalised(requirement: &str) -> String {
    let is_in_name = |c: &char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.');
    let name: String = requirement.trim().chars().take_while(is_in_name).collect();
    name.to_lowercase().replace(['_', '.'], "-")
}

/// A source may be a list, with one entry for each platform.
fn source_paths<'v>(sources: &'v Value, name: &str) -> impl Iterator<Item = &'v str> {
    let key = manifest::keys(sources).find(|key| normalised(key) == name);
    let source = &sources[key.unwrap_or_default()];
    let entries = source.as_array().into_iter().flatten().chain([source]);
    entries.filter_map(|entry| entry["path"].as_str())
}
