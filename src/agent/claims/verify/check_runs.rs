//! Gets a run for each check that a claim rests on. A command runs at most once for one message,
//! and never comes from the message.

use super::lacking_variables::lacking_variables;
use super::observed::CheckRun;
use super::repeated_failure::repeated_failure;
use super::work::Work;
use crate::model::error::Result;
use crate::model::policy::{Check, Reuse};
use crate::model::receipt::{Digest, Signed};
use crate::model::verdict::{Code, Judgement, Reason, judge_run};
use crate::ops::check::{has_no_failure_since, judge_seen_run};
use crate::ops::record::last_lines;
use crate::ops::run::{Order, Ran, run_check};
use crate::storage::evidence::{self, Evidence};
use crate::storage::ledger::Ledger;
use crate::storage::receipts::Matches;
use crate::worktree::{Target, evidence_key};
use std::time::Duration;

/// How much of a failing run's log is quoted.
const LOG_LINES: usize = 20;

pub struct CheckRuns<'a> {
    work: &'a Work<'a>,
    reuse: Reuse,
    time_left: &'a dyn Fn() -> Duration,
    done: Vec<(Check, CheckOutcome)>,
}

#[derive(Clone)]
pub struct CheckOutcome {
    pub judgement: Judgement,
    /// None if there was no time left for it.
    pub run: Option<CheckRun>,
}

impl<'a> CheckRuns<'a> {
    pub fn new(work: &'a Work, reuse: Reuse, time_left: &'a dyn Fn() -> Duration) -> Self {
        Self {
            work,
            reuse,
            time_left,
            done: Vec::new(),
        }
    }

    /// The receipts of the runs that were made just now.
    pub fn fresh(&self) -> Vec<Digest> {
        let mut ids = Vec::new();
        for run in self.done.iter().flat_map(|(_, outcome)| &outcome.run) {
            if !run.reused && !ids.contains(&run.id) {
                ids.push(run.id);
            }
        }
        ids
    }

    pub fn is_refuted(&self, check: &Check) -> bool {
        self.known(check)
            .is_some_and(|outcome| outcome.judgement.refuted())
    }

    pub fn outcome_of(&mut self, check: &Check) -> Result<CheckOutcome> {
        if let Some(known) = self.known(check) {
            return Ok(known.clone());
        }
        let outcome = if let Some(run) = self.run_of_a_twin(check) {
            self.judge(run, check)?
        } else if let Some(run) = self.earlier_run(check)? {
            self.judge(run, check)?
        } else {
            self.run_now(check)?
        };
        self.done.push((check.clone(), outcome.clone()));
        Ok(outcome)
    }

    fn known(&self, check: &Check) -> Option<&CheckOutcome> {
        // Inferred checks have no names.
        let is_same = |done: &Check| done.name == check.name && done.definition == check.definition;
        self.done
            .iter()
            .find(|(done, _)| is_same(done))
            .map(|(_, outcome)| outcome)
    }

    /// The run that was made just now for another check with the same definition, if it can serve.
    fn run_of_a_twin(&self, check: &Check) -> Option<CheckRun> {
        let twins = self
            .done
            .iter()
            .filter(|(done, _)| done.definition == check.definition);
        let mut runs = twins.flat_map(|(_, outcome)| &outcome.run);
        runs.find(|run| !run.reused && (run.signed.receipt.clean || !check.rules.clean))
            .cloned()
    }

    /// A run of the gate's own on these files that need not be made again.
    fn earlier_run(&self, check: &Check) -> Result<Option<CheckRun>> {
        let context = self.work.context;
        let Target {
            tree, fingerprint, ..
        } = &self.work.target;
        // Edits inside a submodule leave the tree as it was.
        if fingerprint
            .as_ref()
            .is_some_and(|files| !files.dirty_submodules.is_empty())
        {
            return Ok(None);
        }

        let runs =
            context
                .store()?
                .runs(evidence_key(self.work.repo, *tree, &check.definition)?)?;
        let reused = |signed: Signed, log| CheckRun {
            id: signed.id(),
            signed,
            reused: true,
            log,
            by: None,
        };
        if let Some(failure) = repeated_failure(self.work, check, &runs) {
            let log = self.end_of_log(&failure);
            return Ok(Some(reused(failure, log)));
        }
        Ok(self
            .earlier_pass(check, &runs)?
            .map(|pass| reused(pass, Vec::new())))
    }

