//! Finds the last message in a transcript that has one JSON entry on each line, for the clients whose
//! stop does not give just that message.

use crate::model::error::OrLog;
use crate::model::receipt::Timestamp;
use crate::sys::reversed_lines::ReversedLines;
use serde_json::Value;
use std::path::Path;
use std::thread;
use std::time::Duration;

/// Copilot writes its transcript in the background, and may not have made the file yet. It gets two seconds to catch up.
const TRIES: usize = 40;
const PAUSE: Duration = Duration::from_millis(50);

/// `stopped` is the time of the stop, which Copilot notes in the transcript before it calls the hook.
pub fn last_message_of_copilot(transcript: &Path, stopped: Option<Timestamp>) -> Option<String> {
    let has_caught_up = || {
        let mut entries = entries_newest_first(transcript)?;
        let newest = entries.find_map(|entry| Timestamp::parse(entry["timestamp"].as_str()?));
        Some(newest >= stopped)
    };
    for _ in 0..TRIES {
        if has_caught_up() == Some(true) {
            break;
        }
        thread::sleep(PAUSE);
    }
    final_message(entries_newest_first(transcript)?)
}

/// Nothing if the transcript lags: a message from before the last prompt, tool call or stop is not the
/// one that ends this turn.
fn final_message(entries: impl Iterator<Item = Value>) -> Option<String> {
    for entry in entries {
        let data = &entry["data"];
        let calls_tools = data["toolRequests"]
            .as_array()
            .is_some_and(|calls| !calls.is_empty());
        match entry["type"].as_str() {
            _ if !entry["agentId"].is_null() || !data["parentToolCallId"].is_null() => {}
            Some("assistant.message") if calls_tools => return None,
            Some("assistant.message") => return data["content"].as_str().map(str::to_owned),
            Some("user.message" | "assistant.turn_start" | "tool.execution_complete") => {
                return None;
            }
            Some("hook.end") if data["hookType"] == "agentStop" => return None,
            _ => {}
        }
    }
    None
}

/// `whole_turn` is all that Gemini said since the person's prompt, even before a bounce.
pub fn last_message_of_gemini(transcript: &Path, whole_turn: &str) -> Option<String> {
    let entry = entries_newest_first(transcript)?.find(|entry| entry["type"] == "gemini")?;
    let message = entry["content"].as_str()?;
    whole_turn
        .trim_end()
        .ends_with(message.trim_end())
        .then(|| message.to_owned())
}

fn entries_newest_first(transcript: &Path) -> Option<impl Iterator<Item = Value> + use<>> {
    // Opening a pipe would wait for ever.
    if !transcript.is_file() {
        return None;
    }
    let lines = ReversedLines::open(transcript).or_log("open the transcript")?;
    Some(lines.map(|line| serde_json::from_slice(&line).unwrap_or_default()))
}
