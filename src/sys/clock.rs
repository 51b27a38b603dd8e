//! The time of day. It dates receipts and decides expiry, and never orders runs.

use crate::model::receipt::Timestamp;

pub fn now() -> Timestamp {
    Timestamp(time::OffsetDateTime::now_utc().truncate_to_millisecond())
}

/// The moment at which this machine's time zone shows `shown`.
pub fn from_local(shown: time::PrimitiveDateTime) -> Option<Timestamp> {
    // SAFETY: all zeros is a valid `tm`.
    let mut fields: libc::tm = unsafe { std::mem::zeroed() };
    fields.tm_year = shown.year() - 1900;
    fields.tm_mon = i32::from(u8::from(shown.month())) - 1;
    fields.tm_mday = shown.day().into();
    fields.tm_hour = shown.hour().into();
    fields.tm_min = shown.minute().into();
    fields.tm_sec = shown.second().into();
    // The library is to find out whether that is summer time.
    fields.tm_isdst = -1;
    // SAFETY: the pointer is valid for the call, and no thread changes the environment.
    let seconds = unsafe { libc::mktime(&mut fields) };
    let moment = time::OffsetDateTime::from_unix_timestamp(seconds as _).ok()?;
    Some(Timestamp(moment))
}
