//! Examines the policy, and the user's key under it.

use crate::model::error::{Error, OrLog, Result};
use crate::model::policy::{FILE_NAME, Policy};
use crate::model::text;
use crate::model::verdict::{Code, Situation, Standing, cure};
use crate::ops::context::Context;
use crate::sys::platform;
use crate::trust::{Authority, config, require_default_branch};
use std::slice;

/// The permission bits of a file's group and of everyone else.
const OTHERS_ACCESS: u32 = 0o077;

pub fn key(context: &Context) -> Result<String> {
    let file = context.key_file()?;
    if file.path.symlink_metadata().is_err() {
        return Err(Error::usage(
            format!("there is no key at {}", file.path.display()),
            "git receipt init, or fix git config receipt.key",
        ));
    }

    let key = context.key()?;
    let is_secret = file
        .path
        .extension()
        .is_none_or(|extension| extension != "pub");
    let mode = platform::mode_of(&file.path).or_log("read the key's permissions");
    if is_secret && mode.is_some_and(|mode| mode & OTHERS_ACCESS != 0) {
        return Err(Error::usage(
            "other users can read your key",
            format!("chmod 600 {}", file.path.display()),
        ));
    }

    match listed(context, key.public(), "NAME") {
        Ok(listed) => Ok(format!("usable, and {listed}")),
        Err(_) => Ok("usable, and trusted only here".to_owned()),
    }
}

pub fn current_policy(context: &Context) -> Result<Policy> {
    policy_of(&*context.authority()?)
}

fn policy_of(authority: &Authority) -> Result<Policy> {
    match authority.current()? {
        Ok(trust) => Ok(trust.policy.clone()),
        Err(reason) if reason.code == Code::PolicyUnknown => Err(Error::usage(
            reason.detail,
            "git receipt fetch; if the remote names none, git remote set-head REMOTE BRANCH",
        )),
        Err(reason) => {
            let advice = cure(slice::from_ref(&reason), &Situation::default());
            let hint = advice.map(|advice| advice.to_string()).unwrap_or_default();
            Err(Error::usage(reason.detail, hint))
        }
    }
}

/// Under which name the policy lists `key`. `name` is the one to suggest if it does not.
pub fn listed(context: &Context, key: &str, name: &str) -> Result<String> {
    match current_policy(context)?.standing(key, Some(context.now()), None) {
        Standing::Listed { name, .. } => Ok(format!("listed as {name}")),
        _ => Err(Error::usage(
            "the policy does not list it, so its replays do not count",
            shell_words::join(["git", "receipt", "key", "trust", name, key]),
        )),
    }
}

pub fn policy(context: &Context) -> Result<String> {
    config::definitions(&context.repo, None)?;
    describe(&*context.authority()?)
}

/// The policy that the server's hook goes by.
pub fn server_policy(context: &Context) -> Result<String> {
    let repo = &context.repo;
    require_default_branch(repo)?;
    let authority = Authority::of_server(repo)?;
    if !authority.judges_each_tree_by_its_own_file() {
        return describe(&authority);
    }
    let branch = authority.default_branch.as_deref().unwrap_or("HEAD");
    if repo.head().commit.is_none() {
        return Ok(format!(
            "none yet; it comes with the first push to {branch}"
        ));
    }
    Err(Error::usage(
        format!("{branch} has no {FILE_NAME}, so each push is judged by its own"),
        format!("in a clone, run git receipt init, then commit {FILE_NAME} and push it"),
    ))
}

fn describe(authority: &Authority) -> Result<String> {
    let policy = policy_of(authority)?;
    let name = &authority.name;
    match policy.select(&[])?.len() {
        0 => Err(Error::usage(
            format!("{name} has no required check"),
            format!("git receipt init, then commit {FILE_NAME}"),
        )),
        checks => Ok(format!(
            "{name}: {}, {}",
            text::count(checks, "required check"),
            text::count(policy.signers.len(), "signer")
        )),
    }
}
