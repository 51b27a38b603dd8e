//! Helpers for the tests of the manual's transcripts.

use crate::support::{Place, SOURCE};
use regex::Regex;
use std::collections::HashMap;

pub fn page(name: &str) -> String {
    std::fs::read_to_string(format!("{SOURCE}/{name}")).unwrap()
}

/// The text of each of the page's code blocks in this language.
pub fn blocks(name: &str, language: &str) -> Vec<String> {
    let text = page(name).replace("\\\n", "");
    let opening = format!("```{language}\n");
    let blocks = text.split(&opening).skip(1);
    blocks
        .map(|block| block.split("```").next().unwrap().to_owned())
        .collect()
}

/// Runs each `who$ command` of the page's console blocks, and looks for the lines under it in what
/// it printed. Ids, times and durations may differ, and `…` stands for anything. A `cd` lasts. A
/// command must succeed, unless the lines under it show that it does not.
pub fn follow(name: &str, place_of: impl Fn(&str) -> Place) {
    let varying = Regex::new(r"\b[0-9a-f]{7,}\b|[0-9.]+ m?s\b|[0-9-]{10} [0-9:]{5} UTC").unwrap();
    let prompt = Regex::new(r"(?m)^([a-z]*)\$ (.*)").unwrap();
    let failure = Regex::new(r"(?m)^(?:UNPROVEN|PARTIAL|refused)\b").unwrap();
    let transcript = blocks(name, "console").concat();
    assert!(prompt.is_match(&transcript), "{name} has no transcript");

    let mut folders: HashMap<String, String> = HashMap::new();
    let outputs = prompt.split(&transcript).skip(1);
    for (typed, shown) in prompt.captures_iter(&transcript).zip(outputs) {
        let place = place_of(&typed[1]);
        let place = place.in_dir(folders.get(&typed[1]).map_or(".", String::as_str));
        let ran = place.sh(&format!(
            "exec 3>&2 2>&1\n{}\nstatus=$?; pwd >&3; exit $status",
            &typed[2]
        ));
        let ran = if failure.is_match(shown) {
            ran
        } else {
            ran.ok()
        };
        folders.insert(typed[1].to_owned(), ran.stderr.trim_end().to_owned());

        for line in shown.lines().skip(1) {
            let pattern = regex::escape(&varying.replace_all(line, "…")).replace('…', ".*");
            let pattern = Regex::new(&format!("(?m)^{pattern}$")).unwrap();
            assert!(
                pattern.is_match(&ran.stdout),
                "{name} shows\n{line}\nand got {ran}"
            );
        }
    }
}
