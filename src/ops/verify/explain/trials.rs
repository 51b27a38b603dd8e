//! One experiment: a fresh checkout with something added, compared with the original.

use super::copy::copy_into_checkout;
use super::suspects::{Suspect, input_patterns};
use crate::ecosystem::isolation::relocate;
use crate::model::error::{During, Error, Result};
use crate::model::receipt::Signed;
use crate::model::text;
use crate::model::verdict::{ReplayOutcome, compare, judge_run};
use crate::ops::context::Context;
use crate::ops::record::{self, Isolation};
use crate::ops::verify::plan::Replay;
use crate::sys::git::ByteSlice;
use crate::sys::platform;
use crate::sys::process::Silent;
use crate::worktree::checkout::Checkout;
use std::cell::Cell;
use std::env;

pub const MAX_TRIALS: usize = 60;

pub struct Trials<'a> {
    context: &'a Context<'a>,
    replay: &'a Replay,
    count: Cell<usize>,
}

impl<'a> Trials<'a> {
    pub fn new(context: &'a Context<'a>, replay: &'a Replay) -> Self {
        Self {
            context,
            replay,
            count: Cell::new(0),
        }
    }

    pub fn count(&self) -> usize {
        self.count.get()
    }

    /// Whether a clean checkout that is also `given` these matches the original, or passes where
    /// that failed.
    pub fn matches(&self, given: &[Suspect]) -> Result<bool> {
        self.start(given)?;
        let Replay {
            original,
            job,
            rules,
            ..
        } = self.replay;
        let checkout = self.check_out(given)?;
        let isolation = self.supply(given, &checkout)?;

        let silent = self.context.with_sink(&Silent);
        let draft = job.draft(str::to_owned);
        let mut execution = record::execute_clean(&silent, &checkout, job, draft, &isolation)?;
        record::seal_evidence(&mut execution.receipt, &mut execution.bundle);
        // It is only compared and never stored, so it needs no signature.
        let trial = Signed::seal(execution.receipt, "", |_| Ok(String::new()))?;
        let now = self.context.now();
        if !judge_run(original, rules, now).supported() {
            return Ok(judge_run(&trial, rules, now).supported());
        }
        Ok(compare(original, &trial, rules, now).outcome == ReplayOutcome::Match)
    }

    /// Counts and announces one more experiment, or says why there can be none.
    fn start(&self, given: &[Suspect]) -> Result<()> {
        let number = self.count.get() + 1;
        self.count.set(number);
        if self.context.cancellation.is_requested() {
            return Err(Error::usage("interrupted", ""));
        }
        if number > MAX_TRIALS {
            let message = format!("{MAX_TRIALS} runs found no small cause");
            return Err(Error::usage(message, ""));
        }

        let names: Vec<String> = given.iter().map(Suspect::name).collect();
        let with = if given.is_empty() {
            "nothing added".to_owned()
        } else {
            text::list(&names)
        };
        self.context
            .sink
            .progress(&format!("experiment {number}: with {with}"));
        Ok(())
    }

    fn check_out(&self, given: &[Suspect]) -> Result<Checkout> {
        let repo = &self.context.repo;
        let mut blueprint = self.replay.blueprint.clone();
        let more_inputs = input_patterns(given);
        if let Some(whole) = self.replay.inputs_of
            && !more_inputs.is_empty()
        {
            let mut definition = self.replay.job.definition.clone();
            definition.inputs.extend(more_inputs);
            blueprint = record::confined_blueprint(
                repo,
                repo.select(whole.tree, &definition.inputs)?,
                &definition,
            )?;
        }
        if given.contains(&Suspect::History) {
            // A guess is no reason to download the rest of a partial clone.
            let original = &self.replay.original.receipt;
            blueprint.history = Some(record::history_at_hand(repo, &blueprint, original)?);
        }
        Checkout::build(repo, &blueprint)
    }

    /// Copies the `given` paths into `checkout`. The result lets the `given` variables through.
    fn supply(&self, given: &[Suspect], checkout: &Checkout) -> Result<Isolation> {
        let from = self.context.repo.root()?;
        let to = checkout.repo.root()?;
        let mut isolation = Isolation::from_workspace(&self.context.repo)?;
        for suspect in given {
            match suspect {
                Suspect::History | Suspect::Input(_) => {}
                Suspect::Path(path) => {
                    let path = platform::path_from(path.trim_end_with(|c| c == '/'));
                    copy_into_checkout(from, to, path).during("copy an ignored file")?;
                }
                Suspect::Variable(name) => {
                    let value = relocate(&env::var_os(name).unwrap_or_default(), from, to);
                    isolation.extra_variables.insert(name.clone(), value);
                }
            }
        }
        Ok(isolation)
    }
}
