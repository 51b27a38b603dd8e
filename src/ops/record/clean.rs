//! Runs a job in a fresh checkout: `setup` first, then the command, cut off from the original.

use super::cap_lists::names;
use super::capture_output::Capture;
use super::environment;
use super::execute::{Execution, Executor};
use super::filters::record_filters;
use super::repeats::Repeater;
use crate::ecosystem::isolation::{isolated_variables, plan_environments, private_build_dirs};
use crate::ecosystem::{called_scripts, dependencies, foreign_code};
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Definition, Job, Receipt, command_line};
use crate::model::text;
use crate::ops::context::Context;
use crate::storage::evidence::{self};
use crate::sys::clock;
use crate::sys::git::{Change, Repo};
use crate::sys::process::{Finished, Variables, supervise};
use crate::trust::config;
use crate::worktree::Fingerprint;
use crate::worktree::checkout::Checkout;
use std::env;
use std::path::{Path, PathBuf};

#[derive(Clone, Default)]
pub struct Isolation {
    /// The workspace that the run must neither read nor harm.
    pub original: Option<PathBuf>,
    /// The command, such as a sandbox, that every process is started through.
    pub wrapper: Vec<String>,
    /// Passed to the command as well, to find out what a run depends on.
    pub extra_variables: Variables,
    /// The run is an experiment of `verify --against`.
    pub is_experiment: bool,
}

