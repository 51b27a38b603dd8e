//! Helpers for the tests of replays.

use crate::support::Place;
use serde_json::Value;

#[track_caller]
pub fn replay(place: &Place, words: &str, outcome: &str, verdict: &str, codes: &[&str]) -> Value {
    let replay = place.verdict(&format!("verify {words}"), verdict, codes)["checks"][0]["replays"]
        [0]
    .clone();
    assert_eq!(replay["outcome"], outcome, "{replay}");
    replay
}
