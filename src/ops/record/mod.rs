//! Runs a command and signs a receipt that binds its result to the files that it ran on.

mod capture;
mod changes;
mod clean;
mod environment;
mod execute;
mod lists;
mod observe;

pub use capture::last_lines;
pub use changes::keep_exact;
pub use clean::{Isolation, execute_clean};
pub use environment::{UNAVAILABLE_TOOL, this_machine, tool_versions};
pub use execute::Execution;
pub use lists::seal_evidence;

use crate::model::error::{Error, ErrorCode, Result};
use crate::model::receipt::{
    Definition, Digest, Job, Kind, MAX_LINE_BYTES, Receipt, Signed, Snapshot, Timestamp,
};
use crate::model::redact::Redactor;
use crate::model::verdict::{Rules, judge_run};
use crate::storage::evidence::{Bundle, Evidence};
use crate::storage::receipts::{Store, Writer};
use crate::sys::git::{ObjectId, Repo};
use crate::sys::process::{Sink, interrupt};
use crate::trust::signing::Key;
use crate::worktree::checkout::Checkout;
use crate::worktree::{self, Fingerprint, Target};
use execute::{Site, names};
use std::collections::HashSet;

/// How many earlier receipts `after` names. It reaches the rest through those.
const MAX_AFTER: usize = 16;

pub struct Recorder<'r> {
    pub repo: &'r Repo,
    pub key: &'r Key,
    pub sink: &'r dyn Sink,
}

pub struct Recorded {
    pub signed: Signed,
    /// The files that it ran on.
    pub target: Target,
    /// The working tree as the run left it.
    pub left: Option<Target>,
}

/// Masks the secrets of our own environment in a text.
pub fn masker() -> impl Fn(&str) -> String {
    let redactor = Redactor::new(std::env::vars_os());
    move |text| redactor.mask(text).into_owned()
}

impl Recorder<'_> {
    /// Runs `job` on the files as they are now.
    pub fn run(&self, job: &Job) -> Result<Recorded> {
        let before = Fingerprint::take(self.repo)?;
        let site = Site::new(self.repo, job, std::env::vars_os().collect(), self.sink)?;
        let mut draft = job.draft(|text| site.mask(text));
        self.describe_workspace(&mut draft, &before)?;
        (draft.absent, draft.dirty_submodules) =
            (names(&before.absent), names(&before.dirty_submodules));
        let exact = keep_exact(self.repo, &before);
        begin(self.repo, &mut draft, self.key.public())?;

        let mut execution = site.execute(job, draft, &before, site.capture(job))?;
        if let Some(after) = execution
            .after
            .as_ref()
            .filter(|after| after.tree != before.tree)
        {
            keep_snapshot(self.repo, after, self.sink);
        }
        if let Err(cause) = exact.and_then(|exact| changes::note(self.repo, exact, &mut execution))
        {
            self.sink
                .warn(&format!("this run cannot be rolled back: {cause}"));
        }
        let signed = self.issue(execution.receipt, execution.bundle)?;
        let left = execution
            .after
            .map(|after| Target::of_fingerprint(self.repo, after))
            .transpose()?;
        Ok(Recorded {
            signed,
            target: Target::of_fingerprint(self.repo, before)?,
            left,
        })
    }

    /// Runs `job` in a fresh checkout of `target`.
    pub fn run_clean(&self, job: &Job, target: Target) -> Result<Recorded> {
        let isolation = Isolation::from_workspace(self.repo)?;
        let mut draft = job.draft(masker());
        (draft.workspace_before, draft.revision) = (
            target.tree.to_string(),
            target.commit.map(|commit| commit.to_string()),
        );
        if let Some(fingerprint) = &target.fingerprint {
            self.describe_workspace(&mut draft, fingerprint)?;
        }
        if draft.snapshot == Some(Snapshot::NotKept) {
            let hint =
                "commit or ignore the large files, or raise git config receipt.snapshotLimit";
            return Err(Error::new(
                ErrorCode::EvidenceMissing,
                "the uncommitted files could not be copied to a fresh checkout",
                hint,
            ));
        }
        begin(self.repo, &mut draft, self.key.public())?;
        let checkout = Checkout::build(self.repo, target.tree, target.base())?;
        let execution = execute_clean(&checkout, job, draft, &isolation, self.sink)?;
        Ok(Recorded {
            signed: self.issue(execution.receipt, execution.bundle)?,
            target,
            left: None,
        })
    }

    /// The start of a receipt of `kind` about `target`, for which no command is run.
    pub fn statement(&self, kind: Kind, target: &Target) -> Receipt {
        let (tree, now) = (target.tree.to_string(), Some(Timestamp::now()));
        Receipt {
            revision: target.base().map(|commit| commit.to_string()),
            branch: target
                .fingerprint
                .as_ref()
                .and_then(|fingerprint| fingerprint.head.branch.clone()),
            workspace_before: tree.clone(),
            workspace_after: tree,
            started_at: now,
            finished_at: now,
            environment: this_machine(),
            ..Receipt::new(kind)
        }
    }

    fn describe_workspace(&self, receipt: &mut Receipt, fingerprint: &Fingerprint) -> Result<()> {
        receipt.revision = fingerprint.head.commit.map(|commit| commit.to_string());
        receipt.branch = fingerprint.head.branch.clone();
        receipt.workspace_before = fingerprint.tree.to_string();
        receipt.environment = this_machine();
        receipt.untracked = names(fingerprint.untracked.iter().map(|(path, _)| path));
        receipt.untracked_entries = fingerprint
            .untracked
            .iter()
            .map(|(_, item)| format!("{} {}", item.mode.octal(), item.id))
            .collect();
        if !fingerprint.untracked.is_empty() {
            receipt.workspace_tracked = Some(fingerprint.tracked_tree(self.repo)?.to_string());
        }
        if fingerprint.tree != self.repo.tree_of(fingerprint.head.commit)? {
            receipt.snapshot = Some(if keep_snapshot(self.repo, fingerprint, self.sink) {
                Snapshot::Kept
            } else {
                Snapshot::NotKept
            });
        }
        Ok(())
    }

    /// Keeps the evidence, then signs and stores the receipt.
    pub fn issue(&self, mut receipt: Receipt, mut bundle: Bundle) -> Result<Signed> {
        seal_evidence(&mut receipt, &mut bundle);
        keep_evidence(self.repo, &bundle, self.sink);
        Writer::lock(self.repo)?.issue(receipt, self.key)
    }
}

