//! Runs a check that has `inputs` where only those exist: in a warm checkout, or in a fresh one.

use super::clean::{Isolation, Setup, execute_clean, execute_in_checkout};
use super::execute::Execution;
use crate::ecosystem::clutter::is_clutter;
use crate::ecosystem::partial_checkouts;
use crate::model::error::{During, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Definition, Digest, Ending, Job, Receipt};
use crate::ops::context::Context;
use crate::storage::evidence;
use crate::sys::git::{ByteSlice, Repo, TreeEntry};
use crate::worktree::checkout::{Blueprint, Checkout};
use crate::worktree::warm::{self, Tenant, Turn};
use serde::Serialize;
use std::{env, io};

const NO_ROOM: [&str; 3] = [
    "No space left on device",
    "no space left on device",
    "Disk quota exceeded",
];

/// `inputs` is the tree that the definition's patterns have selected.
pub fn confined_blueprint(
    repo: &Repo,
    inputs: ObjectId,
    definition: &Definition,
) -> Result<Blueprint> {
    Blueprint::confined(
        repo,
        inputs,
        &definition.inputs,
        partial_checkouts::placeholders,
    )
}

pub fn execute_warm(
    context: &Context,
    blueprint: &Blueprint,
    job: &Job,
    draft: Receipt,
    isolation: &Isolation,
) -> Result<Execution> {
    let repo = &context.repo;
    let tenant = tenant(repo, blueprint.input_files(), &job.definition)?;
    let turn = match Turn::begin(repo, blueprint, tenant) {
        Ok(turn) => turn,
        Err(cause) => {
            context.sink.warn(&format!(
                "no warm checkout can be kept, so this run starts cold: {cause}"
            ));
            return execute_clean(
                context,
                &Checkout::build(repo, blueprint)?,
                job,
                draft,
                isolation,
            );
        }
    };

    let setup = if turn.is_set_up {
        Setup::Skip
    } else {
        Setup::Run
    };
    let mut execution = execute_in_checkout(context, &turn.checkout, job, draft, isolation, setup)?;
    execution.had_old_products = turn.has_products;
    let receipt = &execution.receipt;
    let has_failed = receipt.exit_code != Some(0);
    let log = execution.bundle.parts.get(evidence::LOG);
    let had_no_room =
        has_failed && log.is_some_and(|log| NO_ROOM.iter().any(|sign| log.contains_str(sign)));
    // A build may have seen the edited files, or written half of one, so nothing in that checkout
    // can be relied on.
    if !receipt.workspace_changed && !had_no_room {
        let has_finished = matches!(receipt.ending(), Ending::Exited(_)) && !receipt.setup_failed;
        let end = || {
            let is_any_removed = has_failed && keep_only_build_products(repo, &turn)?;
            // What was removed may have been made by `setup`.
            turn.end(has_finished && (!is_any_removed || job.definition.setup.is_empty()))
        };
        end().or_log("keep the warm checkout");
    }
    Ok(execution)
}

/// A test that fails for lack of a snapshot often writes one, and would pass the next time.
/// Says whether anything was removed.
fn keep_only_build_products(repo: &Repo, turn: &Turn) -> Result<bool> {
    let mut rules = repo.path_rules(&repo.index()?)?;
    turn.remove_leftovers(|path, is_folder| {
        let with_slash = [path.as_bytes(), if is_folder { b"/" } else { b"" }].concat();
        Ok(is_clutter(with_slash.as_bstr()) || rules.ignores(path, is_folder)?)
    })
}

/// After a cold run has failed, a warm pass may have rested on old products, and must not be repeated.
pub fn distrust_warm_checkouts(repo: &Repo, cold: &Receipt) {
    if let Some(definition) = cold.executed().filter(|it| it.is_confined())
        && cold.exit_code.is_some_and(|code| code != 0)
    {
        owner_name(definition)
            .and_then(|check| warm::discard_used_by(repo, &check))
            .or_log("discard a warm checkout");
    }
}

fn owner_name(owner: &impl Serialize) -> Result<String> {
    let json = serde_json::to_vec(owner)
        .map_err(io::Error::from)
        .during("describe a check")?;
    Ok(Digest::of(json).hex()[..16].to_owned())
}

fn tenant(repo: &Repo, files: &[TreeEntry], definition: &Definition) -> Result<Tenant> {
    let is_installed_from = |(path, _): &&TreeEntry| {
        !definition.setup.is_empty() && partial_checkouts::is_install_file(path)
    };
    let install_files: Vec<TreeEntry> = files.iter().filter(is_installed_from).cloned().collect();
    let listed: Vec<String> = install_files
        .iter()
        .map(|(path, item)| format!("{} {path}", item.id))
        .collect();
    let passed: Vec<_> = definition
        .env
        .iter()
        .map(|entry| (entry, env::var_os(entry)))
        .collect();
    let install = (&definition.setup, &definition.directory, passed, listed);
    Ok(Tenant {
        check: owner_name(definition)?,
        install: owner_name(&install)?,
        plain_install_folder: partial_checkouts::plain_install_folder(
            repo,
            &definition.setup,
            &install_files,
        )?,
        is_build_setting: partial_checkouts::is_build_setting,
        build_units: partial_checkouts::build_units(repo, files)?,
        install_folders: partial_checkouts::install_folders().collect(),
        shared_caches: partial_checkouts::shared_caches().collect(),
        caches_among_packages: partial_checkouts::caches_among_packages().collect(),
    })
}
