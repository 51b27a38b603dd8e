//! Loads pattern files into a grammar: words with their classes, and rules over those classes.

use super::class::{self, Classes, Role};
use super::rule::{KnownSteps, Rule, Topic};
use super::{Claim, lexer, reader};
use foldhash::{HashMap, HashMapExt, HashSet};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::OnceLock;

type Source<'a> = (&'a str, &'a str);

const ENGLISH: Source = ("en.toml", include_str!("patterns/en.toml"));
const KOREAN: Source = ("ko.toml", include_str!("patterns/ko.toml"));
const JAPANESE: Source = ("ja.toml", include_str!("patterns/ja.toml"));
const CHINESE: Source = ("zh.toml", include_str!("patterns/zh.toml"));

/// English is always loaded: it holds the shared rules, and every language borrows its words.
const LANGUAGES: [&[Source]; 4] = [
    &[ENGLISH],
    &[ENGLISH, KOREAN],
    &[ENGLISH, JAPANESE],
    &[ENGLISH, CHINESE],
];

/// A pattern file that cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("claim patterns in {file}: {cause}")]
pub struct PatternError {
    pub file: String,
    pub cause: String,
}

/// The built-in patterns and a project's own. Built-in files are parsed on first use.
#[derive(Debug, Default)]
pub struct Patterns {
    project: Vec<(String, String)>,
    grammars: [OnceLock<Option<Grammar>>; LANGUAGES.len()],
}

impl Patterns {
    #[cfg(test)]
    pub fn builtin() -> Self {
        Self::default()
    }

    /// The built-in patterns plus a project's files, each given as its name and its text.
    pub fn with_files(
        files: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Self, PatternError> {
        let patterns = Self {
            project: files.into_iter().collect(),
            ..Self::default()
        };
        if !patterns.project.is_empty() {
            // Other languages add no class or part, so what loads with English loads with them.
            let english = patterns.compile(0)?;
            patterns.grammars[0].get_or_init(|| Some(english));
        }
        Ok(patterns)
    }

    /// The distinct claims in a message, in the order of their lines.
    pub fn extract(&self, message: &str) -> Vec<Claim> {
        let language = language_of(message);
        self.grammars[language]
            .get_or_init(|| self.compile(language).ok())
            .as_ref()
            .map_or_else(Vec::new, |grammar| reader::read(grammar, message))
    }

    fn compile(&self, language: usize) -> Result<Grammar, PatternError> {
        let project = self.project.iter().map(|(name, text)| (&**name, &**text));
        let mut builder = Builder::new();
        for (name, text) in LANGUAGES[language].iter().copied().chain(project) {
            builder.add(text).map_err(|cause| PatternError {
                file: name.to_owned(),
                cause,
            })?;
        }
        Ok(builder.grammar)
    }
}

/// An index into `LANGUAGES`. Japanese and Chinese share characters but not their meanings.
fn language_of(message: &str) -> usize {
    let (mut hangul, mut kana, mut han) = (0, 0, 0);
    for character in message.chars() {
        match character {
            '\u{ac00}'..='\u{d7a3}' => hangul += 1,
            '\u{3041}'..='\u{30fa}' => kana += 1,
            '\u{4e00}'..='\u{9fff}' => han += 1,
            _ => {}
        }
    }
    match (hangul, kana, han) {
        (0, 0, 0) => 0,
        _ if hangul > kana + han => 1,
        _ if kana > han / 8 => 2,
        _ => 3,
    }
}

#[derive(Debug, Default)]
pub struct Grammar {
    /// Every phrase, and with no class every beginning of one, by `lexer::extend_key`.
    pub phrases: HashMap<String, Classes>,
    pub rules: HashMap<Topic, Vec<Rule>>,
    roles: HashSet<(Role, String)>,
}

impl Grammar {
    /// The classes of one whole word or phrase.
    pub fn classes_of(&self, word: &str) -> Classes {
        let mut key = String::new();
        lexer::atoms(word).for_each(|atom| lexer::extend_key(&mut key, &word[atom]));
        self.phrases.get(&key).copied().unwrap_or(0)
    }

    pub fn is(&self, word: &str, role: Role) -> bool {
        self.roles.contains(&(role, word.to_lowercase()))
    }
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default)]
struct File {
    words: BTreeMap<String, String>,
    parts: BTreeMap<String, String>,
    rules: BTreeMap<Topic, Vec<String>>,
}

struct Builder {
    grammar: Grammar,
    classes: HashMap<String, Classes>,
    parts: BTreeMap<String, String>,
    steps: KnownSteps,
}

impl Builder {
    fn new() -> Self {
        let known = class::KNOWN.iter().enumerate();
        Self {
            grammar: Grammar {
                phrases: HashMap::with_capacity(7000),
                ..Grammar::default()
            },
            classes: known.map(|(bit, &name)| (name.into(), 1 << bit)).collect(),
            parts: BTreeMap::new(),
            steps: KnownSteps::default(),
        }
    }

    fn add(&mut self, text: &str) -> Result<(), String> {
        let file: File = toml::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| error.to_string().trim_end().to_owned())?;
        for (name, phrases) in &file.words {
            let phrases = phrases
                .split(['|', '\n'])
                .map(str::trim)
                .filter(|phrase| !phrase.is_empty());
            if let Some(role) = Role::named(name) {
                self.grammar
                    .roles
                    .extend(phrases.map(|word| (role, word.to_lowercase())));
            } else {
                let class = self.class_named(name)?;
                phrases.for_each(|phrase| self.add_phrase(phrase, class));
            }
        }
        self.parts.extend(file.parts);
        for (topic, rules) in file.rules {
            for text in rules {
                let rule = Rule::parse(&text, topic, &self.classes, &self.parts, &mut self.steps)
                    .map_err(|cause| format!("rule \"{text}\": {cause}"))?;
                self.grammar.rules.entry(topic).or_default().push(rule);
            }
        }
        Ok(())
    }

    fn class_named(&mut self, name: &str) -> Result<Classes, String> {
        let count = self.classes.len();
        match self.classes.get(name) {
            Some(&class) => Ok(class),
            None if count < Classes::BITS as usize => {
                self.classes.insert(name.to_owned(), 1 << count);
                Ok(1 << count)
            }
            None => Err(format!(
                "no room for the word class `{name}`: add its words to an existing class"
            )),
        }
    }

    fn add_phrase(&mut self, phrase: &str, class: Classes) {
        let mut key = String::with_capacity(phrase.len());
        for atom in lexer::atoms(phrase) {
            if !key.is_empty() && !self.grammar.phrases.contains_key(&key) {
                self.grammar.phrases.insert(key.clone(), 0);
            }
            lexer::extend_key(&mut key, &phrase[atom]);
        }
        if !key.is_empty() {
            *self.grammar.phrases.entry(key).or_default() |= class;
        }
    }
}
