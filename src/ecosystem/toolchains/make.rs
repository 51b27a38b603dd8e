//! Make, for a project whose commands no other toolchain finds.

use crate::ecosystem::detected::Detected;
use crate::ecosystem::invocation::Invocation;
use crate::ecosystem::project::Project;
use crate::ecosystem::toolchain::{EditedFile, Names, Toolchain};
use crate::ecosystem::topic::Topic;

/// Make reads the first of these that exists, and no other.
const MAKEFILES: Names = &["GNUmakefile", "makefile", "Makefile"];

pub struct Make;

impl Toolchain for Make {
    fn detect_tests(&self, project: &Project) -> Option<Detected> {
        Some(Detected {
            kind: "Make",
            run: self.detect_command(project, Topic::Tests)?,
            ..Detected::default()
        })
    }

    fn detect_command(&self, project: &Project, topic: Topic) -> Option<String> {
        let makefile = MAKEFILES.iter().find_map(|name| project.read(name))?;
        let target = topic
            .script_names()
            .iter()
            .find(|name| defines(&makefile, name))?;
        Some(format!("make {target}"))
    }

    fn is_fallback(&self) -> bool {
        true
    }

    fn says_tool_is_missing(&self, line: &str) -> bool {
        line.starts_with("make") && line.ends_with("Error 127")
    }

    fn command_files(&self) -> Names {
        MAKEFILES
    }

    fn edited_command(&self, file: &EditedFile, invocation: &Invocation) -> Option<String> {
        let runs_make = invocation.words.iter().any(|word| word == "make");
        let is_read = invocation.names(file.path) || (runs_make && file.path == "Makefile");
        if file.before.is_none() || !is_read {
            return None;
        }
        Some(format!("{} edited", file.path))
    }
}

fn defines(makefile: &str, target: &str) -> bool {
    makefile.lines().any(|line| {
        targets_of(line)
            .split_whitespace()
            .any(|name| name == target)
    })
}

/// Empty unless `line` starts a rule.
fn targets_of(line: &str) -> &str {
    let Some((targets, rest)) = line.split_once(':') else {
        return "";
    };
    let is_recipe_or_comment = line.starts_with(['\t', '#']);
    let is_assignment = targets.contains('=') || rest.trim_start_matches(':').starts_with('=');
    if is_recipe_or_comment || is_assignment {
        ""
    } else {
        targets
    }
}
