//! Reads a policy file in the forms that editors save it in.

use super::agent::AgentTable;
use super::check::{CheckTable, Invalid, each};
use super::signer::SignerTable;
use super::{FILE_NAME, Policy, VERSION};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::text;
use crate::model::verdict::{Code, Reason};
use serde::Deserialize;
use std::collections::BTreeMap;
use toml::Spanned;

pub enum Parsed {
    Policy(Policy),
    /// Written for a later version, with keys that this one does not know.
    Newer(u64),
}

impl Parsed {
    pub fn understood(self) -> Result<Policy, Reason> {
        match self {
            Self::Policy(policy) => Ok(policy),
            Self::Newer(version) => Err(Code::UnknownFormat.because(format!(
                "{FILE_NAME} is of version {version}, and this git-receipt knows version {VERSION}"
            ))),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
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
}

/// Decodes UTF-8, or UTF-16 with a byte order mark. `origin` names the file in errors.
pub fn decode_text(bytes: &[u8], origin: &str) -> Result<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    match text
        .find(['\u{fffd}', '\0'])
        .filter(|_| malformed || text.contains('\0'))
    {
        Some(offset) => {
            let message = format!(
                "{origin}, line {}: this is not UTF-8 text",
                line_at(&text, offset).0
            );
            Err(Error::new(
                ErrorCode::BadConfig,
                message,
                "save the file as UTF-8",
            ))
        }
        None => Ok(text.into_owned()),
    }
}

pub fn parse(bytes: &[u8], origin: &str) -> Result<Parsed> {
    let text = decode_text(bytes, origin)?;
    let outcome = toml::from_str::<File>(&text)
        .map_err(|cause| (cause.span().unwrap_or_default(), cause.message().to_owned()))
        .and_then(File::into_policy);
    outcome
        .map(Parsed::Policy)
        .or_else(|invalid| match declared_version(&text) {
            Some(version) if version > VERSION => Ok(Parsed::Newer(version)),
            _ => Err(explain(&text, origin, invalid)),
        })
}

fn declared_version(text: &str) -> Option<u64> {
    toml::from_str::<toml::Table>(text)
        .ok()?
        .get("version")?
        .as_integer()?
        .try_into()
        .ok()
}

impl File {
    fn into_policy(self) -> Result<Policy, Invalid> {
        let mut tables = Vec::from_iter(self.check);
        tables.sort_by_key(|(_, table)| table.position());
        let branches = |name: String| {
            let name = name.strip_prefix("refs/heads/").unwrap_or(&name);
            glob::Pattern::new(name)
                .map_err(|cause| format!("`{name}` is not a glob: {}", cause.msg))
        };
        Ok(Policy {
            checks: tables
                .into_iter()
                .map(|(name, table)| table.into_check(name))
                .collect::<Result<_, _>>()?,
            protect: self
                .push
                .protect
                .map(|names| each(names, branches))
                .transpose()?,
            signers: self
                .signer
                .into_iter()
                .map(SignerTable::into_signer)
                .collect::<Result<_, _>>()?,
            agent: self.agent.into_rules()?,
        })
    }
}

fn line_at(text: &str, offset: usize) -> (usize, &str) {
    let index = text
        .bytes()
        .take(offset)
        .filter(|byte| *byte == b'\n')
        .count();
    (index + 1, text.lines().nth(index).unwrap_or_default())
}

fn explain(text: &str, origin: &str, (span, cause): Invalid) -> Error {
    let (number, line) = line_at(text, span.start);
    // serde words it as: unknown field `x`, expected one of `a`, `b`
    let mut quoted = cause.split('`').skip(1).step_by(2);
    let (cause, hint) = match quoted.next() {
        Some(key) if cause.starts_with("unknown field") => {
            let known: Vec<&str> = quoted.collect();
            let hint = match text::closest(&key.to_lowercase(), known.iter().copied()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("the keys here are {}", known.join(", ")),
            };
            (format!("unknown key `{key}`"), hint)
        }
        _ if line.contains(['“', '”', '‘', '’']) => (
            cause,
            "replace the curly quotes with straight ones".to_owned(),
        ),
        _ if line.contains(['\u{a0}', '\u{3000}', '\u{200b}', '\u{feff}']) => (
            cause,
            "the line holds a no-break, wide or invisible space; retype it with plain spaces"
                .to_owned(),
        ),
        _ if line.contains('\r') => (
            cause,
            "the lines end in a bare CR; save the file with LF or CRLF".to_owned(),
        ),
        _ if line.starts_with("<<<<<<<") => (
            cause,
            "finish resolving the merge conflict in this file".to_owned(),
        ),
        _ if line.contains('\\') => (
            cause,
            "write text with backslashes in 'single quotes'".to_owned(),
        ),
        _ => (cause, format!("mend `{}`", text::clip(line.trim(), 80))),
    };
    Error::new(
        ErrorCode::BadConfig,
        format!("{origin}, line {number}: {}", cause.trim()),
        hint,
    )
}
