//! The counts, and the runs that are listed one by one.

use super::query::By;
use crate::model::receipt::{Digest, Timestamp, command_line};
use crate::model::text;
use crate::model::verdict::Reason;
use crate::storage::ledger::Start;
use serde::Serialize;
use std::collections::BTreeMap;

const MAX_COMMAND_CHARS: usize = 200;

/// What the runs of one group have in common.
pub type GroupKey = BTreeMap<By, Option<String>>;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    pub started: u64,
    pub finished: u64,
    pub exited_zero: u64,
    pub proven: u64,
    pub left_work: u64,
}

impl Counts {
    /// In the order of the columns of a report.
    pub fn columns(&self) -> [u64; 5] {
        [
            self.started,
            self.finished,
            self.exited_zero,
            self.proven,
            self.left_work,
        ]
    }

    /// Those that exited 0 and are not PROVEN.
    pub fn without_evidence(&self) -> u64 {
        self.exited_zero - self.proven
    }

    /// Those that finished, and did not exit 0.
    pub fn ended_otherwise(&self) -> u64 {
        self.finished - self.exited_zero
    }

    pub fn never_finished(&self) -> u64 {
        self.started - self.finished
    }

    pub(super) fn add(&mut self, other: Self) {
        self.started += other.started;
        self.finished += other.finished;
        self.exited_zero += other.exited_zero;
        self.proven += other.proven;
        self.left_work += other.left_work;
    }
}

#[derive(Debug, Serialize)]
pub struct Group {
    /// Null where the runs have no such value. A week is named by its Monday.
    #[serde(flatten)]
    pub key: GroupKey,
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
pub struct LedgerReport {
    #[serde(flatten)]
    pub total: Counts,
    pub groups: Vec<Group>,
    /// Exited 0 and not PROVEN. Both lists are oldest first.
    pub without_evidence: Vec<StartedRun>,
    pub never_finished: Vec<StartedRun>,
    /// Lines that are torn or altered, and so not counted.
    pub unreadable_lines: u64,
}

impl LedgerReport {
    pub fn most_started_in_a_group(&self) -> u64 {
        let started = self.groups.iter().map(|group| group.counts.started);
        started.max().unwrap_or(0)
    }
}

impl StartedRun {
    pub(super) fn of(line: u64, started_at: Timestamp, start: Start) -> Self {
        Self {
            line,
            started_at,
            check: start.check,
            command: text::clip(&command_line(&start.command), MAX_COMMAND_CHARS),
            task: start.task,
            trigger: start.actor.trigger,
            agent: start.actor.agent,
            receipt: None,
            reasons: Vec::new(),
        }
    }

    pub(super) fn value(&self, by: By) -> Option<String> {
        match by {
            By::Day | By::Week => by
                .period(self.started_at.0.date())
                .map(|date| date.to_string()),
            By::Check => self.check.clone(),
            By::Task => self.task.clone(),
            By::Trigger => self.trigger.clone(),
            By::Agent => self.agent.clone(),
        }
    }
}
