//! Replaces what differs from one play or one machine to the next. Everything else stays as it is,
//! including the ids of trees and commits, the key, and the digests of logs and test outcomes.

use crate::support::World;
use regex::{Captures, Regex};
use serde_json::Value;
use std::sync::LazyLock;

/// Patterns and their replacements, in the order in which they are applied. `HOST` stands for this
/// machine's name. `\\?"` also matches a quote in JSON that is itself held in a JSON string.
const VARYING: &[(&str, &str)] = &[
    (r"\d{4}-\d\d-\d\dT\d\d[:-]\d\d[:-]\d\d\.\d{3}Z", "<time>"),
    (r"\d{4}-\d\d-\d\d \d\d:\d\d UTC", "<minute> UTC"),
    (r"\b\d\d:\d\d:\d\d\b", "<clock>"),
    (r"\b(\d+ min )?\d+(\.\d)? m?s\b", "<duration>"),
    (r#"("(?:duration|saved)_ms\\?":)\d+"#, "$1<duration>"),
    (r#"( time=\\?")\d+\.\d{3}"#, "$1<duration>"),
    (r#"("(machine|os|arch|nonce)\\?":\\?")\w+"#, "$1<$2>"),
    // The two lines of base64 in a minisign signature. Its comments stay.
    (r"\\n[A-Za-z0-9+/]{86,}={1,2}", r"\n<signature>"),
    // A host's name can be any word, so it is replaced only where one is expected.
    (r"[\w.-]+@HOST\b", "<user>@<host>"),
    (r"(?m)^(host +)HOST \(\w+ \w+\)", "$1<host> (<os> <arch>)"),
    (
        r#"("host\\?":\\?"|(?:failed|diverged|replayed) on |listed as |` from `|\nname = ")HOST"#,
        "$1<host>",
    ),
    (r"(?m)^(receipt\.path ).+", "$1<program>"),
    (r"(✓  git +).+", "$1<git version>"),
    (r#""[^"]+"(,"name":"git")"#, r#""<git version>"$1"#),
];

static PATTERNS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let host = regex::escape(&rustix::system::uname().nodename().to_string_lossy());
    let compile = |pattern: &str| Regex::new(&pattern.replace("HOST", &host)).unwrap();
    VARYING
        .iter()
        .map(|(pattern, replacement)| (compile(pattern), *replacement))
        .collect()
});

static HEX: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[0-9a-f]{7,64}\b").unwrap());

pub struct Normaliser {
    temp_folder: String,
    /// The digests that cover a time, each with the name that stands for it.
    digests: Vec<(String, String)>,
}

impl Normaliser {
    /// Receipts and ledger entries are numbered in the order of `ledger`, so distinct ids stay
    /// distinct.
    pub fn new(world: &World, ledger: &str) -> Self {
        let temp_folder = world
            .path("")
            .to_str()
            .unwrap()
            .trim_end_matches('/')
            .to_owned();
        let mut normaliser = Self {
            temp_folder,
            digests: Vec::new(),
        };
        for line in ledger.lines() {
            let line: Value = serde_json::from_str(line).unwrap();
            normaliser.name_digest("entry", &line["digest"]);
            if line["entry"]["event"] == "finish" {
                normaliser.name_digest("receipt", &line["entry"]["id"]);
                // A session's evidence has the time of each action.
                let receipt: Value =
                    serde_json::from_str(line["entry"]["receipt"].as_str().unwrap()).unwrap();
                if receipt["kind"] == "session" {
                    normaliser.name_digest("evidence", &receipt["evidence"]);
                }
            }
        }
        normaliser
    }

    fn name_digest(&mut self, kind: &str, digest: &Value) {
        let number = self
            .digests
            .iter()
            .filter(|(_, name)| name.starts_with(kind))
            .count()
            + 1;
        let hex = digest.as_str().unwrap().trim_start_matches("sha256:");
        self.digests
            .push((hex.to_owned(), format!("{kind}-{number}")));
    }

    pub fn apply(&self, text: &str) -> String {
        let text = text.replace(&self.temp_folder, "<temp>");
        let mut text = HEX
            .replace_all(&text, |found: &Captures| self.digest_name(&found[0]))
            .into_owned();
        for (pattern, replacement) in PATTERNS.iter() {
            text = pattern.replace_all(&text, *replacement).into_owned();
        }
        text
    }

    /// `<receipt-2>` for a whole digest, and `<receipt-2:12>` for its first 12 digits.
    fn digest_name(&self, hex: &str) -> String {
        match self
            .digests
            .iter()
            .find(|(digest, _)| digest.starts_with(hex))
        {
            Some((digest, name)) if digest == hex => format!("<{name}>"),
            Some((_, name)) => format!("<{name}:{}>", hex.len()),
            None => hex.to_owned(),
        }
    }
}
