//! The git config that makes receipts travel with push and fetch.

use super::outcome::Outcome;
use crate::model::error::Result;
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::sync::Remote;
use crate::storage::receipts::fetch_refspec;
use crate::sys::git::Repo;
use crate::trust::config;
/// As a glob, git does not warn while the ref is absent.
pub const DISPLAY_REF: &str = "refs/receipts/note[s]";

/// A renamed remote keeps its refspec, which then fetches into the place of whichever remote takes the old name.
pub fn misdirected_refspecs(repo: &Repo) -> Vec<(String, String)> {
    let remotes = repo.remotes();
    let of_another = |remote: &String| {
        let refspecs = repo.settings(&format!("remote.{remote}.fetch"));
        let mut others = remotes
            .iter()
            .filter(|other| *other != remote)
            .map(|other| fetch_refspec(other));
        Some((
            remote.clone(),
            others.find(|refspec| refspecs.contains(refspec))?,
        ))
    };
    remotes.iter().filter_map(of_another).collect()
}

pub fn set_up_sharing(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let repo = &context.repo;
    if repo.add_setting("notes.displayRef", DISPLAY_REF)? {
        outcome.done.push("`git log` now shows receipts".to_owned());
    }
    for (remote, refspec) in misdirected_refspecs(repo) {
        repo.add_setting(&format!("remote.{remote}.fetch"), &fetch_refspec(&remote))?;
        repo.add_setting("receipt.remote", &remote)?;
        repo.remove_setting(&format!("remote.{remote}.fetch"), &refspec);
        outcome.done.push(format!(
            "receipts travel to and from {remote} under its new name"
        ));
    }
    let default = config::default_remote(repo);
    if config::receipt_remotes(repo).is_empty() {
        let name = default.as_deref().unwrap_or("origin");
        if repo.add_setting("receipt.remote", name)? {
            outcome.done.push(format!(
                "`git push` sends receipts to {name}{}",
                if default.is_none() {
                    ", once you add that remote"
                } else {
                    ""
                }
            ));
        }
    }
    for name in config::receipt_remotes(repo)
        .iter()
        .filter(|name| repo.remotes().contains(name))
        .chain(&default)
    {
        if repo.add_setting(&format!("remote.{name}.fetch"), &fetch_refspec(name))? {
            outcome
                .done
                .push(format!("`git fetch` brings receipts from {name}"));
        }
    }
    if let Some(remote) = default.map(|name| Remote::new(context, &name)) {
        match remote.learn_default_branch().and_then(|_| remote.fetch()) {
            Ok(transfer) if transfer.receipts > 0 => outcome.done.push(format!(
                "fetched {} from {}",
                transfer.counted(),
                transfer.remote
            )),
            Ok(_) => {}
            Err(cause) => outcome.advice.push(format!(
                "{}; later, run `git receipt fetch`",
                text::clip(&cause.message, 200)
            )),
        }
    }
    Ok(())
}

pub fn undo_sharing(repo: &Repo, outcome: &mut Outcome) {
    let mut settings = vec![("notes.displayRef".to_owned(), DISPLAY_REF.to_owned())];
    settings.extend(
        repo.settings("receipt.remote")
            .into_iter()
            .map(|remote| ("receipt.remote".to_owned(), remote)),
    );
    for name in repo
        .remotes()
        .iter()
        .map(|remote| format!("remote.{remote}.fetch"))
    {
        // A renamed remote keeps the refspec of its old name.
        let ours = repo
            .settings(&name)
            .into_iter()
            .filter(|refspec| refspec.starts_with("+refs/receipts/*:refs/receipts-remote/"));
        settings.extend(ours.map(|refspec| (name.clone(), refspec)));
    }
    let removed = settings
        .iter()
        .filter(|(name, value)| repo.remove_setting(name, value));
    outcome
        .done
        .extend(removed.map(|(name, value)| format!("removed git config {name} = {value}")));
}
