//! Runs a job in the working tree or in a fresh checkout, and signs its receipt.

use super::answers::record_answers;
use super::begin::begin;
use super::cap_lists::{names, seal_evidence};
use super::changes::{self, keep_disk_state};
use super::clean::{Isolation, execute_clean};
use super::confined::{confined_blueprint, distrust_warm_checkouts, execute_warm};
use super::environment::this_machine;
use super::execute::Executor;
use super::filters::record_filters;
use super::history::{project_history, whole_history};
use super::keep_evidence::{keep_evidence, keep_snapshot};
use super::left_out;
use super::mask_receipt::mask_receipt;
use super::masker::Masker;
use crate::ecosystem::{CheckRun, called_scripts, file_dates};
use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Definition, Job, Kind, Receipt, Signed, Snapshot};
use crate::model::text;
use crate::ops::context::Context;
use crate::storage::evidence::{self, Bundle};
use crate::storage::receipts::Writer;
use crate::sys::git::{Place, Repo};
use crate::sys::platform::path_from;
use crate::sys::process::Variables;
use crate::trust::signing::Key;
use crate::worktree::checkout::{Blueprint, Checkout, stray_lfs_pointer};
use crate::worktree::{FilteredFiles, Fingerprint, Target};
use std::env;

/// A context whose key is open, so that a bad key cannot cost the receipt of a finished run.
pub struct Recorder<'a> {
    pub context: &'a Context<'a>,
    pub key: &'a Key,
}

enum Start {
    Cold,
    Warm,
}

pub struct Recorded {
    pub signed: Signed,
    /// The files that it ran on.
    pub target: Target,
    /// The working tree as the run left it.
    pub left: Option<Target>,
    /// Paths outside its inputs that the output of a failed run names.
    pub left_out: Vec<String>,
    pub had_old_products: bool,
    /// How to get a test report, if none was recognised.
    pub report_hints: Vec<&'static str>,
}

impl<'a> Recorder<'a> {
    pub fn new(context: &'a Context) -> Result<Self> {
        Ok(Self {
            context,
            key: context.key()?,
        })
    }

    /// Runs `job` on the files as they are now.
    pub fn run(&self, job: &Job) -> Result<Recorded> {
        let context = self.context;
        let repo = &context.repo;
        let before = Fingerprint::take(repo)?;
        let run = called_scripts::follow(repo, before.tree, &job.definition)?;
        let before = with_true_dates(&run, before)?;
        let executor = Executor::new(context, repo, job, env::vars_os().collect())?;
        let mut draft = job.draft(|text| executor.mask(text));
        self.describe_workspace(&mut draft, &before)?;
        draft.inputs_tree = unenforced_inputs(repo, before.tree, &job.definition)?;
        draft.absent = names(&before.absent);
        draft.dirty_submodules = names(&before.dirty_submodules);
        record_filters(&mut draft, &FilteredFiles::in_workspace(repo, &before)?);
        if job.definition.history {
            draft.environment.history = Some(project_history(repo, before.head.commit)?.digest());
        }
        let on_disk = keep_disk_state(repo, &before);

        let begun = begin(context, &mut draft, self.key.public())?;
        let mut execution = executor.execute(job, &run, draft, &before, executor.capture(job));
        executor.run_teardown(job, execution.as_mut().ok());
        let mut execution = execution?;
        record_answers(&mut execution.receipt, &execution.bundle, &begun.failures);

        if let Some(after) = &execution.after
            && after.tree != before.tree
        {
            keep_snapshot(context, after);
        }
        let noted = on_disk.and_then(|state| changes::add_to_evidence(repo, state, &mut execution));
        if let Err(cause) = noted {
            context
                .sink
                .warn(&format!("this run cannot be rolled back: {cause}"));
        }

        let signed = self.issue(execution.receipt, execution.bundle)?;
        let mut after = execution.after;
        if !job.definition.teardown.is_empty() && !job.definition.expects_change() {
            after = after.and_then(|before_teardown| {
                before_teardown
                    .retake(repo)
                    .or_log("read the files after the teardown")
            });
        }
        let left = after
            .map(|after| Target::of_fingerprint(repo, after))
            .transpose()?;
        Ok(Recorded {
            signed,
            target: Target::of_fingerprint(repo, before)?,
            left,
            left_out: Vec::new(),
            had_old_products: false,
            report_hints: execution.report_hints,
        })
    }

    /// Runs `job` in a fresh checkout of `target`.
    pub fn run_clean(&self, job: &Job, target: Target) -> Result<Recorded> {
        self.run_in_checkout(job, target, Start::Cold)
    }

    /// For a job that is confined to its inputs: runs it in a checkout that is kept between runs.
    pub fn run_warm(&self, job: &Job, target: Target) -> Result<Recorded> {
        self.run_in_checkout(job, target, Start::Warm)
    }

