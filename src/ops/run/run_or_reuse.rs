//! Runs one check, and judges that run by itself.

use super::notes;
use crate::model::error::{Error, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::Check;
use crate::model::receipt::{Digest, Job, Timestamp};
use crate::model::verdict::{
    Advice, CheckResult, Code, Reason, Situation, Verdict, cure, judge_run,
};
use crate::ops::check::{Judge, dirty_submodules};
use crate::ops::context::Context;
use crate::ops::record;
use crate::ops::record::{Recorded, Recorder};
use crate::sys::git::Repo;
use crate::worktree::{Target, pattern_for};

pub struct Order {
    /// With no name for an ad hoc command.
    pub check: Check,
    pub job: Job,
    /// For a run in a fresh checkout: what to check out in place of the working tree.
    pub revision: Option<ObjectId>,
    /// Run nothing if it is PROVEN already.
    pub reuse: bool,
    pub in_fresh_checkout: bool,
    /// The files that it is about, if they have been read already.
    pub start: Option<Target>,
    /// Why it cannot run on these files, where that must not end the whole command.
    pub missing_inputs: Option<Error>,
    /// The runs that have failed on earlier commits of the range. On the same inputs they are not
    /// repeated.
    pub just_failed: Vec<Digest>,
}

pub struct Ran {
    pub result: CheckResult,
    /// The files that the result is about.
    pub target: Target,
    /// The working tree as a run in it has left it.
    pub left: Option<Target>,
}

impl Ran {
    pub fn is_workspace_changed(&self) -> bool {
        self.result
            .decisive
            .as_ref()
            .is_some_and(|run| run.receipt.workspace_changed)
    }

    pub fn has_seen_other_files_than(&self, start: &Target) -> bool {
        self.target.tree != start.tree || self.is_workspace_changed()
    }
}

impl Order {
    /// Runs `check` on the working tree, just as the policy defines it.
    pub fn of(check: &Check) -> Self {
        Self {
            check: check.clone(),
            job: check.job(),
            revision: None,
            reuse: false,
            in_fresh_checkout: check.rules.clean,
            start: None,
            missing_inputs: None,
            just_failed: Vec::new(),
        }
    }

    pub fn runs_in_place(&self) -> bool {
        !self.in_fresh_checkout && self.revision.is_none() && !self.job.definition.is_confined()
    }

    fn wrong_platform(&self) -> Option<String> {
        self.check.rules.wrong_platform(&record::this_machine())
    }

    fn target(&self, repo: &Repo) -> Result<Target> {
        if let Some(start) = &self.start {
            return Ok(start.clone());
        }
        match self.revision {
            Some(commit) => Target::of_commit(repo, commit),
            None => Target::working(repo),
        }
    }
}

pub fn run_check(context: &Context, order: &Order) -> Result<Ran> {
    if let Some(why) = order.wrong_platform() {
        return not_run(context, order, Code::OtherPlatform.because(why));
    }
    if let Some(ran) = reuse(context, order)? {
        return Ok(ran);
    }

    if let Some(cause) = &order.missing_inputs {
        let mut ran = not_run(context, order, Code::NotCheckable.because(&cause.message))?;
        ran.result.cure = Some(Advice::Hint(cause.hint.clone()));
        return Ok(ran);
    }

    let recorder = Recorder::new(context)?;
    let recorded = if order.runs_in_place() {
        recorder.run(&order.job)?
    } else if order.job.definition.is_confined() && !order.in_fresh_checkout {
        recorder.run_warm(&order.job, order.target(&context.repo)?)?
    } else {
        recorder.run_clean(&order.job, order.target(&context.repo)?)?
    };
    let mut result = judge(order, &recorded, context.now());
    result.notes = notes::about(context, &recorded, result.verdict());

    let target = match &recorded.left {
        Some(left) if recorded.signed.receipt.expects_change() => left.clone(),
        _ => recorded.target,
    };
    Ok(Ran {
        result,
        target,
        left: recorded.left,
    })
}

fn not_run(context: &Context, order: &Order, reason: Reason) -> Result<Ran> {
    let target = order.target(&context.repo)?;
    let judgement = reason.into();
    let mut result = CheckResult::new(
        order.job.check.clone(),
        target.commit,
        target.tree.into(),
        judgement,
    );
    let situation = Situation {
        check: order.job.check.clone(),
        revision: order.revision.map(|commit| commit.short()),
        ..Situation::default()
    };
    result.cure = cure(result.reasons(), &situation);
    Ok(Ran {
        result,
        target,
        left: None,
    })
}

/// The verdict of `check`, if the order asks for reuse and that verdict is PROVEN or has just been
/// found.
pub fn reuse(context: &Context, order: &Order) -> Result<Option<Ran>> {
    if !order.reuse || order.wrong_platform().is_some() {
        return Ok(None);
    }
    let target = order.target(&context.repo)?;
    let judge = Judge::new(context)?;
    let Ok(trust) = judge.authority.over(&target)? else {
        return Ok(None);
    };
    let Some(mut result) = judge.decide(&target, &trust, &order.check)? else {
        return Ok(None);
    };
    let has_just_failed = result.overall.refuted()
        && result
            .decisive
            .as_ref()
            .is_some_and(|run| order.just_failed.contains(&run.id()));
    let why = match result.verdict() {
        Verdict::Proven => "PROVEN already",
        _ if has_just_failed => "it has just failed on the same files",
        _ => return Ok(None),
    };
    result.name = order.job.check.clone();
    result.notes.push(format!("{why}, so it was not run again"));
    result.reused = true;
    Ok(Some(Ran {
        result,
        target,
        left: None,
    }))
}

fn judge(order: &Order, recorded: &Recorded, now: Timestamp) -> CheckResult {
    let Recorded { signed, target, .. } = recorded;
    let receipt = &signed.receipt;
    let judgement = judge_run(signed, &order.check.rules, now);
    let commit = if target.tree == receipt.project_tree() {
        target.commit
    } else {
        None
    };
    let mut result = CheckResult::new(
        receipt.check.clone(),
        commit,
        receipt.project_tree(),
        judgement,
    );
    // A checkout of inputs has a submodule as it was committed, without the user's edits.
    if order.job.definition.is_confined()
        && result.verdict() == Verdict::Proven
        && let Some(gap) = dirty_submodules(target, &order.job.definition)
    {
        result.add_gap(gap, &order.check.rules);
    }
    let revision = order.revision.map(|commit| commit.short());
    result.cure = cure(
        result.reasons(),
        &Situation {
            revision,
            report_hints: recorded.report_hints.clone(),
            left_out: recorded
                .left_out
                .iter()
                .map(|path| pattern_for(path))
                .collect(),
            ..Situation::repeating(receipt)
        },
    );
    result.receipts = vec![signed.id()];
    result.decisive = Some(signed.clone());
    result
}
