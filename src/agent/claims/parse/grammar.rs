//! The loaded patterns of one language: words with their classes, and rules over those classes.

use super::atom::{atoms, extend_key};
use super::class::{Classes, WordRole};
use super::rule::Rule;
use super::topic::RuleTopic;
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

/// Room for the built-in phrases, so that the table need not grow while they load.
const EXPECTED_PHRASES: usize = 7000;

#[derive(Debug)]
pub struct Grammar {
    /// Every phrase, under the key that `extend_key` builds. The beginnings of a phrase are here
    /// too, with no class, so that the lexer knows when a longer phrase may still match.
    pub phrases: HashMap<String, Classes>,
    rules: HashMap<RuleTopic, Vec<Rule>>,
    roles: HashSet<(WordRole, String)>,
}

impl Grammar {
    pub fn empty() -> Self {
        Self {
            phrases: HashMap::with_capacity(EXPECTED_PHRASES),
            rules: HashMap::new(),
            roles: HashSet::new(),
        }
    }

    /// The classes of one whole word or phrase.
    pub fn classes_of(&self, word: &str) -> Classes {
        let mut key = String::new();
        for atom in atoms(word) {
            extend_key(&mut key, &word[atom]);
        }
        self.phrases.get(&key).copied().unwrap_or(0)
    }

    pub fn has_role(&self, word: &str, role: WordRole) -> bool {
        self.roles.contains(&(role, word.to_lowercase()))
    }

    pub fn rules_for(&self, topic: RuleTopic) -> &[Rule] {
        self.rules.get(&topic).map_or(&[], Vec::as_slice)
    }

    pub fn add_phrase(&mut self, phrase: &str, class: Classes) {
        let mut key = String::with_capacity(phrase.len());
        for atom in atoms(phrase) {
            if !key.is_empty() && !self.phrases.contains_key(&key) {
                self.phrases.insert(key.clone(), 0);
            }
            extend_key(&mut key, &phrase[atom]);
        }
        if !key.is_empty() {
            *self.phrases.entry(key).or_default() |= class;
        }
    }

    pub fn add_role(&mut self, word: &str, role: WordRole) {
        self.roles.insert((role, word.to_lowercase()));
    }

    pub fn add_rule(&mut self, topic: RuleTopic, rule: Rule) {
        self.rules.entry(topic).or_default().push(rule);
    }
}
