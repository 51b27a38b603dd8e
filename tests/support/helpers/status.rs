//! Helpers for the tests of `status`.

use crate::support::Place;
use serde_json::Value;

pub fn status(place: &Place, words: &str) -> Value {
    place.receipt(&format!("status --json {words}")).ok().json()
}

pub fn reached(place: &Place, words: &str) -> String {
    let status = status(place, words);
    let proven = status["rungs"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|rung| rung["verdict"] == "PROVEN");
    proven
        .map(|rung| rung["name"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

/// One rung's verdict and reason codes.
pub fn rung(place: &Place, words: &str, name: &str) -> String {
    let status = status(place, words);
    let rung = status["rungs"]
        .as_array()
        .unwrap()
        .iter()
        .find(|rung| rung["name"] == name)
        .unwrap();
    let codes = rung["reasons"]
        .as_array()
        .unwrap()
        .iter()
        .map(|reason| &reason["code"]);
    [&rung["verdict"]]
        .into_iter()
        .chain(codes)
        .map(|word| word.as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}
