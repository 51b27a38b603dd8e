//! Chooses what to replay. A replay executes what a receipt says, so its signer is checked first.

use crate::model::error::{Error, OrLog, Result};
use crate::model::ids::{ObjectId, StatedId};
use crate::model::policy::Check;
use crate::model::protocol::InputsOf;
use crate::model::receipt::{Definition, Digest, Job, Kind, Signed, needs_newer_version};
use crate::model::verdict::{
    Code, Party, Reason, ReplayOutcome, Rules, Standing, Verdict, judge_run, judge_runs,
};
use crate::ops::check::check_in_force;
use crate::ops::context::Context;
use crate::ops::{record, sync};
use crate::storage::receipts::Store;
use crate::sys::git::{Place, Repo};
use crate::trust::signing::{self, Signature};
use crate::trust::{Authority, Trust};
use crate::worktree::checkout::Blueprint;
use crate::worktree::{Fingerprint, Target, evidence_key};
use std::collections::HashMap;
use std::sync::Arc;

/// One check on one tree.
pub struct Planned {
    pub name: Option<String>,
    pub commit: Option<ObjectId>,
    pub tree: StatedId,
    /// Or why nothing is run.
    pub replay: Result<Replay, Reason>,
}

impl Planned {
    fn of(target: &Target, check: &Check, replay: Result<Replay, Reason>) -> Self {
        Self {
            name: Some(check.name.clone()),
            commit: target.commit,
            tree: target.tree.into(),
            replay,
        }
    }
}

pub struct Replay {
    pub original: Signed,
    pub job: Job,
    pub rules: Rules,
    pub blueprint: Blueprint,
    /// Present if the job is confined to its inputs.
    pub inputs_of: Option<InputsOf>,
}

/// What to do with the command of a receipt whose signer the policy does not trust.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Untrusted {
    Refuse,
    Run,
}

/// The checks to replay, or why there is no policy to choose them by.
pub type Plan = Result<Vec<Planned>, Reason>;

pub struct Planner<'r> {
    pub context: &'r Context<'r>,
    repo: &'r Repo,
    store: Arc<Store>,
    pub authority: Arc<Authority>,
    untrusted: Untrusted,
}

/// One of `count` equal shares of the pending work, numbered from 1.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    pub number: u32,
    pub count: u32,
}

impl Shard {
    /// Every machine gives the same answer, so that the shares neither overlap nor leave a gap.
    fn holds(self, tree: ObjectId, check: &str) -> bool {
        let [a, b, c, d, ..] = Digest::of(format!("{tree} {check}")).0;
        u32::from_be_bytes([a, b, c, d]) % self.count + 1 == self.number
    }
}

impl<'r> Planner<'r> {
    pub fn new(context: &'r Context, untrusted: Untrusted) -> Result<Self> {
        Ok(Self {
            context,
            repo: &context.repo,
            store: context.store()?,
            authority: context.authority()?,
            untrusted,
        })
    }

    /// The named checks, or the required ones that may be replayed, on `target`.
    pub fn checks(&self, target: &Target, names: &[String]) -> Result<Plan> {
        let trust = match self.authority.over(target)? {
            Ok(trust) => trust,
            Err(reason) => return Ok(Err(reason)),
        };
        let mut planned = Vec::new();
        for check in &self.authority.select_with_added(target, &trust, names)? {
            if check.replay || !names.is_empty() {
                planned.push(self.check(target, check, &trust)?);
            }
        }
        Ok(Ok(planned))
    }

    /// The definition that the verdict rests on: one that a person has agreed to, once it has been run.
    fn in_force(&self, target: &Target, check: &Check, trust: &Trust) -> Result<Check> {
        let agreed = check_in_force(&self.store, &self.authority, trust, target, check)?;
        let runs = self
            .store
            .runs(evidence_key(self.repo, target.tree, &agreed.definition)?)?;
        let has_run = runs.iter().next().is_some();
        Ok(if has_run { agreed } else { check.clone() })
    }

