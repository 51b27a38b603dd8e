//! Moments in time, written as RFC 3339 in UTC to the millisecond.

use serde::{Deserialize, Serialize};
use std::fmt;
use time::format_description::well_known::Rfc3339;
use time::macros::format_description;
use time::{Date, OffsetDateTime, PrimitiveDateTime};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Timestamp(pub OffsetDateTime);

impl Timestamp {
    /// Reads RFC 3339, or a date or time with no zone as UTC.
    pub fn parse(text: &str) -> Option<Self> {
        let zoneless = format_description!("[year]-[month]-[day]T[hour]:[minute]:[second]");
        let date = format_description!("[year]-[month]-[day]");
        OffsetDateTime::parse(text, &Rfc3339)
            .or_else(|_| {
                PrimitiveDateTime::parse(text, zoneless).map(PrimitiveDateTime::assume_utc)
            })
            .or_else(|_| Date::parse(text, date).map(|date| date.midnight().assume_utc()))
            .ok()?
            .checked_to_offset(time::UtcOffset::UTC)
            .map(Self)
    }

    pub fn unix_millis(self) -> i64 {
        (self.0.unix_timestamp_nanos() / 1_000_000) as i64
    }

    /// To the minute, for people.
    pub fn brief(self) -> String {
        format!(
            "{} {:02}:{:02} UTC",
            self.0.date(),
            self.0.hour(),
            self.0.minute()
        )
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (hour, minute, second, milli) = self.0.to_hms_milli();
        write!(
            f,
            "{}T{hour:02}:{minute:02}:{second:02}.{milli:03}Z",
            self.0.date()
        )
    }
}

impl From<Timestamp> for String {
    fn from(moment: Timestamp) -> Self {
        moment.to_string()
    }
}

impl TryFrom<String> for Timestamp {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or_else(|| {
            format!("`{text}` is not a date such as 2026-01-31 or 2026-01-31T12:00:00Z")
        })
    }
}
