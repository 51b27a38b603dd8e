//! Judges trees under a policy: for a person, a run that has just ended, a push or a server.

use super::one_check::CheckOnTree;
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::{Check, Rung};
use crate::model::receipt::{Signed, Timestamp};
use crate::model::verdict::{Advice, CheckResult, Code, Summary, Verdict, cure};
use crate::ops::context::Context;
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::trust::{Authority, Trust};
use crate::worktree::{Fingerprint, Target, evidence_key};
use std::sync::{Arc, OnceLock};

/// From this many on, checking their signatures on all cores is worth starting the threads.
const MANY_CHECKS: usize = 16;

type Decide<'a> = dyn Fn(&Target, &Trust, &Check) -> Result<Option<CheckResult>> + 'a;

pub struct Judge<'r> {
    pub repo: &'r Repo,
    pub store: Arc<Store>,
    pub authority: Arc<Authority>,
    pub(super) now: Timestamp,
    /// Only taken when a cure has to be worded.
    working_tree: OnceLock<Option<ObjectId>>,
}

impl<'r> Judge<'r> {
    pub fn new(context: &'r Context) -> Result<Self> {
        Ok(Self::by(context, context.store()?, context.authority()?))
    }

    /// With another store and policy than those of the clone, as a server needs for a push.
    pub fn by(context: &'r Context, store: Arc<Store>, authority: Arc<Authority>) -> Self {
        Self {
            repo: &context.repo,
            store,
            authority,
            now: context.now(),
            working_tree: OnceLock::new(),
        }
    }

    /// The named checks, or the required ones, on every target.
    pub fn judge(&self, targets: &[Target], names: &[String]) -> Result<Summary> {
        self.summarise(targets, names, &|target, trust, check| {
            self.judge_check(target, trust, check)
        })
    }

    /// The same without cures, which can take a look at the working tree to word.
    pub fn judge_briefly(&self, targets: &[Target], names: &[String]) -> Result<Summary> {
        self.summarise(targets, names, &|target, trust, check| {
            self.decide(target, trust, check)
        })
    }

    fn summarise(&self, targets: &[Target], names: &[String], decide: &Decide) -> Result<Summary> {
        let policy = self.authority.name.clone();
        if targets.is_empty() {
            let reason = Code::NoChecks.because("the range holds no commit");
            return Ok(Summary {
                cure: Some(Advice::NameRangeWithCommits),
                ..Summary::of(policy, Vec::new(), &[reason])
            });
        }

        let mut checks = Vec::new();
        let mut general = Vec::new();
        for batch in targets.chunks(Store::REMEMBERED_NOTES) {
            if targets.len() > 1 {
                self.read_ahead(batch.iter().map(|target| target.tree))?;
            }
            for target in batch {
                let trust = match self.authority.over(target)? {
                    Ok(trust) => trust,
                    Err(reason) => {
                        general.push(reason);
                        continue;
                    }
                };
                let before = checks.len();
                let selected = trust.policy.select(names)?;
                if targets.len() == 1 && selected.len() >= MANY_CHECKS {
                    let keys = selected
                        .iter()
                        .take(Store::REMEMBERED_NOTES)
                        .map(|check| evidence_key(self.repo, target.tree, &check.definition));
                    let notes: Result<Vec<_>> = keys.map(|key| Ok(key?.note())).collect();
                    self.read_ahead(notes?.into_iter())?;
                }
                for check in selected {
                    checks.extend(decide(target, &trust, check)?);
                }
                if checks.len() == before {
                    general.push(Code::NoChecks.because("the policy has no required check"));
                }
            }
        }
        general.dedup();
        Ok(Summary::of(policy, checks, &general))
    }

    /// Checks the newest signature in each note beforehand, so that all cores share that work.
    fn read_ahead(&self, names: impl Iterator<Item = ObjectId>) -> Result<()> {
        let notes = self.store.read_ahead(names)?;
        let newest: Vec<&Signed> = notes.iter().filter_map(|filed| filed.first()).collect();
        self.authority.check_ahead(&newest);
        Ok(())
    }

    /// The verdict without a cure.
    pub fn decide(
        &self,
        target: &Target,
        trust: &Trust,
        check: &Check,
    ) -> Result<Option<CheckResult>> {
        CheckOnTree {
            repo: self.repo,
            store: &self.store,
            authority: &self.authority,
            now: self.now,
            target,
            trust,
            check,
        }
        .decide()
    }

    /// Nothing if a human signer has agreed to the tree's dropping this check.
    pub fn judge_check(
        &self,
        target: &Target,
        trust: &Trust,
        check: &Check,
    ) -> Result<Option<CheckResult>> {
        let Some(mut result) = self.decide(target, trust, check)? else {
            return Ok(None);
        };
        if result.verdict() != Verdict::Proven {
            let situation = self.situation(target, trust, check, &result)?;
            // A probe that fails says that the commit is not deployed, and not that the code is
            // wrong.
            result.cure = if check.rung == Rung::Deployed && result.overall.refuted() {
                Some(Advice::Cure(Code::OtherRevision, Box::new(situation)))
            } else {
                cure(result.reasons(), &situation)
            };
        }
        Ok(Some(result))
    }

    pub(super) fn working_tree(&self) -> Option<ObjectId> {
        *self.working_tree.get_or_init(|| {
            Some(
                Fingerprint::take(self.repo)
                    .or_log("read the working tree")?
                    .tree,
            )
        })
    }
}
