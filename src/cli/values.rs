//! Values that the options of several commands take.

use crate::model::receipt::Timestamp;
use crate::sys::clock;
use std::time::Duration;

/// A duration with units, or a bare number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    if let Ok(seconds) = text.parse() {
        return Ok(Duration::from_secs(seconds));
    }
    humantime::parse_duration(text)
        .map_err(|_| "write a duration such as 90s, 10m or 2h".to_owned())
}

/// A date, or a duration before now.
pub fn parse_moment(text: &str) -> Result<Timestamp, String> {
    Timestamp::parse(text)
        .or_else(|| parse_time_ago(text))
        .ok_or_else(|| {
            "write a date such as 2026-01-31, or a duration such as 24h or 7d".to_owned()
        })
}

fn parse_time_ago(text: &str) -> Option<Timestamp> {
    let text = text.strip_suffix(" ago").unwrap_or(text);
    let duration = humantime::parse_duration(text).ok()?;
    let moment = clock::now().0.checked_sub(duration.try_into().ok()?)?;
    Some(Timestamp(moment))
}
