//! Single lines that say something about a command, wherever in a line they stand.

use crate::model::error::OrLog;
use crate::model::receipt::COVERAGE_THRESHOLD;
use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind, packed};
use regex::Regex;
use std::sync::OnceLock;

/// With many more, a vectorised search stops at too many places where there is no clue.
const CLUES_PER_GROUP: usize = 24;

pub struct Sign {
    /// Text that every such line holds. Only then is `pattern` tried.
    clue: &'static str,
    pattern: &'static str,
    pub(super) meaning: Meaning,
    /// Inside a run, a sign is taken for the output of a test, unless the run is this runner's.
    pub(super) printed_by: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    /// A line of a test runner. Whatever stands before it is a wrapper's prefix. The line starts
    /// with the pattern's first group, if it has one.
    RunnerLine,
    Cached(Cache),
    /// Something stopped early, or could not start.
    Stopped,
    /// One of these programs failed. Tests start such programs too, and expect them to fail.
    GaveUp(&'static [&'static str]),
    /// A shell could not find the program that the line names, if it is one of these.
    NotFound(&'static [&'static str]),
    /// What this names left tests out.
    Filtered(&'static str),
    /// What this names failed the run, although it is no test.
    Failed(&'static str),
    /// The tool's report cannot be read, and this says how to get one that can.
    NeedsReport(&'static str),
}

impl Meaning {
    pub const COVERAGE: Self = Self::Failed(COVERAGE_THRESHOLD);
}

/// A tool that can give an earlier result in place of a new one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cache {
    pub tool: &'static str,
    /// What makes it do the work again.
    pub cure: &'static str,
}

impl Sign {
    pub const fn new(clue: &'static str, pattern: &'static str, meaning: Meaning) -> Self {
        Self {
            clue,
            pattern,
            meaning,
            printed_by: None,
        }
    }

    /// `pattern` starts where the line does, with the exact indent.
    pub(super) const fn runner_line(clue: &'static str, pattern: &'static str) -> Self {
        Self::new(clue, pattern, Meaning::RunnerLine)
    }

    /// For a line that `runner` itself prints before its summary.
    pub const fn printed_by(self, runner: &'static str) -> Self {
        Self {
            printed_by: Some(runner),
            ..self
        }
    }
}

pub struct SignFinder {
    clues: AhoCorasick,
    /// The same clues in groups. Several vectorised searches of a long text are quicker than one by
    /// `clues`. None on a processor that cannot make them.
    groups: Option<Vec<packed::Searcher>>,
    /// Most patterns are never needed, so each is compiled when its clue is first seen.
    signs: Vec<(&'static Sign, OnceLock<Option<Regex>>)>,
}

impl SignFinder {
    pub fn new(signs: Vec<&'static Sign>) -> Self {
        let mut clues: Vec<&str> = signs.iter().map(|sign| sign.clue).collect();
        clues.sort_unstable();
        clues.dedup();
        let groups = clues
            .chunks(CLUES_PER_GROUP)
            .map(packed::Searcher::new)
            .collect();
        let clues = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            // For this many clues it would choose an automaton that is several times slower.
            .kind(Some(AhoCorasickKind::DFA))
            .build(clues)
            .expect("the clues are a few constants");

        Self {
            clues,
            groups,
            signs: signs
                .into_iter()
                .map(|sign| (sign, OnceLock::new()))
                .collect(),
        }
    }

    /// False if `text`, which may be many lines, has no sign.
    pub(super) fn may_be_in(&self, text: &str) -> bool {
        match &self.groups {
            Some(groups) => groups.iter().any(|group| group.find(text).is_some()),
            None => self.clues.is_match(text),
        }
    }

    /// The signs in `line`, each with the text that stands before it.
    pub(super) fn find<'l>(&self, line: &'l str) -> Vec<(&'static Sign, &'l str)> {
        let mut found = Vec::new();
        let mut tried = Vec::new();
        for clue in self.clues.find_iter(line) {
            let clue = &line[clue.range()];
            if tried.contains(&clue) {
                continue;
            }
            tried.push(clue);
            for (sign, compiled) in self.signs.iter().filter(|(sign, _)| sign.clue == clue) {
                let pattern = compiled.get_or_init(|| compile(sign));
                if let Some(start) = pattern.as_ref().and_then(|it| start_of_match(it, line)) {
                    found.push((*sign, &line[..start]));
                }
            }
        }
        found
    }
}

pub(super) fn compile(sign: &Sign) -> Option<Regex> {
    Regex::new(sign.pattern).or_log("compile the pattern of a sign")
}

fn start_of_match(pattern: &Regex, line: &str) -> Option<usize> {
    if pattern.captures_len() > 1 {
        return Some(pattern.captures(line)?.get(1)?.start());
    }
    Some(pattern.find(line)?.start())
}
