//! `purge`: removes logs and snapshots, here or on a remote. Receipts stay.

use crate::model::error::Result;
use crate::model::receipt::{Digest, Timestamp};
use crate::ops::context::Context;
use crate::ops::find_receipts::find_receipts;
use crate::ops::sync::{self, Remote};
use crate::storage::backups::Backups;
use crate::storage::evidence::{Evidence, History};
use crate::storage::receipts::Catalog;
use std::collections::HashSet;
use std::ops::ControlFlow;

/// Whose evidence is to go.
pub enum PurgeScope {
    Receipts(Vec<String>),
    OlderThan(Timestamp),
    All,
}

pub enum Purged {
    Here { files: usize, backups: usize },
    Remote { name: String, refs: usize },
}

pub fn purge(context: &Context, scope: &PurgeScope, remote: Option<&str>) -> Result<Purged> {
    let receipts = match scope {
        PurgeScope::Receipts(names) => Some(find_receipts(context, names)?),
        PurgeScope::OlderThan(_) | PurgeScope::All => None,
    };
    if let Some(address) = remote {
        let remote = Remote::new(context, address).for_receipts();
        let digests = match scope {
            PurgeScope::OlderThan(cutoff) => Some(evidence_older_than(context, *cutoff)?),
            _ => receipts.map(|all| all.iter().filter_map(|it| it.receipt.evidence).collect()),
        };
        let refs = sync::purge_remote_evidence(&remote, digests.as_ref())?;
        return Ok(Purged::Remote {
            name: remote.name(),
            refs,
        });
    }

    let repo = &context.repo;
    if let PurgeScope::OlderThan(cutoff) = scope {
        return Ok(Purged::Here {
            files: Evidence::of(repo).purge_unused_since(cutoff.0.into()),
            backups: Backups::of(repo).purge_older_than(cutoff.0.into()),
        });
    }
    let Some(receipts) = receipts else {
        return Ok(Purged::Here {
            files: Evidence::of(repo).purge_all()?,
            backups: Backups::of(repo).purge_all(),
        });
    };
    let (mut files, mut backups) = (0, 0);
    for signed in receipts {
        // The history names the edited files, so it is read before its own file goes.
        if let Some(history) = History::of(repo, &signed.receipt) {
            files += history.purge(repo);
        }
        files += Evidence::of(repo).purge(&signed.receipt);
        backups += Backups::of(repo).purge(&signed.receipt);
    }
    Ok(Purged::Here { files, backups })
}

/// The evidence that only receipts from before `cutoff` name. That of a receipt which is not here has no
/// known age, and stays.
fn evidence_older_than(context: &Context, cutoff: Timestamp) -> Result<HashSet<Digest>> {
    let (mut older, mut newer) = (HashSet::new(), HashSet::new());
    Catalog::open(&*context.store()?)?.newest_first(&mut |signed| {
        let is_older = signed.receipt.finished_at.is_some_and(|at| at < cutoff);
        if is_older { &mut older } else { &mut newer }.extend(signed.receipt.evidence);
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(&older - &newer)
}
