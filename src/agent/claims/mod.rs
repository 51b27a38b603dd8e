//! What an agent's last message claims: `parse` finds the claims, and `verify` holds them against
//! the machine.

pub mod parse;
pub mod verify;

use crate::model::error::Result;
use crate::ops::context::Context;
use crate::trust::config;
use verify::Findings;

/// `claims`: checks a message outside any session. `since` is the commit that the work began from.
pub fn check_message(context: &Context, message: &str, since: Option<&str>) -> Result<Findings> {
    let since = since
        .map(|revision| context.repo.resolve(revision))
        .transpose()?;
    let policy = config::definitions(&context.repo, None)?.unwrap_or_default();
    verify::examine(
        context,
        &policy,
        &verify::MessageToCheck {
            message,
            since,
            ..verify::MessageToCheck::default()
        },
    )
}
