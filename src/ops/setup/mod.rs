//! `init`: the key, the policy file, the hook and the git config, and the way to undo them.

pub mod doctor;
pub mod hook;
pub mod key;

use crate::ecosystem::detect::{self, Detected};
use crate::model::error::Result;
use crate::model::policy::FILE_NAME;
use crate::model::text;
use crate::ops::sync::Remote;
use crate::storage::receipts::fetch_refspec;
use crate::sys::git::{ByteSlice, Repo};
use crate::sys::{files, platform};
use crate::trust::{PolicyFile, config};
use crate::worktree::Fingerprint;
use serde::Serialize;
use std::cell::RefCell;

/// As a glob, git does not warn while the ref is absent.
pub const DISPLAY_REF: &str = "refs/receipts/note[s]";

#[derive(Default, Serialize)]
pub struct Outcome {
    pub done: Vec<String>,
    /// What is left to the user.
    pub advice: Vec<String>,
}

/// `shared_hooks` allows writing to a hooks folder that `core.hooksPath` shares with others.
pub fn init(repo: &Repo, shared_hooks: bool) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    if !repo.is_bare() {
        set_up_policy(repo, &mut outcome)?;
    }
    if hook::is_shared(repo) && !shared_hooks && !hook::is_active(repo) {
        outcome.advice.push(format!(
            "no hook was installed, since core.hooksPath shares {}; `git receipt init --shared-hooks` adds it there",
            repo.hooks_dir().display()
        ));
    } else {
        outcome.done.extend(hook::install(repo)?);
    }
    if !repo.is_bare() {
        set_up_sharing(repo, &mut outcome)?;
    }
    Ok(outcome)
}

fn set_up_policy(repo: &Repo, outcome: &mut Outcome) -> Result<()> {
    let existing = config::definitions(repo, None)?;
    let key_file = config::key_file(Some(repo))?;
    if key_file.create_if_missing()? {
        outcome
            .done
            .push(format!("made a signing key, {}", key_file.path.display()));
    }
    let key = key_file.public_or_open()?;

    let index = repo.index()?;
    let rules = RefCell::new(repo.path_rules(&index)?);
    let is_ignored = |path: &str| {
        let name = path.trim_end_matches('/').as_bytes().as_bstr();
        !index.tracks(name)
            && rules
                .borrow_mut()
                .ignores(name, path.ends_with('/'))
                .unwrap_or(false)
    };
    let detected = detect::detect(repo.root()?, &is_ignored);
    if existing.is_none() {
        files::replace(
            &repo.root()?.join(FILE_NAME),
            policy_text(&detected).as_bytes(),
        )?;
        let checks: Vec<String> = detected
            .iter()
            .map(|found| format!("{} ({})", found.run, found.kind))
            .collect();
        outcome.done.push(format!(
            "wrote {FILE_NAME}: {}",
            if checks.is_empty() {
                "no test command was found".to_owned()
            } else {
                checks.join(", ")
            }
        ));
    }
    let mut file = PolicyFile::open(repo)?;
    if file.policy.signers.is_empty() {
        file.add_signer(&platform::host_name(), &key, false);
        file.save()?;
        outcome
            .done
            .push(format!("listed your key in {FILE_NAME}; commit that file"));
    } else if file.policy.signers.iter().all(|signer| signer.key != key) {
        outcome.advice.push(
            "your key is trusted only here; for others to trust it, `git receipt key trust NAME` and get that merged"
                .to_owned(),
        );
    }
    if file.policy.checks.is_empty() {
        outcome
            .advice
            .push(format!("{FILE_NAME} has no check yet; add a [check.test] table with `run = \"your test command\"`"));
    }

    let fingerprint = Fingerprint::take(repo)?;
    let clutter = crate::ecosystem::clutter::clutter(
        fingerprint.untracked.iter().map(|(path, _)| path.as_ref()),
    );
    let mut lines: Vec<&str> = clutter
        .iter()
        .map(|clutter| clutter.pattern.as_str())
        .collect();
    lines.extend(
        detected
            .iter()
            .flat_map(|found| &found.products)
            .filter(|folder| !is_ignored(folder)),
    );
    lines.sort_unstable();
    lines.dedup();
    let advise = |line: &&str| {
        format!(
            "{line} is not ignored, so it counts as part of what is tested: echo '{line}' >> .gitignore"
        )
    };
    outcome.advice.extend(lines.iter().map(advise));
    Ok(())
}

fn policy_text(detected: &[Detected]) -> String {
    let mut text =
        "# What `git receipt run` runs, and whose receipts count. Commit this file.\n".to_owned();
    if detected.is_empty() {
        text += "\n# [check.test]\n# run = \"your test command\"\n";
    }
    for (position, found) in detected.iter().enumerate() {
        let suffix = if position == 0 {
            String::new()
        } else {
            format!("-{}", found.kind.to_lowercase())
        };
        text += &format!(
            "\n[check.test{suffix}]\nrun = {}\n",
            toml_edit::Value::from(&found.run)
        );
        if let Some(setup) = &found.setup {
            text += &format!(
                "setup = {} # in fresh checkouts only\n",
                toml_edit::Value::from(setup)
            );
        }
        let expect = if found.reports_tests {
            vec!["tests"]
        } else {
            Vec::new()
        };
        for (key, values) in [
            ("expect", &expect),
            ("env", &found.env),
            ("tools", &found.tools),
        ]
        .into_iter()
        .filter(|(_, values)| !values.is_empty())
        {
            text += &format!(
                "{key} = {}\n",
                toml_edit::Array::from_iter(values.iter().copied())
            );
        }
    }
    text
}

/// A renamed remote keeps its refspec, which then fetches into the place of whichever remote takes the old name.
fn misdirected_refspecs(repo: &Repo) -> Vec<(String, String)> {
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

fn set_up_sharing(repo: &Repo, outcome: &mut Outcome) -> Result<()> {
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
    if let Some(remote) = default.map(|name| Remote::new(repo, &name)) {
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

/// Removes what `init` set up in this clone. Receipts, the ledger, the key and the policy file stay.
pub fn undo(repo: &Repo) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    outcome.done.extend(hook::remove(repo)?);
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
    outcome
        .advice
        .push(format!("every receipt, your key and {FILE_NAME} are kept"));
    Ok(outcome)
}
