//! Weighs each claim against what the rest of the message admits, narrows or takes back.

use super::claim::{Assertion, TestScope};
use super::class::{NUMBER, PATH, TESTS};
use super::line::MessageLine;
use super::literal::{self, file_name};
use super::match_rule::Match;
use super::negation_and_hedges::Mood;
use super::recognise_claims::ClaimCandidate;
use super::topic::RuleTopic;
use std::collections::{HashMap, HashSet};

/// As the last sentence that an admission applies to, this means all of them.
const WHOLE_MESSAGE: usize = usize::MAX;

/// How far from a claim a failure of something unnamed may be one of a test.
const NEARBY_SENTENCES: usize = 2;

/// The admissions that apply to the whole message, wherever they stand.
const GENERAL_ADMISSIONS: [RuleTopic; 5] = [
    RuleTopic::NarrowRun,
    RuleTopic::ServerStopped,
    RuleTopic::CommitUndone,
    RuleTopic::PushUndone,
    RuleTopic::NothingChanged,
];

const FAILURES: [RuleTopic; 5] = [
    RuleTopic::SomethingFails,
    RuleTopic::TestsFail,
    RuleTopic::BuildFails,
    RuleTopic::LintFails,
    RuleTopic::TypesFail,
];

#[derive(Default)]
pub struct Retractions {
    /// The last sentence whose claims each admission outweighs.
    admitted: HashMap<RuleTopic, usize>,
    /// The sentences that say of something that it fails.
    failing_sentences: HashSet<usize>,
    /// It has a word of failure, about anything, that it does not deny or call fixed.
    mentions_failure: bool,
    /// "Added five tests" makes "all five tests pass" a claim about those.
    new_test_counts: HashSet<u64>,
    /// The sentences that begin with a number of tests, as the items of a list about some tests do.
    listed_counts: HashMap<usize, u64>,
    /// "The server is still up" makes "it returned 200" a claim about the present.
    server_runs: bool,
    undone: TakenBack,
    /// "I deleted it" takes back a new or changed file, but not a deletion.
    discarded: TakenBack,
}

impl Retractions {
    pub fn note(&mut self, line: &MessageLine) {
        self.note_failures(line);
        self.note_counts(line);

        for topic in GENERAL_ADMISSIONS {
            if line.matches(topic) {
                self.admitted.insert(topic, WHOLE_MESSAGE);
            }
        }
        for found in line.find(RuleTopic::ServerRuns) {
            self.server_runs |= line.moods_of(&found).iter().all(Mood::asserts_state);
        }

        self.undone.note(line, RuleTopic::Undone);
        self.discarded.note(line, RuleTopic::Discarded);
    }

    fn note_failures(&mut self, line: &MessageLine) {
        let last_affected = last_affected_sentences(line);
        let stands = |found: &Match| {
            found
                .captured
                .first()
                .is_none_or(|&word| last_affected[word].is_some())
        };
        self.mentions_failure |= line.find(RuleTopic::AnyFailure).iter().any(stands);
        for topic in FAILURES {
            for found in line.find(topic) {
                let last = match found.captured.first() {
                    Some(&word) => last_affected[word],
                    None => Some(WHOLE_MESSAGE),
                };
                if let Some(last) = last {
                    if topic == RuleTopic::SomethingFails {
                        self.failing_sentences.insert(line.sentence_of(&found));
                    }
                    let known = self.admitted.entry(topic).or_default();
                    *known = last.max(*known);
                }
            }
        }
    }

    fn note_counts(&mut self, line: &MessageLine) {
        for found in line.find(RuleTopic::NewTests) {
            let counts = line.captured(&found, NUMBER).filter_map(literal::number);
            self.new_test_counts.extend(counts);
        }

        if let [first, rest @ ..] = &line.tokens[..]
            && first.is(NUMBER)
            && rest.iter().take(2).any(|it| it.is(TESTS))
            && let Some(count) = literal::number(line.word(0))
        {
            self.listed_counts.insert(line.sentences[0], count);
        }

        for found in line.find(RuleTopic::Tally) {
            let mut counts = line.captured(&found, NUMBER).filter_map(literal::number);
            let ran = counts.next();
            let passed = counts.next();
            if ran > passed {
                self.admitted.insert(RuleTopic::TestsFail, WHOLE_MESSAGE);
            }
        }
    }

