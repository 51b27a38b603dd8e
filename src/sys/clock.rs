//! The time of day. It dates receipts and decides expiry, and never orders runs.

use crate::model::receipt::Timestamp;

pub fn now() -> Timestamp {
    Timestamp(time::OffsetDateTime::now_utc().truncate_to_millisecond())
}
