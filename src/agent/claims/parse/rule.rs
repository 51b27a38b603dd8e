//! Rules: sequences of word classes, matched against a line's tokens in linear time.

use super::class::{
    AND, BE, BOUNDARY, CLOSE, CODE, COMMA, Classes, HEDGE, NOT, NOW, OPEN, PATH, SLASHED, STOP,
};
use super::lexer::Token;
use foldhash::HashMap;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::ops::Range;

/// The limits bound the work done at each token, and the depth of recursion.
const MAX_REPEAT: usize = 12;
const MAX_LIST: usize = 24;
const MAX_STEPS: usize = 40;
const MAX_ASIDE: usize = 16;

/// What a match means: a key of the `[rules]` table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    Tests,
    SomeTests,
    CountedTests,
    Build,
    Lint,
    Types,
    /// Build, lint or types, whichever word is captured.
    Check,
    FileCreated,
    FileChanged,
    FileWritten,
    FileDeleted,
    FileRenamed,
    Endpoint,
    Env,
    Committed,
    Pushed,
    TestCount,
    CommitHash,
    PushTarget,
    CreatedHeading,
    ChangedHeading,
    DeletedHeading,
    LocalHeading,
    PlanHeading,
    ListedFile,
    ListedDeletion,
    Report,
    /// The last word of an opening phrase that has no comma after it.
    Opening,
    PastTense,
    ListedPastTense,
    TestsFail,
    /// How many tests ran, and then how many passed.
    Tally,
    BuildFails,
    LintFails,
    TypesFail,
    PastFailure,
    FixedFailure,
    StillFails,
    NoFailure,
    Disowned,
    /// Words that share the subject or the mood of an earlier verb, which is no claim.
    Unasserted,
    Local,
    NarrowRun,
    NewTests,
    ServerRuns,
    ServerStopped,
    CommitUndone,
    PushUndone,
    Undone,
    Discarded,
    NothingChanged,
}

