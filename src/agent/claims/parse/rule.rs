//! Parses a rule: a sequence of steps, each of which names the word classes that it takes.

use super::class::{BOUNDARY, Classes};
use super::token::Token;
use super::topic::RuleTopic;
use foldhash::HashMap;
use std::collections::BTreeMap;

/// Bounds the depth of a search's recursion. A search also needs a bit of a `u64` for each step.
const MAX_STEPS: usize = 40;
/// Room for the steps of most rules.
const USUAL_STEPS: usize = 16;

#[derive(Debug)]
pub struct Rule {
    pub steps: Vec<RuleStep>,
}

#[derive(Debug, Clone, Copy)]
pub struct RuleStep {
    classes: Classes,
    negated: bool,
    pub captured: bool,
    pub repeat: Repeat,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    Once,
    Optional,
    Many,
    List,
    /// Consumes nothing: the previous token must fit, or the line begin here.
    Behind,
    /// Consumes nothing: the next token must fit, or the line end here.
    Ahead,
}

impl Rule {
    pub fn parse(
        text: &str,
        topic: RuleTopic,
        classes: &HashMap<String, Classes>,
        parts: &BTreeMap<String, String>,
        cache: &mut StepCache,
    ) -> Result<Self, String> {
        let mut steps = Vec::with_capacity(USUAL_STEPS);
        for word in text.split_whitespace() {
            for step in expand_part(word, parts)?.split_whitespace() {
                steps.push(cache.parse(step, classes)?);
            }
        }

        let needed = topic.captures_needed();
        if steps.len() > MAX_STEPS {
            Err(format!("more than {MAX_STEPS} steps: split it"))
        } else if !steps.iter().any(RuleStep::is_required) {
            Err("it would match anywhere: add a step that is not optional".into())
        } else if steps.iter().filter(|step| step.captured).count() < needed {
            Err(format!("this kind needs {needed} step(s) marked with `@`"))
        } else {
            Ok(Self { steps })
        }
    }

    /// If so, the rule cannot match a line that has only the classes in `present`.
    pub fn needs_class_outside(&self, present: Classes) -> bool {
        self.steps
            .iter()
            .any(|step| step.is_required() && step.classes & present == 0)
    }
}

/// The steps that `%name` stands for. Any other word stands for itself.
fn expand_part<'a>(word: &'a str, parts: &'a BTreeMap<String, String>) -> Result<&'a str, String> {
    let Some(name) = word.strip_prefix('%') else {
        return Ok(word);
    };
    match parts.get(name) {
        Some(steps) => Ok(steps),
        None => Err(format!("unknown part `{name}`: define it under [parts]")),
    }
}

impl RuleStep {
    fn parse(text: &str, known: &HashMap<String, Classes>) -> Result<Self, String> {
        let after_prefix = text.trim_start_matches(['@', '!', '<', '>', '^', '$']);
        let prefix = &text[..text.len() - after_prefix.len()];
        let names = after_prefix.trim_end_matches(['?', '*', '+']);

        let takes_boundary = prefix.contains(['^', '$']);
        let mut classes = if takes_boundary { BOUNDARY } else { 0 };
        // Only `^` and `$` may stand without the name of a class.
        if !takes_boundary || !names.is_empty() {
            for name in names.split('|') {
                let Some(class) = known.get(name) else {
                    return Err(format!(
                        "unknown word class `{name}`: define it under [words]"
                    ));
                };
                classes |= class;
            }
        }

        Ok(Self {
            classes,
            negated: prefix.contains('!'),
            captured: prefix.contains('@'),
            repeat: Repeat::of(prefix, text),
        })
    }

    pub fn fits(&self, token: &Token) -> bool {
        token.is(self.classes) != self.negated
    }

    fn is_required(&self) -> bool {
        !self.negated && matches!(self.repeat, Repeat::Once | Repeat::List)
    }
}

impl Repeat {
    fn of(prefix: &str, step: &str) -> Self {
        if prefix.contains(['<', '^']) {
            return Self::Behind;
        }
        if prefix.contains(['>', '$']) {
            return Self::Ahead;
        }
        match step.chars().next_back() {
            Some('?') => Self::Optional,
            Some('*') => Self::Many,
            Some('+') => Self::List,
            _ => Self::Once,
        }
    }
}

/// The steps parsed so far, by their text. Most occur in many rules, and the rules are parsed again
/// each time that an agent stops.
#[derive(Default)]
pub struct StepCache(HashMap<String, RuleStep>);

impl StepCache {
    fn parse(
        &mut self,
        text: &str,
        classes: &HashMap<String, Classes>,
    ) -> Result<RuleStep, String> {
        if let Some(step) = self.0.get(text) {
            return Ok(*step);
        }
        let step = RuleStep::parse(text, classes)?;
        self.0.insert(text.to_owned(), step);
        Ok(step)
    }
}
