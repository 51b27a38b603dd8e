//! The replay itself, which is the same here and on a host.

use super::connection::unexpected;
use crate::model::error::Result;
use crate::model::protocol::ReplayRequest;
use crate::model::receipt::{Kind, Receipt, TestOutcome};
use crate::ops::context::Context;
use crate::ops::record::{self, Execution, Isolation};
use crate::storage::evidence::{Bundle, Outcomes};
use crate::worktree::checkout::{Blueprint, Checkout};
use std::collections::HashSet;

/// With more failing tests than this, the original is not asked about them.
const MAX_ASKED: usize = 2000;

/// Says how many of the given tests passed in the original, if that is known.
pub type CountRegressed<'a> = &'a dyn Fn(&[String]) -> Option<u64>;

/// A replay that is not signed yet.
pub struct Performed {
    pub receipt: Receipt,
    pub bundle: Bundle,
    /// Where the checkout was left, if that was asked for.
    pub kept_checkout: Option<String>,
}

/// `regressed` says how many of the given tests passed in the original, if it can.
pub fn perform(
    context: &Context,
    request: &ReplayRequest,
    isolation: &Isolation,
    regressed: impl FnOnce(Vec<String>) -> Result<Option<u64>>,
) -> Result<Performed> {
    context.sink.progress("checking out");
    let blueprint = Blueprint {
        tree: request.tree.get().ok_or_else(unexpected)?,
        commit: request.commit,
        history: request.history.clone(),
        filters: request.filters.clone(),
    };
    let checkout = Checkout::build(&context.repo, &blueprint)?;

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
    if let Some(tests) = &mut receipt.tests
        && tests.outcomes_digest.is_some()
        && (1..=MAX_ASKED).contains(&tests.failing.len())
    {
        tests.regressed = regressed(tests.failing.clone())?;
    }

    let kept_checkout = if request.keep {
        Some(checkout.keep().display().to_string())
    } else {
        None
    };
    Ok(Performed {
        receipt,
        bundle,
        kept_checkout,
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
