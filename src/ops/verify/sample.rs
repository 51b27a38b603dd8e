//! Draws the checks for a spot check. The draw is made here and now, so no signer can foresee it.

use crate::model::error::{During, Result};
use crate::model::verdict::{CheckResult, Code, Verdict};
use crate::ops::check::Judge;
use crate::ops::context::Context;
use crate::ops::record;
use crate::worktree::Target;
use serde::Serialize;
use std::{io, slice};

#[derive(Serialize)]
pub struct Sample {
    /// How many checks there were to draw from.
    pub proven: usize,
    pub drawn: Vec<String>,
    /// These are replayed whatever the draw, since nothing else can make them PROVEN.
    pub lacking_replica: Vec<String>,
    /// These are not PROVEN, so there is no pass to doubt.
    pub left_out: Vec<String>,
}

impl Sample {
    /// Of the named checks or the required ones, `percent` of those that are PROVEN on `target`.
    pub fn draw(
        context: &Context,
        target: &Target,
        names: &[String],
        percent: f64,
    ) -> Result<Self> {
        let judge = Judge::new(context)?;
        let mut results = judge.judge_briefly(slice::from_ref(target), names)?.checks;
        if let Ok(trust) = judge.authority.over(target)? {
            let machine = record::this_machine();
            results.retain(|result| {
                trust.policy.check(result.label()).is_some_and(|check| {
                    (check.replay || !names.is_empty())
                        && check.rules.wrong_platform(&machine).is_none()
                })
            });
        }
        let names_where = |wanted: &dyn Fn(&CheckResult) -> bool| -> Vec<String> {
            results
                .iter()
                .filter(|it| wanted(it))
                .map(|it| it.label().to_owned())
                .collect()
        };

        let mut drawn = names_where(&|result| result.verdict() == Verdict::Proven);
        let proven = drawn.len();
        let seed = getrandom::u64()
            .map_err(|cause| io::Error::other(cause.to_string()))
            .during("get a random number")?;
        let mut random = fastrand::Rng::with_seed(seed);
        random.shuffle(&mut drawn);
        // A tenth of one check is that check, one time in ten.
        drawn.truncate((proven as f64 * percent / 100.0 + random.f64()) as usize);
        drawn.sort();

        let lacking_replica = names_where(&|result| {
            result.verdict() == Verdict::Partial
                && result
                    .reasons()
                    .iter()
                    .all(|reason| reason.code == Code::NeedsReplica)
        });
        let left_out = names_where(&|result| {
            result.verdict() != Verdict::Proven
                && !lacking_replica.iter().any(|it| it == result.label())
        });
        Ok(Self {
            proven,
            drawn,
            lacking_replica,
            left_out,
        })
    }

    pub fn names(&self) -> Vec<String> {
        [&self.drawn[..], &self.lacking_replica].concat()
    }
}
