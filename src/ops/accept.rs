//! `accept`: a person signs that they accept a tree, or that they excuse a gap in its evidence.

use crate::model::error::{Error, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Kind, Receipt, Signed};
use crate::model::verdict::{Code, Standing};
use crate::ops::check::Judge;
use crate::ops::context::Context;
use crate::ops::record::Recorder;
use crate::storage::evidence::Bundle;
use crate::worktree::Target;

pub struct AcceptRequest {
    /// None means the working tree.
    pub revision: Option<String>,
    /// The gaps to excuse, in place of accepting the work.
    pub waive: Vec<Code>,
    /// The checks to excuse them for. None means each that has such a gap.
    pub checks: Vec<String>,
    pub claim: Option<String>,
}

pub struct Accepted {
    pub tree: ObjectId,
    pub receipts: Vec<Signed>,
}

pub fn accept(context: &Context, request: &AcceptRequest) -> Result<Accepted> {
    let target = Target::named(&context.repo, request.revision.as_deref())?;
    let judge = Judge::new(context)?;
    let trust = judge
        .authority
        .over(&target)?
        .map_err(|reason| Error::usage(reason.detail, "see `git receipt doctor`"))?;
    let recorder = Recorder::new(context)?;
    let standing = trust
        .policy
        .standing(recorder.key.public(), Some(context.now()), None);
    if !matches!(standing, Standing::Listed { human: true, .. }) {
        let policy = &judge.authority.name;
        return Err(Error::usage(
            format!("your key does not have the `human` role in the policy ({policy})"),
            "ask someone whose key has, or get `git receipt key trust NAME --human` merged",
        ));
    }

    let waives: Vec<String> = request
        .waive
        .iter()
        .map(|code| code.name().to_owned())
        .collect();
    let checks = if waives.is_empty() {
        vec![None]
    } else if request.checks.is_empty() {
        checks_to_waive(&judge, &target, request)?
    } else {
        let named = judge
            .authority
            .select_with_added(&target, &trust, &request.checks)?;
        named.into_iter().map(|check| Some(check.name)).collect()
    };
    if checks.is_empty() {
        return Err(Error::usage(
            format!(
                "no check on these files has the reason {}",
                waives.join(" or ")
            ),
            "see `git receipt check`, or name one with --check",
        ));
    }

    let mut receipts = Vec::new();
    for check in checks {
        let receipt = Receipt {
            check,
            waives: waives.clone(),
            claim: request.claim.clone(),
            ..recorder.statement(Kind::Acceptance, &target)
        };
        receipts.push(recorder.issue(receipt, Bundle::default())?);
    }
    Ok(Accepted {
        tree: target.tree,
        receipts,
    })
}

fn checks_to_waive(
    judge: &Judge,
    target: &Target,
    request: &AcceptRequest,
) -> Result<Vec<Option<String>>> {
    let mut checks = judge.judge(std::slice::from_ref(target), &[])?.checks;
    checks.retain(|check| {
        check
            .reasons()
            .iter()
            .any(|reason| request.waive.contains(&reason.code))
    });
    Ok(checks.into_iter().map(|check| check.name).collect())
}
