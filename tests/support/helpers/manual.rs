//! Helpers for the tests of the manual's transcripts.

use crate::support::{Place, SOURCE};
use regex::Regex;

pub fn page(name: &str) -> String {
    std::fs::read_to_string(format!("{SOURCE}/{name}")).unwrap()
}

/// Runs each `who$ command` of the page's console blocks, and looks for the lines under it in what
/// it printed. Ids, times and durations may differ, and `…` stands for anything.
pub fn follow(name: &str, place_of: impl Fn(&str) -> Place) {
    let varying = Regex::new(r"\b[0-9a-f]{7,}\b|[0-9.]+ m?s\b|[0-9-]{10} [0-9:]{5} UTC").unwrap();
    let prompt = Regex::new(r"^([a-z]*)\$ (.*)").unwrap();
    let (text, mut printed, mut commands) = (page(name).replace("\\\n", ""), String::new(), 0);
    for line in text
        .split("```console\n")
        .skip(1)
        .flat_map(|block| block.split("```").next().unwrap().lines())
    {
        if let Some(typed) = prompt.captures(line) {
            printed = place_of(&typed[1])
                .sh(&format!("exec 2>&1\n{}", &typed[2]))
                .ok()
                .stdout;
            commands += 1;
        } else {
            let pattern = regex::escape(&varying.replace_all(line, "…")).replace('…', ".*");
            assert!(
                Regex::new(&format!("(?m)^{pattern}$"))
                    .unwrap()
                    .is_match(&printed),
                "{name} shows\n{line}\nand it printed\n{printed}"
            );
        }
    }
    assert!(commands > 0, "{name} has no transcript");
}
