//! One remote: its name, its lock, and where its refs were last seen.

use crate::model::error::{Error, ErrorCode, Result};
use crate::model::failure_kind::FailureKind;
use crate::model::ids::ObjectId;
use crate::model::secrets::Redactor;
use crate::model::text;
use crate::ops::context::Context;
use crate::storage::receipts::{NotesRef, transfer_lock};
use crate::sys::git::Repo;
use crate::sys::lock;
use crate::trust::config::{self, ReceiptRepository};
use serde::Serialize;
use std::fs::File;
use std::time::Duration;

/// The other transfer may be stuck, and a later push sends the same receipts.
const MAX_WAIT_FOR_OTHERS: Duration = Duration::from_secs(30);

#[derive(Debug, Serialize)]
pub struct Transfer {
    pub remote: String,
    /// How many were new to the receiving side.
    #[serde(rename = "new_receipts")]
    pub receipts: usize,
}

/// A remote by name or address.
#[derive(Clone)]
pub struct Remote<'r> {
    pub(super) context: &'r Context<'r>,
    pub(super) repo: &'r Repo,
    pub(super) address: String,
    /// Its name under `refs/receipts-remote/`.
    pub(super) tracking: String,
}

/// The remote that was named, or else those that receipts go to.
pub fn remotes<'r>(context: &'r Context, named: Option<&str>) -> Result<Vec<Remote<'r>>> {
    let addresses = match named {
        Some(name) => vec![name.to_owned()],
        None => config::sharing_remotes(&context.repo),
    };
    if addresses.is_empty() {
        return Err(Error::usage(
            "this repository has no remote",
            "add one with `git remote add origin URL`, or name an address",
        ));
    }
    Ok(addresses
        .iter()
        .map(|address| Remote::new(context, address))
        .collect())
}

impl<'r> Remote<'r> {
    pub fn new(context: &'r Context, address: &str) -> Self {
        let repo = &context.repo;
        if repo.remotes().iter().any(|name| name == address) {
            return Self {
                context,
                repo,
                address: address.to_owned(),
                tracking: address.to_owned(),
            };
        }
        // Git runs from the root, and the user may have meant a path from a subfolder.
        let address = match context.directory.join(address).canonicalize() {
            Ok(path) if !address.is_empty() => path.display().to_string(),
            _ => address.to_owned(),
        };
        Self {
            context,
            repo,
            tracking: config::tracking_name_of(&address),
            address,
        }
    }

    /// Where the receipts of this remote are kept: with it, unless git config names another repository.
    pub fn for_receipts(self) -> Self {
        match config::repository_instead_of(self.repo, &self.address) {
            Some(ReceiptRepository { address, tracking }) => Self {
                address,
                tracking,
                ..self
            },
            None => self,
        }
    }

    /// Fit to print: without a password.
    pub fn name(&self) -> String {
        without_password(&self.address)
    }

    /// Whether git config knows it by this name. Otherwise it is a URL or a path.
    pub(super) fn is_configured(&self) -> bool {
        self.tracking == self.address
    }

    /// Its source may hold a password, so only the debug log, which masks it, shows that.
    pub(super) fn failed(&self, action: &str, cause: &Error) -> Error {
        let message = format!("could not {action} {}: {}", self.address, cause.message);
        let hint = if cause.is(FailureKind::RefRejected) {
            "nothing is lost here; if it takes no refs/receipts/*, keep them in another repository: git config receipt.repository URL"
        } else {
            "nothing is lost here; check the remote and your access to it, then try again"
        };
        Error {
            kind: cause.kind,
            ..Error::new(ErrorCode::SyncFailed, without_password(&message), hint)
        }
        .caused_by(cause.clone())
    }

    /// Where the remote's ref was at the last fetch or push.
    pub(super) fn tracking_tip(&self, notes_ref: NotesRef) -> Option<ObjectId> {
        notes_ref.known_tip(self.repo, &self.tracking)
    }

    /// Held for a whole transfer, since two fetches into the same refs would fail on git's locks.
    pub(super) fn lock(&self) -> Result<File> {
        let holder = "another push or fetch of receipts in this clone";
        lock::take(
            &transfer_lock(self.repo),
            holder,
            self.repo.network_timeout()?.min(MAX_WAIT_FOR_OTHERS),
        )
    }

    pub(super) fn transfer_of(&self, receipts: usize) -> Transfer {
        Transfer {
            remote: self.name(),
            receipts,
        }
    }
}

impl Transfer {
    pub fn counted(&self) -> String {
        text::count(self.receipts, "new receipt")
    }
}

fn without_password(text: &str) -> String {
    Redactor::new([]).mask(text).into_owned()
}
