//! Runs the checks of one tree: one after another, or several at a time.

use super::run_or_reuse::{Order, Ran, reuse, run_check};
use crate::model::error::Result;
use crate::model::verdict::Verdict;
use crate::ops::context::Context;
use crate::ops::record;
use crate::worktree::Target;
use parking_lot::Mutex;
use std::thread;

#[derive(Clone, Copy)]
pub struct Schedule {
    pub jobs: usize,
    /// The first failure ends the other checks.
    pub fail_fast: bool,
}

impl Schedule {
    /// The results in the order of `orders`, less those that did not start. `start` is the files as
    /// they were before any check, if those have been read.
    pub fn run(
        self,
        context: &Context,
        orders: Vec<Order>,
        mut start: Option<Target>,
    ) -> Result<Vec<Ran>> {
        let mut done = Vec::new();
        let mut together = Vec::new();
        let is_parallel = self.jobs > 1 && orders.len() > 1;
        let mut numbered: Vec<(usize, Order)> = orders.into_iter().enumerate().collect();
        if is_parallel {
            // A check that is meant to change files goes first, and alone.
            (numbered, together) = numbered
                .into_iter()
                .partition(|(_, order)| order.job.definition.expects_change());
        }

        for (position, mut order) in numbered {
            if context.cancellation.is_requested() {
                break;
            }
            order.start = start.clone();
            let mut ran = run_check(context, &order)?;
            self.stop_if_failed(context, &ran);
            if order.runs_in_place() && !ran.result.reused {
                start = ran.left.take();
            }
            done.push((position, ran));
        }
        if is_parallel {
            let start = match start {
                Some(start) => start,
                None => Target::working(&context.repo)?,
            };
            done.extend(self.run_together(context, together, &start)?);
        }
        done.sort_by_key(|(position, _)| *position);
        Ok(done.into_iter().map(|(_, ran)| ran).collect())
    }

    fn stop_if_failed(self, context: &Context, ran: &Ran) {
        if self.fail_fast && ran.result.verdict() == Verdict::Unproven {
            context.cancellation.stop();
        }
    }

    fn run_together(
        self,
        context: &Context,
        orders: Vec<(usize, Order)>,
        start: &Target,
    ) -> Result<Vec<(usize, Ran)>> {
        let mut done = Vec::new();
        let mut waiting = Vec::new();
        for (position, mut order) in orders {
            order.start = Some(start.clone());
            match reuse(context, &order)? {
                Some(ran) => done.push((position, ran)),
                None => waiting.push((
                    position,
                    Order {
                        reuse: false,
                        ..order
                    },
                )),
            }
        }
        if waiting.is_empty() {
            return Ok(done);
        }
        // A passphrase is asked for once, and the files are copied before any check can change them.
        context.key()?;
        if let Some(files) = &start.fingerprint {
            record::keep_snapshot(context, files);
        }

        let in_place = waiting
            .iter()
            .filter(|(_, order)| order.runs_in_place())
            .count();
        let is_disturbed = |order: &Order, ran: &Ran| {
            in_place > 1 && order.runs_in_place() && ran.has_seen_other_files_than(start)
        };
        let queue = Mutex::new(waiting.into_iter());
        let finished = Mutex::new(Vec::new());
        let work = || -> Result<()> {
            while !context.cancellation.is_requested() {
                let Some((position, order)) = queue.lock().next() else {
                    break;
                };
                let ran =
                    run_as_job(context, &order).inspect_err(|_| context.cancellation.stop())?;
                if !is_disturbed(&order, &ran) {
                    self.stop_if_failed(context, &ran);
                }
                finished.lock().push((position, order, ran));
            }
            Ok(())
        };
        thread::scope(|scope| {
            let workers: Vec<_> = (0..self.jobs.min(queue.lock().len()))
                .map(|_| scope.spawn(work))
                .collect();
            workers.into_iter().try_for_each(|worker| {
                worker
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })?;

        for (position, order, mut ran) in finished.into_inner() {
            if is_disturbed(&order, &ran) && !context.cancellation.is_requested() {
                ran = run_alone(context, order, ran, start)?;
                self.stop_if_failed(context, &ran);
            }
            done.push((position, ran));
        }
        Ok(done)
    }
}

fn run_as_job(context: &Context, order: &Order) -> Result<Ran> {
    let sink = context.sink.job(&order.check.name);
    let ran = run_check(&context.with_sink(&*sink), order);
    sink.end_job(
        ran.as_ref()
            .is_ok_and(|ran| ran.result.verdict().is_supported()),
    );
    ran
}

/// Nothing tells which of the checks that shared the working tree wrote to it. So each that saw a
/// change runs again by itself, on the files that it was meant for if a checkout can give it those.
fn run_alone(context: &Context, mut order: Order, first: Ran, start: &Target) -> Result<Ran> {
    let is_as_at_start = Target::working(&context.repo)?.tree == start.tree;
    let can_do_without_ignored_files =
        !order.job.definition.setup.is_empty() || context.repo.ignored()?.is_empty();
    if !is_as_at_start && can_do_without_ignored_files {
        order.in_fresh_checkout = true;
    } else if !is_as_at_start && !first.is_workspace_changed() {
        return Ok(first);
    }
    let mut ran = run_as_job(context, &order)?;
    let place = if order.in_fresh_checkout {
        " in a fresh checkout"
    } else {
        ""
    };
    ran.result.notes.push(format!(
        "it ran again alone{place}, since files changed while checks shared the working tree"
    ));
    Ok(ran)
}