    /// A pass among `runs` that the gate itself saw, with no failure since. The ledger says which
    /// runs were its own.
    fn earlier_pass(&self, check: &Check, runs: &Matches) -> Result<Option<Signed>> {
        let context = self.work.context;
        // Another run could close any other gap.
        let is_full_pass = |signed: &&Signed| {
            let reasons = judge_run(signed, &check.rules, context.now()).reasons;
            reasons.iter().all(|reason| reason.code == Code::ExitOnly)
        };
        let passes: Vec<&Signed> = runs.iter().filter(is_full_pass).collect();
        if passes.is_empty() {
            return Ok(None);
        }
        let mut own = Ledger::of(&context.repo)
            .recent_stops()
            .flat_map(|stop| stop.receipts);
        match own.find_map(|id| passes.iter().copied().find(|signed| signed.id() == id)) {
            Some(pass) if has_no_failure_since(context, pass, check)? => Ok(Some(pass.clone())),
            _ => Ok(None),
        }
    }

    fn run_now(&self, check: &Check) -> Result<CheckOutcome> {
        let context = self.work.context;
        let left = (self.time_left)();
        let command = check.definition.command_line();
        if context.cancellation.is_requested() {
            return Ok(not_run(
                Code::Interrupted.because(format!("`{command}` was not run")),
            ));
        }
        if left.is_zero() {
            return Ok(not_run(
                Code::Timeout.because(format!("the budget was used up before `{command}`")),
            ));
        }

        context.sink.progress(&command);
        let timeout = check.timeout.map_or(left, |own| own.min(left));
        let mut order = Order::of(check);
        order.job.actor = self.work.request.actor.clone();
        order.job.timeout_ms = u64::try_from(timeout.as_millis()).ok();
        order.reuse = self.reuse == Reuse::Any;
        order.check.rules.only_humans_retract = true;
        let Ran { result, .. } = run_check(context, &order)?;
        let reused = result.reused;

        let judgement = result.judgement();
        let by = result.by;
        let Some(signed) = result.decisive else {
            return Ok(CheckOutcome {
                judgement,
                run: None,
            });
        };
        let log = if judgement.supported() {
            Vec::new()
        } else {
            self.end_of_log(&signed)
        };
        let run = CheckRun {
            id: signed.id(),
            signed,
            reused,
            log,
            by,
        };
        if reused {
            // This is the verdict of `check` already.
            return Ok(CheckOutcome {
                judgement,
                run: Some(run),
            });
        }
        self.judge(run, check)
    }

    fn judge(&self, run: CheckRun, check: &Check) -> Result<CheckOutcome> {
        let mut judgement = judge_seen_run(self.work.context, &run.signed, check)?;
        judgement.add_limitations(&check.limitations);
        if judgement.refuted() {
            judgement
                .limitations
                .extend(lacking_variables(self.work, check, &run)?);
        }
        Ok(CheckOutcome {
            judgement,
            run: Some(run),
        })
    }

    fn end_of_log(&self, signed: &Signed) -> Vec<String> {
        let bundle = Evidence::of(self.work.repo)
            .bundle(&signed.receipt)
            .unwrap_or_default();
        bundle
            .parts
            .get(evidence::LOG)
            .map(|log| last_lines(log, LOG_LINES))
            .unwrap_or_default()
    }
}

fn not_run(reason: Reason) -> CheckOutcome {
    CheckOutcome {
        judgement: reason.into(),
        run: None,
    }
}
