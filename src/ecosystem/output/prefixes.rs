//! The prefixes that wrappers put before the lines of what they run, such as `api:test: `, `[1] `
//! or the time.

use crate::model::error::OrLog;
use foldhash::HashMap;
use regex::Regex;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

const MAX_PREFIX_BYTES: usize = 200;

/// Stands for the time in a prefix, since that differs from line to line.
const ANY_TIME: &str = "\0";

/// A time of day, perhaps with its date, or the seconds that have passed.
static TIME: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let date = r"(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )?";
    let clock = r"\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?Z?";
    let seconds = r" *\d+\.\d{2,}s?";
    // Seconds stand alone, unlike the version in `py3.11`.
    Regex::new(&format!(
        r"(?-u)(?:^|[\[( ])({date}{clock}|{seconds})(?:[\]) \t+|-]|: )"
    ))
    .or_log("compile the pattern for times")
});

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Prefix(String);

impl Prefix {
    /// `text` stood before a line of some runner. Nothing if no wrapper would have put it there.
    pub fn from_text(text: &str) -> Option<Self> {
        let ends_apart = text.ends_with([' ', '\t', ':', '|', '│', ']', ')', '>']);
        // TAP quotes a test's output after `#`, and `sh -x` shows each `echo` after `+`.
        let is_quotation = text.contains("# ") || text.starts_with('+') || text.contains(" + ");
        if !ends_apart || is_quotation || text.len() > MAX_PREFIX_BYTES {
            return None;
        }
        Some(Self(match time_in(text) {
            Some(time) => with_any_time(text, &time),
            None => text.to_owned(),
        }))
    }

    /// Whether every line that has `other` has this shorter prefix too.
    pub fn encloses(&self, other: &Self) -> bool {
        self != other && other.0.starts_with(&self.0)
    }

    /// What the prefix says about who printed the line: `api:test` for `[api:test] `.
    pub fn label(&self) -> String {
        let is_separator = |c: char| c.is_whitespace() || "\0[]()|│".contains(c);
        let words = self.0.split(is_separator);
        let words = words.map(|word| word.trim_matches([':', '>']));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        words.join(" ")
    }
}

/// Prefixes, each with a number, arranged so that a line's own are found quickly among many.
#[derive(Default)]
pub(super) struct KnownPrefixes {
    numbers: HashMap<String, usize>,
    lengths: BTreeSet<usize>,
    has_timed: bool,
}

impl KnownPrefixes {
    pub fn insert(&mut self, prefix: &Prefix, number: usize) {
        self.has_timed |= prefix.0.contains(ANY_TIME);
        self.lengths.insert(prefix.0.len());
        self.numbers.insert(prefix.0.clone(), number);
    }

    pub fn contains(&self, prefix: &Prefix) -> bool {
        self.numbers.contains_key(&prefix.0)
    }

    /// Calls `each` with the number of every prefix that `line` has, and with the rest of the line.
    pub fn strip<'l>(&self, line: &'l str, mut each: impl FnMut(usize, &'l str)) {
        if self.numbers.is_empty() {
            return;
        }
        for (number, length) in self.starting(line) {
            each(number, &line[length..]);
        }

        if !self.has_timed {
            return;
        }
        let head = head_of(line);
        let Some(time) = time_in(head) else { return };
        for (number, length) in self.starting(&with_any_time(head, &time)) {
            if length > time.start {
                each(number, &line[length - ANY_TIME.len() + time.len()..]);
            }
        }
    }

    /// The number and the length of each prefix that `text` starts with.
    fn starting(&self, text: &str) -> impl Iterator<Item = (usize, usize)> {
        self.lengths
            .range(..=text.len())
            .filter_map(|&length| Some((*self.numbers.get(text.get(..length)?)?, length)))
    }
}

/// As much of `line` as a prefix can take up.
pub(super) fn head_of(line: &str) -> &str {
    &line[..line.floor_char_boundary(MAX_PREFIX_BYTES)]
}

fn time_in(text: &str) -> Option<Range<usize>> {
    Some(TIME.as_ref()?.captures(text)?.get(1)?.range())
}

fn with_any_time(text: &str, time: &Range<usize>) -> String {
    [&text[..time.start], ANY_TIME, &text[time.end..]].concat()
}
