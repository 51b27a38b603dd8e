//! Repeats a CI job's receipts under a key that the job never saw.
//!
//! The job ran the code under test, so everything in its receipts is that code's word. What it must
//! not choose is what the signature is about: the kind, the tree and the definition come from the
//! signing side.

use super::store::{Imported, Intake, is_known};
use super::unpack::ExportedReceipt;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::{ObjectId, StatedId};
use crate::model::policy::Check;
use crate::model::receipt::{Definition, Digest, Kind, Receipt, Signed};
use crate::model::verdict::{EvidenceKey, Standing};
use crate::ops::check::check_in_force;
use crate::ops::context::Context;
use crate::ops::record::{self, Recorder};
use crate::storage::receipts::{Catalog, Store, Writer};
use crate::trust::Trust;
use crate::trust::signing::{self, Signature};
use crate::worktree::{Target, evidence_key};
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// How far ahead of ours the job's clock may be.
const MAX_SKEW: time::Duration = time::Duration::minutes(10);
/// Fields that belong to other kinds of receipt.
const NO_PART_OF_A_RUN: [&str; 5] = ["retracts", "waives", "session", "lesson", "countersigns"];

const NOT_A_RUN: &str = "it is neither a run nor a replay";

pub struct Countersigner<'r> {
    recorder: Recorder<'r>,
    trust: &'r Trust,
    commit: ObjectId,
    tree: ObjectId,
    /// The policy's checks, and each as it is in force on that tree.
    checks: Vec<Check>,
    store: Arc<Store>,
    /// The receipts that the store had on that tree, and on the inputs of its checks.
    filed: Vec<Signed>,
}

impl<'r> Countersigner<'r> {
    /// It signs for `commit` alone.
    pub fn new(context: &'r Context, trust: &'r Trust, commit: ObjectId) -> Result<Self> {
        let recorder = Recorder::new(context)?;
        let store = context.store()?;
        let target = Target::of_commit(&context.repo, commit)?;
        let (tree, authority) = (target.tree, context.authority()?);
        let mut checks = trust.policy.checks.clone();
        for check in &trust.policy.checks {
            checks.push(check_in_force(&store, &authority, trust, &target, check)?);
        }
        let mut notes = BTreeSet::from([tree]);
        for check in &checks {
            notes.insert(evidence_key(&context.repo, tree, &check.definition)?.note());
        }
        let mut filed = Vec::new();
        for note in notes {
            filed.extend_from_slice(&store.filed_under(note)?);
        }
        Ok(Self {
            recorder,
            trust,
            commit,
            tree,
            checks,
            store,
            filed,
        })
    }

    /// Signs all that is new in `exports`, or nothing.
    pub fn countersign(&self, exports: &[ExportedReceipt]) -> Result<Vec<Imported>> {
        self.ensure_key_is_current()?;
        let catalog = Catalog::open(&self.store)?;

        let mut imported = Vec::new();
        let mut pending = Vec::new();
        // For the id of each of the job's receipts, that of the receipt that countersigns it.
        let mut renamed: HashMap<Digest, Digest> = HashMap::new();
        for exported in exports {
            let signed = &exported.signed;
            if let Some(repeated) = self.earlier_countersignature(signed) {
                renamed.insert(signed.id(), repeated.id());
                imported.push(Imported {
                    signed: repeated.clone(),
                    intake: Intake::Known,
                });
            } else if is_known(&catalog, signed)? {
                // The job only fetched this one, so it is not ours to vouch for.
                imported.push(Imported {
                    signed: signed.clone(),
                    intake: Intake::Known,
                });
            } else {
                self.vet(signed, exports)
                    .map_err(|cause| refusal(signed, &cause))?;
                pending.push(exported);
            }
        }
        // A receipt names others by their digests, so there is no cycle and one of them is always
        // ready.
        while let Some(ready) = pending
            .iter()
            .position(|exported| !follows_any(&exported.signed.receipt, &pending))
        {
            let exported = pending.remove(ready);
            let signed = self.repeat(exported, &renamed)?;
            renamed.insert(exported.signed.id(), signed.id());
            imported.push(Imported {
                signed,
                intake: Intake::Countersigned,
            });
        }
        Ok(imported)
    }

    /// The job chooses the date that a key's validity is judged by, so a retired key must not sign
    /// at all.
    fn ensure_key_is_current(&self) -> Result<()> {
        let key = self.recorder.key.public();
        let policy = &self.trust.policy;
        match policy.standing(key, Some(self.recorder.context.now()), None) {
            Standing::Refused(reason) if self.is_listed(key) => Err(Error::new(
                ErrorCode::BadKey,
                format!("this key cannot countersign now: {}", reason.detail),
                "point GIT_RECEIPT_KEY at a key that the policy trusts",
            )),
            _ => Ok(()),
        }
    }

    fn is_listed(&self, key: &str) -> bool {
        self.trust
            .policy
            .signers
            .iter()
            .any(|signer| signer.key == key)
    }

    fn earlier_countersignature(&self, original: &Signed) -> Option<&Signed> {
        self.filed.iter().find(|signed| {
            signed.receipt.countersigns == Some(original.id())
                && signed.line.key == self.recorder.key.public()
                && signing::verify(signed) == Signature::Good
        })
    }