impl Topic {
    fn captures_needed(self) -> usize {
        match self {
            Self::FileRenamed | Self::Env => 2,
            Self::FileCreated
            | Self::FileChanged
            | Self::FileWritten
            | Self::FileDeleted
            | Self::Endpoint => 1,
            Self::Check => 1,
            _ => 0,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Repeat {
    Once,
    Optional,
    Many,
    List,
    /// Consumes nothing: the previous token must fit, or the line begin here.
    Behind,
    /// Consumes nothing: the next token must fit, or the line end here.
    Ahead,
}

#[derive(Debug, Clone, Copy)]
struct Step {
    classes: Classes,
    negated: bool,
    captured: bool,
    repeat: Repeat,
}

#[derive(Debug)]
pub struct Rule {
    steps: Vec<Step>,
}

#[derive(Debug, Clone)]
pub struct Match {
    pub tokens: Range<usize>,
    /// The positions of the tokens that `@` steps took, in order.
    pub captured: Vec<usize>,
}

/// The steps parsed so far, by their text. Most occur in many rules, and rules are parsed on every stop.
#[derive(Default)]
pub struct KnownSteps(HashMap<String, Step>);

impl KnownSteps {
    fn get(&mut self, text: &str, classes: &HashMap<String, Classes>) -> Result<Step, String> {
        if let Some(step) = self.0.get(text) {
            return Ok(*step);
        }
        let step = Step::parse(text, classes)?;
        self.0.insert(text.to_owned(), step);
        Ok(step)
    }
}

impl Step {
    fn parse(text: &str, known: &HashMap<String, Classes>) -> Result<Self, String> {
        let names = text.trim_start_matches(['@', '!', '<', '>', '^', '$']);
        let prefix = &text[..text.len() - names.len()];
        let names = names.trim_end_matches(['?', '*', '+']);
        let repeat = match text.chars().next_back() {
            _ if prefix.contains(['<', '^']) => Repeat::Behind,
            _ if prefix.contains(['>', '$']) => Repeat::Ahead,
            Some('?') => Repeat::Optional,
            Some('*') => Repeat::Many,
            Some('+') => Repeat::List,
            _ => Repeat::Once,
        };
        let mut classes = if prefix.contains(['^', '$']) {
            BOUNDARY
        } else {
            0
        };
        if classes == 0 || !names.is_empty() {
            for name in names.split('|') {
                classes |= known.get(name).ok_or_else(|| {
                    format!("unknown word class `{name}`: define it under [words]")
                })?;
            }
        }
        Ok(Self {
            classes,
            negated: prefix.contains('!'),
            captured: prefix.contains('@'),
            repeat,
        })
    }

    fn fits(&self, token: &Token) -> bool {
        token.is(self.classes) != self.negated
    }

    fn is_required(&self) -> bool {
        !self.negated && matches!(self.repeat, Repeat::Once | Repeat::List)
    }
}

impl Rule {
    pub fn parse(
        text: &str,
        topic: Topic,
        known: &HashMap<String, Classes>,
        parts: &BTreeMap<String, String>,
        known_steps: &mut KnownSteps,
    ) -> Result<Self, String> {
        let mut steps = Vec::with_capacity(16);
        for word in text.split_whitespace() {
            let expanded = match word.strip_prefix('%') {
                Some(name) => parts
                    .get(name)
                    .ok_or_else(|| format!("unknown part `{name}`: define it under [parts]"))?,
                None => word,
            };
            for step in expanded.split_whitespace() {
                steps.push(known_steps.get(step, known)?);
            }
        }
        let needed = topic.captures_needed();
        if steps.len() > MAX_STEPS {
            Err(format!("more than {MAX_STEPS} steps: split it"))
        } else if !steps.iter().any(Step::is_required) {
            Err("it would match anywhere: add a step that is not optional".into())
        } else if steps.iter().filter(|step| step.captured).count() < needed {
            Err(format!("this kind needs {needed} step(s) marked with `@`"))
        } else {
            Ok(Self { steps })
        }
    }

    /// The first match at each position. `present` is the union of the tokens' classes.
    pub fn find(&self, tokens: &[Token], present: Classes) -> Vec<Match> {
        let lacking = |step: &Step| step.is_required() && step.classes & present == 0;
        if self.steps.iter().any(lacking) {
            return Vec::new();
        }
        let mut search = Search {
            steps: &self.steps,
            tokens,
            failed: vec![0; tokens.len() + 1],
            captured: Vec::new(),
        };
        (0..tokens.len())
            .filter_map(|start| {
                let end = search.run(0, start)?;
                let captured = search.captured.drain(..).rev().collect();
                Some(Match {
                    tokens: start..end,
                    captured,
                })
            })
            .collect()
    }
}

struct Search<'a> {
    steps: &'a [Step],
    tokens: &'a [Token],
    /// Per position, a bit for each step that failed there, so that none is tried twice.
    failed: Vec<u64>,
    /// Filled backwards, as a successful search unwinds.
    captured: Vec<usize>,
}

impl Search<'_> {
    fn run(&mut self, index: usize, at: usize) -> Option<usize> {
        if index == self.steps.len() {
            return Some(at);
        }
        if self.failed[at] & (1 << index) != 0 {
            return None;
        }
        let end = self.try_step(index, at);
        if end.is_none() {
            self.failed[at] |= 1 << index;
        }
        end
    }

    fn try_step(&mut self, index: usize, at: usize) -> Option<usize> {
        let (step, tokens) = (&self.steps[index], self.tokens);
        let (least, most) = match step.repeat {
            Repeat::Behind | Repeat::Ahead => {
                let neighbour = match step.repeat {
                    Repeat::Behind => tokens[..at].last(),
                    _ => tokens.get(at),
                };
                let fits = neighbour.is_none_or(|token| step.fits(token));
                return if fits { self.run(index + 1, at) } else { None };
            }
            Repeat::List => return self.try_list(index, at),
            Repeat::Once => (1, 1),
            Repeat::Optional => (0, 1),
            Repeat::Many => (0, MAX_REPEAT),
        };
        let ahead = tokens[at..].iter().take(most);
        let longest = ahead.take_while(|token| step.fits(token)).count();
        (least..=longest).rev().find_map(|taken| {
            let end = self.run(index + 1, at + taken)?;
            if step.captured {
                self.captured.extend((at..at + taken).rev());
            }
            Some(end)
        })
    }

    /// "a, b (an aside) and c", always whole: what follows a list applies to all of its members.
    fn try_list(&mut self, index: usize, start: usize) -> Option<usize> {
        let (step, tokens) = (&self.steps[index], self.tokens);
        let is_member = |token: &Token| step.fits(token) || token.is(CODE | PATH | SLASHED);
        let is_joiner = |token: &&Token| token.is(COMMA | AND);
        // In "a, and b now …", b is the subject of a new clause. In "a, b, and c are …" it is not.
        let is_subject = |at: usize| match &tokens[..at] {
            [.., earlier, joiner, _, _, _] if is_member(earlier) && joiner.is(COMMA) => false,
            [.., comma, and] if comma.is(COMMA) && and.is(AND) => tokens
                .get(at + 1)
                .is_some_and(|verb| verb.is(NOW | BE | NOT | HEDGE)),
            _ => false,
        };
        let joiners = tokens[..start]
            .iter()
            .rev()
            .take(2)
            .take_while(is_joiner)
            .count();
        if joiners > 0
            && tokens[..start - joiners].last().is_some_and(is_member)
            && !is_subject(start)
        {
            return None;
        }
        let (mut members, mut at, mut end) = (Vec::new(), start, start);
        for _ in 0..MAX_LIST {
            let Some(token) = tokens.get(at).filter(|token| is_member(token)) else {
                break;
            };
            members.extend(step.fits(token).then_some(at));
            end = after_aside(tokens, at + 1);
            at = end + tokens[end..].iter().take(2).take_while(is_joiner).count();
            if at == end || is_subject(at) {
                at = end;
                break;
            }
        }
        let too_long = at > end && tokens.get(at).is_some_and(is_member);
        if members.is_empty() || too_long {
            return None;
        }
        let end = self.run(index + 1, end)?;
        if step.captured {
            self.captured.extend(members.iter().rev());
        }
        Some(end)
    }
}

/// The position after the parenthesis that opens at `at`, or `at` if none does.
fn after_aside(tokens: &[Token], at: usize) -> usize {
    if !tokens.get(at).is_some_and(|token| token.is(OPEN)) {
        return at;
    }
    let mut rest = tokens[at..].iter().take(MAX_ASIDE);
    match rest.position(|token| token.is(CLOSE | STOP)) {
        Some(length) if tokens[at + length].is(CLOSE) => at + length + 1,
        _ => at,
    }
}
