//! What a page shows besides the verdicts: the ladder, the ends of the logs, and the ledger.

use super::ExportSet;
use crate::model::error::Result;
use crate::model::receipt::{Digest, Timestamp};
use crate::ops::context::Context;
use crate::ops::ledger::{Activity, By, Query, activity};
use crate::ops::record::last_lines;
use crate::ops::status::{Question, Status, status};
use crate::storage::evidence::{Evidence, LOG};
use std::collections::HashMap;

const LOG_LINES: usize = 200;

pub struct Surroundings {
    pub now: Timestamp,
    /// Of the newest commit; none for uncommitted files.
    pub status: Option<Status>,
    /// Only those that are in this clone: a long range must not cost a fetch for each.
    pub logs: HashMap<Digest, Vec<String>>,
    /// By day, over the last `DAYS`.
    pub activity: Activity,
}

impl Surroundings {
    pub const DAYS: i64 = 30;

    pub fn gather(context: &Context, export_set: &ExportSet) -> Result<Self> {
        let now = context.now();
        let evidence = Evidence::of(&context.repo);
        let newest = export_set
            .subjects
            .first()
            .and_then(|subject| subject.commit);
        let status = newest.map(|commit| {
            let revision = Some(commit.to_string());
            status(
                context,
                &Question {
                    revision,
                    ..Question::default()
                },
            )
        });
        let logs = export_set.receipts().filter_map(|judged| {
            let bundle = evidence.bundle(&judged.signed.receipt)?;
            Some((
                judged.signed.id(),
                last_lines(bundle.parts.get(LOG)?, LOG_LINES),
            ))
        });
        let since = Timestamp(
            now.0.replace_time(time::Time::MIDNIGHT) - time::Duration::days(Self::DAYS - 1),
        );
        let activity = activity(
            context,
            &Query {
                by: vec![By::Day],
                since: Some(since),
                ..Query::default()
            },
        )?;
        Ok(Self {
            now,
            status: status.transpose()?,
            logs: logs.collect(),
            activity,
        })
    }
}
