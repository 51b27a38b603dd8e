//! The scripts and the package manager that a `package.json` declares.

use crate::ecosystem::project::Project;
use crate::model::error::OrLog;
use serde_json::Value;

pub const MANIFEST: &str = "package.json";

#[derive(Default)]
pub struct PackageJson(Value);

pub struct PackageManager {
    pub name: &'static str,
    /// The arguments that install the dependencies and write no lock file.
    pub install: &'static str,
}

impl PackageJson {
    pub fn of(project: &Project) -> Option<Self> {
        Self::parse(&project.read(MANIFEST)?)
    }

    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text)
            .or_log("parse a package.json")
            .map(Self)
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.0["scripts"][name].as_str()
    }

    pub fn package_manager(&self, project: &Project) -> PackageManager {
        let manager = |name, install| PackageManager { name, install };
        let declared = self.0["packageManager"].as_str().unwrap_or_default();

        if project.ships("pnpm-lock.yaml") {
            manager("pnpm", "install --frozen-lockfile")
        } else if declared.starts_with("pnpm") {
            manager("pnpm", "install --no-lockfile")
        } else if project.ships(".yarnrc.yml") {
            manager("yarn", "install --immutable")
        } else if project.ships("yarn.lock") || declared.starts_with("yarn") {
            manager("yarn", "install --frozen-lockfile")
        } else if project.ships("package-lock.json") || project.ships("npm-shrinkwrap.json") {
            manager("npm", "ci")
        } else {
            manager("npm", "install --no-package-lock")
        }
    }
}
