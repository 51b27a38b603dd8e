//! Chooses npm, pnpm or Yarn for a project, and how that installs its dependencies.

use super::package_json::PackageJson;
use crate::ecosystem::project::Project;

pub struct PackageManager {
    pub name: &'static str,
    /// The arguments that install the dependencies and write no lock file.
    pub install: &'static str,
}

impl PackageJson {
    pub fn package_manager(&self, project: &Project) -> PackageManager {
        let manager = |name, install| PackageManager { name, install };
        let declared = self.declared_manager();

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