/// Says whether all of it was kept. Trouble with evidence never costs the receipt.
pub fn keep_snapshot(repo: &Repo, fingerprint: &Fingerprint, sink: &dyn Sink) -> bool {
    let kept = worktree::keep_snapshot(repo, fingerprint).and_then(|kept| {
        Evidence::of(repo)
            .account(kept.bytes_written)
            .map(|()| kept.whole)
    });
    kept.inspect_err(|cause| sink.warn(&format!("the snapshot was not kept: {cause}")))
        .unwrap_or(false)
}

pub fn keep_evidence(repo: &Repo, bundle: &Bundle, sink: &dyn Sink) {
    if !bundle.parts.is_empty()
        && let Err(cause) = Evidence::of(repo).put(bundle)
    {
        sink.warn(&format!("the log was not kept: {cause}"));
    }
}

/// Notes the start in the ledger. From here on, Ctrl-C ends the command and still leaves a receipt.
pub fn begin(repo: &Repo, draft: &mut Receipt, own_key: &str) -> Result<Digest> {
    let own_words = serde_json::to_vec(&(
        &draft.definition,
        &draft.claim,
        &draft.limitations,
        &draft.task,
        &draft.actor,
    ));
    if own_words.is_ok_and(|bytes| bytes.len() > MAX_LINE_BYTES / 4) {
        return Err(Error::usage(
            "the command and its description are too long for a receipt, so nothing was run",
            "put the command in a script",
        ));
    }
    interrupt::catch();
    if let Some((tree, definition)) = repo
        .format()
        .parse(&draft.workspace_before)
        .zip(draft.definition.as_ref())
    {
        draft.after = known_runs(repo, tree, definition, own_key);
    }
    Ok(*draft.ledger.insert(Writer::lock(repo)?.begin(draft)?))
}

/// The receipts that a new run follows. Where there are too many, those come first that it can reach in no other way.
fn known_runs(repo: &Repo, tree: ObjectId, definition: &Definition, own_key: &str) -> Vec<Digest> {
    let Ok(filed) = Store::open(repo).and_then(|store| store.filed_under(tree)) else {
        return Vec::new();
    };
    let mut known: Vec<&Signed> = filed
        .iter()
        .filter(|signed| signed.receipt.executed() == Some(definition))
        .collect();
    if known.len() > MAX_AFTER {
        let own = known.iter().filter(|signed| signed.line.key == own_key);
        let reached: HashSet<Digest> = own
            .flat_map(|signed| signed.receipt.after.iter().copied())
            .collect();
        let (rules, now) = (Rules::default(), Timestamp::now());
        known.retain(|signed| !reached.contains(&signed.id()));
        known.sort_by_cached_key(|signed| {
            (
                signed.line.key != own_key,
                judge_run(signed, &rules, now).supported(),
            )
        });
    }
    known
        .iter()
        .take(MAX_AFTER)
        .map(|signed| signed.id())
        .collect()
}
