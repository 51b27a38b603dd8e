//! Chooses npm, pnpm, Yarn or Bun for a project, and words its commands.

use crate::ecosystem::project::Project;
use crate::ecosystem::toolchains::node::package_json::PackageJson;
use shell_words::quote;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manager {
    Npm,
    Pnpm,
    YarnClassic,
    /// Yarn 2 and later.
    YarnBerry,
    Bun,
}

use Manager::{Bun, Npm, Pnpm, YarnBerry, YarnClassic};

/// Where a project has several of these, the first decides.
const SIGNS: &[(&str, Manager)] = &[
    ("pnpm-lock.yaml", Pnpm),
    ("bun.lock", Bun),
    ("bun.lockb", Bun),
    (".yarnrc.yml", YarnBerry),
    ("yarn.lock", YarnClassic),
    ("package-lock.json", Npm),
    ("npm-shrinkwrap.json", Npm),
    ("pnpm-workspace.yaml", Pnpm),
    ("bunfig.toml", Bun),
];

impl Manager {
    /// Also says why.
    pub fn choose(project: &Project, manifest: &PackageJson) -> (Self, String) {
        let sign = SIGNS.iter().find(|(file, _)| project.ships(file));
        let (manager, why) = match (declared(manifest), sign) {
            (Some(manager), _) => (manager, format!("package.json asks for {}", manager.name())),
            (None, Some((file, manager))) => {
                (*manager, format!("{file} belongs to {}", manager.name()))
            }
            (None, None) => (
                Npm,
                "nothing names another package manager than npm".to_owned(),
            ),
        };
        for (file, other) in SIGNS {
            if file.contains("lock") && other.name() != manager.name() && project.ships(file) {
                project.leave_out(*file, format!("{} is used", manager.name()));
            }
        }

        let is_berry = project.ships(".yarnrc.yml") || project.mentions("yarn.lock", "__metadata:");
        if manager == YarnClassic && is_berry && !manifest.declared_manager().contains('@') {
            return (YarnBerry, why);
        }
        (manager, why)
    }

    pub fn name(self) -> &'static str {
        match self {
            Npm => "npm",
            Pnpm => "pnpm",
            YarnClassic | YarnBerry => "yarn",
            Bun => "bun",
        }
    }

    /// Installs the dependencies, and leaves the lock file as it is.
    pub fn install(self, project: &Project) -> String {
        let is_locked = SIGNS.iter().any(|(file, manager)| {
            let is_lock_file = file.contains("lock") || file.contains("shrinkwrap");
            is_lock_file && manager.name() == self.name() && project.ships(file)
        });
        let arguments = match (self, is_locked) {
            (Npm, true) => "ci",
            (Npm, false) => "install --no-package-lock",
            (Pnpm | YarnClassic | Bun, true) => "install --frozen-lockfile",
            (Pnpm | YarnClassic, false) => "install --no-lockfile",
            (YarnBerry, true) => "install --immutable",
            (YarnBerry, false) => "install --no-immutable",
            (Bun, false) => "install --no-save",
        };
        format!("{} {arguments}", self.name())
    }

    pub fn run(self, script: &str) -> String {
        // `bun test` is Bun's own runner.
        if script == "test" && self != Bun {
            return format!("{} test", self.name());
        }
        format!("{} run {}", self.name(), quote(script))
    }

    /// Starts `command`, whose program is one of the project's dependencies, and never fetches it.
    pub fn exec(self, command: &str) -> String {
        match self {
            Npm => format!("npx --no-install {command}"),
            Pnpm => format!("pnpm exec {command}"),
            YarnClassic | YarnBerry | Bun => format!("{} run {command}", self.name()),
        }
    }

    /// Runs `script` as if it stood in `package.json`.
    pub fn shell(self, script: &str) -> String {
        match self {
            // Its packages need not be in node_modules.
            YarnBerry => format!("yarn exec {}", quote(script)),
            _ => format!("export PATH=\"$PWD/node_modules/.bin:$PATH\" && {script}"),
        }
    }

    /// Whether `pretest` and `posttest` run with `test`.
    pub fn runs_hooks(self) -> bool {
        self != YarnBerry
    }
}

fn declared(manifest: &PackageJson) -> Option<Manager> {
    let declared = manifest.declared_manager();
    Some(match declared.split_once('@').unwrap_or((declared, "1.")) {
        ("npm", _) => Npm,
        ("pnpm", _) => Pnpm,
        ("bun", _) => Bun,
        ("yarn", version) if version.starts_with("1.") => YarnClassic,
        ("yarn", _) => YarnBerry,
        _ => return None,
    })
}
