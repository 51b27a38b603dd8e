//! Finds the number of tests that a message reports as passing, however it is worded.
//!
//! "177 tests, tsc clean" and "Backend: 140/140" do not say whether they mean the whole suite. The
//! size of the suite does, once it has run.

use super::claim::{Assertion, Claim, NamedTests, TestScope};
use super::class::{NUMBER, PROJECT};
use super::line::MessageLine;
use super::literal;
use super::match_rule::Match;
use super::negation_and_hedges::Mood;
use super::recognise_claims::ClaimCandidate;
use super::retraction::Retractions;
use super::section::MessageSection;
use super::topic::RuleTopic;

/// A smaller number equals the size of a suite by chance too often.
const MIN_TOTAL: u64 = 10;

/// How many counts on each side of the largest may add up to the total with it.
const MAX_NEIGHBOURS: usize = 3;

struct StatedCount<'a> {
    count: u64,
    line: &'a MessageLine<'a>,
    found: Match,
}

/// Gives the possible totals to the claim in the sentence with the largest count, and makes that
/// claim if no rule has.
pub fn add_stated_total(
    candidates: &mut Vec<ClaimCandidate>,
    lines: &[(MessageLine, MessageSection)],
    retractions: &Retractions,
) {
    if candidates.iter().any(ClaimCandidate::claims_whole_suite) {
        return;
    }
    let facts = lines.iter().filter(|(_, section)| !section.not_fact);
    let counts: Vec<StatedCount> = facts.flat_map(|(line, _)| counts_in(line)).collect();
    let Some(largest) = (0..counts.len()).rev().max_by_key(|&at| counts[at].count) else {
        return;
    };
    let StatedCount { count, line, found } = &counts[largest];
    let sentence = line.sentence_of(found);
    if *count < MIN_TOTAL || retractions.admits_failing_test(sentence) {
        return;
    }

    let possible_totals = sums_around(&counts, largest);
    for candidate in candidates.iter_mut() {
        if let Assertion::Tests { totals, .. } = &mut candidate.claim.assertion
            && candidate.sentence == sentence
        {
            *totals = possible_totals;
            return;
        }
    }
    let claim = Claim {
        text: line.excerpt(found).to_owned(),
        assertion: Assertion::Tests {
            count: None,
            scope: TestScope::Part,
            named: NamedTests::default(),
            totals: possible_totals,
        },
    };
    let place = candidates.partition_point(|candidate| candidate.sentence <= sentence);
    candidates.insert(place, ClaimCandidate::plain(claim, sentence));
}

/// The numbers of tests in the sentences of a line that tell of success, each once.
fn counts_in<'a>(line: &'a MessageLine<'a>) -> Vec<StatedCount<'a>> {
    let mut matches = line.find(RuleTopic::StatedCount);
    if matches.is_empty() {
        return Vec::new();
    }
    let successes = line.sentences_with(RuleTopic::Success);
    let disowned = line.sentences_with(RuleTopic::Disowned);
    let others = line.captured_positions(RuleTopic::OtherCount);
    // "The script's 20 tests" are not the project's.
    let has_owner = |at: usize| {
        at.checked_sub(1).is_some_and(|before| {
            !line.tokens[before].is(PROJECT) && line.word(before).ends_with("'s")
        })
    };
    matches.retain(|found| {
        let sentence = line.sentence_of(found);
        successes.contains(&sentence)
            && found
                .captured
                .iter()
                .all(|&at| !others.contains(&at) && !has_owner(at))
            && !disowned.contains(&sentence)
            && line.moods_of(found).iter().all(Mood::asserts_state)
    });
    matches.sort_by_key(|found| found.captured.first().copied());
    matches.dedup_by_key(|found| found.captured.first().copied());

    let read = |found: Match| {
        let count = line.captured(&found, NUMBER).find_map(literal::number)?;
        Some(StatedCount { count, line, found })
    };
    matches.into_iter().filter_map(read).collect()
}

/// The count at `largest`, and its sum with those next to it, as in "39 frontend and 117 backend tests".
fn sums_around(counts: &[StatedCount], largest: usize) -> Vec<u64> {
    let mut sums = Vec::new();
    for first in largest.saturating_sub(MAX_NEIGHBOURS)..=largest {
        for last in largest..counts.len().min(largest + MAX_NEIGHBOURS + 1) {
            let summands = counts[first..=last].iter();
            sums.push(summands.fold(0, |sum: u64, it| sum.saturating_add(it.count)));
        }
    }
    sums
}
