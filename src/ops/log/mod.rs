//! `log`: lists receipts with their verdicts, newest first.

mod count_and_sort_flaky;

use crate::model::error::{Error, Result};
use crate::model::policy::{Signer, normalise_key};
use crate::model::receipt::{Signed, Timestamp};
use crate::model::text;
use crate::model::verdict::Verdict;
use crate::ops::check::{Judge, JudgedReceipt};
use crate::ops::context::Context;
use crate::ops::find_receipts::{Selection, list_receipts};
use crate::trust::Ruling;
use std::ops::ControlFlow;

pub use count_and_sort_flaky::{FlakyTest, flaky_tests};

/// An empty list, or no value, admits every receipt.
#[derive(Default, PartialEq)]
pub struct Filter {
    pub tasks: Vec<String>,
    pub checks: Vec<String>,
    pub agents: Vec<String>,
    /// Ids, or their starts.
    pub sessions: Vec<String>,
    /// Names in the policy, or public keys.
    pub signers: Vec<String>,
    pub verdicts: Vec<Verdict>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

pub fn log(
    context: &Context,
    selection: &Selection,
    filter: &Filter,
    limit: usize,
) -> Result<Vec<JudgedReceipt>> {
    matching(context, selection, filter, &|_| true, limit)
}

fn matching(
    context: &Context,
    selection: &Selection,
    filter: &Filter,
    is_wanted: &dyn Fn(&Signed) -> bool,
    limit: usize,
) -> Result<Vec<JudgedReceipt>> {
    let judge = Judge::new(context)?;
    let ruling = judge.authority.current()?;
    let keys = keys_of(&filter.signers, &ruling)?;
    let mut receipts = Vec::new();
    list_receipts(context, selection, &mut |signed| {
        // They come newest first, so after one that is too old the rest are older still.
        if signed.receipt.finished_at < filter.since {
            return Ok(ControlFlow::Break(()));
        }
        if is_wanted(&signed) && filter.admits(&signed, &keys) {
            let judged = judge.judge_receipt(signed, &ruling)?;
            if is_among(&filter.verdicts, Some(&judged.judgement.verdict())) {
                receipts.push(judged);
            }
        }
        Ok(if receipts.len() < limit {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        })
    })?;
    receipts.truncate(limit);
    context.warn_of_store_gaps();
    Ok(receipts)
}

impl Filter {
    /// Every filter but the verdict, which costs a signature check.
    fn admits(&self, signed: &Signed, keys: &[String]) -> bool {
        let receipt = &signed.receipt;
        is_among(&self.tasks, receipt.task.as_ref())
            && is_among(&self.checks, receipt.check.as_ref())
            && is_among(&self.agents, receipt.actor.agent.as_ref())
            && self.admits_session(receipt.actor.session.as_deref())
            && is_among(keys, Some(&signed.line.key))
            && self
                .until
                .is_none_or(|until| receipt.finished_at.is_some_and(|at| at < until))
    }

    fn admits_session(&self, id: Option<&str>) -> bool {
        let is_named = |id: &str| self.sessions.iter().any(|start| id.starts_with(start));
        self.sessions.is_empty() || id.is_some_and(is_named)
    }
}

fn is_among<T: PartialEq>(wanted: &[T], given: Option<&T>) -> bool {
    wanted.is_empty() || given.is_some_and(|given| wanted.contains(given))
}

/// The public keys that these names or keys stand for.
fn keys_of(signers: &[String], ruling: &Ruling) -> Result<Vec<String>> {
    let listed: &[Signer] = match ruling {
        Ok(trust) => &trust.policy.signers,
        Err(_) => &[],
    };
    let mut keys = Vec::new();
    for wanted in signers {
        let named = listed
            .iter()
            .filter(|signer| signer.name == *wanted)
            .map(|signer| signer.key.clone());
        let found: Vec<String> = named.chain(normalise_key(wanted)).collect();
        if found.is_empty() {
            let hint = match text::closest(wanted, listed.iter().map(|signer| signer.name.as_str()))
            {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "give a name from .receipts.toml, or a whole public key".to_owned(),
            };
            return Err(Error::usage(
                format!("the policy has no signer named `{wanted}`"),
                hint,
            ));
        }
        keys.extend(found);
    }
    Ok(keys)
}
