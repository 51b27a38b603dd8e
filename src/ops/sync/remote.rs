//! One remote's receipts: fetching them, and pushing ours on top.

use crate::model::error::{Error, ErrorCode, Result};
use crate::model::failure_kind::FailureKind;
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::model::text;
use crate::ops::context::Context;
use crate::storage::receipts::{NotesRef, Store, Walk, Writer, fetch_refspec};
use crate::sys::files;
use crate::sys::git::Repo;
use crate::trust::config;
use serde::Serialize;
use std::time::{Duration, Instant};

const MAX_ATTEMPTS: u32 = 50;
/// With nothing new to send, a remote is still asked this often whether it has lost anything.
const RECHECK_AFTER: Duration = Duration::from_secs(3600);

#[derive(Debug, Serialize)]
pub struct Transfer {
    pub remote: String,
    /// How many were new to the receiving side.
    #[serde(rename = "new_receipts")]
    pub receipts: usize,
}

/// A remote by name or address.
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
            tracking: format!("url-{}", Digest::of(&address).short()),
            address,
        }
    }

    /// Where a push to this remote really goes. What is there need not be what a fetch sees.
    pub fn destinations(self) -> Vec<Self> {
        match self
            .repo
            .settings(&format!("remote.{}.pushurl", self.address))
            .as_slice()
        {
            [] => vec![self],
            addresses => addresses
                .iter()
                .map(|address| Self::new(self.context, address))
                .collect(),
        }
    }

    /// Fit to print: without a password.
    pub fn name(&self) -> String {
        crate::model::redact::Redactor::new([])
            .mask(&self.address)
            .into_owned()
    }

    pub(super) fn failed(&self, action: &str, cause: &Error) -> Error {
        let message = crate::model::redact::Redactor::new([])
            .mask(&format!(
                "could not {action} {}: {}",
                self.address, cause.message
            ))
            .into_owned();
        Error::new(
            ErrorCode::SyncFailed,
            message,
            "nothing is lost here; check the remote and your access to it, then try again",
        )
    }

    fn tracking_tips(&self) -> [Option<ObjectId>; 2] {
        NotesRef::ALL.map(|notes_ref| self.repo.tip(&notes_ref.tracking(&self.tracking)))
    }

    /// Two fetches into the same refs would trip over each other's locks.
    fn exclusively(&self) -> Result<std::fs::File> {
        files::lock(&self.repo.state_dir().join("sync.lock"))
    }

    fn download(&self) -> Result<()> {
        NotesRef::ALL.iter().for_each(|notes_ref| {
            self.repo
                .clear_stale_lock(&notes_ref.tracking(&self.tracking))
        });
        self.repo
            .fetch(&self.address, &[fetch_refspec(&self.tracking)])
    }

    pub fn fetch(&self) -> Result<Transfer> {
        let _exclusive = self.exclusively()?;
        // What an earlier fetch brought is folded in first, in case the remote has lost it since.
        Writer::lock(self.repo)?.catch_up(&[])?;
        let before = Store::at(self.repo, self.repo.tip(NotesRef::Store.local()));
        self.download()
            .map_err(|cause| self.failed("fetch receipts from", &cause))?;
        let receipts = Store::at(self.repo, self.tracking_tips()[0])
            .missing_from(&before, Walk::Quick)?
            .len();
        Writer::lock(self.repo)?.catch_up(&[])?;
        Ok(Transfer {
            remote: self.name(),
            receipts,
        })
    }

    /// Asks which branch holds the policy, and fetches that branch if this clone has never seen it.
    pub fn learn_default_branch(&self) -> Result<Option<String>> {
        if self.tracking != self.address {
            return Ok(None);
        }
        let learn = || {
            let Some(branch) = self.repo.ask_default_branch(&self.address)? else {
                return Ok(None);
            };
            let (head, tracked) = (
                format!("refs/remotes/{}/HEAD", self.address),
                format!("refs/remotes/{}/{branch}", self.address),
            );
            if self.repo.tip(&tracked).is_none() {
                self.repo
                    .fetch(&self.address, &[format!("refs/heads/{branch}:{tracked}")])?;
            }
            if self.repo.symbolic_target(&head).as_ref() != Some(&tracked) {
                self.repo.set_symbolic_ref(&head, &tracked)?;
            }
            Ok(Some(branch))
        };
        learn().map_err(|cause| self.failed("ask for the default branch of", &cause))
    }

    /// Pushes only if there is something new, or if the remote has not been looked at for a while.
    /// `commits` are about to be pushed, and get their notes first.
    pub fn push_if_due(&self, commits: &[ObjectId]) -> Result<Transfer> {
        let url = self.repo.push_url(&self.address);
        let costs_nothing = url.starts_with("file://")
            || url
                .split('/')
                .next()
                .is_none_or(|start| !start.contains(':'));
        let age = self
            .contact_marker()
            .metadata()
            .and_then(|marker| marker.modified())
            .ok()
            .and_then(|at| at.elapsed().ok());
        self.push(
            commits,
            costs_nothing || age.is_none_or(|age| age > RECHECK_AFTER),
        )
    }

    fn contact_marker(&self) -> std::path::PathBuf {
        self.repo.state_dir().join(format!(
            "cache/pushed-{}",
            Digest::of(&self.tracking).short()
        ))
    }

    pub fn push(&self, commits: &[ObjectId], even_if_nothing_new: bool) -> Result<Transfer> {
        let _exclusive = self.exclusively()?;
        let mut refusals = 0;
        for attempt in 1.. {
            let (started, theirs) = (Instant::now(), self.tracking_tips());
            let ours = {
                let writer = Writer::lock(self.repo)?;
                writer.catch_up(commits)?;
                // Junk where the remote keeps its commit notes must not hold the receipts back.
                [
                    writer.outgoing(NotesRef::Store, &self.tracking)?,
                    writer
                        .outgoing(NotesRef::Notes, &self.tracking)
                        .unwrap_or_default(),
                ]
            };
            let updates: Vec<(NotesRef, ObjectId)> = NotesRef::ALL
                .into_iter()
                .zip(ours)
                .filter_map(|(notes_ref, tip)| Some((notes_ref, tip?)))
                .collect();
            if updates.is_empty() || (ours == theirs && !even_if_nothing_new) {
                break;
            }
            let refspecs: Vec<String> = updates
                .iter()
                .map(|(notes_ref, tip)| format!("{tip}:{}", notes_ref.local()))
                .collect();
            let Err(cause) = self.repo.push(&self.address, &refspecs) else {
                self.note_success(&updates)?;
                let receipts = Store::at(self.repo, ours[0])
                    .missing_from(&Store::at(self.repo, theirs[0]), Walk::Quick)?
                    .len();
                return Ok(Transfer {
                    remote: self.name(),
                    receipts,
                });
            };
            // Servers word a lost race in many ways. What tells it from a refusal is that the remote has moved.
            let failure = self.failed("send receipts to", &cause);
            self.download().map_err(|_| failure.clone())?;
            refusals += u32::from(self.tracking_tips() == theirs);
            let may_be_contention = cause.is(FailureKind::Locked) && refusals < 5;
            if attempt == MAX_ATTEMPTS || (self.tracking_tips() == theirs && !may_be_contention) {
                return Err(failure);
            }
            std::thread::sleep(
                started
                    .elapsed()
                    .mul_f64(fastrand::f64() * f64::from((attempt - 1).min(4) * 2)),
            );
        }
        Ok(Transfer {
            remote: self.name(),
            receipts: 0,
        })
    }

    fn note_success(&self, updates: &[(NotesRef, ObjectId)]) -> Result<()> {
        let writer = Writer::lock(self.repo)?;
        updates
            .iter()
            .try_for_each(|(notes_ref, tip)| writer.pushed(*notes_ref, &self.tracking, *tip))?;
        // The remote may have been added after `init`.
        if self.tracking == self.address
            && config::receipt_remotes(self.repo).contains(&self.address)
        {
            self.repo.add_setting(
                &format!("remote.{}.fetch", self.address),
                &fetch_refspec(&self.address),
            )?;
        }
        files::replace(&self.contact_marker(), b"")
    }
}

impl Transfer {
    pub fn counted(&self) -> String {
        text::count(self.receipts, "new receipt")
    }
}
