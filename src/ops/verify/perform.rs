//! The replay itself, which is the same here and on a host.

use super::connection::unexpected;
use crate::model::error::Result;
use crate::model::protocol::Request;
use crate::model::receipt::{Kind, Receipt, TestOutcome};
use crate::ops::context::Context;
use crate::ops::record::{self, Execution, Isolation};
use crate::storage::evidence::{Bundle, Outcomes};
use crate::worktree::checkout::Checkout;
use std::collections::HashSet;

/// As many failing tests as the original is asked about.
const MAX_ASKED: usize = 2000;

/// Says how many of the given tests passed in the original, if that is known.
pub type Regressed<'a> = &'a dyn Fn(&[String]) -> Option<u64>;

pub struct Performed {
    pub receipt: Receipt,
    pub bundle: Bundle,
    pub kept: Option<String>,
}

/// `regressed` says how many of the given tests passed in the original, if it can.
pub fn perform(
    context: &Context,
    request: &Request,
    isolation: &Isolation,
    regressed: impl FnOnce(Vec<String>) -> Result<Option<u64>>,
) -> Result<Performed> {
    let repo = &context.repo;

    context.sink.progress("checking out");
    let checkout = Checkout::build(
        repo,
        request.tree.get().ok_or_else(unexpected)?,
        request.commit,
    )?;
    let draft = Receipt {
        kind: Kind::Replay,
        replay_of: Some(request.replay_of),
        ledger: Some(request.ledger),
        after: request.after.clone(),
        ..request.job.draft(record::masker())
    };
    let Execution {
        mut receipt,
        bundle,
        ..
    } = record::execute_clean(context, &checkout, &request.job, draft, isolation)?;
    if let Some(tests) = receipt.tests.as_mut().filter(|tests| {
        (1..=MAX_ASKED).contains(&tests.failing.len()) && tests.outcomes_digest.is_some()
    }) {
        tests.regressed = regressed(tests.failing.clone())?;
    }
    Ok(Performed {
        receipt,
        bundle,
        kept: request.keep.then(|| checkout.keep().display().to_string()),
    })
}

pub fn count_regressed(original: Option<&Outcomes>, failing: &[String]) -> Option<u64> {
    let passed: HashSet<&String> = original?
        .iter()
        .filter(|(_, outcome)| *outcome == TestOutcome::Passed)
        .map(|(name, _)| name)
        .collect();
    Some(failing.iter().filter(|name| passed.contains(name)).count() as u64)
}
