//! Which runs are counted, and how they are grouped.

use crate::model::receipt::Timestamp;
use crate::storage::ledger::Start;
use serde::Serialize;
use time::{Date, Duration};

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
    pub(super) fn period(self, date: Date) -> Option<Date> {
        match self {
            Self::Day => Some(date),
            Self::Week => date.checked_sub(Duration::days(
                date.weekday().number_days_from_monday().into(),
            )),
            _ => None,
        }
    }
}

impl Query {
    pub(super) fn wants(&self, at: Timestamp, start: &Start) -> bool {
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
