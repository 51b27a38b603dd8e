//! Finds edits to the files that a check runs, and to those that configure its tools.

use super::changed_file::{file_name, text_before, text_now};
use crate::agent::claims::verify::work::Work;
use crate::ecosystem::check_edits::{self, CheckCommands};
use crate::ecosystem::{EditedFile, Topic};
use crate::model::error::OrLog;
use crate::model::ids::ObjectId;
use crate::model::policy::Check;
use crate::model::text::path_name;
use crate::sys::git::{Change, Repo};

pub fn edits(
    work: &Work,
    base_tree: ObjectId,
    changes: &[Change],
    checks: &[Check],
    topic: Topic,
) -> Vec<String> {
    let repo = work.repo;
    let commands = CheckCommands::of(checks.iter().map(|check| &check.definition));
    let mut signs = Vec::new();
    for change in changes {
        let name = file_name(change);
        let path = path_name(&change.path);

        if check_edits::is_command_file(name) {
            let before = change.before.map(|_| text_before(repo, change));
            signs.extend(commands.changed_by(&EditedFile {
                path: &path,
                before: before.as_deref(),
                after: &text_now(repo, change),
                existed: &|path| has_path(repo, base_tree, path),
                exists: &|path| has_path(repo, work.target.tree, path),
            }));
            continue;
        }

        let is_run = change.before.is_some() && commands.name_file(&path);
        if is_run || check_edits::is_settings_file(name, topic) {
            signs.push(format!("{path} edited"));
        }
    }
    signs
}

fn has_path(repo: &Repo, tree: ObjectId, path: &str) -> bool {
    let item = repo
        .item_at(tree, path)
        .or_log(format_args!("look for {path}"));
    item.flatten().is_some()
}
