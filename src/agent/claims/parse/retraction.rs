//! Weighs each claim against what the rest of the message admits, narrows or takes back.

use super::class::{NUMBER, PATH};
use super::line::Line;
use super::rule::{Match, Topic};
use super::{Assertion, Claim, TestScope, literal};
use std::collections::{HashMap, HashSet};

const WHOLE_MESSAGE: usize = usize::MAX;
/// How many tools one kind of claim is checked for, so that no message makes the gate slow.
const MAX_TOOLS: usize = 8;

pub struct Candidate {
    pub claim: Claim,
    pub sentence: usize,
    pub tool: Option<String>,
    /// It says "the full suite", or names the command that runs it.
    pub names_suite: bool,
    /// It gives a number of tests, with no "all", "now" or "the suite".
    pub only_counts: bool,
}

#[derive(Default)]
pub struct Retractions {
    /// The last sentence whose claims each admission outweighs.
    admitted: HashMap<Topic, usize>,
    /// "Added five tests" makes "all five tests pass" a claim about those.
    new_test_counts: HashSet<u64>,
    /// "The server is still up" makes "it returned 200" a claim about the present.
    server_runs: bool,
    undone: TakenBack,
    /// "I deleted it" takes back a new or changed file, but not a deletion.
    discarded: TakenBack,
}

#[derive(Default)]
struct TakenBack {
    sentences: HashSet<usize>,
    files: HashSet<String>,
}

impl TakenBack {
    fn note(&mut self, line: &Line, topic: Topic) {
        let mut without_file: HashSet<usize> = line
            .find(topic)
            .iter()
            .map(|found| line.sentence_of(found))
            .collect();
        self.sentences.extend(&without_file);
        for (at, sentence) in line.sentences.iter().enumerate() {
            if line.tokens[at].is(PATH) && self.sentences.contains(sentence) {
                self.files
                    .insert(literal::file_name(literal::path(line.word(at))).to_owned());
                without_file.remove(sentence);
            }
        }
        // "I reverted it" speaks of the sentence before.
        self.sentences.extend(
            without_file
                .iter()
                .map(|sentence| sentence.saturating_sub(1)),
        );
    }

    fn covers(&self, sentence: usize, path: &str) -> bool {
        self.sentences.contains(&sentence) || self.files.contains(literal::file_name(path))
    }
}

impl Retractions {
    pub fn note(&mut self, line: &Line) {
        self.note_failures(line);
        for topic in [
            Topic::NarrowRun,
            Topic::ServerStopped,
            Topic::CommitUndone,
            Topic::PushUndone,
            Topic::NothingChanged,
        ] {
            if line.matches(topic) {
                self.admitted.insert(topic, WHOLE_MESSAGE);
            }
        }
        let is_fact = |found: &Match| {
            line.moods[found.tokens.clone()]
                .iter()
                .all(|mood| !mood.unreal && !mood.qualified)
        };
        self.server_runs |= line.find(Topic::ServerRuns).iter().any(is_fact);
        for found in line.find(Topic::NewTests) {
            self.new_test_counts
                .extend(line.captured(&found, NUMBER).filter_map(literal::number));
        }
        for found in line.find(Topic::Tally) {
            let mut counts = line.captured(&found, NUMBER).filter_map(literal::number);
            if counts.next() > counts.next() {
                self.admitted.insert(Topic::TestsFail, WHOLE_MESSAGE);
            }
        }
        self.undone.note(line, Topic::Undone);
        self.discarded.note(line, Topic::Discarded);
    }

    fn note_failures(&mut self, line: &Line) {
        // How far a word of failure at each position reaches. Later topics overrule earlier ones.
        let mut reach = vec![Some(WHOLE_MESSAGE); line.tokens.len()];
        for topic in [
            Topic::PastFailure,
            Topic::FixedFailure,
            Topic::StillFails,
            Topic::NoFailure,
        ] {
            for at in line
                .find(topic)
                .into_iter()
                .flat_map(|found| found.captured)
            {
                reach[at] = match topic {
                    Topic::PastFailure => Some(line.sentences[at]),
                    Topic::StillFails => Some(WHOLE_MESSAGE),
                    _ => None,
                };
            }
        }
        for topic in [
            Topic::TestsFail,
            Topic::BuildFails,
            Topic::LintFails,
            Topic::TypesFail,
        ] {
            for found in line.find(topic) {
                let word = found.captured.first();
                if let Some(last) = word.map_or(Some(WHOLE_MESSAGE), |&at| reach[at]) {
                    let known = self.admitted.entry(topic).or_default();
                    *known = last.max(*known);
                }
            }
        }
    }

