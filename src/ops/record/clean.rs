//! Runs a job in a fresh checkout: `setup` first, then the command, cut off from the original.

use super::capture::Capture;
use super::environment;
use super::execute::{Execution, Site, names};
use crate::ecosystem::foreign;
use crate::ecosystem::isolation::plan_environments;
use crate::model::error::Result;
use crate::model::receipt::{Job, Receipt, command_line};
use crate::ops::context::Context;
use crate::storage::evidence::{self, Bundle};
use crate::sys::clock;
use crate::sys::git::Repo;
use crate::sys::process::{Finished, Variables, supervise};
use crate::worktree::Fingerprint;
use crate::worktree::checkout::Checkout;

use std::path::{Path, PathBuf};

#[derive(Clone, Default)]
pub struct Isolation {
    /// The workspace that the run must neither read nor harm.
    pub original: Option<PathBuf>,
    pub wrapper: Vec<String>,
    /// Let through in addition, to find out what a run depends on.
    pub extra_variables: Variables,
}

impl Isolation {
    pub fn from_workspace(repo: &Repo) -> Result<Self> {
        Ok(Self {
            original: repo.root().ok().map(Path::to_owned),
            wrapper: crate::trust::config::wrapper(Some(repo))?,
            ..Self::default()
        })
    }
}

/// `draft` has what the caller knows already; the tree and the machine are filled in here.
pub fn execute_clean(
    context: &Context,
    checkout: &Checkout,
    job: &Job,
    draft: Receipt,
    isolation: &Isolation,
) -> Result<Execution> {
    let root = checkout.repo.root()?;
    let repo = &Repo::open(root)?.wrapped_in(&isolation.wrapper);
    let mut variables = crate::ecosystem::isolation::isolated_variables(
        &job.definition.env,
        isolation.original.as_deref(),
        root,
    );
    variables.extend(crate::ecosystem::isolation::private_build_dirs(
        &variables,
        root,
        checkout.scratch_dir(),
    ));
    variables.extend(isolation.extra_variables.clone());
    let mut site = Site::new(context, repo, job, variables)?;
    (site.launch.wrapper, site.launch.end_stragglers) = (isolation.wrapper.clone(), true);
    (site.scratch, site.original) = (
        checkout.scratch_dir().to_owned(),
        isolation.original.clone(),
    );
    let preparation = plan_environments(&job.definition, &mut site.launch, &site.scratch);

    let built = Fingerprint::take(repo)?;
    let mut wrong = repo.diff(checkout.tree, built.tree)?;
    wrong.retain(|change| !checkout.large_files.contains(&change.path));
    // What was added on purpose is not missing.
    wrong.retain(|change| change.before.is_some());
    let mut receipt = Receipt {
        clean: true,
        revision: built.head.commit,
        workspace_before: checkout.tree.into(),
        workspace_after: checkout.tree.into(),
        absent: names(
            built
                .absent
                .iter()
                .chain(&checkout.unfilled)
                .chain(wrong.iter().map(|change| &change.path)),
        ),
        environment: environment::this_machine(),
        started_at: Some(clock::now()),
        ..draft
    };

    let is_unset = |name: &&String| !name.contains('=') && std::env::var_os(name).is_none();
    let unset: Vec<&String> = job.definition.env.iter().filter(is_unset).collect();
    if !unset.is_empty() {
        receipt.limitations.push(format!(
            "not set on {}: {}",
            receipt.environment.host,
            crate::model::text::list(&unset)
        ));
    }

    let mut capture = site.capture(job);
    if let Some(ending) = set_up(&site, preparation, job, &mut capture) {
        let mut bundle = Bundle::default();
        receipt.setup_failed = true;
        site.conclude(&mut receipt, ending, capture.finish(), &mut bundle);
        return Ok(Execution {
            receipt,
            bundle,
            after: None,
            changes: Vec::new(),
        });
    }
    let built_tree = built.tree;
    let before = if job.definition.setup.is_empty() {
        built
    } else {
        built.retake(repo)?
    };
    let mut edited_by_setup = repo.diff(built_tree, before.tree)?;
    edited_by_setup.retain(|change| change.before.is_some());
    receipt.workspace_changed = !edited_by_setup.is_empty();

    context
        .sink
        .progress(&site.mask(&job.definition.command_line()));
    let mut execution = site.execute(job, receipt, &before, capture)?;
    let receipt = &mut execution.receipt;
    // What `setup` added is no part of the tree, so neither is a later change to it.
    let in_tree = |path: &[u8]| {
        repo.item_at(checkout.tree, path)
            .is_ok_and(|item| item.is_some())
    };
    execution
        .changes
        .retain(|change| change.before.is_none() || in_tree(&change.path));
    execution.changes.splice(0..0, edited_by_setup);
    if execution.after.is_some() {
        receipt.workspace_changed = execution
            .changes
            .iter()
            .any(|change| change.before.is_some());
        receipt.touched = names(execution.changes.iter().map(|change| &change.path))
            .iter()
            .map(|path| site.mask(path))
            .collect();
        let edits = execution
            .changes
            .iter()
            .map(|change| (change.path.as_ref(), change.after));
        receipt.workspace_after = repo.edit_tree(checkout.tree, edits)?.into();
    }
    if let Some(original) = &isolation.original {
        let log = execution
            .bundle
            .parts
            .get(evidence::LOG)
            .map_or(&[][..], Vec::as_slice);
        receipt.foreign_code.extend(foreign::links_to_original(
            repo,
            checkout.tree,
            original,
            &job.definition,
            log,
        ));
    }
    Ok(execution)
}

/// How the first step that failed ended, if one did.
fn set_up(
    site: &Site,
    preparation: Vec<Vec<String>>,
    job: &Job,
    capture: &mut Capture,
) -> Option<Finished> {
    let launch = crate::sys::process::Launch {
        inherit_stdin: false,
        ..site.launch.clone()
    };
    let setup = Some(job.definition.setup.clone()).filter(|setup| !setup.is_empty())?;
    site.sink
        .progress(&format!("setup: {}", site.mask(&command_line(&setup))));
    let mut endings = preparation.into_iter().chain([setup]).map(|argv| {
        supervise(&argv, &launch, &mut |stream, chunk| {
            capture.aside(stream, chunk)
        })
    });
    endings.find(|ending| !ending.succeeded())
}
