//! A receipt with its signature, as one line of the store.

use super::field_names::known_fields;
use super::{Digest, Expectation, FORMAT, Kind, Receipt, TYPE};
use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::model::ids::StatedId;
use crate::model::text;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::cmp::Ordering;

/// Longer store lines are neither written nor read.
pub const MAX_LINE_BYTES: usize = 256 << 10;
const MAX_QUOTED_CHARS: usize = 120;
/// How every message about something beyond this version ends.
pub const NEEDS_NEWER_VERSION: &str = "needs a newer git-receipt";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoreLine {
    pub id: Digest,
    pub key: String,
    /// The signed bytes. They are verified as they stand, never re-encoded.
    pub receipt: String,
    pub signature: String,
}

/// A line whose id matches its bytes. Whether the signature holds is for `signing` to say.
#[derive(Clone, Debug)]
pub struct Signed {
    pub line: StoreLine,
    /// Boxed, since thousands may be sorted.
    pub receipt: Box<Receipt>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    #[error("the line is not a receipt: {0}")]
    NotAReceipt(String),
    #[error("the bytes of receipt {} do not match its id", .0.short())]
    WrongId(Digest),
}

impl Signed {
    /// Encodes `receipt` canonically and has `sign` sign those bytes.
    pub fn seal(
        mut receipt: Receipt,
        key: &str,
        sign: impl FnOnce(&[u8]) -> Result<String>,
    ) -> Result<Self> {
        key.clone_into(&mut receipt.signer);
        let unfit = |cause: String| {
            Error::new(
                ErrorCode::BadInput,
                format!("the receipt cannot be stored: {cause}"),
                "put a long command in a script",
            )
        };

        let bytes = serde_json_canonicalizer::to_string(&receipt)
            .map_err(|cause| unfit(cause.to_string()))?;
        let signature = sign(bytes.as_bytes())?;
        let line = StoreLine {
            id: Digest::of(&bytes),
            key: key.to_owned(),
            receipt: bytes,
            signature,
        };

        let signed = Self {
            line,
            receipt: Box::new(receipt),
        };
        if signed.encode().len() > MAX_LINE_BYTES {
            return Err(unfit(format!("it is over {} KiB", MAX_LINE_BYTES >> 10)));
        }
        Ok(signed)
    }

    pub fn decode(line: &[u8]) -> Result<Self, Malformed> {
        serde_json::from_slice(line)
            .map_err(not_a_receipt)
            .and_then(Self::open)
    }

    pub fn open(line: StoreLine) -> Result<Self, Malformed> {
        if Digest::of(&line.receipt) != line.id {
            return Err(Malformed::WrongId(line.id));
        }
        let receipt = serde_json::from_str::<Receipt>(&line.receipt)
            .or_else(|cause| outline_of_newer(&line.receipt).ok_or(cause))
            .map_err(not_a_receipt)?;
        if receipt.r#type != TYPE {
            return Err(not_a_receipt(format!("its type is not `{TYPE}`")));
        }
        Ok(Self {
            line,
            receipt: Box::new(receipt),
        })
    }

    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(&self.line).expect("strings always serialise")
    }

    pub fn id(&self) -> Digest {
        self.line.id
    }

    /// Every field, known to this version or not.
    pub fn fields(&self) -> Map<String, Value> {
        serde_json::from_str(&self.line.receipt)
            .or_log("read the fields of a receipt")
            .unwrap_or_default()
    }

    /// What in this receipt is beyond this version, if anything. `needs_newer_version` makes a
    /// sentence of it.
    pub fn unknown_format(&self) -> Option<String> {
        let receipt = &self.receipt;
        if receipt.format != FORMAT {
            return Some(format!("format {}", receipt.format));
        }
        if receipt.kind == Kind::Unknown {
            return Some("an unknown kind".to_owned());
        }
        if let Some(definition) = &receipt.definition {
            let expectation = definition
                .expect
                .iter()
                .find(|text| Expectation::parse(text).is_none());
            if let Some(unknown) = expectation.or(definition.unknown.keys().next()) {
                return Some(format!("`{unknown}` in its definition"));
            }
        }
        let unknown = receipt
            .critical
            .iter()
            .find(|field| !known_fields().contains(&field.as_str()))?;
        Some(format!("the critical field `{unknown}`"))
    }

    /// For display only: clocks never decide a verdict.
    pub fn newest_first(a: &Self, b: &Self) -> Ordering {
        (b.receipt.finished_at, b.id()).cmp(&(a.receipt.finished_at, a.id()))
    }
}

/// The sentence for what `Signed::unknown_format` found. `subject` is "it" or "the receipt".
pub fn needs_newer_version(subject: &str, unknown: &str) -> String {
    format!("{subject} has {unknown}, which {NEEDS_NEWER_VERSION}")
}

fn not_a_receipt(cause: impl ToString) -> Malformed {
    Malformed::NotAReceipt(text::clip(&cause.to_string(), MAX_QUOTED_CHARS))
}

/// A later format may change any field's shape. This is enough to say which tree it is about.
fn outline_of_newer(bytes: &str) -> Option<Receipt> {
    let fields: Value = serde_json::from_str(bytes).ok()?;
    let string = |name: &str| fields[name].as_str().map(str::to_owned);
    let tree = |name: &str| StatedId::deserialize(&fields[name]).unwrap_or_default();
    Some(Receipt {
        r#type: string("type")?,
        format: fields["format"]
            .as_u64()
            .filter(|format| *format > FORMAT)?,
        check: string("check"),
        signer: string("signer").unwrap_or_default(),
        workspace_before: tree("workspace_before"),
        workspace_after: tree("workspace_after"),
        ..Receipt::default()
    })
}
