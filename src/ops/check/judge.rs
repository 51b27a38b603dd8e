//! Judges trees under a policy: for a person, a run that has just ended, a push or a server.

use super::one_check::Inquiry;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::policy::{Check, Rung};
use crate::model::receipt::Timestamp;
use crate::model::verdict::{Advice, CheckResult, Code, Situation, Summary, Verdict, cure};
use crate::ops::context::Context;
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::trust::{Authority, Trust};
use crate::worktree::{Fingerprint, Target};
use std::cell::OnceCell;
use std::sync::Arc;
type Decide<'a> = dyn Fn(&Target, &Trust, &Check) -> Result<Option<CheckResult>> + 'a;

pub struct Judge<'r> {
    pub repo: &'r Repo,
    pub store: Arc<Store>,
    pub authority: Arc<Authority>,
    pub(super) now: Timestamp,
    /// Only taken when a cure has to be worded.
    working_tree: OnceCell<Option<ObjectId>>,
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
            working_tree: OnceCell::new(),
        }
    }

    /// The named checks, or the required ones, on every target.
    pub fn judge(&self, targets: &[Target], names: &[String]) -> Result<Summary> {
        self.summarise(targets, names, &|target, trust, check| {
            self.judge_check(target, trust, check)
        })
    }

    /// The same without cures, which can take a look at the working tree to word.
    pub fn judge_briefly(&self, targets: &[Target]) -> Result<Summary> {
        self.summarise(targets, &[], &|target, trust, check| {
            Inquiry {
                judge: self,
                target,
                trust,
                check,
            }
            .decide()
        })
    }

    fn summarise(&self, targets: &[Target], names: &[String], decide: &Decide) -> Result<Summary> {
        let (mut checks, mut general) = (Vec::new(), Vec::new());
        for (position, target) in targets.iter().enumerate() {
            if targets.len() > 1 && position % Store::REMEMBERED_NOTES == 0 {
                let ahead = targets[position..].iter().take(Store::REMEMBERED_NOTES);
                let notes = self.store.read_ahead(ahead.map(|target| target.tree))?;
                self.authority.check_ahead(&Vec::from_iter(
                    notes.iter().filter_map(|filed| filed.first()),
                ));
            }
            match self.authority.over(target)? {
                Ok(trust) => {
                    let before = checks.len();
                    for check in trust.policy.select(names)? {
                        checks.extend(decide(target, &trust, check)?);
                    }
                    if checks.len() == before {
                        general.push(Code::NoChecks.because("the policy has no required check"));
                    }
                }
                Err(reason) => general.push(reason),
            }
        }
        if targets.is_empty() {
            let summary = Summary::of(
                self.authority.name.clone(),
                checks,
                &[Code::NoChecks.because("the range holds no commit")],
            );
            return Ok(Summary {
                cure: Some(Advice::NameRangeWithCommits),
                ..summary
            });
        }
        general.dedup();
        Ok(Summary::of(self.authority.name.clone(), checks, &general))
    }

    /// Nothing if a human signer has agreed to the tree's dropping this check.
    pub fn judge_check(
        &self,
        target: &Target,
        trust: &Trust,
        check: &Check,
    ) -> Result<Option<CheckResult>> {
        let mut result = Inquiry {
            judge: self,
            target,
            trust,
            check,
        }
        .decide()?;
        if let Some(result) = result
            .as_mut()
            .filter(|result| result.verdict != Verdict::Proven)
        {
            let is_undeployed =
                check.rung == Rung::Deployed && result.reasons.iter().any(|it| it.code.refutes());
            let undeployed = [Code::OtherRevision.because("")];
            result.cure = cure(
                if is_undeployed {
                    &undeployed
                } else {
                    &result.reasons
                },
                &self.situation(target, check),
            );
        }
        Ok(result)
    }

    fn situation(&self, target: &Target, check: &Check) -> Situation {
        let on_disk = || {
            *self
                .working_tree
                .get_or_init(|| Some(Fingerprint::take(self.repo).ok()?.tree))
                == Some(target.tree)
        };
        let elsewhere = target
            .commit
            .filter(|_| target.fingerprint.is_none() && !on_disk());
        let revision = elsewhere.map(|commit| commit.short());
        // `run` reads the definitions from the working tree, or with --rev from that revision.
        let defined_alike = self.authority.proposed_by(target).is_some_and(|own| {
            own.check(&check.name)
                .is_some_and(|own| own.definition == check.definition)
        });
        Situation {
            check: Some(check.name.clone()),
            revision,
            policy: self.authority.revision.clone().filter(|_| !defined_alike),
            ..Situation::default()
        }
    }
}
