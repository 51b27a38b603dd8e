//! The scripts and the package manager that a `package.json` declares.

use crate::ecosystem::project::Project;
use crate::model::error::OrLog;
use serde_json::Value;

pub const MANIFEST: &str = "package.json";

#[derive(Default)]
pub struct PackageJson(Value);

impl PackageJson {
    pub fn of(project: &Project) -> Option<Self> {
        Self::parse(&project.read(MANIFEST)?)
    }

    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text)
            .or_log("parse a package.json")
            .map(Self)
    }

    pub fn package_name(&self) -> Option<&str> {
        self.0["name"].as_str()
    }

    pub fn depends_on(&self, name: &str) -> bool {
        let kinds = ["dependencies", "devDependencies", "peerDependencies"];
        kinds.iter().any(|kind| !self.0[kind][name].is_null())
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        self.0["scripts"][name].as_str()
    }

    /// The `packageManager` field, such as `pnpm@9.1.0`; empty if there is none.
    pub fn declared_manager(&self) -> &str {
        self.0["packageManager"].as_str().unwrap_or_default()
    }
}