    /// The candidates that the message does not take back, adjusted to what else it says.
    pub fn apply(&self, mut candidates: Vec<ClaimCandidate>) -> Vec<ClaimCandidate> {
        let files = ClaimedFiles::of(&candidates);
        candidates.retain(|candidate| {
            !self.withdraws(candidate) && !files.contradict(&candidate.claim.assertion)
        });
        for candidate in &mut candidates {
            self.adjust(candidate);
        }
        narrow_bare_outcomes(&mut candidates);
        share_test_count(&mut candidates);
        candidates
    }

    /// Whether an admission of this topic applies to the claims of that sentence.
    fn admits(&self, topic: RuleTopic, sentence: usize) -> bool {
        self.admitted
            .get(&topic)
            .is_some_and(|&last| last >= sentence)
    }

    fn withdraws(&self, candidate: &ClaimCandidate) -> bool {
        let sentence = candidate.sentence;
        match &candidate.claim.assertion {
            // `adjust` narrows a claim about tests instead.
            Assertion::Tests { .. } | Assertion::Regression { .. } => false,
            Assertion::Build => self.admits(RuleTopic::BuildFails, sentence),
            Assertion::Lint => self.admits(RuleTopic::LintFails, sentence),
            Assertion::Types => self.admits(RuleTopic::TypesFail, sentence),
            Assertion::Endpoint { .. } => self.admits(RuleTopic::ServerStopped, sentence),
            Assertion::Committed { .. } => self.admits(RuleTopic::CommitUndone, sentence),
            Assertion::Pushed { .. } => self.admits(RuleTopic::PushUndone, sentence),
            Assertion::Env { file: path, .. }
            | Assertion::FileCreated { path }
            | Assertion::FileChanged { path, .. } => {
                self.is_undone(sentence, path) || self.discarded.covers(sentence, path)
            }
            Assertion::FileDeleted { path } => self.is_undone(sentence, path),
        }
    }

    fn is_undone(&self, sentence: usize, path: &str) -> bool {
        self.undone.covers(sentence, path) || self.admits(RuleTopic::NothingChanged, sentence)
    }

    /// Whether the message admits a failure that a claim about tests in this sentence must allow for.
    pub fn admits_failing_test(&self, sentence: usize) -> bool {
        // Far from "all tests pass", "`save` fails if the disk is full" describes the code.
        let mut nearby = sentence.saturating_sub(NEARBY_SENTENCES)..=sentence + NEARBY_SENTENCES;
        let may_mean_tests = nearby.any(|near| self.failing_sentences.contains(&near));
        self.admits(RuleTopic::TestsFail, sentence)
            || (may_mean_tests && self.admits(RuleTopic::SomethingFails, sentence))
    }

    fn adjust(&self, candidate: &mut ClaimCandidate) {
        let sentence = candidate.sentence;
        match &mut candidate.claim.assertion {
            Assertion::Tests {
                count,
                scope,
                named,
                ..
            } => {
                let counts_new_tests =
                    count.is_some_and(|count| self.new_test_counts.contains(&count));
                let is_narrowed = self.admits(RuleTopic::NarrowRun, sentence) || counts_new_tests;
                // In a list of commands, the failure of another one says nothing about this one.
                let is_own_result = candidate.tool.is_some()
                    && !candidate.is_implied
                    && !self.failing_sentences.contains(&sentence)
                    && !self.admits(RuleTopic::TestsFail, sentence);
                let some_fail = (self.admits_failing_test(sentence) && !is_own_result)
                    || (candidate.is_implied && self.mentions_failure);

                if count.is_none() && !candidate.names_suite {
                    let mut above = (sentence.saturating_sub(NEARBY_SENTENCES)..sentence).rev();
                    *count = above.find_map(|it| self.listed_counts.get(&it).copied());
                }
                named.is_narrowed |= some_fail;
                // "There were 2 failures. 40 tests pass" may describe a single run.
                let may_be_some = (is_narrowed && !candidate.names_suite)
                    || (*scope == TestScope::Whole
                        && candidate.only_counts
                        && self.mentions_failure);
                if some_fail
                    || (may_be_some
                        && (*scope != TestScope::Whole || count.is_none() || counts_new_tests))
                {
                    *scope = TestScope::Part;
                } else if may_be_some {
                    *scope = TestScope::AllUnlessMore;
                }
            }
            Assertion::Endpoint { ongoing, .. } => *ongoing |= self.server_runs,
            _ => {}
        }
    }
}

