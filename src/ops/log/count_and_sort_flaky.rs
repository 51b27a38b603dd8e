//! `log --flaky`: the tests that have both failed and passed on the same files, most often first.

use super::{Filter, matching};
use crate::model::error::{Error, Result};
use crate::model::receipt::{Digest, Signed, Timestamp};
use crate::model::verdict::quarantine::is_quarantined;
use crate::ops::check::Judge;
use crate::ops::context::Context;
use crate::ops::find_receipts::Selection;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

#[derive(Serialize)]
pub struct FlakyTest {
    /// Null for an ad hoc command.
    pub check: Option<String>,
    /// With `<varies>` for whatever varies from run to run, so that `quarantine` can take it as it is.
    pub name: String,
    pub failures: usize,
    pub trees: usize,
    pub last_failed: Option<Timestamp>,
    pub quarantined: bool,
    /// The runs in which it failed, newest first.
    pub receipts: Vec<Digest>,
}

/// `selection` and `filter` choose the failures that are counted.
pub fn flaky_tests(
    context: &Context,
    selection: &Selection,
    filter: &Filter,
) -> Result<Vec<FlakyTest>> {
    let judge = Judge::new(context)?;
    let trust = judge
        .authority
        .current()?
        .map_err(|reason| Error::usage(reason.detail, "see `git receipt doctor`"))?;
    let has_failures = |signed: &Signed| {
        signed
            .receipt
            .tests
            .as_ref()
            .is_some_and(|tests| !tests.failing.is_empty())
    };
    let failures = matching(context, selection, filter, &has_failures, usize::MAX)?;

    // All the runs on one tree are looked at together, and only once.
    let mut names_by_run: HashMap<Digest, Vec<String>> = HashMap::new();
    let mut seen = Vec::new();
    for failure in failures.iter().map(|judged| &judged.signed) {
        let key = (failure.receipt.covered_tree(), &failure.receipt.definition);
        if !seen.contains(&key) {
            seen.push(key);
            judge.ask_runs_like(failure, &trust, |runs| {
                for (run, name) in runs.flaky_tests() {
                    names_by_run.entry(run.id()).or_default().push(name);
                }
            })?;
        }
    }

    let mut by_test: BTreeMap<(&Option<String>, String), Vec<&Signed>> = BTreeMap::new();
    for failure in failures.iter().map(|judged| &judged.signed) {
        for name in names_by_run.remove(&failure.id()).unwrap_or_default() {
            by_test
                .entry((&failure.receipt.check, name))
                .or_default()
                .push(failure);
        }
    }

    let mut tests = Vec::new();
    for ((check, name), runs) in by_test {
        let trees: HashSet<_> = runs
            .iter()
            .map(|run| run.receipt.covered_tree().get())
            .collect();
        let in_policy = check.as_deref().and_then(|check| trust.policy.check(check));
        tests.push(FlakyTest {
            check: check.clone(),
            failures: runs.len(),
            trees: trees.len(),
            last_failed: runs[0].receipt.finished_at,
            quarantined: in_policy
                .is_some_and(|check| is_quarantined(&check.rules.quarantine, &name)),
            receipts: runs.iter().map(|run| run.id()).collect(),
            name,
        });
    }
    tests.sort_by_key(|test| Reverse((test.failures, test.trees)));
    Ok(tests)
}
