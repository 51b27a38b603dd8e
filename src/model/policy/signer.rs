//! One `[[signer]]` table: who may sign, and when.

use super::value::{InvalidValue, convert, convert_optional};
use crate::model::receipt::Timestamp;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use toml::Spanned;

/// A minisign public key is this tag, an id of 8 bytes and a key of 32.
const MINISIGN_TAG: &[u8] = b"Ed";
const MINISIGN_KEY_BYTES: usize = 42;

#[derive(Clone, Debug)]
pub struct Signer {
    pub name: String,
    pub key: String,
    pub human: bool,
    pub valid_from: Option<Timestamp>,
    pub valid_until: Option<Timestamp>,
    pub revoked: bool,
}

impl Signer {
    /// A signature with no date is valid only if the key has no limit in time.
    pub(super) fn valid_at(&self, moment: Option<Timestamp>) -> bool {
        let Some(at) = moment else {
            return self.valid_from.is_none() && self.valid_until.is_none();
        };
        self.valid_from.is_none_or(|from| at >= from)
            && self.valid_until.is_none_or(|until| at < until)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum SignerRole {
    Human,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SignerTable {
    name: String,
    key: Spanned<String>,
    #[serde(default)]
    roles: Vec<SignerRole>,
    valid_from: Option<Spanned<toml::Value>>,
    valid_until: Option<Spanned<toml::Value>>,
    #[serde(default)]
    revoked: bool,
}

impl SignerTable {
    pub(super) fn into_signer(self) -> Result<Signer, InvalidValue> {
        Ok(Signer {
            name: self.name,
            key: convert(self.key, public_key)?,
            human: self
                .roles
                .iter()
                .any(|role| matches!(role, SignerRole::Human)),
            valid_from: convert_optional(self.valid_from, moment)?,
            valid_until: convert_optional(self.valid_until, moment)?,
            revoked: self.revoked,
        })
    }
}

/// A date may be written with quotes or without them.
fn moment(value: toml::Value) -> Result<Timestamp, String> {
    match value {
        toml::Value::String(text) => Timestamp::try_from(text),
        other => Timestamp::try_from(other.to_string()),
    }
}

fn public_key(text: String) -> Result<String, String> {
    normalise_key(&text).ok_or_else(|| "this is not a minisign or SSH public key".to_owned())
}

/// The public key in `line`, without the comments, principals or options around it.
pub fn normalise_key(line: &str) -> Option<String> {
    let words: Vec<&str> = line.split_whitespace().collect();
    if let [word] = words[..]
        && is_minisign_key(word)
    {
        return Some(word.to_owned());
    }
    let pair = words.windows(2).find(|pair| is_ssh_key(pair[0], pair[1]))?;
    Some(pair.join(" "))
}

fn is_minisign_key(encoded: &str) -> bool {
    let Ok(bytes) = BASE64_STANDARD.decode(encoded) else {
        return false;
    };
    bytes.len() == MINISIGN_KEY_BYTES && bytes.starts_with(MINISIGN_TAG)
}

/// An SSH key's encoding starts with the length of its type's name, and then that name.
fn is_ssh_key(type_name: &str, encoded: &str) -> bool {
    let Ok(bytes) = BASE64_STANDARD.decode(encoded) else {
        return false;
    };
    let length = (type_name.len() as u32).to_be_bytes();
    let header = [&length, type_name.as_bytes()].concat();
    bytes.len() > header.len() && bytes.starts_with(&header)
}
