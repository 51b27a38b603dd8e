//! `push`: sends receipts to a remote, and their evidence if that is asked for.

use super::evidence::push_evidence;
use super::remote::{Remote, Transfer, remotes};
use super::upload::PushWhen;
use crate::model::error::{Error, Result};
use crate::model::receipt::Digest;
use crate::ops::context::Context;
use crate::ops::find_receipts::find_receipts;
use crate::storage::ledger::Ledger;
use crate::storage::receipts::Catalog;

/// Evidence is private, so it is shared only on request.
pub enum Share {
    Nothing,
    /// That of this clone's latest receipts.
    Recent,
    /// That of the receipts with these names.
    Only(Vec<String>),
}

/// How many receipts `Share::Recent` covers. Each is a ref that every fetch is told of.
const RECENT: usize = 100;

pub struct Pushed {
    pub transfer: Transfer,
    /// For how many receipts the evidence was sent.
    pub evidence: usize,
}

/// To the remote that is named, or else to those that receipts go to.
pub fn push(context: &Context, named: Option<&str>, share: &Share) -> Result<Vec<Pushed>> {
    if let Some(name) = named {
        ensure_not_a_receipt(context, name)?;
    }
    let shared = match share {
        Share::Nothing => None,
        Share::Recent => Some(Ledger::of(&context.repo).latest_receipts(RECENT).collect()),
        Share::Only(names) => Some(find_receipts(context, names)?),
    };

    let remotes = remotes(context, named)?;
    let mut pushed = Vec::new();
    for remote in remotes
        .into_iter()
        .map(Remote::for_receipts)
        .flat_map(Remote::destinations)
    {
        let transfer = remote.push(&[], PushWhen::Always)?;
        let evidence = match &shared {
            Some(receipts) => push_evidence(&remote, receipts)?,
            None => 0,
        };
        pushed.push(Pushed { transfer, evidence });
    }
    Ok(pushed)
}

/// Git would take `sha256:…` for an SSH address.
fn ensure_not_a_receipt(context: &Context, name: &str) -> Result<()> {
    let is_remote = context.repo.remotes().iter().any(|remote| remote == name);
    if is_remote
        || Digest::typed_prefix(name).is_none()
        || Catalog::open(&*context.store()?)?.find(name)?.is_none()
    {
        return Ok(());
    }
    Err(Error::usage(
        format!("`{name}` is a receipt, not a remote"),
        format!(
            "`git receipt push` sends all receipts; add `--evidence --only {name}` for its evidence"
        ),
    ))
}
