//! One line of a message, tokenised and ready for rules.

use super::class::{COMMA, Classes, ORDER, STOP};
use super::lexer::{self, Token};
use super::mood::{self, Mood};
use super::patterns::Grammar;
use super::rule::{Match, Topic};

/// How many tokens on each side of a match a claim's text may show.
const MAX_CONTEXT: usize = 40;

pub struct Line<'a> {
    grammar: &'a Grammar,
    text: String,
    present: Classes,
    pub tokens: Vec<Token>,
    pub moods: Vec<Mood>,
    /// For each token, the number of its sentence within the message.
    pub sentences: Vec<usize>,
}

impl<'a> Line<'a> {
    pub fn new(grammar: &'a Grammar, text: String, first_sentence: usize) -> Self {
        let tokens = lexer::tokenize(grammar, &text);
        let mut next = first_sentence;
        let number = |token: &Token| {
            let sentence = next;
            next += usize::from(token.is(STOP));
            sentence
        };
        Self {
            grammar,
            text,
            present: tokens.iter().fold(0, |all, token| all | token.classes),
            moods: mood::moods(&tokens),
            sentences: tokens.iter().map(number).collect(),
            tokens,
        }
    }

    /// "Set" and "put" are taken for orders, except where this topic's rules capture them.
    pub fn read_as_past(&mut self, topic: Topic) {
        let verbs: Vec<usize> = self
            .find(topic)
            .into_iter()
            .flat_map(|found| found.captured)
            .collect();
        if !verbs.is_empty() {
            verbs
                .into_iter()
                .for_each(|at| self.tokens[at].classes &= !ORDER);
            self.moods = mood::moods(&self.tokens);
        }
    }

    /// Lets a clause begin after each word that this topic's rules capture. Moods still reach across.
    pub fn read_as_comma(&mut self, topic: Topic) {
        for at in self
            .find(topic)
            .into_iter()
            .flat_map(|found| found.captured)
        {
            self.tokens[at].classes |= COMMA;
            self.present |= COMMA;
        }
    }

    /// Takes the words that this topic's rules capture for no statement of fact.
    pub fn read_as_unreal(&mut self, topic: Topic) {
        for at in self
            .find(topic)
            .into_iter()
            .flat_map(|found| found.captured)
        {
            self.moods[at].unreal = true;
        }
    }

    pub fn has(&self, classes: Classes) -> bool {
        self.present & classes != 0
    }

    pub fn find(&self, topic: Topic) -> Vec<Match> {
        let rules = self.grammar.rules.get(&topic).into_iter().flatten();
        rules
            .flat_map(|rule| rule.find(&self.tokens, self.present))
            .collect()
    }

    pub fn matches(&self, topic: Topic) -> bool {
        !self.find(topic).is_empty()
    }

    /// The sentence in which a match ends.
    pub fn sentence_of(&self, found: &Match) -> usize {
        self.sentences[found.tokens.end - 1]
    }

    pub fn classes_of(&self, word: &str) -> Classes {
        self.grammar.classes_of(word)
    }

    pub fn word(&self, at: usize) -> &str {
        &self.text[self.tokens[at].span.clone()]
    }

    /// The text of the captured tokens that have one of these classes.
    pub fn captured(&self, found: &Match, classes: Classes) -> impl Iterator<Item = &str> {
        let wanted = found
            .captured
            .iter()
            .filter(move |&&at| self.tokens[at].is(classes));
        wanted.map(|&at| self.word(at))
    }

    /// The sentences that a match lies in.
    pub fn excerpt(&self, found: &Match) -> &str {
        let (first, last) = (found.tokens.start, found.tokens.end - 1);
        let start = (0..first)
            .rev()
            .find(|&at| self.tokens[at].is(STOP) || first - at > MAX_CONTEXT)
            .map_or(0, |at| self.tokens[at].span.end);
        let end = (last..self.tokens.len())
            .find(|&at| self.tokens[at].is(STOP) || at - last > MAX_CONTEXT)
            .map_or(self.text.len(), |at| self.tokens[at].span.end);
        self.text[start..end].trim()
    }
}