    fn check(&self, target: &Target, check: &Check, trust: &Trust) -> Result<Planned> {
        let check = &self.in_force(target, check, trust)?;
        let matches = self.store.runs_and_retractions(evidence_key(
            self.repo,
            target.tree,
            &check.definition,
        )?)?;
        let mut runs: Vec<&Signed> = matches.iter().collect();
        let standing = |signed: &Signed| trust.standing(signed);
        let finding = judge_runs(&runs, &check.rules, self.context.now(), &standing);
        let has_pass = finding.is_some_and(|finding| finding.judgement.supported());
        runs.retain(|signed| signed.receipt.executed().is_some());
        // The newest trusted run that came to a result, and failing that anything at all. A failure
        // that does not refute is not what the verdict rests on.
        runs.sort_by_cached_key(|signed| {
            let judgement = judge_run(signed, &check.rules, self.context.now());
            (
                has_pass && !judgement.supported(),
                signed.receipt.kind == Kind::Replay,
                judgement.verdict() == Verdict::Unavailable,
                judgement.has(Code::WorkspaceChanged),
            )
        });
        let trusted = runs.iter().find(|signed| trust.standing(signed).trusted());
        let replay = match trusted.or(runs.first()) {
            Some(original) => self.prepare(
                original,
                Some(check),
                trust.standing(original),
                Some(target),
            ),
            None => Err(matches
                .doubt()
                .unwrap_or_else(|| self.why_no_run(target, check))),
        };
        Ok(Planned::of(target, check, replay))
    }

    fn why_no_run(&self, target: &Target, check: &Check) -> Reason {
        let own = self.authority.definition_in(target, &check.name);
        let is_redefined = own.is_some_and(|own| own != check.definition);
        Code::NoReceipt.because(match &self.authority.revision {
            Some(policy) if is_redefined => format!(
                "this tree redefines the check, and no run has the policy's definition; \
                 add `--policy {policy}` to `run`, or replay a run by its id"
            ),
            _ => "there is no run of this check on these files to replay".to_owned(),
        })
    }

    pub fn receipt(&self, original: &Signed) -> Result<Planned> {
        let receipt = &original.receipt;
        if receipt.executed().is_none() && original.unknown_format().is_none() {
            let message = format!(
                "receipt {} records no command, so there is nothing to replay",
                original.id().short()
            );
            return Err(Error::usage(
                message,
                "name the receipt of a run; `git receipt log` lists them",
            ));
        }
        let replay = self.authority.current()?.and_then(|trust| {
            let check = trust.policy.check_of(receipt);
            self.prepare(original, check, trust.standing(original), None)
        });
        let revision = receipt.revision;
        let commit = revision.filter(|commit| {
            self.repo
                .tree_of(Some(*commit))
                .is_ok_and(|tree| tree == receipt.project_tree())
        });
        Ok(Planned {
            name: receipt.check.clone(),
            commit,
            tree: receipt.project_tree(),
            replay,
        })
    }

    /// Whatever passed on the tip of a fetched branch and still lacks a replica that this key could
    /// give.
    pub fn pending(&self, names: &[String], own_key: &str, shard: Shard) -> Result<Plan> {
        let us = Party {
            key: own_key,
            machine: &record::this_machine(),
        };
        let mut planned = Vec::new();
        let mut seen: HashMap<(ObjectId, String), Vec<Definition>> = HashMap::new();
        for (_, tip) in self.repo.refs_under("refs/remotes/")? {
            let Some(target) = Target::of_commit(self.repo, tip).or_log("read a fetched branch")
            else {
                continue;
            };
            let trust = match self.authority.over(&target)? {
                Ok(trust) => trust,
                Err(reason) => return Ok(Err(reason)),
            };
            for check in trust.policy.select(names)? {
                if !check.replay || check.rules.wrong_platform(us.machine).is_some() {
                    continue;
                }
                // Branches with the same inputs share one run, and so one replay.
                let check = self.in_force(&target, check, &trust)?;
                let files = evidence_key(self.repo, target.tree, &check.definition)?.tree;
                let definitions = seen.entry((files, check.name.clone())).or_default();
                if shard.holds(files, &check.name)
                    && !definitions.contains(&check.definition)
                    && let Some(replay) = self.lacking_our_replica(&target, &check, &trust, us)?
                {
                    definitions.push(check.definition.clone());
                    planned.push(replay);
                }
            }
        }
        Ok(Ok(planned))
    }

