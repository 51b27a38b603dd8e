//! The replay itself, which is the same here and on a host.

use super::connection::unexpected;
use crate::model::error::Result;
use crate::model::protocol::ReplayRequest;
use crate::model::receipt::{Kind, Receipt, TestOutcome, steady_name};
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
    let tree = request.tree.get().ok_or_else(unexpected)?;
    let definition = &request.job.definition;
    let files = if definition.is_confined() {
        record::confined_blueprint(&context.repo, tree, definition)?
    } else {
        Blueprint::new(tree, request.commit)
    };
    let blueprint = Blueprint {
        history: request.history.clone(),
        filters: request.filters.clone(),
        ..files
    };
    let checkout = if request.job.shares_path {
        Checkout::build_at_shared_path(&context.repo, &blueprint)?
    } else {
        Checkout::build(&context.repo, &blueprint)?
    };

    let draft = Receipt {
        kind: Kind::Replay,
        replay_of: request.replay_of,
        ledger: Some(request.ledger),
        after: request.after.clone(),
        whole_tree: request.inputs_of.map(|whole| whole.tree),
        revision: request.inputs_of.and_then(|whole| whole.revision),
        ..request.job.draft(str::to_owned)
    };
    let isolation = &Isolation {
        is_experiment: request.kind() == Kind::Experiment,
        ..isolation.clone()
    };
    let Execution {
        mut receipt,
        bundle,
        ..
    } = record::execute_clean(context, &checkout, &request.job, draft, isolation)?;
    if let Some(tests) = &mut receipt.tests
        && let Some(outcomes) = bundle.outcomes()
    {
        // Unlike the names in `tests.failing`, these are in the form that the original's have.
        let failed = names_with(&outcomes, |outcome| outcome == TestOutcome::Failed);
        let failed: Vec<String> = failed.cloned().collect();
        if (1..=MAX_ASKED).contains(&failed.len()) {
            tests.regressed = regressed(failed)?;
        }
    }

    record::record_answers(&mut receipt, &bundle, &request.failures);
    // Until here it is treated as the replay that it resembles.
    receipt.kind = request.kind();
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

/// Where several tests have one name, all of them must have passed.
pub fn count_regressed(original: Option<&Outcomes>, failing: &[String]) -> Option<u64> {
    let original = original?;
    let steady = |is_wanted| -> HashSet<_> {
        names_with(original, is_wanted)
            .map(|name| steady_name(name))
            .collect()
    };
    let passed = steady(|it| it == TestOutcome::Passed);
    let others = steady(|it| it != TestOutcome::Passed);
    let names = failing.iter().map(|name| steady_name(name));
    Some(
        names
            .filter(|name| passed.contains(name) && !others.contains(name))
            .count() as u64,
    )
}

fn names_with(
    outcomes: &Outcomes,
    is_wanted: fn(TestOutcome) -> bool,
) -> impl Iterator<Item = &String> {
    outcomes
        .iter()
        .filter(move |(_, outcome)| is_wanted(*outcome))
        .map(|(name, _)| name)
}
