//! `key`: shows the user's public key, and edits the signers of the working tree's policy.

use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::policy::{self, FILE_NAME, Signer, normalise_key};
use crate::ops::context::Context;
use crate::trust::{PolicyFile, config};

/// From an `allowed_signers` file: the keys of the principal `name`, or all if it names no such
/// principal.
fn read_keys(context: &Context, given: &str, name: &str) -> Result<Vec<String>> {
    let path = context.directory.join(given);
    let text = match normalise_key(given) {
        None if path.is_file() => policy::decode_text(
            &std::fs::read(path).during(format_args!("read {given}"))?,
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

/// The user's public key, which is made if there is none. It needs no repository.
pub fn show(context: Option<&Context>) -> Result<String> {
    let file = match context {
        Some(context) => context.key_file()?,
        None => config::key_file(None)?,
    };
    file.public_or_open()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Signer,
    /// May also accept work and waive gaps.
    Human,
}

/// Lists the key or the file of keys that is `given`, or the user's own. Gives the keys that
/// changed.
pub fn trust(
    context: &Context,
    name: &str,
    given: Option<&str>,
    role: Role,
) -> Result<Vec<String>> {
    let keys = match given {
        Some(given) => read_keys(context, given, name)?,
        None => vec![show(Some(context))?],
    };
    let mut file = PolicyFile::open(&context.repo)?;
    let signers = file.policy.signers.clone();
    let mut changed = Vec::new();
    for key in keys {
        let listed = signers.iter().find(|signer| signer.key == key);
        match listed {
            Some(signer) if signer.name != name => context.sink.warn(&format!(
                "that key is listed as {}, and keeps that name",
                signer.name
            )),
            None if signers
                .iter()
                .any(|signer| signer.name == name && is_in_use(signer)) =>
            {
                context.sink.warn(&format!(
                    "{name} has a key already; `key revoke {name}` would revoke both"
                ))
            }
            _ => {}
        }
        match listed {
            _ if changed.contains(&key) => continue,
            Some(signer) if !is_in_use(signer) => {
                return Err(Error::usage(
                    format!(
                        "that key is listed as {}, and was revoked or retired",
                        signer.name
                    ),
                    format!("use a new key, or edit {FILE_NAME} if that was a mistake"),
                ));
            }
            Some(signer) if signer.human || role == Role::Signer => continue,
            Some(_) => {}
            None => file.add_signer(name, &key),
        }
        if role == Role::Human {
            file.make_human(&key);
        }
        changed.push(key);
    }
    file.save()?;
    Ok(changed)
}

fn is_in_use(signer: &Signer) -> bool {
    !signer.revoked && signer.valid_until.is_none()
}

/// Which of a key's receipts stop counting.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Revocation {
    All,
    FromNow,
}

/// `name` is a signer's name, for all its keys, or one public key. Gives the keys that changed.
pub fn revoke(context: &Context, name: &str, revocation: Revocation) -> Result<Vec<String>> {
    let mut file = PolicyFile::open(&context.repo)?;
    let signers = file.policy.signers.clone();
    let as_key = normalise_key(name);
    let named: Vec<&Signer> = signers
        .iter()
        .filter(|signer| signer.name == name || Some(&signer.key) == as_key.as_ref())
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

    let mut keys = Vec::new();
    for signer in named {
        match revocation {
            Revocation::All if !signer.revoked => file.revoke(&signer.key),
            Revocation::FromNow if is_in_use(signer) => file.retire(&signer.key),
            _ => continue,
        }
        keys.push(signer.key.clone());
    }
    if signers
        .iter()
        .all(|signer| !is_in_use(signer) || keys.contains(&signer.key))
    {
        context
            .sink
            .warn("no signer is left; add one with `git receipt key trust NAME KEY`");
    }
    file.save()?;
    Ok(keys)
}