    fn lacking_our_replica(
        &self,
        target: &Target,
        check: &Check,
        trust: &Trust,
        us: Party,
    ) -> Result<Option<Planned>> {
        let rules = Rules {
            replicas: check.rules.replicas.max(1),
            excused: Vec::new(),
            ..check.rules.clone()
        };
        let matches = self.store.runs_and_retractions(evidence_key(
            self.repo,
            target.tree,
            &check.definition,
        )?)?;
        let runs: Vec<&Signed> = matches.iter().collect();
        let standing = |signed: &Signed| trust.standing(signed);
        let Some(finding) = judge_runs(&runs, &rules, self.context.now(), &standing) else {
            return Ok(None);
        };

        let original = finding.decisive;
        let is_done = finding.replays.iter().any(|(replay, outcome)| {
            replay.line.key == us.key && *outcome != ReplayOutcome::Unavailable
        });
        if !finding.judgement.has(Code::NeedsReplica)
            || !us.is_independent_of(&Party::of(original))
            || is_done
        {
            return Ok(None);
        }
        let replay = self.prepare(original, Some(check), standing(original), Some(target));
        Ok(Some(Planned::of(target, check, replay)))
    }

    fn prepare(
        &self,
        original: &Signed,
        check: Option<&Check>,
        standing: Standing,
        target: Option<&Target>,
    ) -> Result<Replay, Reason> {
        self.ensure_may_run(original, standing)?;
        let receipt = &original.receipt;
        let definition = match (original.unknown_format(), receipt.executed()) {
            (None, Some(definition)) => definition,
            (unknown, _) => {
                let what = unknown.as_deref().unwrap_or("no command");
                return Err(Code::UnknownFormat.because(needs_newer_version("the receipt", what)));
            }
        };
        if receipt.redacted {
            return Err(Code::Redacted.because(
                "a secret was masked in its command, so the command cannot be run again",
            ));
        }
        let mut inputs_of = None;
        let mut blueprint = if definition.is_confined() {
            inputs_of = match target {
                Some(target) => Some(InputsOf {
                    tree: target.tree,
                    revision: target.base(),
                }),
                None => receipt.project_tree().get().map(|tree| InputsOf {
                    tree,
                    revision: receipt.revision,
                }),
            };
            self.blueprint_of_inputs(original, definition, target)?
        } else {
            self.blueprint(original, definition, target)?
        };
        blueprint.filters = &receipt.environment.filters | &self.repo.restoring_filters();

        let mut job = Job::repeating(receipt, definition);
        job.limitations = check
            .map_or(&receipt.limitations, |check| &check.limitations)
            .clone();
        job.timeout_ms = check.and_then(|check| check.job().timeout_ms);
        job.quarantine = check
            .map(|check| check.rules.quarantine.clone())
            .unwrap_or_default();
        Ok(Replay {
            original: original.clone(),
            job,
            rules: check.map(|check| check.rules.clone()).unwrap_or_default(),
            blueprint,
            inputs_of,
        })
    }

