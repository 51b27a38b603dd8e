//! Walks a message's lines under their headings, and makes claims of the rules that match.

use super::class::*;
use super::line::Line;
use super::markdown::{self, Content};
use super::mood::Mood;
use super::patterns::Grammar;
use super::retraction::{Candidate, Retractions};
use super::rule::{Match, Topic};
use super::{Assertion, Claim, TestScope, literal};
use std::collections::{HashMap, HashSet};

/// Longer headings are titles, in which "if" or "not" says nothing about what follows.
const MAX_LABEL: usize = 6;
const NOT_FACT: Classes = HEDGE | HEDGE_AFTER | ORDER | NOT | CONDITION | EARLIER;

const STATES: [Topic; 7] = [
    Topic::Tests,
    Topic::CountedTests,
    Topic::SomeTests,
    Topic::Build,
    Topic::Lint,
    Topic::Types,
    Topic::Endpoint,
];
const ACTIONS: [Topic; 8] = [
    Topic::FileRenamed,
    Topic::FileCreated,
    Topic::FileDeleted,
    Topic::FileWritten,
    Topic::FileChanged,
    Topic::Env,
    Topic::Committed,
    Topic::Pushed,
];
const CHECKS: [(Classes, Topic); 3] = [
    (BUILD, Topic::Build),
    (LINT, Topic::Lint),
    (TYPES | TYPE, Topic::Types),
];
const FILE_HEADINGS: [(Topic, Topic); 3] = [
    (Topic::ChangedHeading, Topic::FileChanged),
    (Topic::CreatedHeading, Topic::FileCreated),
    (Topic::DeletedHeading, Topic::FileDeleted),
];

/// What the headings and introductions above a line say about it.
#[derive(Clone, Copy, Default)]
struct Section {
    depth: usize,
    not_fact: bool,
    /// It is about one part of the project.
    local: bool,
    /// What happened to the files that are listed here.
    files: Option<Topic>,
}

pub fn read(grammar: &Grammar, message: &str) -> Vec<Claim> {
    let lines = lines_in_sections(grammar, message);
    let origin = sole_origin(lines.iter().map(|(line, _)| line));
    let mut retractions = Retractions::default();
    let mut candidates = Vec::new();
    for (line, section) in &lines {
        retractions.note(line);
        if !section.not_fact {
            candidates.extend(candidates_in(line, *section, origin.as_deref()));
        }
    }
    retractions.apply(candidates)
}

fn lines_in_sections<'a>(grammar: &'a Grammar, message: &str) -> Vec<(Line<'a>, Section)> {
    let mut lines = Vec::new();
    let mut open: Vec<Section> = Vec::new();
    let mut factual_columns = Vec::new();
    let mut sentence = 0;
    // The depth of the line before, if it told of work done.
    let mut report_at = None;
    for block in markdown::blocks(message) {
        while open
            .pop_if(|section| section.depth >= block.depth)
            .is_some()
        {}
        let outer = open.last().copied().unwrap_or_default();
        let (depth, is_listed) = (block.depth, block.is_listed());
        let is_heading = matches!(block.content, Content::Heading(_));
        let is_table_head = matches!(block.content, Content::TableHead(_));
        let text = match block.content {
            Content::Heading(text) | Content::Prose(text) => text,
            Content::TableHead(cells) => {
                let factual = |cell: &String| !Line::new(grammar, cell.clone(), 0).has(NOT_FACT);
                factual_columns = cells.iter().map(factual).collect();
                cells.join(" | ")
            }
            Content::TableRow(mut cells) => {
                let mut factual = factual_columns.iter();
                cells.retain(|_| factual.next() != Some(&false));
                cells.join(" | ")
            }
        };
        let mut line = Line::new(grammar, text, sentence);
        line.read_as_past(Topic::PastTense);
        if outer.files.is_some() || (is_listed && report_at == Some(depth)) {
            line.read_as_past(Topic::ListedPastTense);
        }
        line.read_as_comma(Topic::Opening);
        line.read_as_unreal(Topic::Unasserted);
        report_at = line.matches(Topic::Report).then_some(depth);
        sentence = line.sentences.last().map_or(sentence, |last| last + 1);
        let files = FILE_HEADINGS
            .iter()
            .find(|(heading, _)| line.matches(*heading));
        open.push(Section {
            depth,
            not_fact: outer.not_fact || (!is_table_head && introduces_non_facts(&line, is_heading)),
            local: outer.local || line.matches(Topic::LocalHeading),
            files: files.map(|&(_, topic)| topic),
        });
        if !is_table_head {
            lines.push((line, outer));
        }
    }
    lines
}

