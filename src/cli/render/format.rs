//! Single values as the reports write them.

use crate::model::verdict::Attribution;

/// `340 ms`, `14 s`, `3 min 20 s`.
pub fn duration(millis: u64) -> String {
    let seconds = millis / 1000;
    match seconds {
        0 => format!("{millis} ms"),
        1..10 => format!("{:.1} s", millis as f64 / 1000.0),
        10..120 => format!("{seconds} s"),
        _ => format!("{} min {} s", seconds / 60, seconds % 60),
    }
}

pub fn size(bytes: u64) -> String {
    indicatif::BinaryBytes(bytes).to_string()
}

/// Spaces for the tabs in a line of a log, which would otherwise be shown as `\t`.
pub fn expand_tabs(line: &str) -> String {
    line.replace('\t', "    ")
}

/// What follows a receipt's id if it is someone else's.
pub fn whose(by: Option<&Attribution>) -> String {
    by.map(|by| format!(" · {by}")).unwrap_or_default()
}
