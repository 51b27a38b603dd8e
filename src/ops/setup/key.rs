//! `key trust` and `key revoke`: edits to the signers of the working tree's policy.

use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::policy::{self, FILE_NAME, Signer, normalise_key};
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use crate::trust::PolicyFile;
use std::path::Path;

/// From an `allowed_signers` file: the keys of the principal `name`, or all if it names no such principal.
pub fn read_keys(given: &str, name: &str) -> Result<Vec<String>> {
    let text = match normalise_key(given) {
        None if Path::new(given).is_file() => policy::decode_text(
            &std::fs::read(given).during(format_args!("read {given}"))?,
            given,
        )?,
        _ => given.to_owned(),
    };
    // A certificate authority vouches for other keys, and signs no receipt itself.
    let lines: Vec<&str> = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('#') && !line.contains("cert-authority"))
        .collect();
    let is_of_name = |line: &&str| {
        line.split_whitespace().next().is_some_and(|principals| {
            principals
                .trim_matches('"')
                .split(',')
                .any(|principal| principal == name)
        })
    };
    let chosen: Vec<&str> = if lines.iter().any(is_of_name) {
        lines.into_iter().filter(is_of_name).collect()
    } else {
        lines
    };
    let keys: Vec<String> = chosen.into_iter().filter_map(normalise_key).collect();
    if keys.is_empty() {
        let message = "that is neither a minisign or SSH public key, nor a file that holds one";
        return Err(Error::new(
            ErrorCode::BadKey,
            message,
            "have its owner send you what `git receipt key show` prints; never a secret key",
        ));
    }
    Ok(keys)
}

pub fn trust(
    repo: &Repo,
    name: &str,
    keys: Vec<String>,
    human: bool,
    sink: &dyn Sink,
) -> Result<Vec<String>> {
    let mut file = PolicyFile::open(repo)?;
    let mut changed = Vec::new();
    for key in keys {
        let listed = file
            .policy
            .signers
            .iter()
            .find(|signer| signer.key == key)
            .cloned();
        let is_namesake = |signer: &Signer| {
            signer.name == name && !signer.revoked && signer.valid_until.is_none()
        };
        match &listed {
            Some(signer) if signer.name != name => sink.warn(&format!(
                "that key is listed as {}, and keeps that name",
                signer.name
            )),
            None if file.policy.signers.iter().any(is_namesake) => sink.warn(&format!(
                "{name} has a key already; `key revoke {name}` would revoke both"
            )),
            _ => {}
        }
        match listed {
            _ if changed.contains(&key) => continue,
            Some(signer) if signer.revoked || signer.valid_until.is_some() => {
                let message = format!(
                    "that key is listed as {}, and was revoked or retired",
                    signer.name
                );
                return Err(Error::usage(
                    message,
                    format!("use a new key, or edit {FILE_NAME} if that was a mistake"),
                ));
            }
            Some(signer) if signer.human || !human => continue,
            Some(_) => file.make_human(&key),
            None => file.add_signer(name, &key, human),
        }
        changed.push(key);
    }
    file.save().map(|()| changed)
}

pub fn revoke(repo: &Repo, name: &str, from_now: bool, sink: &dyn Sink) -> Result<Vec<String>> {
    let mut file = PolicyFile::open(repo)?;
    let signers = file.policy.signers.clone();
    let named: Vec<_> = signers
        .iter()
        .filter(|signer| signer.name == name || Some(&signer.key) == normalise_key(name).as_ref())
        .collect();
    if named.is_empty() {
        let names: Vec<&str> = signers.iter().map(|signer| signer.name.as_str()).collect();
        let hint = if names.is_empty() {
            "it lists none at all".to_owned()
        } else {
            format!("the signers are {}", names.join(", "))
        };
        return Err(Error::usage(
            format!("{FILE_NAME} lists no signer named `{name}`"),
            hint,
        ));
    }
    let still_valid = named
        .into_iter()
        .filter(|signer| !(signer.revoked || from_now && signer.valid_until.is_some()));
    let keys: Vec<String> = still_valid.map(|signer| signer.key.clone()).collect();
    if signers
        .iter()
        .all(|signer| signer.revoked || signer.valid_until.is_some() || keys.contains(&signer.key))
    {
        sink.warn("no signer is left; add one with `git receipt key trust NAME KEY`");
    }
    keys.iter().for_each(|key| {
        if from_now {
            file.retire(key)
        } else {
            file.revoke(key)
        }
    });
    file.save().map(|()| keys)
}
