//! Runs a check that has `inputs` where only those exist: in a warm checkout, or in a fresh one.

use super::clean::{Isolation, Setup, execute_clean, execute_in_checkout};
use super::execute::Execution;
use crate::ecosystem::partial_checkouts;
use crate::model::error::{During, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Definition, Digest, Ending, Job, Receipt};
use crate::ops::context::Context;
use crate::sys::git::{Repo, TreeEntry};
use crate::worktree::checkout::{Blueprint, Checkout};
use crate::worktree::warm::{Tenant, Turn};
use std::{env, io};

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
    // A build may have seen the edited files, so nothing in that checkout can be relied on.
    if !receipt.workspace_changed {
        let has_finished = matches!(receipt.ending(), Ending::Exited(_)) && !receipt.setup_failed;
        turn.end(has_finished).or_log("keep the warm checkout");
    }
    Ok(execution)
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
    let digest = |json: serde_json::Result<Vec<u8>>| {
        json.map(|json| Digest::of(json).hex()[..16].to_owned())
            .map_err(io::Error::from)
            .during("describe a check")
    };
    Ok(Tenant {
        check: digest(serde_json::to_vec(definition))?,
        install: digest(serde_json::to_vec(&install))?,
        plain_install_folder: partial_checkouts::plain_install_folder(
            repo,
            &definition.setup,
            &install_files,
        )?,
        build_units: partial_checkouts::build_units(repo, files)?,
        install_folders: partial_checkouts::install_folders().collect(),
        shared_caches: partial_checkouts::shared_caches().collect(),
        caches_among_packages: partial_checkouts::caches_among_packages().collect(),
    })
}