    fn run_in_checkout(&self, job: &Job, target: Target, start: Start) -> Result<Recorded> {
        let repo = &self.context.repo;
        let isolation = Isolation::from_workspace(repo)?;
        let masker = Masker::of_job(self.context, repo, job, &Variables::new());
        let mut draft = job.draft(|text| masker.name(text));
        draft.workspace_before = target.tree.into();
        draft.revision = target.commit;
        if let Some(fingerprint) = &target.fingerprint {
            self.describe_workspace(&mut draft, fingerprint)?;
        }
        draft.inputs_tree = unenforced_inputs(repo, target.tree, &job.definition)?;
        if job.definition.is_confined() {
            narrow_to_inputs(repo, &mut draft, target.tree, &job.definition)?;
        }
        if draft.snapshot == Some(Snapshot::NotKept) {
            return Err(Error::new(
                ErrorCode::EvidenceMissing,
                "the uncommitted files could not be copied to a fresh checkout",
                "commit or ignore the large files, or raise git config receipt.snapshotLimit",
            ));
        }

        let mut blueprint = match draft.workspace_before.get() {
            Some(inputs) if job.definition.is_confined() => {
                confined_blueprint(repo, inputs, &job.definition)?
            }
            _ => Blueprint::new(target.tree, target.base()),
        };
        if job.definition.is_confined()
            && let Some(path) = stray_lfs_pointer(repo, target.tree, blueprint.input_files())?
        {
            draft.limitations.push(format!(
                "{} is only an LFS pointer here, since `inputs` lack \"/.gitattributes\"",
                masker.name(&text::path_name(&path))
            ));
        }
        if job.definition.history {
            blueprint.history = Some(whole_history(self.context, &blueprint, &draft)?);
        }

        let begun = begin(self.context, &mut draft, self.key.public())?;
        let mut execution = match start {
            Start::Cold => execute_clean(
                self.context,
                &Checkout::build(repo, &blueprint)?,
                job,
                draft,
                &isolation,
            )?,
            Start::Warm => execute_warm(self.context, &blueprint, job, draft, &isolation)?,
        };
        let mut left_out = Vec::new();
        if let Some(inputs) = blueprint.confinement.map(|confinement| confinement.inputs) {
            let log = execution
                .bundle
                .parts
                .get(evidence::LOG)
                .filter(|_| execution.receipt.exit_code != Some(0));
            left_out = left_out::named_in(
                repo,
                target.tree,
                inputs,
                &job.definition.directory,
                log.map_or(&[], Vec::as_slice),
            )
            .or_log("look for files that were left out")
            .unwrap_or_default();
        }
        record_answers(&mut execution.receipt, &execution.bundle, &begun.failures);
        let signed = self.issue(execution.receipt, execution.bundle)?;
        Ok(Recorded {
            signed,
            target,
            left: None,
            left_out,
            had_old_products: execution.had_old_products,
            report_hints: execution.report_hints,
        })
    }

    /// The start of a receipt of `kind` about `target`, for which no command is run.
    pub fn statement(&self, kind: Kind, target: &Target) -> Receipt {
        let now = self.context.now();
        let head = target
            .fingerprint
            .as_ref()
            .map(|fingerprint| &fingerprint.head);
        Receipt {
            revision: target.base(),
            branch: head.and_then(|head| head.branch.clone()),
            workspace_before: target.tree.into(),
            workspace_after: target.tree.into(),
            started_at: Some(now),
            finished_at: Some(now),
            environment: this_machine(),
            ..Receipt::new(kind)
        }
    }

    fn describe_workspace(&self, receipt: &mut Receipt, fingerprint: &Fingerprint) -> Result<()> {
        let repo = &self.context.repo;
        receipt.revision = fingerprint.head.commit;
        receipt.branch = fingerprint.head.branch.clone();
        receipt.workspace_before = fingerprint.tree.into();
        receipt.environment = this_machine();
        receipt.untracked = names(fingerprint.untracked.iter().map(|(path, _)| path));
        receipt.untracked_entries = fingerprint
            .untracked
            .iter()
            .map(|(_, item)| format!("{} {}", item.mode.octal(), item.id))
            .collect();
        if !fingerprint.untracked.is_empty() {
            receipt.workspace_tracked = Some(fingerprint.tracked_tree(repo)?);
        }
        if fingerprint.tree != repo.tree_of(fingerprint.head.commit)? {
            let is_whole = keep_snapshot(self.context, fingerprint);
            receipt.snapshot = Some(if is_whole {
                Snapshot::Kept
            } else {
                Snapshot::NotKept
            });
        }
        Ok(())
    }

    /// Masks the receipt and keeps its evidence, then signs and stores it.
    pub fn issue(&self, mut receipt: Receipt, mut bundle: Bundle) -> Result<Signed> {
        if receipt.clean {
            distrust_warm_checkouts(&self.context.repo, &receipt);
        }
        mask_receipt(&mut receipt, &Masker::new(&self.context.repo));
        seal_evidence(&mut receipt, &mut bundle);
        keep_evidence(self.context, &bundle);
        Writer::lock(&self.context.repo)?.issue(receipt, self.key)
    }
}

fn unenforced_inputs(
    repo: &Repo,
    tree: ObjectId,
    definition: &Definition,
) -> Result<Option<ObjectId>> {
    if definition.unconfined {
        repo.select(tree, &definition.inputs).map(Some)
    } else {
        Ok(None)
    }
}

/// Makes `draft`, which describes all of `tree`, a receipt about the inputs in it.
fn narrow_to_inputs(
    repo: &Repo,
    draft: &mut Receipt,
    tree: ObjectId,
    definition: &Definition,
) -> Result<()> {
    let inputs = repo.select(tree, &definition.inputs)?;
    draft.whole_tree = Some(tree);
    draft.workspace_before = inputs.into();
    draft.workspace_tracked = None;
    draft.untracked.clear();
    draft.untracked_entries.clear();
    // What could not be kept may be no input.
    if draft.snapshot == Some(Snapshot::NotKept) {
        repo.write_tree(inputs, Place::Snapshots)?;
        if repo.has_whole_tree(inputs) {
            draft.snapshot = Some(Snapshot::Kept);
        }
    }
    Ok(())
}

/// Corrects the dates that would mislead a build. The fingerprint is then taken again, or those
/// files would seem to have been written during the run.
fn with_true_dates(run: &CheckRun, fingerprint: Fingerprint) -> Result<Fingerprint> {
    let untracked = fingerprint
        .untracked
        .iter()
        .map(|(path, _)| path_from(path));
    if file_dates::correct(run, &untracked.collect()) {
        return fingerprint.retake(run.repo);
    }
    Ok(fingerprint)
}
