//! Moments in time, written as RFC 3339 in UTC to the millisecond.

use serde::{Deserialize, Serialize};
use std::fmt;
use time::format_description::well_known::Rfc3339;
use time::macros::format_description;
use time::{Date, OffsetDateTime, PrimitiveDateTime, UtcOffset};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Timestamp(pub OffsetDateTime);

impl Timestamp {
    /// Reads RFC 3339, or a date or time with no zone as UTC.
    pub fn parse(text: &str) -> Option<Self> {
        let moment = OffsetDateTime::parse(text, &Rfc3339)
            .ok()
            .or_else(|| parse_without_zone(text))?;
        moment.checked_to_offset(UtcOffset::UTC).map(Self)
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

fn parse_without_zone(text: &str) -> Option<OffsetDateTime> {
    let with_time = format_description!("[year]-[month]-[day]T[hour]:[minute]:[second]");
    if let Ok(moment) = PrimitiveDateTime::parse(text, with_time) {
        return Some(moment.assume_utc());
    }

    let date = Date::parse(text, format_description!("[year]-[month]-[day]")).ok()?;
    Some(date.midnight().assume_utc())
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
