//! The gate on a push, which is the same in the client's hook and in the server's.

use super::protection::is_protected;
use super::updates::{PushedRef, RefUpdate};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::policy::FILE_NAME;
use crate::model::verdict::{Advice, Code, Summary, Verdict};
use crate::ops::check::Judge;
use crate::trust::config;
use crate::worktree::Target;
use std::slice;

pub struct PushDecision {
    pub pushed: PushedRef,
    pub protected: bool,
    pub summary: Summary,
}

impl PushDecision {
    pub fn refuses(&self) -> bool {
        self.protected && self.summary.overall.verdict() != Verdict::Proven
    }

    /// Whether a protected tip rests on the user's own key, which the policy does not list.
    pub fn is_proven_only_here(&self) -> bool {
        self.protected
            && self
                .summary
                .checks
                .iter()
                .any(|check| check.trusted_only_here)
    }
}

/// Judges every branch and review in the push, and the protected tags.
pub fn judge_push(judge: &Judge, updates: &[RefUpdate]) -> Result<Vec<PushDecision>> {
    let mut decisions = Vec::new();
    for (pushed, id) in updates.iter().filter_map(RefUpdate::pushed) {
        let tip = || Target::of_commit(judge.repo, id);
        match &pushed {
            PushedRef::Branch(branch) => decisions.push(judge_branch(judge, branch, &tip()?)?),
            PushedRef::Tag(tag) => decisions.extend(judge_tag(judge, tag, id)?),
            PushedRef::Review(_) => decisions.push(decide(judge, pushed, false, &tip()?)?),
        }
    }
    Ok(decisions)
}

/// What a push of `target` to the default branch would get. It may be the working tree.
pub fn judge_for_default_branch(judge: &Judge, target: &Target) -> Result<PushDecision> {
    let default = judge.authority.default_branch.as_deref();
    let branch = default
        .map(str::to_owned)
        .or_else(|| Some(config::base_branch(judge.repo)?.0))
        .unwrap_or_else(|| config::USUAL_DEFAULT_BRANCHES[0].to_owned());
    let mut decision = judge_by_policy(judge, &branch, target)?;
    if default.is_some() && judge.authority.revision.is_some() {
        decision.summary = with_own_policy(judge, target, decision.summary)?;
    }
    Ok(decision)
}

fn judge_branch(judge: &Judge, branch: &str, target: &Target) -> Result<PushDecision> {
    if judge.authority.default_branch.as_deref() == Some(branch) {
        judge_for_default_branch(judge, target)
    } else {
        judge_by_policy(judge, branch, target)
    }
}

fn judge_by_policy(judge: &Judge, branch: &str, target: &Target) -> Result<PushDecision> {
    let pushed = PushedRef::Branch(branch.to_owned());
    let protected = protects(judge, &pushed, Some(target))?;
    decide(judge, pushed, protected, target)
}

fn protects(judge: &Judge, pushed: &PushedRef, target: Option<&Target>) -> Result<bool> {
    let ruling = match target {
        Some(target) => judge.authority.over(target)?,
        None => judge.authority.current()?,
    };
    Ok(is_protected(
        judge.repo,
        ruling.as_ref().ok().map(|trust| &trust.policy),
        judge.authority.default_branch.as_deref(),
        pushed,
        target.and_then(Target::named_commit),
    ))
}

/// The file in `target` is about to become the policy. So it must be readable, or nothing could be
/// pushed to fix it, and the checks that it adds must pass, or the branch would fail at once. Its
/// signers count only afterwards.
fn with_own_policy(judge: &Judge, target: &Target, summary: Summary) -> Result<Summary> {
    let Some(proposed) = judge.authority.proposed_by(target) else {
        let reason =
            Code::BadPolicy.because(format!("its {FILE_NAME} is missing or cannot be read"));
        return Ok(Summary::of(summary.policy, summary.checks, &[reason]));
    };
    let Ok(trust) = judge.authority.over(target)? else {
        return Ok(summary);
    };

    let mut added = Vec::new();
    for check in proposed.required_since(&trust.policy) {
        added.extend(judge.judge_check(target, &trust, check)?);
    }
    if added.is_empty() {
        return Ok(summary);
    }
    for check in &mut added {
        check
            .notes
            .push(format!("this {FILE_NAME} makes it a required check"));
    }
    let mut general = summary.general_reasons().to_vec();
    general.retain(|reason| reason.code != Code::NoChecks);
    Ok(Summary::of(
        summary.policy,
        [summary.checks, added].concat(),
        &general,
    ))
}

/// Nothing for a tag that is not protected.
fn judge_tag(judge: &Judge, tag: &str, id: ObjectId) -> Result<Option<PushDecision>> {
    let commit = judge.repo.tagged_commit(id)?;
    let target = commit
        .map(|commit| Target::of_commit(judge.repo, commit))
        .transpose()?;
    let pushed = PushedRef::Tag(tag.to_owned());
    if !protects(judge, &pushed, target.as_ref())? {
        return Ok(None);
    }
    if let Some(target) = target {
        return decide(judge, pushed, true, &target).map(Some);
    }
    let reason = Code::NoReceipt.because("it does not lead to a commit, so no run can prove it");
    let cure = "tag a commit, or choose a name that `protect_tags` does not match";
    let summary = Summary {
        cure: Some(Advice::Hint(cure.to_owned())),
        ..Summary::of(judge.authority.name.clone(), Vec::new(), &[reason])
    };
    Ok(Some(PushDecision {
        pushed,
        protected: true,
        summary,
    }))
}

fn decide(
    judge: &Judge,
    pushed: PushedRef,
    protected: bool,
    target: &Target,
) -> Result<PushDecision> {
    let targets = slice::from_ref(target);
    let summary = if protected {
        judge.judge(targets, &[])?
    } else {
        judge.judge_briefly(targets, &[])?
    };
    Ok(PushDecision {
        pushed,
        protected,
        summary,
    })
}