    /// Any tree with the same inputs will do, so the files that the original ran among are not needed.
    fn blueprint_of_inputs(
        &self,
        original: &Signed,
        definition: &Definition,
        target: Option<&Target>,
    ) -> Result<Blueprint, Reason> {
        let receipt = &original.receipt;
        let inputs = receipt
            .workspace_before
            .get()
            .ok_or_else(snapshot_missing)?;
        if let Some(files) = target.and_then(|target| target.fingerprint.as_ref()) {
            record::keep_snapshot(self.context, files);
        }
        let of_revision = self
            .repo
            .tree_of(receipt.revision)
            .or_log("read the commit of a run");
        let is_selected_from = |whole: ObjectId| {
            self.repo
                .select(whole, &definition.inputs)
                .is_ok_and(|selected| selected == inputs)
        };
        if target
            .map(|target| target.tree)
            .into_iter()
            .chain(receipt.whole_tree)
            .chain(of_revision)
            .any(is_selected_from)
        {
            self.repo
                .write_tree(inputs, Place::Snapshots)
                .or_log("write the tree of the inputs");
        }
        if !self.gather_files(inputs, original, None) {
            return Err(snapshot_missing());
        }
        record::confined_blueprint(self.repo, inputs, definition)
            .map_err(|cause| Code::SnapshotMissing.because(cause.message))
    }

    /// What the checkout needs in order to start as the original did.
    fn blueprint(
        &self,
        original: &Signed,
        definition: &Definition,
        target: Option<&Target>,
    ) -> Result<Blueprint, Reason> {
        let receipt = &original.receipt;
        // A run that expects a change covers the files that it left, and starts from others.
        let start = target.filter(|target| target.tree == receipt.workspace_before);
        let tree = match receipt.workspace_before.get() {
            Some(tree) if self.gather_files(tree, original, start) => tree,
            _ => return Err(snapshot_missing()),
        };

        let mut blueprint = Blueprint::new(tree, start.and_then(Target::base).or(receipt.revision));
        if definition.history {
            let history = record::whole_history(self.context, &blueprint, receipt);
            blueprint.history = Some(history.map_err(|cause| {
                Code::NotFetched.because(format!("the check needs git's history: {cause}"))
            })?);
        }
        Ok(blueprint)
    }

    fn ensure_may_run(&self, original: &Signed, standing: Standing) -> Result<(), Reason> {
        let Standing::Refused(mut reason) = standing else {
            return Ok(());
        };
        if self.untrusted == Untrusted::Refuse {
            if reason.code == Code::UntrustedSigner {
                reason.detail += "; nothing was run, and --allow-untrusted would run it";
            }
            return Err(reason);
        }
        match signing::verify(original) {
            Signature::Good => Ok(()),
            _ => Err(Code::BadSignature.because("its signature does not hold; nothing was run")),
        }
    }

    /// Makes sure that the tree the original started from can be built: from a commit, a snapshot,
    /// the disk or a remote.
    fn gather_files(&self, tree: ObjectId, original: &Signed, target: Option<&Target>) -> bool {
        // A commit's files are all here, except in a partial clone.
        let is_committed = target.is_some_and(|target| target.commit.is_some());
        if (is_committed && !self.repo.is_partial()) || self.repo.has_whole_tree(tree) {
            return true;
        }

        let keep = |on_disk: &Fingerprint| {
            on_disk.tree == tree && record::keep_snapshot(self.context, on_disk)
        };
        let was_on_disk = match target.and_then(|target| target.fingerprint.as_ref()) {
            Some(on_disk) => keep(on_disk),
            None => Fingerprint::take(self.repo)
                .or_log("read the working tree")
                .is_some_and(|on_disk| keep(&on_disk)),
        };
        if was_on_disk && self.repo.has_whole_tree(tree) {
            return true;
        }
        sync::fetch_evidence(self.repo, &original.receipt).is_some()
            && self.repo.has_whole_tree(tree)
    }
}

fn snapshot_missing() -> Reason {
    Code::SnapshotMissing.because(
        "the uncommitted files that it ran on are not here; \
         `git receipt push --evidence` shares them",
    )
}
