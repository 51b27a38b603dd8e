//! Ruff, a linter for Python that is a program of its own and needs no interpreter.

use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{Names, Toolchain};
use crate::ecosystem::topic::Topic;

const SETTINGS: Names = &["ruff.toml", ".ruff.toml"];

pub struct Ruff;

impl Toolchain for Ruff {
    fn detect_command(&self, project: &Project, topic: Topic) -> Option<String> {
        if topic != Topic::Lint || !is_configured(project) {
            return None;
        }
        Some(r#"PATH="$PWD/.venv/bin:$PATH" ruff check --no-fix"#.to_owned())
    }

    fn topic_words(&self, topic: Topic) -> Names {
        match topic {
            Topic::Lint => &["ruff"],
            Topic::Tests | Topic::Build | Topic::Types => &[],
        }
    }

    fn products(&self) -> Names {
        &[".ruff_cache/"]
    }

    fn settings_files(&self, topic: Topic) -> Names {
        if topic == Topic::Lint { SETTINGS } else { &[] }
    }
}

fn is_configured(project: &Project) -> bool {
    SETTINGS.iter().any(|name| project.has_file(name))
        || project.mentions("pyproject.toml", "[tool.ruff")
}
