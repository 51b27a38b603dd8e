//! Turborepo and Nx: their settings, and the variables that make them really run each task.

use super::script::Script;
use crate::ecosystem::manifest;
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::Names;
use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TaskRunner {
    Turbo,
    Nx,
}

impl TaskRunner {
    /// The one that the project has set up for `task`. Nx needs no setting for a task.
    pub fn for_task(project: &Project, task: &str) -> Option<Self> {
        if !Self::Turbo.settings_of(project, task).is_null() {
            return Some(Self::Turbo);
        }
        project.ships("nx.json").then_some(Self::Nx)
    }

    /// Lerna hands its tasks to Nx.
    pub fn called_by(script: &Script) -> Option<Self> {
        if script.calls(&["turbo"]) {
            return Some(Self::Turbo);
        }
        (script.calls(&["nx"]) || script.calls(&["lerna"])).then_some(Self::Nx)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Turbo => "turbo",
            Self::Nx => "nx",
        }
    }

    /// Variables, unlike flags, also reach it through a script.
    pub fn variables(self) -> Names {
        match self {
            Self::Turbo => &[
                "TURBO_FORCE=true",
                "TURBO_DAEMON=false",
                "TURBO_UI=false",
                "TURBO_LOG_ORDER=stream",
            ],
            Self::Nx => &[
                "NX_SKIP_NX_CACHE=true",
                "NX_DAEMON=false",
                "NX_TUI=false",
                "NX_NO_CLOUD=true",
                "NX_DEFAULT_OUTPUT_STYLE=stream",
            ],
        }
    }

    pub fn products(self) -> Names {
        match self {
            Self::Turbo => &[".turbo/"],
            Self::Nx => &[".nx/cache/", ".nx/workspace-data/"],
        }
    }

    pub fn builds_before(self, project: &Project, task: &str) -> bool {
        let settings = self.settings_of(project, task);
        // `tool#build` is one package's build, and not that of each dependency.
        let needs = settings["dependsOn"].to_string();
        needs.contains("\"^build") || needs.contains("\"build")
    }

    /// Whether the output of a task that passes is kept back.
    pub fn hides_output(self, project: &Project, script: &Script, task: &str) -> bool {
        let settings = self.settings_of(project, task).to_string();
        let words = script.commands.iter().flatten();
        let mut texts = words.chain([&settings]);
        texts.any(|text| {
            ["errors-only", "hash-only", "logs=none", "Logs\":\"none"]
                .iter()
                .any(|it| text.contains(it))
        })
    }

    fn settings_of(self, project: &Project, task: &str) -> Value {
        let (files, tables): (Names, Names) = match self {
            Self::Turbo => (&["turbo.json", "turbo.jsonc"], &["tasks", "pipeline"]),
            Self::Nx => (&["nx.json"], &["targetDefaults"]),
        };
        let settings = files
            .iter()
            .find_map(|file| project.parse(file, manifest::json_with_comments));
        let settings = settings.unwrap_or_default();
        let found = tables.iter().find_map(|table| settings[table].get(task));
        found.cloned().unwrap_or_default()
    }
}
