//! What the ledger says of the runs that were started here, and of what came of each.

use crate::model::error::Result;
use crate::model::receipt::{Digest, Signed, Timestamp, command_line};
use crate::model::verdict::{Code, Reason, Standing, judge_run};
use crate::ops::context::Context;
use crate::storage::ledger::{Entry, Event, Finish, Ledger, LineContent, LinePosition, Start};
use crate::trust::{Ruling, standing};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};
use time::{Date, Duration};

/// Silent periods are shown as rows of zeros, back to this many.
const MAX_SILENT_PERIODS: usize = 366;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum By {
    Day,
    Week,
    Check,
    Task,
    Trigger,
    Agent,
}

/// Which starts are counted, and how they are grouped. The default is all of them, in one group.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub by: Vec<By>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub check: Option<String>,
    pub task: Option<String>,
    pub trigger: Option<String>,
    pub agent: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    pub started: u64,
    pub finished: u64,
    pub exited_zero: u64,
    pub proven: u64,
    pub left_work: u64,
}

#[derive(Debug, Serialize)]
pub struct Group {
    /// Null where the runs have no such value. A week is named by its Monday.
    #[serde(flatten)]
    pub key: BTreeMap<By, Option<String>>,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Debug, Serialize)]
pub struct StartedRun {
    /// Of its start in the ledger.
    pub line: u64,
    pub started_at: Timestamp,
    pub check: Option<String>,
    pub command: String,
    pub task: Option<String>,
    pub trigger: Option<String>,
    pub agent: Option<String>,
    pub receipt: Option<Digest>,
    pub reasons: Vec<Reason>,
}

#[derive(Debug, Default, Serialize)]
pub struct Activity {
    #[serde(flatten)]
    pub total: Counts,
    pub groups: Vec<Group>,
    /// Exited 0 and not PROVEN. Both lists are oldest first.
    pub without_evidence: Vec<StartedRun>,
    pub never_finished: Vec<StartedRun>,
    /// Lines that are torn or altered, and so not counted.
    pub unreadable_lines: u64,
}

type Key = BTreeMap<By, Option<String>>;

impl By {
    pub const ALL: [Self; 6] = [
        Self::Day,
        Self::Week,
        Self::Check,
        Self::Task,
        Self::Trigger,
        Self::Agent,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Week => "week",
            Self::Check => "check",
            Self::Task => "task",
            Self::Trigger => "trigger",
            Self::Agent => "agent",
        }
    }

    /// The first day of the period that `date` is in, if this is a period.
    fn period(self, date: Date) -> Option<Date> {
        match self {
            Self::Day => Some(date),
            Self::Week => date.checked_sub(Duration::days(
                date.weekday().number_days_from_monday().into(),
            )),
            _ => None,
        }
    }

    fn value(self, run: &StartedRun) -> Option<String> {
        match self {
            Self::Day | Self::Week => self
                .period(run.started_at.0.date())
                .map(|date| date.to_string()),
            Self::Check => run.check.clone(),
            Self::Task => run.task.clone(),
            Self::Trigger => run.trigger.clone(),
            Self::Agent => run.agent.clone(),
        }
    }
}

impl Query {
    fn wants(&self, at: Timestamp, start: &Start) -> bool {
        let fields = [
            (&self.check, &start.check),
            (&self.task, &start.task),
            (&self.trigger, &start.actor.trigger),
            (&self.agent, &start.actor.agent),
        ];
        self.since.is_none_or(|since| at >= since)
            && self.until.is_none_or(|until| at < until)
            && fields
                .iter()
                .all(|(wanted, given)| wanted.is_none() || wanted == given)
    }
}

struct Tally<'a> {
    query: &'a Query,
    ruling: Ruling,
    now: Timestamp,
    open: HashMap<Digest, StartedRun>,
    groups: BTreeMap<Key, Counts>,
    first_day: Option<Date>,
    activity: Activity,
}

/// A run counts in the period in which it started.
pub fn activity(context: &Context, query: &Query) -> Result<Activity> {
    let mut tally = Tally {
        query,
        ruling: context.authority()?.current()?,
        now: context.now(),
        open: HashMap::new(),
        groups: BTreeMap::new(),
        first_day: None,
        activity: Activity::default(),
    };
    let ledger = Ledger::of(&context.repo);
    crate::sys::batches::in_batches(|give| ledger.each_line(give), |batch| tally.extend(batch))?;
    Ok(tally.finish())
}

