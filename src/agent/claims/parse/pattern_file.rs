//! Reads pattern files into a grammar. `docs/reference/claim-patterns.md` describes their format.

use super::class::{self, Classes, WordRole};
use super::grammar::Grammar;
use super::rule::{Rule, StepCache};
use super::topic::RuleTopic;
use foldhash::HashMap;
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
struct PatternFile {
    words: BTreeMap<String, String>,
    parts: BTreeMap<String, String>,
    rules: BTreeMap<RuleTopic, Vec<String>>,
}

/// A file may use the classes and the parts of the files that were added before it.
pub struct GrammarBuilder {
    grammar: Grammar,
    classes: HashMap<String, Classes>,
    parts: BTreeMap<String, String>,
    steps: StepCache,
}

impl GrammarBuilder {
    pub fn new() -> Self {
        let known = class::KNOWN.iter().enumerate();
        Self {
            grammar: Grammar::empty(),
            classes: known.map(|(bit, &name)| (name.into(), 1 << bit)).collect(),
            parts: BTreeMap::new(),
            steps: StepCache::default(),
        }
    }

    pub fn add_file(&mut self, text: &str) -> Result<(), String> {
        let file: PatternFile = toml::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| error.to_string().trim_end().to_owned())?;

        for (name, list) in &file.words {
            self.add_words(name, list)?;
        }
        self.parts.extend(file.parts);
        for (topic, rules) in file.rules {
            for rule in rules {
                self.add_rule(topic, &rule)?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Grammar {
        self.grammar
    }

    /// Adds one entry of `[words]`, whose name is that of a role or of a class.
    fn add_words(&mut self, name: &str, list: &str) -> Result<(), String> {
        let phrases = list
            .split(['|', '\n'])
            .map(str::trim)
            .filter(|phrase| !phrase.is_empty());
        if let Some(role) = WordRole::named(name) {
            for word in phrases {
                self.grammar.add_role(word, role);
            }
        } else {
            let class = self.class_named(name)?;
            for phrase in phrases {
                self.grammar.add_phrase(phrase, class);
            }
        }
        Ok(())
    }

    fn add_rule(&mut self, topic: RuleTopic, text: &str) -> Result<(), String> {
        let rule = Rule::parse(text, topic, &self.classes, &self.parts, &mut self.steps)
            .map_err(|cause| format!("rule \"{text}\": {cause}"))?;
        self.grammar.add_rule(topic, rule);
        Ok(())
    }

    /// A name that is new gets the next free bit.
    fn class_named(&mut self, name: &str) -> Result<Classes, String> {
        if let Some(&class) = self.classes.get(name) {
            return Ok(class);
        }

        let bit = self.classes.len();
        if bit >= Classes::BITS as usize {
            return Err(format!(
                "no room for the word class `{name}`: add its words to an existing class"
            ));
        }
        self.classes.insert(name.to_owned(), 1 << bit);
        Ok(1 << bit)
    }
}
