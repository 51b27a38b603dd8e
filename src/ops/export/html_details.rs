//! What the HTML export shows besides the verdicts: the status, the ends of the logs, and the
//! ledger.

use super::ExportSet;
use crate::model::error::Result;
use crate::model::receipt::{Digest, Timestamp};
use crate::ops::context::Context;
use crate::ops::ledger::{By, LedgerReport, Query, count_runs};
use crate::ops::record::last_lines;
use crate::ops::status::{Question, Status, status};
use crate::storage::evidence::{Evidence, LOG};
use std::collections::HashMap;
use time::{Duration, Time};

const LOG_LINES: usize = 200;

pub struct HtmlDetails {
    pub now: Timestamp,
    /// Of the newest commit; none for uncommitted files.
    pub status: Option<Status>,
    /// Only those that are in this clone: a long range must not cost a fetch for each.
    pub logs: HashMap<Digest, Vec<String>>,
    /// By day, over the last `DAYS`.
    pub ledger: LedgerReport,
}

impl HtmlDetails {
    pub const DAYS: i64 = 30;

    pub fn gather(context: &Context, export_set: &ExportSet) -> Result<Self> {
        let now = context.now();
        Ok(Self {
            now,
            status: status_of_newest(context, export_set)?,
            logs: ends_of_logs(context, export_set),
            ledger: recent_runs(context, now)?,
        })
    }
}

fn status_of_newest(context: &Context, export_set: &ExportSet) -> Result<Option<Status>> {
    let Some(commit) = export_set.trees.first().and_then(|tree| tree.commit) else {
        return Ok(None);
    };
    let question = Question {
        revision: Some(commit.to_string()),
        ..Question::default()
    };
    status(context, &question).map(Some)
}

fn ends_of_logs(context: &Context, export_set: &ExportSet) -> HashMap<Digest, Vec<String>> {
    let evidence = Evidence::of(&context.repo);
    let mut logs = HashMap::new();
    for judged in export_set.receipts() {
        if let Some(bundle) = evidence.bundle(&judged.signed.receipt)
            && let Some(log) = bundle.parts.get(LOG)
        {
            logs.insert(judged.signed.id(), last_lines(log, LOG_LINES));
        }
    }
    logs
}

fn recent_runs(context: &Context, now: Timestamp) -> Result<LedgerReport> {
    let today = now.0.replace_time(Time::MIDNIGHT);
    let first_day = today - Duration::days(HtmlDetails::DAYS - 1);
    let query = Query {
        by: vec![By::Day],
        since: Some(Timestamp(first_day)),
        ..Query::default()
    };
    count_runs(context, &query)
}
