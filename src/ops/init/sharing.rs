//! The git config that makes receipts travel with push and fetch.

use super::outcome::Outcome;
use crate::model::error::Result;
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::sync::Remote;
use crate::storage::receipts::{fetch_by_git, fetch_refspec, fetch_setting};
use crate::sys::git::Repo;
use crate::trust::config;

/// Written as a glob, so that git does not warn while the ref is absent.
const DISPLAY_REF: &str = "refs/receipts/note[s]";
/// How the fetch refspec for receipts starts, whatever the remote is called.
const REFSPEC_START: &str = "+refs/receipts/*:refs/receipts-remote/";
const MAX_QUOTED_CHARS: usize = 200;

/// A renamed remote keeps its refspec, which then fetches into the place of whichever remote takes
/// the old name.
pub struct MisdirectedRefspec {
    pub remote: String,
    refspec: String,
}

pub fn misdirected_refspecs(repo: &Repo) -> Vec<MisdirectedRefspec> {
    let remotes = repo.remotes();
    let mut found = Vec::new();
    for remote in &remotes {
        let refspecs = repo.settings(&fetch_setting(remote));
        let of_another = remotes
            .iter()
            .filter(|other| *other != remote)
            .map(|other| fetch_refspec(other))
            .find(|refspec| refspecs.contains(refspec));
        if let Some(refspec) = of_another {
            found.push(MisdirectedRefspec {
                remote: remote.clone(),
                refspec,
            });
        }
    }
    found
}

pub fn set_up_sharing(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let repo = &context.repo;
    if repo.add_setting("notes.displayRef", DISPLAY_REF)? {
        outcome.done.push("`git log` now shows receipts".to_owned());
    }
    fix_renamed_remotes(repo, outcome)?;

    let default_remote = config::default_remote(repo);
    set_up_pushing(repo, default_remote.as_deref(), outcome)?;
    set_up_fetching(repo, default_remote.as_deref(), outcome)?;

    if let Some(name) = default_remote {
        fetch_now(&Remote::new(context, &name), outcome);
    }
    Ok(())
}

fn fix_renamed_remotes(repo: &Repo, outcome: &mut Outcome) -> Result<()> {
    for MisdirectedRefspec { remote, refspec } in misdirected_refspecs(repo) {
        fetch_by_git(repo, &remote)?;
        repo.add_setting("receipt.remote", &remote)?;
        repo.remove_setting(&fetch_setting(&remote), &refspec);
        outcome.done.push(format!(
            "receipts travel to and from {remote} under its new name"
        ));
    }
    Ok(())
}

fn set_up_pushing(repo: &Repo, default_remote: Option<&str>, outcome: &mut Outcome) -> Result<()> {
    let name = default_remote.unwrap_or("origin");
    if config::receipt_remotes(repo).is_empty() && repo.add_setting("receipt.remote", name)? {
        let mut done = format!("`git push` sends receipts to {name}");
        if default_remote.is_none() {
            done += ", once you add that remote";
        }
        outcome.done.push(done);
    }
    Ok(())
}

fn set_up_fetching(repo: &Repo, default_remote: Option<&str>, outcome: &mut Outcome) -> Result<()> {
    let existing = repo.remotes();
    let mut names = config::receipt_remotes(repo);
    names.retain(|name| existing.contains(name));
    for name in names.iter().map(String::as_str).chain(default_remote) {
        if fetch_by_git(repo, name)? {
            outcome
                .done
                .push(format!("`git fetch` brings receipts from {name}"));
        }
    }
    Ok(())
}

/// A remote that cannot be reached does not stop `init`.
fn fetch_now(remote: &Remote, outcome: &mut Outcome) {
    match remote
        .learn_default_branch()
        .and_then(|()| remote.clone().for_receipts().fetch())
    {
        Ok(transfer) if transfer.receipts == 0 => {}
        Ok(transfer) => {
            let done = format!("fetched {} from {}", transfer.counted(), transfer.remote);
            outcome.done.push(done);
        }
        Err(cause) => {
            let why = text::clip(&cause.message, MAX_QUOTED_CHARS);
            outcome
                .advice
                .push(format!("{why}; later, run `git receipt fetch`"));
        }
    }
}

pub fn undo_sharing(repo: &Repo, outcome: &mut Outcome) {
    for (name, value) in our_settings(repo) {
        if repo.remove_setting(&name, &value) {
            outcome
                .done
                .push(format!("removed git config {name} = {value}"));
        }
    }
}

/// The name and the value of each setting that `init` may have added.
fn our_settings(repo: &Repo) -> Vec<(String, String)> {
    let mut settings = vec![("notes.displayRef".to_owned(), DISPLAY_REF.to_owned())];
    for remote in repo.settings("receipt.remote") {
        settings.push(("receipt.remote".to_owned(), remote));
    }
    for remote in repo.remotes() {
        let name = fetch_setting(&remote);
        for refspec in repo.settings(&name) {
            // A renamed remote keeps the refspec of its old name.
            if refspec.starts_with(REFSPEC_START) {
                settings.push((name.clone(), refspec));
            }
        }
    }
    settings
}
