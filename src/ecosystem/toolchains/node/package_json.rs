//! What a `package.json` declares.

use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::manifest;
use crate::ecosystem::project::Project;
use crate::model::error::OrLog;
use serde_json::Value;
use std::path::Path;

pub const MANIFEST: &str = "package.json";

#[derive(Default)]
pub struct PackageJson(Value);

impl PackageJson {
    pub fn of(project: &Project) -> Option<Self> {
        project.parse(MANIFEST, manifest::json).map(Self)
    }

    /// Empty if `folder`, which is from the root, has none that can be read.
    pub fn in_folder(run: &CheckRun, folder: &Path) -> Self {
        let text = run.read(folder.join(MANIFEST));
        text.and_then(|text| Self::parse(&text)).unwrap_or_default()
    }

    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text)
            .or_log("parse a package.json")
            .map(Self)
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.0["scripts"][name].as_str()
    }

    pub fn script_names(&self) -> impl Iterator<Item = &str> {
        manifest::keys(&self.0["scripts"])
    }

    pub fn name(&self) -> Option<&str> {
        self.0["name"].as_str()
    }

    /// Such as `pnpm@9.1.0` or `pnpm`; empty if none is declared.
    pub fn declared_manager(&self) -> &str {
        let for_developers = &self.0["devEngines"]["packageManager"]["name"];
        let declared = self.0["packageManager"].as_str();
        declared.or(for_developers.as_str()).unwrap_or_default()
    }

    pub fn workspace_globs(&self) -> Vec<&str> {
        let workspaces = &self.0["workspaces"];
        manifest::strings(workspaces.get("packages").unwrap_or(workspaces))
    }

    pub fn depends_on(&self, name: &str) -> bool {
        ["dependencies", "devDependencies", "peerDependencies"]
            .iter()
            .any(|kind| !self.0[kind][name].is_null())
    }

    /// The name and the version of each dependency in `tables`.
    pub fn dependencies(&self, tables: &[&str]) -> Vec<(&str, &str)> {
        let tables = tables.iter().filter_map(|name| self.0[name].as_object());
        let entries = tables.flatten();
        entries
            .filter_map(|(name, version)| Some((name.as_str(), version.as_str()?)))
            .collect()
    }

    pub fn has_programs(&self) -> bool {
        !self.0["bin"].is_null()
    }

    /// The files with which pnpm patches dependencies.
    pub fn patches(&self) -> Vec<&str> {
        let mut paths = Vec::new();
        collect_strings(&self.0["pnpm"]["patchedDependencies"], &mut paths);
        paths
    }

    /// The files that importing the package may load.
    pub fn entry_points(&self) -> Vec<&str> {
        let mut paths = Vec::new();
        for field in ["main", "module", "exports", "bin"] {
            collect_strings(&self.0[field], &mut paths);
        }
        paths
    }
}

fn collect_strings<'v>(value: &'v Value, strings: &mut Vec<&'v str>) {
    match value {
        Value::Object(table) => table.values().for_each(|it| collect_strings(it, strings)),
        other => strings.extend(manifest::strings(other)),
    }
}

/// A package of the tested tree.
pub struct TreePackage<'r> {
    /// From the root.
    pub folder: &'r Path,
    pub manifest: PackageJson,
}

pub fn packages_in<'r>(run: &'r CheckRun) -> Vec<TreePackage<'r>> {
    let manifests = run.files().iter().filter(|path| path.ends_with(MANIFEST));
    let package = |folder: &'r Path| TreePackage {
        folder,
        manifest: PackageJson::in_folder(run, folder),
    };
    manifests
        .filter_map(|path| path.parent())
        .map(package)
        .collect()
}
