//! Finds what `verify --against` has signed about a tree.

use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Body, ChangeReport, Digest, Signed};
use crate::model::verdict::{Judgement, judge_change};
use crate::storage::receipts::Store;
use crate::trust::Trust;
use serde::Serialize;

/// A report on a change, with the verdict on it.
#[derive(Clone, Debug, Serialize)]
pub struct JudgedChange {
    #[serde(flatten)]
    pub judgement: Judgement,
    /// Null if there was nothing to sign.
    pub receipt: Option<Digest>,
    #[serde(flatten)]
    pub report: ChangeReport,
}

impl JudgedChange {
    pub fn of(report: ChangeReport, receipt: Option<Digest>) -> Self {
        Self {
            judgement: judge_change(&report),
            receipt,
            report,
        }
    }

    /// Nothing for a receipt of another kind.
    pub fn in_receipt(signed: &Signed) -> Option<Self> {
        match signed.receipt.body() {
            Body::Change(report) if signed.unknown_format().is_none() => {
                Some(Self::of(report.clone(), Some(signed.id())))
            }
            _ => None,
        }
    }

    /// The newest on `tree` that a trusted key has signed. One against `base` comes before others,
    /// and then one that left out no check.
    pub fn find(
        store: &Store,
        trust: &Trust,
        tree: ObjectId,
        base: Option<ObjectId>,
    ) -> Result<Option<Self>> {
        let covering = store.covering(tree)?;
        let trusted = covering.iter().filter_map(|signed| {
            Self::in_receipt(signed).filter(|_| trust.standing(signed).trusted())
        });
        Ok(trusted.min_by_key(|it| (it.report.base != base, !it.report.left_out.is_empty())))
    }
}
