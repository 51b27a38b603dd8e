//! Chooses what to replay. A replay executes what a receipt says, so its signer is checked first.

use crate::model::error::{Error, Result};
use crate::model::ids::{ObjectId, StatedId};
use crate::model::policy::Check;
use crate::model::receipt::{Digest, Job, Kind, Signed};
use crate::model::verdict::{
    Code, Reason, ReplayOutcome, Rules, Standing, Verdict, judge_run, judge_runs,
};
use crate::ops::context::Context;
use crate::ops::{record, sync};
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::trust::signing::{self, Signature};
use crate::trust::{Authority, Trust};
use crate::worktree::{Fingerprint, Target};
use std::collections::HashSet;
use std::sync::Arc;

/// One check on one tree.
pub struct Planned {
    pub name: Option<String>,
    pub commit: Option<ObjectId>,
    pub tree: StatedId,
    /// Or why nothing is run.
    pub replay: Result<Replay, Reason>,
}

pub struct Replay {
    pub original: Signed,
    pub job: Job,
    pub rules: Rules,
    /// What HEAD is in the checkout.
    pub base: Option<ObjectId>,
}

/// The checks to replay, or why there is no policy to choose them by.
pub type Plan = Result<Vec<Planned>, Reason>;

pub struct Planner<'r> {
    pub context: &'r Context<'r>,
    repo: &'r Repo,
    store: Arc<Store>,
    pub authority: Arc<Authority>,
    allow_untrusted: bool,
}

/// One of `count` equal shares of the pending work, numbered from 1.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    pub number: u32,
    pub count: u32,
}

impl<'r> Planner<'r> {
    pub fn new(context: &'r Context, allow_untrusted: bool) -> Result<Self> {
        Ok(Self {
            context,
            repo: &context.repo,
            store: context.store()?,
            authority: context.authority()?,
            allow_untrusted,
        })
    }

    /// The named checks, or the required ones that may be replayed, on `target`.
    pub fn checks(&self, target: &Target, names: &[String]) -> Result<Plan> {
        let trust = match self.authority.over(target)? {
            Ok(trust) => trust,
            Err(reason) => return Ok(Err(reason)),
        };
        let checks = trust
            .policy
            .select(names)?
            .into_iter()
            .filter(|check| check.replay || !names.is_empty());
        checks
            .map(|check| self.check(target, check, &trust))
            .collect::<Result<_>>()
            .map(Ok)
    }

    /// `check`, with the tree's own definition if a human signer has agreed to that.
    fn in_force(&self, target: &Target, check: &Check, trust: &Trust) -> Result<Check> {
        let waivers = trust.waivers(
            &self.store.filed_under(target.tree)?,
            target.tree,
            &check.name,
        );
        let proposed = waivers
            .iter()
            .any(|(code, _)| *code == Code::CheckChanged)
            .then(|| self.authority.proposed_by(target))
            .flatten();
        let own = proposed
            .as_ref()
            .and_then(|policy| policy.check(&check.name))
            .unwrap_or(check);
        Ok(Check {
            definition: own.definition.clone(),
            ..check.clone()
        })
    }

    fn check(&self, target: &Target, check: &Check, trust: &Trust) -> Result<Planned> {
        let check = &self.in_force(target, check, trust)?;
        let (filed, tree) = (self.store.filed_under(target.tree)?, target.tree);
        let mut runs = runs_of(&filed, tree, check);
        // The newest trusted run that came to a result, and failing that anything at all.
        runs.sort_by_cached_key(|signed| {
            let judgement = judge_run(signed, &check.rules, self.context.now());
            (
                signed.receipt.kind == Kind::Replay,
                judgement.verdict() == Verdict::Unavailable,
                judgement.has(Code::WorkspaceChanged),
            )
        });
        let original = runs
            .iter()
            .find(|signed| trust.standing(signed).trusted())
            .or(runs.first());
        let missing = || {
            let own = self.authority.proposed_by(target);
            let is_redefined = own.is_some_and(|own| {
                own.check(&check.name)
                    .is_some_and(|it| it.definition != check.definition)
            });
            Code::NoReceipt.because(match self.authority.revision.as_ref().filter(|_| is_redefined) {
                Some(policy) => format!(
                    "this tree redefines the check, and no run has the policy's definition; add `--policy {policy}` to `run`, or replay a run by its id"
                ),
                None => "there is no run of this check on these files to replay".to_owned(),
            })
        };
        let replay = original.ok_or_else(missing).and_then(|original| {
            self.prepare(
                original,
                Some(check),
                trust.standing(original),
                Some(target),
            )
        });
        Ok(Planned {
            name: Some(check.name.clone()),
            commit: target.commit,
            tree: tree.into(),
            replay,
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
            let check = receipt
                .definition
                .as_ref()
                .and_then(|definition| trust.policy.check_defined_as(definition));
            self.prepare(original, check, trust.standing(original), None)
        });
        let revision = receipt.revision;
        let commit = revision.filter(|commit| {
            self.repo
                .tree_of(Some(*commit))
                .is_ok_and(|tree| tree == receipt.covered_tree())
        });
        Ok(Planned {
            name: receipt.check.clone(),
            commit,
            tree: receipt.covered_tree(),
            replay,
        })
    }