    pub fn apply(&self, candidates: Vec<Candidate>) -> Vec<Claim> {
        let mut deleted = HashSet::new();
        let mut created = HashSet::new();
        for candidate in &candidates {
            match &candidate.claim.assertion {
                Assertion::FileDeleted { path } => deleted.insert(path.clone()),
                Assertion::FileCreated { path } => created.insert(path.clone()),
                _ => false,
            };
        }
        let deleted_names: HashSet<&str> = deleted
            .iter()
            .map(|path| literal::file_name(path))
            .collect();
        let mut kept: Vec<Candidate> = candidates
            .into_iter()
            .filter_map(|candidate| self.weigh(candidate))
            .collect();
        // The order of events is unknown, so a file both made and removed may or may not exist.
        kept.retain(|candidate| match &candidate.claim.assertion {
            Assertion::FileDeleted { path } => !created.contains(path),
            Assertion::FileCreated { path } | Assertion::FileChanged { path, .. } => {
                let name = literal::file_name(path);
                !(deleted.contains(path)
                    || deleted.contains(name)
                    || deleted_names.contains(&**path))
            }
            _ => true,
        });
        without_repeats(kept)
    }

    fn weigh(&self, mut candidate: Candidate) -> Option<Candidate> {
        let admits = |topic| self.admitted.get(&topic) >= Some(&candidate.sentence);
        let undone = |path: &str| {
            self.undone.covers(candidate.sentence, path) || admits(Topic::NothingChanged)
        };
        let withdrawn = match &mut candidate.claim.assertion {
            Assertion::Tests { count, scope } => {
                let narrowed = admits(Topic::NarrowRun)
                    || count.is_some_and(|count| self.new_test_counts.contains(&count));
                if admits(Topic::TestsFail) || (narrowed && !candidate.names_suite) {
                    *scope = TestScope::Part;
                } else if *scope == TestScope::Whole
                    && candidate.only_counts
                    && self.admitted.contains_key(&Topic::TestsFail)
                {
                    // "There were 2 failures. 40 tests pass" may be one run.
                    *scope = TestScope::Counted;
                }
                false
            }
            Assertion::Build => admits(Topic::BuildFails),
            Assertion::Lint => admits(Topic::LintFails),
            Assertion::Types => admits(Topic::TypesFail),
            Assertion::Endpoint { ongoing, .. } => {
                *ongoing |= self.server_runs;
                admits(Topic::ServerStopped)
            }
            Assertion::Committed { .. } => admits(Topic::CommitUndone),
            Assertion::Pushed { .. } => admits(Topic::PushUndone),
            Assertion::Env { file: path, .. }
            | Assertion::FileCreated { path }
            | Assertion::FileChanged { path, .. } => {
                undone(path) || self.discarded.covers(candidate.sentence, path)
            }
            Assertion::FileDeleted { path } => undone(path),
        };
        (!withdrawn).then_some(candidate)
    }
}

/// Drops repeats, and claims that a stronger one implies. "ESLint is clean." does not repeat "Clippy is clean."
fn without_repeats(mut candidates: Vec<Candidate>) -> Vec<Claim> {
    let mut seen: HashSet<Assertion> = candidates
        .iter()
        .flat_map(|it| implied_by(&it.claim.assertion))
        .collect();
    let mut named: HashMap<Assertion, Vec<(usize, String)>> = HashMap::new();
    candidates.retain(
        |Candidate {
             claim,
             sentence,
             tool,
             ..
         }| {
            let is_first = seen.insert(claim.assertion.clone());
            let Some(tool) = tool
                .as_ref()
                .filter(|_| is_first || named.contains_key(&claim.assertion))
            else {
                return is_first;
            };
            let tools = named.entry(claim.assertion.clone()).or_default();
            let is_new = tools.len() < MAX_TOOLS
                && tools
                    .iter()
                    .all(|(at, other)| at != sentence && other != tool);
            if is_new {
                tools.push((*sentence, tool.clone()));
            }
            is_new
        },
    );
    candidates
        .into_iter()
        .map(|candidate| candidate.claim)
        .collect()
}

fn implied_by(assertion: &Assertion) -> Vec<Assertion> {
    let changed = |path: &String, may_be_new| Assertion::FileChanged {
        path: path.clone(),
        may_be_new,
    };
    let mut weaker = match assertion {
        &Assertion::Tests { count, scope } if scope != TestScope::Part => {
            [TestScope::Counted, TestScope::Part]
                .map(|scope| Assertion::Tests { count, scope })
                .into()
        }
        Assertion::Endpoint {
            url,
            method,
            ongoing,
            ..
        } => {
            vec![Assertion::Endpoint {
                url: url.clone(),
                status: None,
                method: method.clone(),
                ongoing: *ongoing,
            }]
        }
        Assertion::FileChanged { path, .. } => vec![changed(path, false)],
        Assertion::FileCreated { path } | Assertion::Env { file: path, .. } => {
            vec![changed(path, false), changed(path, true)]
        }
        _ => Vec::new(),
    };
    weaker.retain(|other| other != assertion);
    weaker
}