    /// Fails, with the cause, unless `signed` is a run or replay of one of the policy's checks on
    /// this commit.
    fn vet(&self, signed: &Signed, exports: &[ExportedReceipt]) -> Result<(), String> {
        let receipt = &signed.receipt;
        if let Some(unknown) = signed.unknown_format() {
            return Err(format!("it has {unknown}"));
        }
        let definition = receipt.executed().ok_or(NOT_A_RUN)?;
        if signed
            .fields()
            .keys()
            .any(|field| NO_PART_OF_A_RUN.contains(&field.as_str()))
        {
            return Err(NOT_A_RUN.to_owned());
        }
        if self.is_listed(&signed.line.key) {
            return Err("the policy lists its key, so it speaks for itself".to_owned());
        }

        self.vet_definition(receipt, definition)?;
        let key = evidence_key(&self.recorder.context.repo, self.tree, definition)
            .map_err(|cause| cause.message)?;
        self.vet_files(receipt, key)?;
        self.vet_kind(receipt, key, exports)?;

        // The same files under another commit matter to a deployment's probe.
        if receipt.revision != Some(self.commit) {
            return Err(format!("it was not made on commit {}", self.commit.short()));
        }
        let latest = self.recorder.context.now().0 + MAX_SKEW;
        if receipt
            .finished_at
            .is_none_or(|finished| finished.0 > latest)
        {
            return Err("it is undated, or dated in the future".to_owned());
        }
        Ok(())
    }

    fn vet_definition(&self, receipt: &Receipt, definition: &Definition) -> Result<(), String> {
        let mut named = self
            .checks
            .iter()
            .filter(|check| receipt.check.as_ref() == Some(&check.name))
            .peekable();
        named
            .peek()
            .ok_or("it is not of one of the policy's checks")?;
        if named.all(|check| check.definition != *definition) {
            return Err(format!(
                "the policy defines `{}` differently",
                receipt.label()
            ));
        }
        Ok(())
    }

    fn vet_files(&self, receipt: &Receipt, key: EvidenceKey) -> Result<(), String> {
        // Untracked files and the tree without them would make it a near miss for other trees.
        let names_other_files = receipt.workspace_tracked.is_some()
            || receipt.snapshot.is_some()
            || !receipt.untracked.is_empty()
            || !receipt.untracked_entries.is_empty();
        if receipt.workspace_before != key.tree
            || receipt.covered_tree() != key.tree
            || receipt.project_tree() != self.tree
            || names_other_files
        {
            return Err(format!(
                "it is about other files than those of commit {}",
                self.commit.short()
            ));
        }
        Ok(())
    }

    /// A replay must be of a run of the same command on the same files.
    fn vet_kind(
        &self,
        receipt: &Receipt,
        key: EvidenceKey,
        exports: &[ExportedReceipt],
    ) -> Result<(), String> {
        const NO_ORIGINAL: &str =
            "the run that it replays is not here (`git receipt fetch` may bring it)";

        let is_original =
            |other: &Signed| receipt.replay_of == Some(other.id()) && key.matches(&other.receipt);
        let mut known = self
            .filed
            .iter()
            .chain(exports.iter().map(|exported| &exported.signed));
        match receipt.kind {
            Kind::Run if receipt.replay_of.is_none() => Ok(()),
            Kind::Replay if known.any(is_original) => Ok(()),
            Kind::Replay => Err(NO_ORIGINAL.to_owned()),
            _ => Err(NOT_A_RUN.to_owned()),
        }
    }

    /// The id under which the store has the receipt that the job calls `id`.
    fn id_in_store(&self, id: Digest, renamed: &HashMap<Digest, Digest>) -> Option<Digest> {
        if let Some(countersigned) = renamed.get(&id) {
            return Some(*countersigned);
        }
        self.filed.iter().map(Signed::id).find(|filed| *filed == id)
    }

    fn repeat(
        &self,
        exported: &ExportedReceipt,
        renamed: &HashMap<Digest, Digest>,
    ) -> Result<Signed> {
        let Recorder { context, key } = self.recorder;
        let in_store = |id: &Digest| self.id_in_store(*id, renamed);
        let original = &exported.signed.receipt;
        let mut receipt = Receipt {
            countersigns: Some(exported.signed.id()),
            after: original.after.iter().filter_map(in_store).collect(),
            also_after: original.also_after.iter().filter_map(in_store).collect(),
            answers: original
                .answers
                .iter()
                .filter_map(|(id, is_answered)| Some((in_store(id)?, *is_answered)))
                .collect(),
            replay_of: original.replay_of.as_ref().and_then(in_store),
            inputs_tree: None,
            ..*original.clone()
        };
        // The tree "with what the run left" could be any tree at all. `touched` still names the
        // files.
        if receipt.tree_with_leftovers().is_some() {
            receipt.workspace_after = StatedId::default();
        }
        if let Some(bundle) = &exported.contents()?.evidence {
            record::keep_evidence(context, bundle);
        }

        let writer = Writer::lock(&context.repo)?;
        receipt.ledger = Some(writer.begin(&receipt)?);
        writer.issue(receipt, key)
    }
}

fn follows_any(receipt: &Receipt, exports: &[&ExportedReceipt]) -> bool {
    receipt
        .follows()
        .any(|id| exports.iter().any(|exported| exported.signed.id() == *id))
}

fn refusal(signed: &Signed, cause: &str) -> Error {
    Error::new(
        ErrorCode::BadInput,
        format!(
            "nothing was signed, because of receipt {}: {cause}",
            signed.id().short()
        ),
        "have the job do `git receipt run --clean --rev REV --policy BASE`, \
         with this REV and policy and a key of its own",
    )
}
