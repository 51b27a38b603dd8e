//! `import`: takes in the receipts of an exported folder, as they are or under our own key.

mod countersign;
mod store;
mod unpack;

pub use store::Intake;

use crate::model::error::{Error, ErrorCode, Result};
use crate::ops::check::{Judge, JudgedReceipt};
use crate::ops::context::Context;
use crate::worktree::Target;
use countersign::Countersigner;
use serde::Serialize;
use std::path::Path;
use store::Imported;

#[derive(Serialize)]
pub struct Listed {
    pub outcome: Intake,
    #[serde(flatten)]
    pub judged: JudgedReceipt,
}

/// Given a revision to sign for, the runs and replays on it are repeated under our own key.
/// Gives what the store now holds for the folder, newest first.
pub fn import(context: &Context, folder: &Path, sign_for: Option<&str>) -> Result<Vec<Listed>> {
    let authority = context.authority()?;
    let exports = unpack::unpack(&context.directory.join(folder))?;
    let (imported, ruling) = match sign_for {
        None => {
            let ruling = authority.current()?;
            (store::store(context, &exports)?, ruling)
        }
        Some(revision) => {
            let commit = context.repo.resolve(revision)?;
            let ruling = authority.over(&Target::of_commit(&context.repo, commit)?)?;
            let trust = ruling.map_err(|reason| {
                Error::new(
                    ErrorCode::BadConfig,
                    reason.detail,
                    "name the revision that holds the policy with --policy",
                )
            })?;
            let countersigner = Countersigner::new(context, &trust, commit)?;
            (countersigner.countersign(&exports)?, Ok(trust))
        }
    };
    let judge = Judge::new(context)?;
    let mut listed = Vec::new();
    for Imported { signed, intake } in imported.into_iter().rev() {
        listed.push(Listed {
            outcome: intake,
            judged: judge.judge_receipt(signed, &ruling)?,
        });
    }
    Ok(listed)
}
