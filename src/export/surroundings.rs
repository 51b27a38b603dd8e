//! What a page shows besides the verdicts: the ladder, the ends of the logs, and the ledger.

use super::Dossier;
use crate::activity::{Activity, By, Query, activity};
use crate::error::Result;
use crate::evidence::{Evidence, LOG};
use crate::git::Repo;
use crate::ladder::{Ladder, Question, ladder};
use crate::receipt::{Digest, Timestamp};
use crate::record::last_lines;
use crate::store::Store;
use crate::workspace::Target;
use std::collections::HashMap;

const LOG_LINES: usize = 200;

pub struct Surroundings {
    pub now: Timestamp,
    /// Of the newest commit; none for uncommitted files.
    pub ladder: Option<Ladder>,
    /// Only those that are in this clone: a long range must not cost a fetch for each.
    pub logs: HashMap<Digest, Vec<String>>,
    /// By day, over the last `DAYS`.
    pub activity: Activity,
}

impl Surroundings {
    pub const DAYS: i64 = 30;

    pub fn gather(repo: &Repo, store: &Store, dossier: &Dossier) -> Result<Self> {
        let (now, evidence) = (Timestamp::now(), Evidence::of(repo));
        let newest = dossier.subjects.first().and_then(|subject| subject.commit);
        let ladder = newest.map(|commit| ladder(repo, store, &Target::of_commit(repo, commit)?, &Question::default()));
        let logs = dossier.exhibits().filter_map(|exhibit| {
            let bundle = evidence.bundle(&exhibit.signed.receipt)?;
            Some((exhibit.signed.id(), last_lines(bundle.parts.get(LOG)?, LOG_LINES)))
        });
        let since = Timestamp(now.0.replace_time(time::Time::MIDNIGHT) - time::Duration::days(Self::DAYS - 1));
        let activity = activity(repo, &Query { by: vec![By::Day], since: Some(since), ..Query::default() })?;
        Ok(Self { now, ladder: ladder.transpose()?, logs: logs.collect(), activity })
    }
}
