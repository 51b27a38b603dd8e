//! Chooses the experiments: the cheap causes first, and the guard against chance last.

use super::suspects::{Suspect, Suspects};
use super::trials::{MAX_TRIALS, Trials};
use crate::model::error::Result;
use crate::model::text;
use crate::model::verdict::Explanation;
use crate::ops::context::Context;
use crate::ops::verify::plan::Replay;
use crate::sys::git::Repo;

/// Repeats of one experiment, to tell a cause from chance.
const REPEATS: usize = 3;
/// A folder with more entries is named as a whole.
const MAX_NARROWED_ENTRIES: usize = 8;

pub struct Search<'a> {
    repo: &'a Repo,
    replay: &'a Replay,
    pub trials: Trials<'a>,
}

impl<'a> Search<'a> {
    pub fn new(context: &'a Context<'a>, replay: &'a Replay) -> Self {
        Self {
            repo: &context.repo,
            replay,
            trials: Trials::new(context, replay),
        }
    }

    /// The fault may be the host's, so it first sees whether a fresh checkout fails here too.
    pub fn after_failure_elsewhere(&self) -> Result<Explanation> {
        if !self.trials.matches(&[])? {
            return self.after_failure_here();
        }
        if !self.always_matches(REPEATS - 1, &[])? {
            return Ok(flaky());
        }
        Ok(Explanation::NoCause(format!(
            "no ignored file or variable explains it: a clean checkout here matched {REPEATS} \
             times out of {REPEATS}, so look at the host's tools and platform, or at a rare flake"
        )))
    }

    /// One fresh checkout with nothing added is known to have failed on this machine.
    pub fn after_failure_here(&self) -> Result<Explanation> {
        let Suspects { groups, untried } = Suspects::find(self.repo, &self.replay.job.definition)?;
        let Some(mut needed) = self.fewest_that_match(&groups)? else {
            if !self.never_matches(REPEATS - 1, &[])? {
                return Ok(flaky());
            }
            return Ok(nothing_explains_it(&untried));
        };
        while let Some(narrower) = self.narrow(&needed)? {
            needed = narrower;
        }

        // The runs so far were picked for their results, so none of them counts here.
        if !self.always_matches(REPEATS, &needed)? || !self.never_matches(REPEATS, &[])? {
            return Ok(flaky());
        }
        needed.sort();
        Ok(Explanation::Needs {
            history: needed.contains(&Suspect::History),
            names: needed.iter().map(Suspect::name).collect(),
        })
    }

    /// Adds one group after another until a run matches, and then takes away what it can.
    fn fewest_that_match(&self, groups: &[Vec<Suspect>]) -> Result<Option<Vec<Suspect>>> {
        let mut cheaper: Vec<Suspect> = Vec::new();
        for group in groups {
            if !self.trials.matches(&[&cheaper[..], group].concat())? {
                cheaper.extend_from_slice(group);
                continue;
            }
            let mut needed = self.minimise(&cheaper, group)?;
            if !cheaper.is_empty() && !self.trials.matches(&needed)? {
                needed.extend(self.minimise(&needed, &cheaper)?);
            }
            return Ok(Some(needed));
        }
        Ok(None)
    }

    /// The fewest of `candidates` that match together with `kept`. It is known that `kept` matches
    /// with all of them, and does not match alone.
    pub fn minimise(&self, kept: &[Suspect], candidates: &[Suspect]) -> Result<Vec<Suspect>> {
        if candidates.len() < 2 {
            return Ok(candidates.to_vec());
        }
        let (first, second) = candidates.split_at(candidates.len() / 2);
        for half in [first, second] {
            if self.trials.matches(&[kept, half].concat())? {
                return self.minimise(kept, half);
            }
        }
        let of_first = self.minimise(&[kept, second].concat(), first)?;
        let of_second = self.minimise(&[kept, &of_first].concat(), second)?;
        Ok([of_first, of_second].concat())
    }

    /// Replaces a needed folder by the entries of it that are needed, where that is a short list.
    fn narrow(&self, needed: &[Suspect]) -> Result<Option<Vec<Suspect>>> {
        if self.trials.count() >= MAX_TRIALS / 2 {
            return Ok(None);
        }
        for suspect in needed {
            let entries = suspect.entries(self.repo)?;
            if (1..=MAX_NARROWED_ENTRIES).contains(&entries.len()) {
                let mut others = needed.to_vec();
                others.retain(|other| other != suspect);
                let needed_entries = self.minimise(&others, &entries)?;
                return Ok(Some([needed_entries, others].concat()));
            }
        }
        Ok(None)
    }

    pub fn always_matches(&self, times: usize, given: &[Suspect]) -> Result<bool> {
        for _ in 0..times {
            if !self.trials.matches(given)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn never_matches(&self, times: usize, given: &[Suspect]) -> Result<bool> {
        for _ in 0..times {
            if self.trials.matches(given)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

pub fn flaky() -> Explanation {
    let why = "the test is flaky: the same clean checkout gave both results here";
    Explanation::NoCause(why.to_owned())
}

fn nothing_explains_it(untried: &[String]) -> Explanation {
    let mut why = format!(
        "nothing explains it: it differs with git's history and every ignored file and variable \
         too, and is not flaky ({REPEATS} clean runs, none matching). It may need a local branch, \
         git config, or line endings that only your workspace has"
    );
    if !untried.is_empty() {
        why += &format!("; build products were not tried: {}", text::list(untried));
    }
    Explanation::NoCause(why)
}
