//! `import`: takes in the receipts of an exported folder, as they are or under our own key.

mod countersign;
mod store;
mod unpack;

pub use store::Intake;

use crate::model::error::{Error, ErrorCode, Result};
use crate::model::text;
use crate::ops::check::{Judge, JudgedReceipt};
use crate::ops::context::Context;
use crate::trust::standing;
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

pub enum Taking<'a> {
    All,
    /// Only the receipts of keys that the policy trusts.
    Trusted,
    /// The runs and replays on this revision are repeated under our own key.
    SignedFor(&'a str),
}

/// Gives what the store now holds for the folder, newest first.
pub fn import(context: &Context, folder: &Path, taking: Taking) -> Result<Vec<Listed>> {
    let authority = context.authority()?;
    let mut exports = unpack::unpack(&context.directory.join(folder))?;
    let (imported, ruling) = match taking {
        Taking::All | Taking::Trusted => {
            let ruling = authority.current()?;
            if matches!(taking, Taking::Trusted) {
                let all = exports.len();
                exports.retain(|exported| standing(&ruling, &exported.signed).trusted());
                if exports.len() < all {
                    context.sink.warn(&format!(
                        "{} left out, as the policy ({}) does not trust the key",
                        text::count(all - exports.len(), "receipt"),
                        authority.name
                    ));
                }
            }
            (store::store(context, &exports)?, ruling)
        }
        Taking::SignedFor(revision) => {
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
