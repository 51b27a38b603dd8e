//! Tells whether an edit to a file changes what a check runs, or how its tools are configured.

use super::invocation::Invocation;
use super::toolchain::{EditedFile, Toolchain};
use super::toolchains;
use super::topic::Topic;
use crate::model::receipt::Definition;
use std::collections::HashSet;

/// Whether a file of this name configures a tool for `topic`.
pub fn is_settings_file(name: &[u8], topic: Topic) -> bool {
    toolchains::names(|toolchain| toolchain.settings_files(topic))
        .any(|start| name.starts_with(start.as_bytes()))
}

/// Whether a file of this name defines commands, as a makefile does.
pub fn is_command_file(name: &[u8]) -> bool {
    toolchains::all().any(|toolchain| defines_commands_in(toolchain, name))
}

fn defines_commands_in(toolchain: &dyn Toolchain, name: &[u8]) -> bool {
    toolchain
        .command_files()
        .iter()
        .any(|known| name == known.as_bytes())
}

/// The commands of some checks.
pub struct CheckCommands {
    invocations: Vec<Invocation>,
    /// From the root.
    named_paths: HashSet<String>,
}

impl CheckCommands {
    pub fn of<'a>(definitions: impl Iterator<Item = &'a Definition>) -> Self {
        let invocations: Vec<Invocation> = definitions.flat_map(Invocation::all_in).collect();
        let mut named_paths = HashSet::new();
        for invocation in &invocations {
            named_paths.extend(invocation.named_paths());
            for toolchain in toolchains::all() {
                named_paths.extend(toolchain.named_files(invocation));
            }
        }
        Self {
            invocations,
            named_paths,
        }
    }

    /// Whether one of them names `path`, which is from the root.
    pub fn name_file(&self, path: &str) -> bool {
        self.named_paths.contains(path)
    }

    /// How the edit to a file that defines commands changed what one of them runs.
    pub fn changed_by(&self, file: &EditedFile) -> Option<String> {
        let name = file.path.rsplit('/').next()?;
        let toolchain = toolchains::all().find(|it| defines_commands_in(*it, name.as_bytes()))?;
        self.invocations
            .iter()
            .find_map(|invocation| toolchain.edited_command(file, invocation))
    }
}
