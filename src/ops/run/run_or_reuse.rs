//! Runs one check, and judges that run by itself.

use super::notes;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::policy::Check;
use crate::model::receipt::{Job, Timestamp};
use crate::model::verdict::{CheckResult, Code, Situation, Verdict, cure, judge_run};
use crate::ops::check::Judge;
use crate::ops::context::Context;
use crate::ops::record;
use crate::ops::record::{Recorded, Recorder};
use crate::sys::git::Repo;
use crate::worktree::Target;

pub struct Order {
    /// With no name for an ad hoc command.
    pub check: Check,
    pub job: Job,
    /// For a run in a fresh checkout: what to check out in place of the working tree.
    pub revision: Option<ObjectId>,
    /// Run nothing if it is PROVEN already.
    pub reuse: bool,
}

pub struct Ran {
    pub result: CheckResult,
    /// The files that the result is about.
    pub target: Target,
    /// Nothing was run, since it was PROVEN already.
    pub reused: bool,
}

impl Order {
    /// Runs `check` on the working tree, just as the policy defines it.
    pub fn of(check: &Check) -> Self {
        Self {
            check: check.clone(),
            job: check.job(),
            revision: None,
            reuse: false,
        }
    }

    fn target(&self, repo: &Repo) -> Result<Target> {
        match self.revision {
            Some(commit) => Target::of_commit(repo, commit),
            None => Target::working(repo),
        }
    }
}

pub fn run_check(context: &Context, order: &Order) -> Result<Ran> {
    if let Some(why) = order.check.rules.wrong_platform(&record::this_machine()) {
        return not_for_this_platform(context, order, why);
    }
    if order.reuse {
        let target = order.target(&context.repo)?;
        if let Some(result) = proven_already(context, order, &target)? {
            return Ok(Ran {
                result,
                target,
                reused: true,
            });
        }
    }

    let recorder = Recorder::new(context)?;
    let recorded = if order.check.rules.clean {
        recorder.run_clean(&order.job, order.target(&context.repo)?)?
    } else {
        recorder.run(&order.job)?
    };
    let mut result = judge(order, &recorded, context.now());
    result.notes = notes::about(context, &recorded, result.verdict());

    let target = match recorded.left {
        Some(left) if recorded.signed.receipt.expects_change() => left,
        _ => recorded.target,
    };
    Ok(Ran {
        result,
        target,
        reused: false,
    })
}

fn not_for_this_platform(context: &Context, order: &Order, why: String) -> Result<Ran> {
    let target = order.target(&context.repo)?;
    let judgement = Code::OtherPlatform.because(why).into();
    let mut result = CheckResult::new(
        order.job.check.clone(),
        target.commit,
        target.tree.into(),
        judgement,
    );
    result.cure = cure(result.reasons(), &Situation::default());
    Ok(Ran {
        result,
        target,
        reused: false,
    })
}

fn proven_already(
    context: &Context,
    order: &Order,
    target: &Target,
) -> Result<Option<CheckResult>> {
    let judge = Judge::new(context)?;
    let Ok(trust) = judge.authority.over(target)? else {
        return Ok(None);
    };
    match judge.judge_check(target, &trust, &order.check)? {
        Some(mut result) if result.verdict() == Verdict::Proven => {
            result.name = order.job.check.clone();
            result
                .notes
                .push("PROVEN already, so it was not run again".to_owned());
            Ok(Some(result))
        }
        _ => Ok(None),
    }
}

fn judge(order: &Order, recorded: &Recorded, now: Timestamp) -> CheckResult {
    let Recorded { signed, target, .. } = recorded;
    let receipt = &signed.receipt;
    let judgement = judge_run(signed, &order.check.rules, now);
    let commit = if target.tree == receipt.covered_tree() {
        target.commit
    } else {
        None
    };
    let mut result = CheckResult::new(
        receipt.check.clone(),
        commit,
        receipt.covered_tree(),
        judgement,
    );
    let revision = order.revision.map(|commit| commit.short());
    result.cure = cure(
        result.reasons(),
        &Situation {
            revision,
            report_hints: recorded.report_hints.clone(),
            ..Situation::repeating(receipt)
        },
    );
    result.receipts = vec![signed.id()];
    result.decisive = Some(signed.clone());
    result
}
