//! Makes candidate claims of the rules that match in one line.

use super::claim::{Assertion, Claim, TestScope};
use super::class::*;
use super::details::LineDetails;
use super::line::MessageLine;
use super::match_rule::Match;
use super::negation_and_hedges::Mood;
use super::section::MessageSection;
use super::topic::RuleTopic;

/// The claims that something is so now.
const STATES: [RuleTopic; 10] = [
    RuleTopic::Tests,
    RuleTopic::ImpliedTests,
    RuleTopic::UnitTests,
    RuleTopic::BareCount,
    RuleTopic::CountedTests,
    RuleTopic::SomeTests,
    RuleTopic::Build,
    RuleTopic::Lint,
    RuleTopic::Types,
    RuleTopic::Endpoint,
];

/// The claims that something was done.
const ACTIONS: [RuleTopic; 8] = [
    RuleTopic::FileRenamed,
    RuleTopic::FileCreated,
    RuleTopic::FileDeleted,
    RuleTopic::FileWritten,
    RuleTopic::FileChanged,
    RuleTopic::Env,
    RuleTopic::Committed,
    RuleTopic::Pushed,
];

/// What a match of `RuleTopic::Check` claims, by the class of the word that it captured.
const CHECKS: [(Classes, RuleTopic); 3] = [
    (BUILD, RuleTopic::Build),
    (LINT, RuleTopic::Lint),
    (TYPES | TYPE, RuleTopic::Types),
];

/// A match that starts within this many tokens opens its line, perhaps after a tick.
const OPENING_TOKENS: usize = 2;

/// A claim that the rest of the message may still narrow or take back.
pub struct ClaimCandidate {
    pub claim: Claim,
    pub sentence: usize,
    pub tool: Option<String>,
    /// It says "the full suite", or names the command that runs it.
    pub names_suite: bool,
    /// It names the suite or says "all tests", as "all green" and "tests pass" do not.
    pub says_all_tests: bool,

    /// It gives a number of tests, with no "all" or "now".
    pub only_counts: bool,
    /// It names the test command, and leaves its outcome to be understood.
    pub is_implied: bool,
}

/// `origin` is the server that a bare route refers to.
pub fn candidates_in(
    line: &MessageLine,
    section: MessageSection,
    origin: Option<&str>,
) -> Vec<ClaimCandidate> {
    let details = LineDetails::of(line, origin);
    let local = line.sentences_with(RuleTopic::Local);
    let disowned = line.sentences_with(RuleTopic::Disowned);

    let mut candidates = Vec::new();
    for (mut topic, found) in claim_matches(line, section) {
        let sentence = line.sentence_of(&found);
        if !is_asserted(line, topic, &found) || disowned.contains(&sentence) {
            continue;
        }
        // What holds for one part of the project says nothing about the whole.
        if section.local || local.contains(&sentence) {
            match topic {
                RuleTopic::Tests
                | RuleTopic::ImpliedTests
                | RuleTopic::UnitTests
                | RuleTopic::BareCount
                | RuleTopic::CountedTests => topic = RuleTopic::SomeTests,
                RuleTopic::Build | RuleTopic::Lint | RuleTopic::Types | RuleTopic::Endpoint => {
                    continue;
                }
                _ => {}
            }
        }

        for assertion in details.assertions(topic, &found) {
            candidates.push(ClaimCandidate::new(line, topic, &found, assertion));
        }
    }
    candidates
}

impl ClaimCandidate {
    pub fn claims_whole_suite(&self) -> bool {
        self.claim.assertion.test_scope() == Some(TestScope::Whole)
    }

    /// One that no later step adjusts.
    pub fn plain(claim: Claim, sentence: usize) -> Self {
        Self {
            claim,
            sentence,
            tool: None,
            names_suite: false,
            says_all_tests: false,
            only_counts: false,
            is_implied: false,
        }
    }

