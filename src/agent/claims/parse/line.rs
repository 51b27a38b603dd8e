//! One line of a message, tokenised and ready for rules.

use super::class::{CODE, COMMA, Classes, ORDER, QUOTE, STOP};
use super::grammar::Grammar;
use super::lexer;
use super::match_rule::{self, Match};
use super::negation_and_hedges::{self, Mood};
use super::token::Token;
use super::topic::RuleTopic;
use regex::Regex;
use std::collections::HashSet;

/// How many tokens on each side of a match a claim's text may show.
const MAX_CONTEXT: usize = 40;

pub struct MessageLine<'a> {
    grammar: &'a Grammar,
    text: String,
    /// The union of the tokens' classes.
    present: Classes,
    pub tokens: Vec<Token>,
    /// For each token, its mood.
    pub moods: Vec<Mood>,
    /// For each token, the number of its sentence within the message.
    pub sentences: Vec<usize>,
}

impl<'a> MessageLine<'a> {
    pub fn new(grammar: &'a Grammar, text: String, first_sentence: usize) -> Self {
        let tokens = lexer::tokenize(grammar, &text);
        Self {
            grammar,
            text,
            present: tokens.iter().fold(0, |all, token| all | token.classes),
            moods: negation_and_hedges::moods(&tokens),
            sentences: number_sentences(&tokens, first_sentence),
            tokens,
        }
    }

    /// Reads the verbs that this topic's rules capture as past tense. Verbs such as "set" and "put"
    /// look the same in an order, and are otherwise taken for one.
    pub fn read_as_past(&mut self, topic: RuleTopic) {
        let verbs = self.captured_positions(topic);
        if verbs.is_empty() {
            return;
        }

        for at in verbs {
            self.tokens[at].classes &= !ORDER;
        }
        self.moods = negation_and_hedges::moods(&self.tokens);
    }

    /// Lets a clause begin after each word that this topic's rules capture. The moods stay as they
    /// are, so a negation before such a word still applies after it.
    pub fn read_as_comma(&mut self, topic: RuleTopic) {
        for at in self.captured_positions(topic) {
            self.tokens[at].classes |= COMMA;
            self.present |= COMMA;
        }
    }

    /// Marks the words that this topic's rules capture as not asserted.
    pub fn read_as_unreal(&mut self, topic: RuleTopic) {
        for at in self.captured_positions(topic) {
            self.moods[at].unreal = true;
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn has(&self, classes: Classes) -> bool {
        self.present & classes != 0
    }

    pub fn find(&self, topic: RuleTopic) -> Vec<Match> {
        let rules = self.grammar.rules_for(topic).iter();
        rules
            .flat_map(|rule| match_rule::find(rule, &self.tokens, self.present))
            .collect()
    }

    /// Where `pattern` matches, but for quotations and what is negated, hedged or ordered.
    pub fn asserted_matches(&self, pattern: &Regex) -> impl Iterator<Item = Match> {
        pattern.find_iter(&self.text).filter_map(|found| {
            let first = self
                .tokens
                .partition_point(|token| token.span.end <= found.start());
            let end = self
                .tokens
                .partition_point(|token| token.span.start < found.end());
            let is_asserted =
                first < end && !self.tokens[first].is(CODE | QUOTE) && !self.moods[first].unreal;
            is_asserted.then(|| Match {
                tokens: first..end,
                captured: Vec::new(),
            })
        })
    }

    pub fn matches(&self, topic: RuleTopic) -> bool {
        !self.find(topic).is_empty()
    }

    /// The positions of the tokens that this topic's rules capture.
    pub fn captured_positions(&self, topic: RuleTopic) -> Vec<usize> {
        self.find(topic)
            .into_iter()
            .flat_map(|found| found.captured)
            .collect()
    }

    /// The sentences in which a match of this topic ends.
    pub fn sentences_with(&self, topic: RuleTopic) -> HashSet<usize> {
        self.find(topic)
            .iter()
            .map(|found| self.sentence_of(found))
            .collect()
    }

    /// The sentence in which a match ends.
    pub fn sentence_of(&self, found: &Match) -> usize {
        self.sentences[found.tokens.end - 1]
    }

    pub fn moods_of(&self, found: &Match) -> &[Mood] {
        &self.moods[found.tokens.clone()]
    }

    /// Whether some token of a match has one of these classes.
    pub fn match_has(&self, found: &Match, classes: Classes) -> bool {
        self.tokens[found.tokens.clone()]
            .iter()
            .any(|token| token.is(classes))
    }

    pub fn classes_of(&self, word: &str) -> Classes {
        self.grammar.classes_of(word)
    }

    pub fn word(&self, at: usize) -> &str {
        &self.text[self.tokens[at].span.clone()]
    }

    /// The text of the captured tokens that have one of these classes.
    pub fn captured(&self, found: &Match, classes: Classes) -> impl Iterator<Item = &str> {
        let positions = found.captured.iter();
        positions
            .filter(move |&&at| self.tokens[at].is(classes))
            .map(|&at| self.word(at))
    }

    /// Whether some captured token has one of these classes.
    pub fn captures(&self, found: &Match, classes: Classes) -> bool {
        self.captured(found, classes).next().is_some()
    }

    /// The sentences that a match lies in.
    pub fn excerpt(&self, found: &Match) -> &str {
        let first = found.tokens.start;
        let start = (0..first)
            .rev()
            .find(|&at| self.tokens[at].is(STOP) || first - at > MAX_CONTEXT)
            .map_or(0, |at| self.tokens[at].span.end);

        let last = found.tokens.end - 1;
        let end = (last..self.tokens.len())
            .find(|&at| self.tokens[at].is(STOP) || at - last > MAX_CONTEXT)
            .map_or(self.text.len(), |at| self.tokens[at].span.end);

        self.text[start..end].trim()
    }
}

fn number_sentences(tokens: &[Token], first_sentence: usize) -> Vec<usize> {
    let mut sentences = Vec::with_capacity(tokens.len());
    let mut sentence = first_sentence;
    for token in tokens {
        sentences.push(sentence);
        if token.is(STOP) {
            sentence += 1;
        }
    }
    sentences
}
