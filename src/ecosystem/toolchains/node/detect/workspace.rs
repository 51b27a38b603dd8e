//! The packages of a workspace, and the ones whose script can be part of a check.

use super::package_manager::Manager;
use super::script::{Flaw, Script};
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchains::node::package_json::{MANIFEST, PackageJson};
use crate::ecosystem::{folders, manifest};

/// A `package.json` and the packages below it, of which there may be none.
pub struct Workspace<'p, 'r> {
    pub project: &'p Project<'r>,
    pub root: PackageJson,
    pub manager: Manager,
    pub packages: Vec<Package>,
}

pub struct Package {
    pub folder: String,
    pub manifest: PackageJson,
}

impl Package {
    pub fn is_sample(&self) -> bool {
        folders::starts_with_samples(&self.folder)
    }

    /// How pnpm's `--filter` names it.
    pub fn selector(&self) -> String {
        let name = self.manifest.name().map(str::to_owned);
        name.unwrap_or_else(|| format!("{{./{}}}", self.folder))
    }
}

/// The packages that have the script `name`.
pub struct Selection<'w> {
    pub name: &'w str,
    pub chosen: Vec<&'w Package>,
    pub excluded: Vec<&'w Package>,
}

impl<'p, 'r> Workspace<'p, 'r> {
    pub fn new(project: &'p Project<'r>, root: PackageJson, manager: Manager) -> Self {
        let globs = globs(project, &root, manager);
        let excluded: Vec<&str> = globs.iter().filter_map(|it| it.strip_prefix('!')).collect();
        let included: Vec<&str> = globs.iter().map(String::as_str).collect();

        let mut packages = Vec::new();
        let manifests = project
            .files()
            .filter(|it| folders::has_name(it, &[MANIFEST]));
        for folder in manifests.map(folders::parent) {
            let is_member = !folder.is_empty()
                && !folder.contains("node_modules/")
                && folders::matches_any(&included, folder)
                && !folders::matches_any(&excluded, folder);
            if is_member && let Some(manifest) = PackageJson::of(&project.folder(folder)) {
                let folder = folder.to_owned();
                packages.push(Package { folder, manifest });
            }
        }
        Self {
            project,
            root,
            manager,
            packages,
        }
    }

    pub fn script_of(&self, package: &Package, name: &str) -> Option<Script> {
        Script::named(&package.manifest, self.manager, name)
    }

    /// The packages that are not examples or documentation.
    pub fn products(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().filter(|package| !package.is_sample())
    }

    /// The name of the script under which the packages keep their tests.
    pub fn test_script(&self) -> Option<&str> {
        let fits = |name: &str, is_good: fn(&Script) -> bool| {
            let mut scripts = self.products().filter_map(|it| self.script_of(it, name));
            scripts.any(|script| lasting_flaw(&script).is_none() && is_good(&script))
        };
        if fits("test", |_| true) {
            return Some("test");
        }
        let names = self.products().flat_map(|it| it.manifest.script_names());
        let mut others: Vec<&str> = names.filter(|name| name.starts_with("test")).collect();
        others.sort_by_key(|name| (*name != "test:unit", name.len(), *name));
        others.dedup();
        others
            .into_iter()
            .find(|name| fits(name, Script::calls_runner))
    }

    /// Notes each package that is excluded.
    pub fn select<'w>(&'w self, name: &'w str) -> Selection<'w> {
        let mut selection = Selection {
            name,
            chosen: Vec::new(),
            excluded: Vec::new(),
        };
        for package in &self.packages {
            let Some(script) = self.script_of(package, name) else {
                let mut names = package.manifest.script_names();
                if let Some(other) = names.find(|it| it.starts_with("test"))
                    && !package.is_sample()
                {
                    let why = format!("the package has no script `{name}`");
                    self.project
                        .folder(&package.folder)
                        .leave_out(format!("the script `{other}`"), why);
                }
                continue;
            };
            let Some(why) = objection(package, &script) else {
                selection.chosen.push(package);
                continue;
            };
            let folder = self.project.folder(&package.folder);
            folder.leave_out(format!("the script `{name}`"), why);
            selection.excluded.push(package);
        }
        selection
    }
}

/// Why a test script of `package` cannot be part of a check.
pub fn objection(package: &Package, script: &Script) -> Option<&'static str> {
    if package.is_sample() {
        Some("by its folder, it is no part of the product")
    } else if script.needs_browser() && !script.calls_runner() {
        Some("it needs a browser")
    } else {
        lasting_flaw(script).map(Flaw::describe)
    }
}

/// A package whose report cannot be read still fails the command when its tests do.
fn lasting_flaw(script: &Script) -> Option<Flaw> {
    script.flaw().filter(|flaw| *flaw != Flaw::Unreadable)
}

fn globs(project: &Project, root: &PackageJson, manager: Manager) -> Vec<String> {
    if manager != Manager::Pnpm {
        return root
            .workspace_globs()
            .into_iter()
            .map(str::to_owned)
            .collect();
    }
    let Some(settings) = project.parse("pnpm-workspace.yaml", manifest::yaml) else {
        return Vec::new();
    };
    let globs = settings["packages"].as_vec().into_iter().flatten();
    globs
        .filter_map(|it| it.as_str())
        .map(str::to_owned)
        .collect()
}
