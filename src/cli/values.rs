//! Values that the options of several commands take.

use crate::model::receipt::Timestamp;
use crate::sys::clock;

pub fn parse_duration(text: &str) -> Result<std::time::Duration, String> {
    let seconds = text.parse().map(std::time::Duration::from_secs);
    seconds
        .or_else(|_| humantime::parse_duration(text))
        .map_err(|_| "write a duration such as 90s, 10m or 2h".to_owned())
}

/// A date, or a duration before now.
pub fn parse_moment(text: &str) -> Result<Timestamp, String> {
    let ago = || {
        let duration = humantime::parse_duration(text.strip_suffix(" ago").unwrap_or(text)).ok()?;
        clock::now()
            .0
            .checked_sub(duration.try_into().ok()?)
            .map(Timestamp)
    };
    Timestamp::parse(text).or_else(ago).ok_or_else(|| {
        "write a date such as 2026-01-31, or a duration such as 24h or 7d".to_owned()
    })
}
