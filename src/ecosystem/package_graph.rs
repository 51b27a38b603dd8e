//! The packages of one workspace and what each needs, as its toolchain reads them. All paths are
//! from the root of the repository.

use super::detected::Detected;
use super::folders;
use std::collections::BTreeSet;

pub const NO_TESTS: &str = "it has no tests";

pub struct PackageGraph {
    pub packages: Vec<Package>,
    /// The files without which the tool refuses the workspace, whichever package is tested.
    pub manifests: Vec<String>,
    /// Globs for the names of files and folders that apply to all packages below them.
    pub settings: &'static [&'static str],
    /// Other paths that every check may read. They need not exist.
    pub shared: Vec<String>,
}

pub struct Package {
    pub name: String,
    pub folder: String,
    /// The folders of the packages that whoever uses this one needs too.
    pub dependencies: Vec<String>,
    /// The folders of those that only its own tests need.
    pub dev_dependencies: Vec<String>,
    /// Paths that its manifest names. They need not exist.
    pub named_paths: Vec<String>,
    /// What shows that it cannot be built without the commit's ancestors, if anything does.
    pub history: Option<String>,
    /// How it is tested, or why it is not.
    pub tests: Result<Detected, &'static str>,
}

impl PackageGraph {
    /// `package` and all that its tests need, sorted by folder.
    pub fn needed_by<'g>(&'g self, package: &'g Package) -> Vec<&'g Package> {
        let mut folders = BTreeSet::from([&package.folder]);
        let mut waiting = Vec::from_iter(&package.dependencies);
        waiting.extend(&package.dev_dependencies);
        while let Some(folder) = waiting.pop() {
            if folders.insert(folder) {
                waiting.extend(self.at(folder).into_iter().flat_map(|it| &it.dependencies));
            }
        }
        folders.into_iter().filter_map(|it| self.at(it)).collect()
    }

    pub fn at(&self, folder: &str) -> Option<&Package> {
        self.packages.iter().find(|it| it.folder == folder)
    }

    /// The innermost package that holds `path`.
    pub fn owner_of(&self, path: &str) -> Option<&Package> {
        let all = self.packages.iter().map(|it| it.folder.as_str());
        self.at(folders::innermost(all, path)?)
    }
}
