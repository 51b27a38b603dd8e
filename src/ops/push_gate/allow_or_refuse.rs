//! The gate on a push, which is the same in the client's hook and in the server's.

use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::policy::{FILE_NAME, Policy};
use crate::model::verdict::{Code, Summary, Verdict};
use crate::ops::check::Judge;
use crate::worktree::Target;
use std::slice;

/// One line of a hook's input. An absent id means that the ref is being created or deleted.
#[derive(Clone, Debug)]
pub struct RefUpdate {
    pub name: String,
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
}

impl RefUpdate {
    /// The branch and its new tip, unless this is a deletion or another kind of ref.
    pub fn branch_tip(&self) -> Option<(&str, ObjectId)> {
        self.name.strip_prefix("refs/heads/").zip(self.new)
    }
}

pub struct PushDecision {
    pub branch: String,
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

/// Judges the tip of every branch in the push.
pub fn judge_push(judge: &Judge, updates: &[RefUpdate]) -> Result<Vec<PushDecision>> {
    updates
        .iter()
        .filter_map(RefUpdate::branch_tip)
        .map(|(branch, tip)| judge_branch(judge, branch, tip))
        .collect()
}

fn judge_branch(judge: &Judge, branch: &str, tip: ObjectId) -> Result<PushDecision> {
    let authority = &judge.authority;
    let default_branch = authority.default_branch.as_deref();
    let target = Target::of_commit(judge.repo, tip)?;
    let protected = match authority.over(&target)? {
        Ok(trust) => trust.policy.protects(branch, default_branch),
        // A server that cannot read its policy protects every branch, since no gate comes after it.
        Err(_) => judge.repo.is_bare() || Policy::default().protects(branch, default_branch),
    };

    let targets = slice::from_ref(&target);
    let mut summary = if protected {
        judge.judge(targets, &[])?
    } else {
        judge.judge_briefly(targets)?
    };

    // This file would become the policy, and then nothing could be pushed to mend it.
    if default_branch == Some(branch)
        && authority.revision.is_some()
        && authority.proposed_by(&target).is_none()
    {
        let reason =
            Code::BadPolicy.because(format!("its {FILE_NAME} is missing or cannot be read"));
        summary = Summary::of(summary.policy, summary.checks, &[reason]);
    }
    Ok(PushDecision {
        branch: branch.to_owned(),
        protected,
        summary,
    })
}