impl Isolation {
    pub fn from_workspace(repo: &Repo) -> Result<Self> {
        Ok(Self {
            original: repo.root().ok().map(Path::to_owned),
            wrapper: config::wrapper(Some(repo))?,
            ..Self::default()
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Setup {
    Run,
    /// A warm checkout has what it would make.
    Skip,
}

/// `draft` has what the caller knows already; the tree and the machine are filled in here.
pub fn execute_clean(
    context: &Context,
    checkout: &Checkout,
    job: &Job,
    draft: Receipt,
    isolation: &Isolation,
) -> Result<Execution> {
    execute_in_checkout(context, checkout, job, draft, isolation, Setup::Run)
}

pub(super) fn execute_in_checkout(
    context: &Context,
    checkout: &Checkout,
    job: &Job,
    draft: Receipt,
    isolation: &Isolation,
    setup: Setup,
) -> Result<Execution> {
    let definition = &job.definition;
    let repo = &Repo::open(checkout.repo.root()?)?.wrapped_in(&isolation.wrapper);
    let mut executor = isolated_executor(context, repo, checkout, job, isolation)?;
    let mut preparation = plan_environments(definition, &mut executor.launch, &executor.scratch);
    preparation.push(definition.setup.clone());
    if setup == Setup::Skip || definition.setup.is_empty() {
        preparation.clear();
    }

    let mut execution = set_up_and_execute(&executor, checkout, job, draft, preparation);
    executor.run_teardown(job, execution.as_mut().ok());
    execution
}

fn set_up_and_execute(
    executor: &Executor,
    checkout: &Checkout,
    job: &Job,
    draft: Receipt,
    preparation: Vec<Vec<String>>,
) -> Result<Execution> {
    let repo = executor.repo;
    let definition = &job.definition;
    let built = if let Some(known) = &checkout.fingerprint {
        known.clone()
    } else if definition.is_confined() {
        Fingerprint::of_tracked_files(repo)?
    } else {
        Fingerprint::take(repo)?
    };
    let mut receipt = describe_checkout(repo, checkout, &built, draft)?;
    note_unset_variables(&mut receipt, definition);

    let mut capture = executor.capture(job);
    if let Some(failure) = run_setup(executor, &preparation, job, &mut capture) {
        receipt.setup_failed = true;
        return Ok(executor.without_command(receipt, failure, capture));
    }

    let built_tree = built.tree;
    let before = if preparation.is_empty() {
        built
    } else {
        built.retake(repo)?
    };
    let mut edited_by_setup = repo.diff(built_tree, before.tree)?;
    edited_by_setup.retain(|change| change.before.is_some());
    receipt.workspace_changed = !edited_by_setup.is_empty();

    executor
        .sink
        .progress(&executor.mask(&definition.command_line()));
    if !checkout.is_fresh() && !definition.setup.is_empty() {
        checkout.mark_end_of_setup()?;
    }
    let run = called_scripts::follow(repo, before.tree, definition)?;
    let repeater = Repeater::before_command(repo, job);
    let mut execution = executor.execute(job, &run, receipt, &before, capture)?;
    if let Some(repeater) = repeater {
        repeater.repeat(executor, &run, &mut execution);
    }
    restate_changes(
        executor,
        checkout.stated_tree,
        edited_by_setup,
        &mut execution,
    )?;

    if let Some(original) = &executor.original {
        let log = execution.bundle.parts.get(evidence::LOG);
        let log = log.map(Vec::as_slice).unwrap_or_default();
        let links = foreign_code::links_to_original(repo, checkout.tree, original, definition, log);
        execution.receipt.foreign_code.extend(links);
    }
    Ok(execution)
}

fn isolated_executor<'a>(
    context: &'a Context,
    repo: &'a Repo,
    checkout: &Checkout,
    job: &Job,
    isolation: &Isolation,
) -> Result<Executor<'a>> {
    let root = checkout.repo.root()?;
    let mut variables =
        isolated_variables(&job.definition.env, isolation.original.as_deref(), root);
    variables.extend(private_build_dirs(&variables, root, checkout.scratch_dir()));
    variables.extend(isolation.extra_variables.clone());

    let mut executor = Executor::new(context, repo, job, variables)?;
    executor.launch.wrapper = isolation.wrapper.clone();
    executor.launch.end_stragglers = true;
    executor.scratch = checkout.scratch_dir().to_owned();
    executor.original = isolation.original.clone();
    executor.is_experiment = isolation.is_experiment;
    Ok(executor)
}

/// Completes `draft` with the tree, and with the files of it that the checkout lacks.
fn describe_checkout(
    repo: &Repo,
    checkout: &Checkout,
    built: &Fingerprint,
    draft: Receipt,
) -> Result<Receipt> {
    let mut wrong = repo.diff(checkout.tree, built.tree)?;
    wrong.retain(|change| !checkout.large_files.contains(&change.path));
    // What was added on purpose is not missing.
    wrong.retain(|change| change.before.is_some());
    let absent = built
        .absent
        .iter()
        .chain(&checkout.unfilled)
        .chain(wrong.iter().map(|change| &change.path));

    let mut receipt = Receipt {
        clean: checkout.is_fresh(),
        // The HEAD of a checkout of inputs is made up.
        revision: if draft.whole_tree.is_some() {
            draft.revision
        } else {
            built.head.commit
        },
        workspace_before: checkout.stated_tree.into(),
        workspace_after: checkout.stated_tree.into(),
        absent: names(absent),
        environment: environment::this_machine(),
        started_at: Some(clock::now()),
        ..draft
    };
    receipt.environment.history = checkout.history;
    record_filters(&mut receipt, &checkout.filtered);
    Ok(receipt)
}

/// Adds a limitation if the definition passes on variables that this machine does not have.
fn note_unset_variables(receipt: &mut Receipt, definition: &Definition) {
    let is_unset = |name: &&String| !name.contains('=') && env::var_os(name).is_none();
    let unset: Vec<&String> = definition.env.iter().filter(is_unset).collect();
    if !unset.is_empty() {
        let host = &receipt.environment.host;
        let limitation = format!("not set on {host}: {}", text::list(&unset));
        receipt.limitations.push(limitation);
    }
}

/// Runs the `preparation` commands, of which `setup` is the last. Gives how the first that failed ended.
fn run_setup(
    executor: &Executor,
    preparation: &[Vec<String>],
    job: &Job,
    capture: &mut Capture,
) -> Option<Finished> {
    let setup = preparation.last()?;
    let shown = executor.mask(&command_line(setup));
    executor.sink.progress(&format!("setup: {shown}"));

    let mut launch = executor.launch_for_preparing(&job.definition);
    if job.packages_are_cached {
        dependencies::prefer_cached_packages(&mut launch);
    }
    for argv in preparation {
        let finished = supervise(argv, &launch, &mut |stream, chunk| {
            capture.log_only(stream, chunk)
        });
        if !finished.succeeded() {
            return Some(finished);
        }
    }
    None
}

/// The command's changes were measured from the files that `setup` left. States them from `tree`.
fn restate_changes(
    executor: &Executor,
    tree: ObjectId,
    edited_by_setup: Vec<Change>,
    execution: &mut Execution,
) -> Result<()> {
    let repo = executor.repo;
    let changes = &mut execution.changes;
    // What `setup` added is no part of the tree, so neither is a later change to it.
    let is_in_tree = |path: &[u8]| {
        let item = repo.item_at(tree, path).or_log("look up a changed file");
        item.flatten().is_some()
    };
    changes.retain(|change| change.before.is_none() || is_in_tree(&change.path));
    changes.splice(0..0, edited_by_setup);
    if execution.after.is_none() {
        return Ok(());
    }

    let receipt = &mut execution.receipt;
    receipt.workspace_changed = changes.iter().any(|change| change.before.is_some());
    let touched = names(changes.iter().map(|change| &change.path));
    receipt.touched = touched
        .iter()
        .map(|path| path.masked(|name| executor.mask(name)))
        .collect();
    let edits = changes
        .iter()
        .map(|change| (change.path.as_ref(), change.after));
    receipt.workspace_after = repo.edit_tree(tree, edits)?.into();
    Ok(())
}