fn introduces_non_facts(line: &Line, is_heading: bool) -> bool {
    let (Some(last), Some(mood)) = (line.tokens.last(), line.moods.last()) else {
        return false;
    };
    let is_label = line.tokens.len() <= MAX_LABEL && (is_heading || !last.is(STOP));
    let is_last = |found: &Match| line.sentences.last() == Some(&line.sentence_of(found));
    line.find(Topic::PlanHeading).iter().any(is_last)
        || (is_label
            && (line.moods[0].unreal
                || line
                    .tokens
                    .iter()
                    .any(|token| token.is(NOT_FACT) && !token.is(PAST))))
        || (last.is(SEP) && (mood.unreal || mood.qualified))
}

/// The server that a bare "/health" refers to, if the message names exactly one.
fn sole_origin<'a>(lines: impl Iterator<Item = &'a Line<'a>>) -> Option<String> {
    let mut origins = HashSet::new();
    for line in lines {
        let urls = (0..line.tokens.len()).filter(|&at| line.tokens[at].is(URL));
        origins.extend(urls.filter_map(|at| Some(literal::loopback_url(line.word(at))?.0)));
    }
    let only_one = origins.len() == 1;
    origins.into_iter().next().filter(|_| only_one)
}

fn candidates_in(line: &Line, section: Section, origin: Option<&str>) -> Vec<Candidate> {
    let details = Details::of(line, origin);
    let sentences_with = |topic| {
        line.find(topic)
            .iter()
            .map(|found| line.sentence_of(found))
            .collect::<HashSet<_>>()
    };
    let (local, disowned) = (
        sentences_with(Topic::Local),
        sentences_with(Topic::Disowned),
    );
    let mut matches = Vec::new();
    for topic in STATES.into_iter().chain(ACTIONS) {
        matches.extend(line.find(topic).into_iter().map(|found| (topic, found)));
    }
    for found in line.find(Topic::Check) {
        let named = CHECKS
            .iter()
            .filter(|(classes, _)| line.captured(&found, *classes).next().is_some());
        matches.extend(named.map(|&(_, topic)| (topic, found.clone())));
    }
    let names_a_file = |found: &Match| line.captured(found, PATH).next().is_some();
    if let Some(topic) = section.files
        && !matches
            .iter()
            .any(|(_, found)| found.tokens.start < 2 && names_a_file(found))
    {
        let shape = if topic == Topic::FileDeleted {
            Topic::ListedDeletion
        } else {
            Topic::ListedFile
        };
        let listed = line.find(shape).into_iter();
        matches.extend(
            listed
                .filter(|found| found.tokens.start == 0)
                .map(|found| (topic, found)),
        );
    }
    matches.sort_by_key(|(topic, found)| {
        (
            found.tokens.start,
            STATES
                .iter()
                .position(|state| state == topic)
                .unwrap_or(STATES.len()),
        )
    });

    let mut candidates = Vec::new();
    for (topic, found) in matches {
        let is_state = STATES.contains(&topic);
        let moods = &line.moods[found.tokens.clone()];
        let asserted = |mood: &Mood| {
            !mood.unreal
                && !if is_state {
                    mood.qualified
                } else {
                    mood.habitual
                }
        };
        let sentence = line.sentence_of(&found);
        // "A new `a.rs` would hold it": the match is only the subject of a hedge.
        let is_hedged = line
            .tokens
            .get(found.tokens.end)
            .is_some_and(|next| next.is(HEDGE) && !next.is(BOUNDARY));
        if !moods.iter().all(asserted) || is_hedged || disowned.contains(&sentence) {
            continue;
        }
        let topic = match (topic, section.local || local.contains(&sentence)) {
            (Topic::Tests | Topic::CountedTests, true) => Topic::SomeTests,
            (Topic::Build | Topic::Lint | Topic::Types | Topic::Endpoint, true) => continue,
            _ => topic,
        };
        let has = |classes| {
            line.tokens[found.tokens.clone()]
                .iter()
                .any(|token| token.is(classes))
        };
        let (names_suite, only_counts) = (has(SUITE), has(NUMBER) && !has(ALL | NOW | SUITE));
        for assertion in details.assertions(topic, &found) {
            let text = line.excerpt(&found).to_owned();
            let tool = tool_named(line, &found, &assertion);
            candidates.push(Candidate {
                claim: Claim { text, assertion },
                sentence,
                tool,
                names_suite,
                only_counts,
            });
        }
    }
    candidates
}