impl Tally<'_> {
    fn extend(&mut self, batch: Vec<(LinePosition, Vec<u8>)>) {
        let decoded: Vec<_> = batch
            .into_par_iter()
            .map(|(position, line)| (position.number, LineContent::of(&line)))
            .collect();
        let mut finished = Vec::new();
        for (line, content) in decoded {
            let LineContent::Sound(digest, entry) = content else {
                self.activity.unreadable_lines += 1;
                continue;
            };
            let Entry { at, event, .. } = *entry;
            match event {
                Event::Start(start) if self.query.wants(at, &start) => {
                    self.open
                        .entry(digest)
                        .or_insert_with(|| StartedRun::of(line, at, start));
                }
                Event::Finish(finish) => {
                    finished.extend(
                        finish
                            .start
                            .and_then(|start| self.open.remove(&start))
                            .map(|run| (run, finish)),
                    );
                }
                Event::Abandon { start, reason } => {
                    let code = Code::ALL.iter().find(|code| code.name() == reason);
                    if let Some(run) = self.open.get_mut(&start) {
                        run.reasons
                            .extend(code.map(|code| code.because("it was given up")));
                    }
                }
                _ => {}
            }
        }
        let judged: Vec<_> = finished
            .into_par_iter()
            .map(|(run, finish)| judge(run, finish, &self.ruling))
            .collect();
        for (run, counts) in judged {
            self.count(&run, counts);
            if counts.exited_zero > counts.proven {
                self.activity.without_evidence.push(run);
            }
        }
    }

    fn count(&mut self, run: &StartedRun, counts: Counts) {
        let day = run.started_at.0.date();
        self.first_day = Some(self.first_day.map_or(day, |first| first.min(day)));
        let key = self
            .query
            .by
            .iter()
            .map(|by| (*by, by.value(run)))
            .collect();
        for sum in [
            self.groups.entry(key).or_default(),
            &mut self.activity.total,
        ] {
            sum.started += counts.started;
            sum.finished += counts.finished;
            sum.exited_zero += counts.exited_zero;
            sum.proven += counts.proven;
            sum.left_work += counts.left_work;
        }
    }

    fn finish(mut self) -> Activity {
        for run in std::mem::take(&mut self.open).into_values() {
            self.count(
                &run,
                Counts {
                    started: 1,
                    ..Counts::default()
                },
            );
            self.activity.never_finished.push(run);
        }
        if let [by @ (By::Day | By::Week)] = self.query.by[..]
            && let Some(first) = self
                .query
                .since
                .map(|since| since.0.date())
                .or(self.first_day)
                .and_then(|day| by.period(day))
        {
            let now = self.now;
            let end = self
                .query
                .until
                .and_then(|until| until.0.checked_sub(Duration::MILLISECOND));
            let last = by.period(end.map_or(now.0, |end| end.min(now.0)).date());
            let periods = std::iter::successors(last, |period| by.period(period.previous_day()?));
            for period in periods
                .take_while(|period| *period >= first)
                .take(MAX_SILENT_PERIODS)
            {
                self.groups
                    .entry(Key::from([(by, Some(period.to_string()))]))
                    .or_default();
            }
        }
        self.activity.groups = self
            .groups
            .into_iter()
            .map(|(key, counts)| Group { key, counts })
            .collect();
        self.activity.without_evidence.sort_by_key(|run| run.line);
        self.activity.never_finished.sort_by_key(|run| run.line);
        self.activity
    }
}

impl StartedRun {
    fn of(line: u64, started_at: Timestamp, start: Start) -> Self {
        Self {
            line,
            started_at,
            check: start.check,
            command: crate::model::text::clip(&command_line(&start.command), 200),
            task: start.task,
            trigger: start.actor.trigger,
            agent: start.actor.agent,
            receipt: None,
            reasons: Vec::new(),
        }
    }
}

/// A run is judged by itself and as of its end: a pass does not drop out of last week by expiring.
fn judge(mut run: StartedRun, finish: Finish, ruling: &Ruling) -> (StartedRun, Counts) {
    let mut counts = Counts {
        started: 1,
        finished: 1,
        ..Counts::default()
    };
    run.receipt = Some(finish.line.id);
    let Ok(signed) = Signed::open(finish.line) else {
        return (run, counts);
    };
    let receipt = &signed.receipt;
    let head_moved = !receipt.clean
        && !finish.received
        && finish.head.is_some()
        && finish.head != receipt.revision;
    counts.left_work = u64::from(head_moved || receipt.workspace_after != receipt.workspace_before);
    if receipt.executed().is_none() || receipt.exit_code != Some(0) || receipt.setup_failed {
        return (run, counts);
    }
    let check = ruling
        .iter()
        .find_map(|trust| trust.policy.check_of(receipt));
    let rules = check.map(|check| check.rules.clone()).unwrap_or_default();
    run.reasons = judge_run(
        &signed,
        &rules,
        receipt.finished_at.unwrap_or(run.started_at),
    )
    .reasons;
    if run.reasons.is_empty()
        && let Standing::Refused(reason) = standing(ruling, &signed)
    {
        run.reasons.push(reason);
    }
    counts.exited_zero = 1;
    counts.proven = u64::from(run.reasons.is_empty());
    (run, counts)
}