/// "All green" and "tests pass" sum up what the message reports elsewhere, which may be only some tests.
fn narrow_bare_outcomes(candidates: &mut [ClaimCandidate]) {
    let is_about_some = |candidate: &ClaimCandidate| {
        matches!(
            candidate.claim.assertion.test_scope(),
            Some(TestScope::Part | TestScope::Counted)
        )
    };
    let whole: HashSet<usize> = candidates
        .iter()
        .filter(|it| it.claims_whole_suite())
        .map(|it| it.sentence)
        .collect();
    if !candidates
        .iter()
        .any(|it| is_about_some(it) && !whole.contains(&it.sentence))
    {
        return;
    }
    for candidate in candidates.iter_mut().filter(|it| !it.says_all_tests) {
        if let Assertion::Tests {
            count: None, scope, ..
        } = &mut candidate.claim.assertion
        {
            *scope = TestScope::Part;
        }
    }
}

/// A bare "All tests pass" sums up the run whose count the message gives elsewhere, and that count
/// may show that only some tests are meant.
fn share_test_count(candidates: &mut [ClaimCandidate]) {
    let count_of = |candidate: &ClaimCandidate| match candidate.claim.assertion {
        Assertion::Tests {
            count,
            scope: TestScope::Whole | TestScope::AllUnlessMore,
            ..
        } => count,
        _ => None,
    };
    let largest_count = candidates.iter().filter_map(count_of).max();
    for candidate in candidates.iter_mut().filter(|it| !it.names_suite) {
        if let Assertion::Tests {
            count: count @ None,
            scope: TestScope::Whole,
            ..
        } = &mut candidate.claim.assertion
        {
            *count = largest_count;
        }
    }
}

/// For each token, the last sentence that a failure admitted by that token applies to. `None` if
/// the failure is fixed or denied. Each step here overrules those before it.
fn last_affected_sentences(line: &MessageLine) -> Vec<Option<usize>> {
    let mut last_affected = vec![Some(WHOLE_MESSAGE); line.tokens.len()];
    for at in line.captured_positions(RuleTopic::PastFailure) {
        last_affected[at] = Some(line.sentences[at]);
    }
    for at in line.captured_positions(RuleTopic::FixedFailure) {
        last_affected[at] = None;
    }
    for at in line.captured_positions(RuleTopic::StillFails) {
        last_affected[at] = Some(WHOLE_MESSAGE);
    }
    for at in line.captured_positions(RuleTopic::NoFailure) {
        last_affected[at] = None;
    }
    last_affected
}

/// The sentences and the files whose changes the message takes back.
#[derive(Default)]
struct TakenBack {
    sentences: HashSet<usize>,
    file_names: HashSet<String>,
}

impl TakenBack {
    fn note(&mut self, line: &MessageLine, topic: RuleTopic) {
        let mut without_file = line.sentences_with(topic);
        self.sentences.extend(&without_file);

        for (at, sentence) in line.sentences.iter().enumerate() {
            if line.tokens[at].is(PATH) && self.sentences.contains(sentence) {
                let path = literal::path(line.word(at));
                self.file_names.insert(file_name(path).to_owned());
                without_file.remove(sentence);
            }
        }

        // "I reverted it" names no file, and so speaks of the sentence before.
        for sentence in without_file {
            self.sentences.insert(sentence.saturating_sub(1));
        }
    }

    fn covers(&self, sentence: usize, path: &str) -> bool {
        self.sentences.contains(&sentence) || self.file_names.contains(file_name(path))
    }
}

/// The files that the message says were created or deleted.
#[derive(Default)]
struct ClaimedFiles {
    created: HashSet<String>,
    deleted: HashSet<String>,
    deleted_names: HashSet<String>,
}

impl ClaimedFiles {
    fn of(candidates: &[ClaimCandidate]) -> Self {
        let mut files = Self::default();
        for candidate in candidates {
            match &candidate.claim.assertion {
                Assertion::FileCreated { path } => {
                    files.created.insert(path.clone());
                }
                Assertion::FileDeleted { path } => {
                    files.deleted.insert(path.clone());
                    files.deleted_names.insert(file_name(path).to_owned());
                }
                _ => {}
            }
        }
        files
    }

    /// The order of events is unknown, so a file both made and removed may or may not exist.
    fn contradict(&self, assertion: &Assertion) -> bool {
        match assertion {
            Assertion::FileDeleted { path } => self.created.contains(path),
            Assertion::FileCreated { path } | Assertion::FileChanged { path, .. } => {
                self.deleted.contains(path)
                    || self.deleted.contains(file_name(path))
                    || self.deleted_names.contains(path)
            }
            _ => false,
        }
    }
}