/// The program or command that a claim about a check names, such as "ESLint" but not "lint".
fn tool_named(line: &Line, found: &Match, assertion: &Assertion) -> Option<String> {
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
    let at = found
        .tokens
        .clone()
        .find(|&at| line.tokens[at].is(check) && line.tokens[at].is(COMMAND | CODE))?;
    Some(line.word(at).to_lowercase()).filter(|tool| tool != assertion.kind())
}

/// The counts, hashes and branches of a line, by sentence.
struct Details<'a> {
    line: &'a Line<'a>,
    origin: Option<&'a str>,
    by_sentence: HashMap<(Topic, usize), HashSet<&'a str>>,
}

impl<'a> Details<'a> {
    fn of(line: &'a Line<'a>, origin: Option<&'a str>) -> Self {
        let mut by_sentence: HashMap<_, HashSet<_>> = HashMap::new();
        for topic in [Topic::TestCount, Topic::CommitHash, Topic::PushTarget] {
            for found in line.find(topic) {
                let words = found.captured.iter().map(|&at| line.word(at));
                by_sentence
                    .entry((topic, line.sentence_of(&found)))
                    .or_default()
                    .extend(words);
            }
        }
        Self {
            line,
            origin,
            by_sentence,
        }
    }

    /// The detail in a match's sentence, unless there are several to confuse.
    fn get(&self, topic: Topic, found: &Match) -> Option<&'a str> {
        let words = self
            .by_sentence
            .get(&(topic, self.line.sentence_of(found)))?;
        words.iter().next().copied().filter(|_| words.len() == 1)
    }

    fn assertions(&self, topic: Topic, found: &Match) -> Vec<Assertion> {
        let mut paths = self
            .line
            .captured(found, PATH)
            .map(|path| literal::path(path).to_owned());
        let tests = |scope| Assertion::Tests {
            count: self.get(Topic::TestCount, found).and_then(literal::number),
            scope,
        };
        match topic {
            Topic::Tests => vec![tests(TestScope::Whole)],
            Topic::SomeTests => vec![tests(TestScope::Part)],
            Topic::CountedTests => vec![tests(TestScope::Counted)],
            Topic::Build => vec![Assertion::Build],
            Topic::Lint => vec![Assertion::Lint],
            Topic::Types => vec![Assertion::Types],
            Topic::FileCreated => paths.map(|path| Assertion::FileCreated { path }).collect(),
            Topic::FileChanged | Topic::FileWritten => paths
                .map(|path| Assertion::FileChanged {
                    path,
                    may_be_new: topic == Topic::FileWritten,
                })
                .collect(),
            Topic::FileDeleted => paths.map(|path| Assertion::FileDeleted { path }).collect(),
            Topic::FileRenamed => {
                let old = paths.next().map(|path| Assertion::FileDeleted { path });
                let new = paths.next().map(|path| Assertion::FileCreated { path });
                old.into_iter().chain(new).collect()
            }
            Topic::Endpoint => self.endpoint(found).into_iter().collect(),
            Topic::Env => {
                let set_in = |file: String| {
                    let names = self.line.captured(found, NAME).map(literal::variable);
                    names.map(move |name| Assertion::Env {
                        name: name.to_owned(),
                        file: file.clone(),
                    })
                };
                paths.flat_map(set_in).collect()
            }
            Topic::Committed => {
                vec![Assertion::Committed {
                    hash: self.get(Topic::CommitHash, found).map(str::to_owned),
                }]
            }
            Topic::Pushed => vec![self.pushed(found)],
            _ => Vec::new(),
        }
    }

    fn endpoint(&self, found: &Match) -> Option<Assertion> {
        let captured = |classes| self.line.captured(found, classes).next();
        let url = match captured(URL).and_then(literal::loopback_url) {
            Some((origin, route)) => origin + route,
            None => format!("{}{}", self.origin?, captured(ROUTE)?),
        };
        let tokens = &self.line.tokens[found.tokens.clone()];
        Some(Assertion::Endpoint {
            url,
            status: captured(STATUS).and_then(|status| status.parse().ok()),
            method: captured(METHOD).unwrap_or("GET").to_uppercase(),
            ongoing: !tokens.iter().any(|token| token.is(PAST)),
        })
    }

    fn pushed(&self, found: &Match) -> Assertion {
        let is_remote = |word: &str| self.line.classes_of(word) & REMOTE != 0;
        let target = self.get(Topic::PushTarget, found);
        let (remote, branch) = match target.and_then(|target| target.split_once(['/', ' '])) {
            Some((remote, branch)) if is_remote(remote) => (Some(remote), Some(branch)),
            _ if target.is_some_and(is_remote) => (target, None),
            _ => (None, target),
        };
        Assertion::Pushed {
            remote: remote.map(str::to_owned),
            branch: branch.map(str::to_owned),
        }
    }
}
