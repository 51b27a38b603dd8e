//! `key trust` and `key revoke`: whose receipts count.

use super::show::show;
use crate::model::error::{During, Error, Result};
use crate::model::policy::{self, FILE_NAME, Signer, normalise_key};
use crate::ops::context::Context;
use crate::sys::clock;
use crate::trust::signing::Validity;
use crate::trust::{OfferedKey, OfferedKeys, PolicyFile};

/// `given` is a key, or the path of a file.
fn read_keys(context: &Context, given: &str, name: &str) -> Result<Vec<OfferedKey>> {
    let path = context.directory.join(given);
    let text = match normalise_key(given) {
        None if path.is_file() => policy::decode_text(
            &std::fs::read(path).during(format_args!("read {given}"))?,
            given,
        )?,
        _ => given.to_owned(),
    };
    let offered = OfferedKeys::read(&text, name)?;
    for why in &offered.passed_over {
        context.sink.warn(&format!("{why}; it was left out"));
    }
    Ok(offered.keys)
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
        None => vec![OfferedKey {
            key: show(Some(context))?,
            validity: Validity::default(),
        }],
    };
    let mut file = PolicyFile::open(&context.repo)?;
    let signers = file.policy.signers.clone();
    let mut changed = Vec::new();
    for offered in keys {
        warn_of_surprises(context, name, &offered, &signers);
        let OfferedKey { key, validity } = offered;
        let listed = signers.iter().find(|signer| signer.key == key);
        match listed {
            // The same file may be given again after one of its keys has expired.
            Some(signer)
                if signer.revoked || (!is_in_use(signer) && validity_of(signer) != validity) =>
            {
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
            None => {
                file.add_signer(name, &key);
                file.limit(&key, validity);
            }
        }
        if role == Role::Human {
            file.make_human(&key);
        }
        changed.push(key);
    }
    file.save()?;
    Ok(changed)
}

fn warn_of_surprises(context: &Context, name: &str, offered: &OfferedKey, signers: &[Signer]) {
    let warn = |warning: String| context.sink.warn(&warning);
    let Some(listed) = signers.iter().find(|signer| signer.key == offered.key) else {
        if signers
            .iter()
            .any(|signer| signer.name == name && is_in_use(signer))
        {
            warn(format!(
                "{name} has a key already; `key revoke {name}` would revoke both"
            ));
        }
        if let Some(until) = offered.validity.until
            && until <= clock::now()
        {
            warn(format!(
                "that key expired at {}; only what it signed before then counts",
                until.brief()
            ));
        }
        return;
    };

    if listed.name != name {
        warn(format!(
            "that key is listed as {}, and keeps that name",
            listed.name
        ));
    }
    if is_in_use(listed) && validity_of(listed) != offered.validity {
        warn(format!(
            "that key is listed with other limits in time, and keeps them; edit its \
             valid_from and valid_until in {FILE_NAME}"
        ));
    }
}

fn validity_of(signer: &Signer) -> Validity {
    Validity {
        from: signer.valid_from,
        until: signer.valid_until,
    }
}

fn is_in_use(signer: &Signer) -> bool {
    !signer.revoked && signer.valid_until.is_none_or(|until| clock::now() < until)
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
