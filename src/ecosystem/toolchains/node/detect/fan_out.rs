//! Words the command that runs one script in the packages of a workspace.

use super::package_manager::Manager;
use super::task_runner::TaskRunner;
use super::workspace::{Package, Selection, Workspace};
use crate::ecosystem::scripts;
use shell_words::quote;

pub fn through_task_runner(
    workspace: &Workspace,
    runner: TaskRunner,
    selection: &Selection,
) -> String {
    let name = quote(selection.name);
    let excluded = selection
        .excluded
        .iter()
        .filter_map(|it| it.manifest.name());
    let command = match runner {
        TaskRunner::Turbo => {
            let filters: String = excluded
                .map(|it| format!(" --filter={}", negated(it)))
                .collect();
            format!("turbo run {name} --force --continue --output-logs=full{filters}")
        }
        TaskRunner::Nx => {
            let mut command =
                format!("nx run-many -t {name} --skip-nx-cache --output-style=stream");
            let excluded: Vec<&str> = excluded.collect();
            if !excluded.is_empty() {
                command += &format!(" --exclude {}", quote(&excluded.join(",")));
            }
            command
        }
    };
    workspace.manager.exec(&command)
}

/// Where the manager can, each line is printed with its package's name, and a failure in one
/// package does not stop the others.
pub fn through_manager(workspace: &Workspace, selection: &Selection) -> String {
    let name = quote(selection.name);
    let takes_all = selection.excluded.is_empty();
    match workspace.manager {
        Manager::Pnpm => {
            let filter =
                |it: &&Package| format!(" --filter {}", negated(&format!("./{}", it.folder)));
            let mut filters: String = selection.excluded.iter().map(filter).collect();
            // Any filter brings the root in.
            if !takes_all && workspace.root.script(selection.name).is_some() {
                filters += " --filter '!.'";
            }
            format!("pnpm -r --stream --no-bail{filters} run {name}")
        }
        Manager::Npm if takes_all => format!("npm run {name} --workspaces --if-present"),
        Manager::Bun if takes_all => format!("bun run --filter '*' {name}"),
        Manager::YarnBerry if takes_all && has_foreach(workspace, selection.name) => {
            // One at a time, it would stop at the first failure.
            format!(
                "yarn workspaces foreach --all --parallel --jobs 2 --interlaced --verbose run {name}"
            )
        }
        // Yarn 1 stops at a package that fails, or that lacks the script.
        manager => {
            let folders: Vec<&str> = selection
                .chosen
                .iter()
                .map(|it| it.folder.as_str())
                .collect();
            scripts::in_each_folder(&folders, &manager.run(selection.name))
        }
    }
}

/// Always quoted, since a `!` means something else to a shell that the command is pasted into.
fn negated(filter: &str) -> String {
    format!("'!{}'", filter.replace('\'', r"'\''"))
}

/// It is a plugin before Yarn 4, and it would run the root's script too.
fn has_foreach(workspace: &Workspace, name: &str) -> bool {
    let declared = workspace.root.declared_manager();
    let is_old = declared.starts_with("yarn@2.") || declared.starts_with("yarn@3.");
    let has_plugin = workspace
        .project
        .mentions(".yarnrc.yml", "plugin-workspace-tools");
    (!is_old || has_plugin) && workspace.root.script(name).is_none()
}
