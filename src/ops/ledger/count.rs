//! Reads the ledger once, pairs each start with its finish, and counts.

use super::query::{By, Query};
use super::report::{Counts, Group, GroupKey, LedgerReport, StartedRun};
use crate::model::error::{OrLog, Result};
use crate::model::receipt::{Digest, Signed, Timestamp};
use crate::model::verdict::{Code, Reason, Rules, Standing, judge_run};
use crate::ops::check::Judge;
use crate::ops::context::Context;
use crate::storage::ledger::{Entry, Event, Finish, Ledger, LineContent, LinePosition};
use crate::sys::batches::in_batches;
use crate::trust::{Ruling, standing};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};
use std::{iter, mem};
use time::{Date, Duration};

/// Periods without a run are shown as rows of zeros, back to this many.
const MAX_EMPTY_PERIODS: usize = 366;

/// A run counts in the period in which it started.
pub fn count_runs(context: &Context, query: &Query) -> Result<LedgerReport> {
    let mut counter = RunCounter {
        query,
        judge: Judge::new(context)?,
        ruling: context.authority()?.current()?,
        now: context.now(),
        unfinished: HashMap::new(),
        groups: BTreeMap::new(),
        first_day: None,
        report: LedgerReport::default(),
    };
    let ledger = Ledger::of(&context.repo);
    in_batches(
        |give| ledger.each_line(give),
        |batch| counter.read_batch(batch),
    )?;
    Ok(counter.into_report())
}

struct RunCounter<'a> {
    query: &'a Query,
    judge: Judge<'a>,
    ruling: Ruling,
    now: Timestamp,
    /// The runs whose finish has not been read yet, by the digest of their start.
    unfinished: HashMap<Digest, StartedRun>,
    groups: BTreeMap<GroupKey, Counts>,
    first_day: Option<Date>,
    report: LedgerReport,
}

impl RunCounter<'_> {
    /// Lines are decoded and runs are judged in parallel. Only the pairing needs the ledger's
    /// order.
    fn read_batch(&mut self, batch: Vec<(LinePosition, Vec<u8>)>) {
        let decoded: Vec<_> = batch
            .into_par_iter()
            .map(|(position, line)| (position.number, LineContent::of(&line)))
            .collect();

        let mut finished = Vec::new();
        for (line, content) in decoded {
            if let Some(run) = self.read_line(line, content) {
                finished.push(run);
            }
        }

        let judged: Vec<_> = finished
            .into_par_iter()
            .map(|(run, finish)| count_finished(run, finish, &self.judge, &self.ruling))
            .collect();
        for (run, counts) in judged {
            self.count(&run, counts);
            if counts.without_evidence() > 0 {
                self.report.without_evidence.push(run);
            }
        }
    }

    /// Gives the run that this line finishes, if any.
    fn read_line(&mut self, line: u64, content: LineContent) -> Option<(StartedRun, Finish)> {
        let LineContent::Sound(digest, entry) = content else {
            self.report.unreadable_lines += 1;
            return None;
        };

        let Entry { at, event, .. } = *entry;
        match event {
            Event::Start(start) if self.query.wants(at, &start) => {
                self.unfinished
                    .entry(digest)
                    .or_insert_with(|| StartedRun::of(line, at, start));
            }
            Event::Finish(finish) => {
                let run = self.unfinished.remove(&finish.start?)?;
                return Some((run, finish));
            }
            Event::Abandon { start, reason } => {
                if let Some(run) = self.unfinished.get_mut(&start)
                    && let Some(code) = Code::ALL.iter().find(|code| code.name() == reason)
                {
                    run.reasons.push(code.because("it was given up"));
                }
            }
            _ => {}
        }
        None
    }

    fn count(&mut self, run: &StartedRun, counts: Counts) {
        let day = run.started_at.0.date();
        self.first_day = Some(self.first_day.map_or(day, |first| first.min(day)));

        let key = self
            .query
            .by
            .iter()
            .map(|by| (*by, run.value(*by)))
            .collect();
        self.groups.entry(key).or_default().add(counts);
        self.report.total.add(counts);
    }

    fn into_report(mut self) -> LedgerReport {
        let only_started = Counts {
            started: 1,
            ..Counts::default()
        };
        for run in mem::take(&mut self.unfinished).into_values() {
            self.count(&run, only_started);
            self.report.never_finished.push(run);
        }
        if let [by @ (By::Day | By::Week)] = self.query.by[..] {
            self.add_empty_periods(by);
        }

        let mut report = self.report;
        report.groups = self
            .groups
            .into_iter()
            .map(|(key, counts)| Group { key, counts })
            .collect();
        report.without_evidence.sort_by_key(|run| run.line);
        report.never_finished.sort_by_key(|run| run.line);
        report
    }

    fn add_empty_periods(&mut self, by: By) {
        let first_day = self
            .query
            .since
            .map(|since| since.0.date())
            .or(self.first_day);
        let Some(first) = first_day.and_then(|day| by.period(day)) else {
            return;
        };

        let last = by.period(self.last_day());
        let backwards = iter::successors(last, |period| by.period(period.previous_day()?));
        for period in backwards
            .take_while(|period| *period >= first)
            .take(MAX_EMPTY_PERIODS)
        {
            let key = GroupKey::from([(by, Some(period.to_string()))]);
            self.groups.entry(key).or_default();
        }
    }

    /// Today, or the last day that the query includes if that is earlier.
    fn last_day(&self) -> Date {
        if let Some(until) = self.query.until
            && let Some(last_moment) = until.0.checked_sub(Duration::MILLISECOND)
        {
            return last_moment.min(self.now.0).date();
        }
        self.now.0.date()
    }
}

/// Adds the receipt and the reasons to `run`, and gives what it counts as.
fn count_finished(
    mut run: StartedRun,
    finish: Finish,
    judge: &Judge,
    ruling: &Ruling,
) -> (StartedRun, Counts) {
    let mut counts = Counts {
        started: 1,
        finished: 1,
        ..Counts::default()
    };
    run.receipt = Some(finish.line.id);
    let Some(signed) = Signed::open(finish.line).or_log("read a receipt in the ledger") else {
        return (run, counts);
    };
    let receipt = &signed.receipt;

    let head_moved = !receipt.clean
        && receipt.whole_tree.is_none()
        && !finish.received
        && finish.head.is_some()
        && finish.head != receipt.revision;
    counts.left_work = u64::from(head_moved || receipt.workspace_after != receipt.workspace_before);

    if receipt.executed().is_some() && receipt.exit_code == Some(0) && !receipt.setup_failed {
        let end = receipt.finished_at.unwrap_or(run.started_at);
        run.reasons = reasons_at(end, &signed, judge, ruling);
        counts.exited_zero = 1;
        counts.proven = u64::from(run.reasons.is_empty());
    }
    (run, counts)
}

/// A run is judged by itself and as of its end: a pass does not drop out of last week by expiring.
fn reasons_at(end: Timestamp, signed: &Signed, judge: &Judge, ruling: &Ruling) -> Vec<Reason> {
    let judged = match ruling {
        Ok(trust) => judge.judge_by_its_check(signed, trust, end),
        Err(_) => Ok(judge_run(signed, &Rules::default(), end)),
    };
    let mut reasons = match judged {
        Ok(judgement) => judgement.reasons,
        Err(cause) => vec![Code::NotObserved.because(cause.message)],
    };
    // A signature is checked only where it decides the count.
    if reasons.is_empty()
        && let Standing::Refused(reason) = standing(ruling, signed)
    {
        reasons.push(reason);
    }
    reasons
}