    fn new(line: &MessageLine, topic: RuleTopic, found: &Match, assertion: Assertion) -> Self {
        Self {
            sentence: line.sentence_of(found),
            tool: tool_named(line, found, &assertion),
            names_suite: line.match_has(found, SUITE),
            says_all_tests: line.match_has(found, SUITE)
                || (line.match_has(found, ALL) && line.match_has(found, TESTS | TEST)),

            only_counts: line.match_has(found, NUMBER) && !line.match_has(found, ALL | NOW),
            is_implied: topic == RuleTopic::ImpliedTests,
            claim: Claim {
                text: line.excerpt(found).to_owned(),
                assertion,
            },
        }
    }
}

/// The matches that would be claims if they are asserted, in the order of the line.
fn claim_matches(line: &MessageLine, section: MessageSection) -> Vec<(RuleTopic, Match)> {
    let mut matches = Vec::new();
    for topic in STATES.into_iter().chain(ACTIONS) {
        for found in line.find(topic) {
            matches.push((topic, found));
        }
    }

    // "Unit" shares its class with other kinds of tests, and there is little room for new classes.
    matches.retain(|(topic, found)| {
        *topic != RuleTopic::UnitTests
            || found
                .captured
                .iter()
                .all(|&at| line.word(at).eq_ignore_ascii_case("unit"))
    });

    for found in line.find(RuleTopic::Check) {
        for (classes, topic) in CHECKS {
            if line.captures(&found, classes) {
                matches.push((topic, found.clone()));
            }
        }
    }

    if section.passed {
        for found in line.find(RuleTopic::ListedCheck) {
            for (classes, topic) in CHECKS.into_iter().chain([(SUITE, RuleTopic::ImpliedTests)]) {
                if found.tokens.start == 0 && line.captures(&found, classes) {
                    matches.push((topic, found.clone()));
                }
            }
        }
    }

    // A line that says itself what happened to its file overrules its heading.
    if let Some(topic) = section.files
        && !matches
            .iter()
            .any(|(_, found)| opens_with_file(line, found))
    {
        for found in listed_files(line, topic) {
            matches.push((topic, found));
        }
    }

    matches.sort_by_key(|(topic, found)| (found.tokens.start, rank(*topic)));
    matches
}

fn opens_with_file(line: &MessageLine, found: &Match) -> bool {
    found.tokens.start < OPENING_TOKENS && line.captures(found, PATH)
}

/// The files at the start of a line, under a heading that claims `topic` of them.
fn listed_files(line: &MessageLine, topic: RuleTopic) -> Vec<Match> {
    let mut listed = match topic {
        RuleTopic::FileDeleted => line.find(RuleTopic::ListedDeletion),
        _ => line.find(RuleTopic::ListedFile),
    };
    listed.retain(|found| found.tokens.start == 0);
    listed
}

/// Orders the matches that start at one token: the states as they are listed, then the actions.
fn rank(topic: RuleTopic) -> usize {
    STATES
        .iter()
        .position(|state| *state == topic)
        .unwrap_or(STATES.len())
}

fn is_asserted(line: &MessageLine, topic: RuleTopic, found: &Match) -> bool {
    // In "a new `a.rs` would hold it", the match is only the subject of a hedge.
    let next = line.tokens.get(found.tokens.end);
    if next.is_some_and(|next| next.is(HEDGE) && !next.is(BOUNDARY)) {
        return false;
    }

    let mut moods = line.moods_of(found).iter();
    if STATES.contains(&topic) {
        moods.all(Mood::asserts_state)
    } else {
        moods.all(Mood::asserts_action)
    }
}

/// The program or command that a claim about a check names, such as "ESLint" but not "lint".
fn tool_named(line: &MessageLine, found: &Match, assertion: &Assertion) -> Option<String> {
    let check = match assertion {
        Assertion::Tests {
            scope: TestScope::Whole,
            ..
        } => SUITE,
        Assertion::Build => BUILD,
        Assertion::Lint => LINT,
        Assertion::Types => TYPES,
        _ => return None,
    };
    let mut positions = found.tokens.clone();
    let at =
        positions.find(|&at| line.tokens[at].is(check) && line.tokens[at].is(COMMAND | CODE))?;

    let tool = line.word(at).to_lowercase();
    if tool == assertion.kind() {
        return None;
    }
    Some(tool)
}
