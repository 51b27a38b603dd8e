//! Who may sign, and when.

use super::Policy;
use super::check::{Invalid, one, optional};
use crate::model::receipt::Timestamp;
use crate::model::verdict::{Code, Standing};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use toml::Spanned;

#[derive(Clone, Debug)]
pub struct Signer {
    pub name: String,
    pub key: String,
    pub human: bool,
    pub valid_from: Option<Timestamp>,
    pub valid_until: Option<Timestamp>,
    pub revoked: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    Human,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SignerTable {
    name: String,
    key: Spanned<String>,
    #[serde(default)]
    roles: Vec<Role>,
    valid_from: Option<Spanned<toml::Value>>,
    valid_until: Option<Spanned<toml::Value>>,
    #[serde(default)]
    revoked: bool,
}

impl SignerTable {
    pub(super) fn into_signer(self) -> Result<Signer, Invalid> {
        let moment = |value| match value {
            toml::Value::String(text) => Timestamp::try_from(text),
            other => Timestamp::try_from(other.to_string()),
        };
        let key = |text: String| {
            normalise_key(&text).ok_or("this is not a minisign or SSH public key".to_owned())
        };
        Ok(Signer {
            name: self.name,
            key: one(self.key, key)?,
            human: self.roles.iter().any(|role| matches!(role, Role::Human)),
            valid_from: optional(self.valid_from, moment)?,
            valid_until: optional(self.valid_until, moment)?,
            revoked: self.revoked,
        })
    }
}

/// The public key in `line`, without the comments, principals or options around it.
pub fn normalise_key(line: &str) -> Option<String> {
    let words: Vec<&str> = line.split_whitespace().collect();
    if let [word] = words[..] {
        let bytes = BASE64_STANDARD.decode(word).ok()?;
        return (bytes.len() == 42 && bytes.starts_with(b"Ed")).then(|| word.to_owned());
    }
    // An SSH key's encoding starts with its own type name.
    let is_key = |pair: &&[&str]| {
        let bytes = BASE64_STANDARD.decode(pair[1]).unwrap_or_default();
        let named = [&(pair[0].len() as u32).to_be_bytes(), pair[0].as_bytes()].concat();
        bytes.len() > named.len() && bytes.starts_with(&named)
    };
    words.windows(2).find(is_key).map(|pair| pair.join(" "))
}

impl Signer {
    fn valid_at(&self, moment: Option<Timestamp>) -> bool {
        self.valid_from
            .is_none_or(|from| moment.is_some_and(|at| at >= from))
            && self
                .valid_until
                .is_none_or(|until| moment.is_some_and(|at| at < until))
    }
}

impl Policy {
    /// What a good signature by `key`, dated `signed_at`, is worth.
    pub fn standing(
        &self,
        key: &str,
        signed_at: Option<Timestamp>,
        own_key: Option<&str>,
    ) -> Standing {
        let entries = || self.signers.iter().filter(|signer| signer.key == key);
        let refused = |detail: String| Standing::Refused(Code::UntrustedSigner.because(detail));
        if let Some(signer) = entries().find(|signer| signer.revoked) {
            return refused(format!("the key of {} is revoked", signer.name));
        }
        if let Some(signer) = entries()
            .filter(|signer| signer.valid_at(signed_at))
            .max_by_key(|signer| signer.human)
        {
            return Standing::Listed {
                name: signer.name.clone(),
                human: signer.human,
            };
        }
        if own_key == Some(key) {
            return Standing::Own;
        }
        match entries().next() {
            Some(signer) => refused(format!(
                "the key of {} was not valid when it signed",
                signer.name
            )),
            None => refused(format!(
                "signed by a key that the policy does not list: {key}"
            )),
        }
    }
}