    /// Whatever passed on the tip of a fetched branch and still lacks a replica that this key could give.
    pub fn pending(&self, names: &[String], own_key: &str, shard: Shard) -> Result<Plan> {
        let (mut planned, mut seen) = (Vec::new(), HashSet::new());
        let here = record::this_machine();
        for (_, tip) in self.repo.refs_under("refs/remotes/")? {
            let Ok(target) = Target::of_commit(self.repo, tip) else {
                continue;
            };
            let trust = match self.authority.over(&target)? {
                Ok(trust) => trust,
                Err(reason) => return Ok(Err(reason)),
            };
            let (filed, tree) = (self.store.filed_under(target.tree)?, target.tree);
            for check in trust
                .policy
                .select(names)?
                .into_iter()
                .filter(|check| check.replay)
            {
                let check = &self.in_force(&target, check, &trust)?;
                let [a, b, c, d, ..] = Digest::of(format!("{tree} {}", check.name)).0;
                if u32::from_be_bytes([a, b, c, d]) % shard.count + 1 != shard.number
                    || !seen.insert((target.tree, check.name.clone()))
                {
                    continue;
                }
                let rules = Rules {
                    replicas: check.rules.replicas.max(1),
                    excused: Vec::new(),
                    ..check.rules.clone()
                };
                let Some(finding) = judge_runs(
                    &runs_of(&filed, tree, check),
                    &rules,
                    self.context.now(),
                    &|signed| trust.standing(signed),
                ) else {
                    continue;
                };
                let original = finding.decisive;
                let would_echo = original.line.key == own_key
                    || original.receipt.environment.same_machine(&here);
                let done = finding.replays.iter().any(|(replay, outcome)| {
                    replay.line.key == own_key && *outcome != ReplayOutcome::Unavailable
                });
                if finding.judgement.has(Code::NeedsReplica) && !would_echo && !done {
                    let replay = self.prepare(
                        original,
                        Some(check),
                        trust.standing(original),
                        Some(&target),
                    );
                    planned.push(Planned {
                        name: Some(check.name.clone()),
                        commit: target.commit,
                        tree: tree.into(),
                        replay,
                    });
                }
            }
        }
        Ok(Ok(planned))
    }

    fn prepare(
        &self,
        original: &Signed,
        check: Option<&Check>,
        standing: Standing,
        target: Option<&Target>,
    ) -> Result<Replay, Reason> {
        let receipt = &original.receipt;
        match standing {
            Standing::Refused(_)
                if self.allow_untrusted && signing::verify(original) == Signature::Good => {}
            Standing::Refused(reason)
                if reason.code == Code::UntrustedSigner && !self.allow_untrusted =>
            {
                return Err(reason.code.because(format!(
                    "{}; nothing was run, and --allow-untrusted would run it",
                    reason.detail
                )));
            }
            Standing::Refused(_) if self.allow_untrusted => {
                return Err(
                    Code::BadSignature.because("its signature does not hold; nothing was run")
                );
            }
            Standing::Refused(reason) => return Err(reason),
            _ => {}
        }
        let unknown = |what: String| {
            Code::UnknownFormat.because(format!(
                "the receipt has {what}, which needs a newer git-receipt"
            ))
        };
        let definition = match (original.unknown_format(), receipt.executed()) {
            (None, Some(definition)) => definition,
            (what, _) => return Err(unknown(what.unwrap_or_else(|| "no command".to_owned()))),
        };
        if receipt.redacted {
            return Err(Code::Redacted.because(
                "a secret was masked in its command, so the command cannot be run again",
            ));
        }
        let revision = receipt.revision;
        let target = target.filter(|target| target.tree == receipt.workspace_before);
        if !self.gather_files(original, target) {
            return Err(Code::SnapshotMissing.because(
                "the uncommitted files that it ran on are not here; `git receipt push --evidence` shares them",
            ));
        }
        let mut job = Job::repeating(receipt, definition);
        job.limitations = check
            .map_or(&receipt.limitations, |check| &check.limitations)
            .clone();
        job.timeout_ms = check.and_then(|check| check.job().timeout_ms);
        let rules = check.map(|check| check.rules.clone()).unwrap_or_default();
        Ok(Replay {
            original: original.clone(),
            job,
            rules,
            base: target.and_then(Target::base).or(revision),
        })
    }

    /// Makes sure that the tree the original started from can be built: from a commit, a snapshot, the disk or a remote.
    fn gather_files(&self, original: &Signed, target: Option<&Target>) -> bool {
        let Some(tree) = original.receipt.workspace_before.get() else {
            return false;
        };
        let whole = || self.repo.has_whole_tree(tree);
        let from_disk = |fingerprint: &Fingerprint| {
            fingerprint.tree == tree && record::keep_snapshot(self.context, fingerprint) && whole()
        };
        // A commit's files are all here, except in a partial clone.
        (target.is_some_and(|target| target.commit.is_some()) && !self.repo.is_partial())
            || whole()
            || match target.and_then(|target| target.fingerprint.as_ref()) {
                Some(fingerprint) => from_disk(fingerprint),
                None => {
                    Fingerprint::take(self.repo).is_ok_and(|fingerprint| from_disk(&fingerprint))
                }
            }
            || (sync::fetch_evidence(self.repo, &original.receipt).is_some() && whole())
    }
}

fn runs_of<'a>(filed: &'a [Signed], tree: ObjectId, check: &Check) -> Vec<&'a Signed> {
    filed
        .iter()
        .filter(|signed| {
            signed.receipt.covered_tree() == tree
                && signed.receipt.executed() == Some(&check.definition)
        })
        .collect()
}
