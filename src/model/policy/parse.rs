//! Reads a policy file in the forms that editors save it in.

use super::agent_table::AgentTable;
use super::check::CheckTable;
use super::contents::Policy;
use super::explain::{explain, line_number_at};
use super::signer::SignerTable;
use super::value::{InvalidValue, convert_each, convert_optional_list, glob_pattern};
use super::{FILE_NAME, VERSION};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::text;
use crate::model::verdict::{Code, Reason};
use glob::Pattern;
use serde::Deserialize;
use std::collections::BTreeMap;
use toml::Spanned;

pub enum Parsed {
    Policy(Box<Policy>),
    /// Written for a later version, with keys that this one does not know.
    Newer(u64),
}

impl Parsed {
    pub fn understood(self) -> Result<Policy, Reason> {
        match self {
            Self::Policy(policy) => Ok(*policy),
            Self::Newer(version) => Err(Code::UnknownFormat.because(format!(
                "{FILE_NAME} is of version {version}, and this git-receipt knows version {VERSION}"
            ))),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PolicyTables {
    #[serde(rename = "version")]
    _version: Option<u64>,
    #[serde(default)]
    check: BTreeMap<String, CheckTable>,
    #[serde(default)]
    push: PushTable,
    #[serde(default)]
    signer: Vec<SignerTable>,
    #[serde(default)]
    agent: AgentTable,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct PushTable {
    protect: Option<Vec<Spanned<String>>>,
    #[serde(default)]
    protect_tags: Vec<Spanned<String>>,
}

/// Decodes UTF-8, or UTF-16 with a byte order mark. `origin` names the file in errors.
pub fn decode_text(bytes: &[u8], origin: &str) -> Result<String> {
    let (text, is_malformed) = text::decode_and_check(bytes);
    // UTF-16 with no byte order mark can be well-formed as UTF-8, and shows by its zero bytes.
    if !is_malformed && !text.contains('\0') {
        return Ok(text.into_owned());
    }

    let offset = text.find([char::REPLACEMENT_CHARACTER, '\0']).unwrap_or(0);
    let number = line_number_at(&text, offset);
    Err(Error::new(
        ErrorCode::BadConfig,
        format!("{origin}, line {number}: this is not UTF-8 text"),
        "save the file as UTF-8",
    ))
}

pub fn parse(bytes: &[u8], origin: &str) -> Result<Parsed> {
    let text = decode_text(bytes, origin)?;
    match read_policy(&text) {
        Ok(policy) => Ok(Parsed::Policy(Box::new(policy))),
        Err(invalid) => match declared_version(&text) {
            Some(version) if version > VERSION => Ok(Parsed::Newer(version)),
            _ => Err(explain(&text, origin, invalid)),
        },
    }
}

fn read_policy(text: &str) -> Result<Policy, InvalidValue> {
    let file: PolicyTables = toml::from_str(text).map_err(|error| InvalidValue {
        span: error.span().unwrap_or_default(),
        cause: error.message().to_owned(),
    })?;
    file.into_policy()
}

/// `None` also for a file that is not TOML, which the caller reports.
fn declared_version(text: &str) -> Option<u64> {
    let table: toml::Table = toml::from_str(text).ok()?;
    let version = table.get("version")?.as_integer()?;
    version.try_into().ok()
}

impl PolicyTables {
    fn into_policy(self) -> Result<Policy, InvalidValue> {
        let mut check_tables = Vec::from_iter(self.check);
        check_tables.sort_by_key(|(_, table)| table.position());

        let checks = check_tables
            .into_iter()
            .map(|(name, table)| table.into_check(name));
        let signers = self.signer.into_iter().map(SignerTable::into_signer);
        Ok(Policy {
            checks: checks.collect::<Result<_, _>>()?,
            protect: convert_optional_list(self.push.protect, branch_pattern)?,
            protect_tags: convert_each(self.push.protect_tags, tag_pattern)?,
            signers: signers.collect::<Result<_, _>>()?,
            agent: self.agent.into_rules()?,
        })
    }
}

fn branch_pattern(name: String) -> Result<Pattern, String> {
    let branch = name.strip_prefix("refs/heads/").unwrap_or(&name);
    glob_pattern(branch, branch)
}

fn tag_pattern(name: String) -> Result<Pattern, String> {
    let tag = name.strip_prefix("refs/tags/").unwrap_or(&name);
    glob_pattern(tag, tag)
}
