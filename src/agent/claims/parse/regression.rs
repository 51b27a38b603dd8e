//! Finds the claim, in English, that a test was added which would have caught the bug.

use super::claim::{Assertion, Claim};
use super::line::MessageLine;
use super::match_rule::Match;
use super::section::MessageSection;
use regex::Regex;
use std::sync::LazyLock;

const FAILS: &str = r"(?:fails?|failed|(?:is|was|are|were|goes|went) red)";

static ADDED: LazyLock<Regex> = LazyLock::new(|| {
    let verb = r"\b(?:added(?: \S+ as)?|wrote|written|included|includes|covered (?:it )?(?:by|with)|with|plus)(?: (?:a|an|one|two|three|four|\d+|new|focused|small|unit|the|some))*";
    let test = r"regression (?:tests?|specs?|cases?|coverage)|(?:failing )?tests? (?:that |which |to )?reproduc\w+";
    regex(&format!(
        r"{verb} (?:{test})\b|\bregression tests? (?:(?:was|were|is|are) )?added\b|\bnew regression tests?\b"
    ))
});
static FAILS_WITHOUT: LazyLock<Regex> = LazyLock::new(|| {
    let fails = format!(r"\b{FAILS}");
    let change = r"(?:the|my|this|that) (?:fix|change|patch)(?:e?s)?";
    let old_code = format!(
        r"(?:without|before) {change}|(?:on|against|with) (?:the (?:old|previous|unfixed|unpatched|original) (?:code|version|implementation)|main|master)\b|(?:with|when) {change} (?:is )?(?:reverted|stashed|removed)"
    );
    regex(&format!(
        r"{fails}(?: \w+){{0,2}}? (?:{old_code})|\b(?:{old_code}),? (?:it|they|the (?:new |regression )?tests?) {fails}\b"
    ))
});
/// What fails must be the new test, and not one that was there before.
static NEW_TEST_FAILS: LazyLock<Regex> = LazyLock::new(|| {
    let test = r"\b(?:new|regression|added(?: \w+){0,3}) (?:tests?|specs?|cases?)";
    let between = r"`[^`]*`|\w+_\w+|in \S+|that|which|\w+ly";
    regex(&format!(
        r"{test}(?:[ ,:()]+(?:{between}))*[ ,:()]+{FAILS}\b"
    ))
});
static PRONOUN_FAILS: LazyLock<Regex> =
    LazyLock::new(|| regex(&format!(r"\b(?:it|they|both)(?: \w+)? {FAILS}\b")));
/// The failure is older than the work.
static NOT_OF_THIS_WORK: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"\b(?:too|also fails?|as well|already|still fails?|pre-?existing|unrelated|flaky|either way)\b",
    )
});
/// It fails only somewhere or sometimes, and so may pass here.
static QUALIFIED: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"\b(?:only|sometimes|often|usually|occasionally|intermittently|race|runs? in|of the time|windows|mac ?os|linux|wsl|in ci|on ci|from v?\d|(?:on|under|with) \w+ v?\d)",
    )
});
/// The old code of an earlier fix is not among the states that the gate tries.
static EARLIER_FIX: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"\b(?:earlier|previous|existing|merged|recent|\w+['’]s) fix\b|\balready (?:been )?fixed\b|\bfix(?:ed)? (?:in|from|by) (?:#\d|PR\b|commit\b|`?[0-9a-f]{7})",
    )
});

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?i){pattern}")).expect("the pattern is a constant")
}

/// A message makes this claim at most once.
pub fn regression_claim(lines: &[(MessageLine, MessageSection)]) -> Option<Claim> {
    let mut added = None;
    let is_of_earlier_fix = lines
        .iter()
        .any(|(line, _)| EARLIER_FIX.is_match(line.text()));
    for (line, _) in lines.iter().filter(|(_, section)| !section.not_fact) {
        added = added.or_else(|| {
            line.asserted_matches(&ADDED)
                .next()
                .map(|found| (line, found))
        });
        let is_about_new_test = |found: &Match| {
            let sentence = line.excerpt(found);
            let follows_claim = added.as_ref().is_some_and(|(earlier, claim)| {
                line.sentence_of(found).abs_diff(earlier.sentence_of(claim)) <= 1
            });
            (NEW_TEST_FAILS.is_match(sentence)
                || (follows_claim && PRONOUN_FAILS.is_match(sentence)))
                && !NOT_OF_THIS_WORK.is_match(sentence)
                && !QUALIFIED.is_match(sentence)
                && !is_of_earlier_fix
        };
        if let Some(found) = line
            .asserted_matches(&FAILS_WITHOUT)
            .find(is_about_new_test)
        {
            return Some(claim(line, &found, true));
        }
    }
    added.map(|(line, found)| claim(line, &found, false))
}

fn claim(line: &MessageLine, found: &Match, says_it_fails: bool) -> Claim {
    Claim {
        text: line.excerpt(found).to_owned(),
        assertion: Assertion::Regression { says_it_fails },
    }
}
