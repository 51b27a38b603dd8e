//! A receipt with its signature, as one line of the store.

use super::{Digest, Expectation, FORMAT, Kind, Receipt, TYPE};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::StatedId;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Longer store lines are neither written nor read.
pub const MAX_LINE_BYTES: usize = 256 << 10;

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
        serde_json::from_str(&self.line.receipt).unwrap_or_default()
    }

    /// What in this receipt is beyond this version, if anything.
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
    pub fn newest_first(a: &Self, b: &Self) -> std::cmp::Ordering {
        (b.receipt.finished_at, b.id()).cmp(&(a.receipt.finished_at, a.id()))
    }
}

fn not_a_receipt(cause: impl ToString) -> Malformed {
    Malformed::NotAReceipt(crate::model::text::clip(&cause.to_string(), 120))
}

/// A later format may change any field's shape. This is enough to say which tree it is about.
fn outline_of_newer(bytes: &str) -> Option<Receipt> {
    let fields: Value = serde_json::from_str(bytes).ok()?;
    let text = |name: &str| fields[name].as_str().map(str::to_owned);
    let tree = |name: &str| StatedId::deserialize(&fields[name]).unwrap_or_default();
    Some(Receipt {
        r#type: text("type")?,
        format: fields["format"]
            .as_u64()
            .filter(|format| *format > FORMAT)?,
        check: text("check"),
        signer: text("signer").unwrap_or_default(),
        workspace_before: tree("workspace_before"),
        workspace_after: tree("workspace_after"),
        ..Receipt::default()
    })
}

/// The field names that serde derived for `Receipt`, so that no second list can fall behind.
fn known_fields() -> &'static [&'static str] {
    use serde::de::{Deserializer, Error as _, Visitor, value::Error};
    struct Names<'a>(&'a mut &'static [&'static str]);
    impl<'de> Deserializer<'de> for Names<'_> {
        type Error = Error;

        fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Error> {
            Err(Error::custom("only the names are wanted"))
        }

        fn deserialize_struct<V: Visitor<'de>>(
            self,
            _: &str,
            fields: &'static [&'static str],
            visitor: V,
        ) -> Result<V::Value, Error> {
            *self.0 = fields;
            self.deserialize_any(visitor)
        }

        serde::forward_to_deserialize_any! {
            bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
            unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
        }
    }
    let mut fields: &[&str] = &[];
    let _ = Receipt::deserialize(Names(&mut fields));
    fields
}
