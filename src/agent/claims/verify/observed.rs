//! What checking one claim showed.

use crate::model::receipt::{Digest, Signed};
use crate::model::verdict::{Advice, Attribution, Code, Judgement};
use serde::Serialize;

#[derive(Clone, Serialize)]
pub struct CheckRun {
    pub id: Digest,
    #[serde(rename = "receipt", serialize_with = "as_fields")]
    pub signed: Signed,
    pub reused: bool,
    /// The end of the log, if it failed.
    pub log: Vec<String>,
    /// Present if it is someone else's run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<Attribution>,
}

fn as_fields<S: serde::Serializer>(signed: &Signed, serializer: S) -> Result<S::Ok, S::Error> {
    signed.fields().serialize(serializer)
}

/// What checking one claim showed.
#[derive(Default)]
pub(super) struct Observed {
    pub judgement: Judgement,
    pub seen: Option<String>,
    pub runs: Vec<CheckRun>,
    pub cure: Option<Advice>,
}

impl Observed {
    pub fn holds(seen: impl Into<String>) -> Self {
        Self {
            seen: Some(seen.into()),
            ..Self::default()
        }
    }

    pub fn because(code: Code, detail: impl Into<String>) -> Self {
        Self {
            judgement: code.because(detail).into(),
            ..Self::default()
        }
    }

    pub fn unchecked(detail: impl Into<String>) -> Self {
        Self::because(Code::NotCheckable, detail)
    }
}
