//! The public keys in what someone gives to `key trust`: a key, a file of keys, or an
//! `allowed_signers` file.

use super::signing::{AllowedSigner, Validity};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::policy::normalise_key;
use crate::model::text;

pub struct OfferedKey {
    pub key: String,
    pub validity: Validity,
}

pub struct OfferedKeys {
    /// Each key once, and at least one.
    pub keys: Vec<OfferedKey>,
    /// Why each line for this name that was not taken was not.
    pub passed_over: Vec<String>,
}

impl OfferedKeys {
    /// Takes every bare key, and those that an `allowed_signers` line gives to `name`.
    pub fn read(content: &str, name: &str) -> Result<Self> {
        let mut offered = Self {
            keys: Vec::new(),
            passed_over: Vec::new(),
        };
        let mut other_principals = Vec::new();
        for (number, line) in (1..).zip(content.lines().map(str::trim)) {
            let Some(key) = normalise_key(line).filter(|_| !line.starts_with('#')) else {
                continue;
            };
            let taken = match AllowedSigner::parse(line) {
                None => offered.add(key, Validity::default()),
                Some(signer) if signer.is_for(name) => signer
                    .key()
                    .and_then(|(key, validity)| offered.add(key, validity)),
                Some(signer) => {
                    other_principals.push(signer.principals.to_owned());
                    continue;
                }
            };
            if let Err(why) = taken {
                offered.passed_over.push(format!("line {number} {why}"));
            }
        }

        if offered.keys.is_empty() {
            other_principals.dedup();
            return Err(no_key(name, &offered.passed_over, &other_principals));
        }
        Ok(offered)
    }

    /// A signer has one period of validity, so those of a key on several lines are joined.
    fn add(&mut self, key: String, validity: Validity) -> Result<(), String> {
        let Some(earlier) = self.keys.iter_mut().find(|offered| offered.key == key) else {
            self.keys.push(OfferedKey { key, validity });
            return Ok(());
        };
        earlier.validity = join(earlier.validity, validity)
            .ok_or("gives a key a second period of validity, and a signer can have only one")?;
        Ok(())
    }
}

/// Nothing if there is a gap between them.
fn join(one: Validity, other: Validity) -> Option<Validity> {
    let ends_before = |first: Validity, second: Validity| {
        first
            .until
            .zip(second.from)
            .is_some_and(|(end, start)| end < start)
    };
    if ends_before(one, other) || ends_before(other, one) {
        return None;
    }
    Some(Validity {
        from: one.from.zip(other.from).map(|(one, other)| one.min(other)),
        until: one
            .until
            .zip(other.until)
            .map(|(one, other)| one.max(other)),
    })
}

fn no_key(name: &str, passed_over: &[String], other_principals: &[String]) -> Error {
    let (message, hint) = if !passed_over.is_empty() {
        (
            format!(
                "no line lets {name} sign receipts: {}",
                passed_over.join("; ")
            ),
            format!(
                "fix the line, or give the signer's own key: `git receipt key trust {name} KEY`"
            ),
        )
    } else if !other_principals.is_empty() {
        (
            format!(
                "no principal matches {name}; there are {}",
                text::list(other_principals)
            ),
            "use the principal as the name, or give the key itself in place of the file".to_owned(),
        )
    } else {
        (
            "that is neither a minisign or SSH public key, nor a file that holds one".to_owned(),
            "have its owner send you what `git receipt key show` prints; never a secret key"
                .to_owned(),
        )
    };
    Error::new(ErrorCode::BadKey, message, hint)
}
