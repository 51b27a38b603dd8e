//! Fills in what a match asserts: its paths and URLs, and its sentence's count, hash or branch.

use super::claim::{Assertion, NamedTests, TestScope};
use super::class::{METHOD, NAME, NUMBER, PAST, PATH, REMOTE, ROUTE, STATUS, URL};
use super::line::MessageLine;
use super::literal;
use super::match_rule::Match;
use super::test_names::named_tests;
use super::topic::RuleTopic;
use super::url::loopback_url;
use std::collections::{HashMap, HashSet};

/// The counts, hashes and branches of a line.
pub struct LineDetails<'a> {
    line: &'a MessageLine<'a>,
    /// The server that a bare route refers to.
    origin: Option<&'a str>,
    /// The words that each topic captured in each sentence.
    by_sentence: HashMap<(RuleTopic, usize), HashSet<&'a str>>,
}

impl<'a> LineDetails<'a> {
    pub fn of(line: &'a MessageLine<'a>, origin: Option<&'a str>) -> Self {
        let mut by_sentence: HashMap<_, HashSet<_>> = HashMap::new();
        for topic in [
            RuleTopic::TestCount,
            RuleTopic::CommitHash,
            RuleTopic::PushTarget,
        ] {
            for found in line.find(topic) {
                let key = (topic, line.sentence_of(&found));
                let words = found.captured.iter().map(|&at| line.word(at));
                by_sentence.entry(key).or_default().extend(words);
            }
        }
        Self {
            line,
            origin,
            by_sentence,
        }
    }

    pub fn assertions(&self, topic: RuleTopic, found: &Match) -> Vec<Assertion> {
        let paths = self.paths(found);
        match topic {
            RuleTopic::Tests | RuleTopic::ImpliedTests => vec![self.tests(found, TestScope::Whole)],
            RuleTopic::SomeTests => vec![self.tests(found, TestScope::Part)],
            RuleTopic::CountedTests => vec![self.tests(found, TestScope::Counted)],
            RuleTopic::BareCount => vec![self.tests(found, TestScope::AllUnlessMore)],
            RuleTopic::UnitTests => vec![self.tests(found, TestScope::Unit)],
            RuleTopic::Build => vec![Assertion::Build],
            RuleTopic::Lint => vec![Assertion::Lint],
            RuleTopic::Types => vec![Assertion::Types],
            RuleTopic::FileCreated => paths.map(|path| Assertion::FileCreated { path }).collect(),
            RuleTopic::FileChanged | RuleTopic::FileWritten => {
                let may_be_new = topic == RuleTopic::FileWritten;
                paths
                    .map(|path| Assertion::FileChanged { path, may_be_new })
                    .collect()
            }
            RuleTopic::FileDeleted => paths.map(|path| Assertion::FileDeleted { path }).collect(),
            RuleTopic::FileRenamed => self.renamed(found),
            RuleTopic::Endpoint => self.endpoint(found).into_iter().collect(),
            RuleTopic::Env => self.variables_set(found),
            RuleTopic::Committed => vec![self.committed(found)],
            RuleTopic::Pushed => vec![self.pushed(found)],
            _ => Vec::new(),
        }
    }

    /// The detail in a match's sentence. If there are several, it is unclear which one is meant.
    fn sole_detail(&self, topic: RuleTopic, found: &Match) -> Option<&'a str> {
        let words = self
            .by_sentence
            .get(&(topic, self.line.sentence_of(found)))?;
        if words.len() > 1 {
            return None;
        }
        words.iter().next().copied()
    }

    fn paths(&self, found: &Match) -> impl Iterator<Item = String> {
        self.line
            .captured(found, PATH)
            .map(|path| literal::path(path).to_owned())
    }

    fn tests(&self, found: &Match, scope: TestScope) -> Assertion {
        let own_count = self.line.captured(found, NUMBER).next();
        let count = own_count
            .or_else(|| self.sole_detail(RuleTopic::TestCount, found))
            .and_then(literal::number);
        let named = match scope {
            TestScope::Whole => NamedTests::default(),
            _ => named_tests(self.line.excerpt(found)),
        };
        Assertion::Tests {
            count,
            scope,
            named,
            totals: Vec::new(),
        }
    }

    fn renamed(&self, found: &Match) -> Vec<Assertion> {
        let mut paths = self.paths(found);
        let mut assertions = Vec::new();
        if let Some(old) = paths.next() {
            assertions.push(Assertion::FileDeleted { path: old });
        }
        if let Some(new) = paths.next() {
            assertions.push(Assertion::FileCreated { path: new });
        }
        assertions
    }

    fn endpoint(&self, found: &Match) -> Option<Assertion> {
        let captured = |classes| self.line.captured(found, classes).next();
        let url = match captured(URL).and_then(loopback_url) {
            Some((origin, route)) => origin + route,
            None => format!("{}{}", self.origin?, captured(ROUTE)?),
        };
        Some(Assertion::Endpoint {
            url,
            status: captured(STATUS).and_then(|status| status.parse().ok()),
            method: captured(METHOD).unwrap_or("GET").to_uppercase(),
            ongoing: !self.line.match_has(found, PAST),
        })
    }

    fn variables_set(&self, found: &Match) -> Vec<Assertion> {
        let mut assertions = Vec::new();
        for file in self.paths(found) {
            for variable in self.line.captured(found, NAME) {
                assertions.push(Assertion::Env {
                    name: literal::variable(variable).to_owned(),
                    file: file.clone(),
                });
            }
        }
        assertions
    }

    fn committed(&self, found: &Match) -> Assertion {
        let hash = self
            .sole_detail(RuleTopic::CommitHash, found)
            .map(str::to_owned);
        Assertion::Committed { hash }
    }

    fn pushed(&self, found: &Match) -> Assertion {
        let is_remote = |word: &str| self.line.classes_of(word) & REMOTE != 0;
        let target = self.sole_detail(RuleTopic::PushTarget, found);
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
