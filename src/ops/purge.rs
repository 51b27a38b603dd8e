//! `purge`: removes logs and snapshots, here or on a remote. Receipts stay.

use crate::model::error::Result;
use crate::model::receipt::Digest;
use crate::ops::context::Context;
use crate::ops::find_receipts::find_receipts;
use crate::ops::sync::{self, Remote};
use crate::storage::evidence::{Evidence, History};

/// Whose evidence is to go.
pub enum PurgeScope {
    Receipts(Vec<String>),
    All,
}

pub enum Purged {
    Here { files: usize },
    Remote { name: String, refs: usize },
}

pub fn purge(context: &Context, scope: &PurgeScope, remote: Option<&str>) -> Result<Purged> {
    let receipts = match scope {
        PurgeScope::Receipts(names) => Some(find_receipts(context, names)?),
        PurgeScope::All => None,
    };
    if let Some(address) = remote {
        let remote = Remote::new(context, address).for_receipts();
        let digests: Option<Vec<Digest>> = receipts.map(|receipts| {
            receipts
                .iter()
                .filter_map(|signed| signed.receipt.evidence)
                .collect()
        });
        let refs = sync::purge_remote_evidence(&remote, digests.as_deref())?;
        return Ok(Purged::Remote {
            name: remote.name(),
            refs,
        });
    }

    let repo = &context.repo;
    let Some(receipts) = receipts else {
        return Ok(Purged::Here {
            files: Evidence::of(repo).purge_all()?,
        });
    };
    let mut files = 0;
    for signed in receipts {
        // The history names the edited files, so it is read before its own file goes.
        if let Some(history) = History::of(repo, &signed.receipt) {
            files += history.purge(repo);
        }
        files += Evidence::of(repo).purge(&signed.receipt);
    }
    Ok(Purged::Here { files })
}
