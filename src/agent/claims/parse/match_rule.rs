//! Matches a rule against a line's tokens, in linear time.

use super::class::{
    AND, BE, CLOSE, CODE, COMMA, Classes, HEDGE, NOT, NOW, OPEN, PATH, SLASHED, STOP,
};
use super::rule::{Repeat, Rule, RuleStep};
use super::token::Token;
use std::ops::{Range, RangeInclusive};

// These limits bound the work that is done at each token.
const MAX_REPEAT: usize = 12;
const MAX_LIST_MEMBERS: usize = 24;
const MAX_ASIDE_TOKENS: usize = 16;

/// The most tokens between two members of a list, as in ", and".
const MAX_JOINERS: usize = 2;

#[derive(Debug, Clone)]
pub struct Match {
    pub tokens: Range<usize>,
    /// The positions of the tokens that `@` steps took, in order.
    pub captured: Vec<usize>,
}

/// The first match at each position. `present` is the union of the tokens' classes.
pub fn find(rule: &Rule, tokens: &[Token], present: Classes) -> Vec<Match> {
    let mut matches = Vec::new();
    if rule.needs_class_outside(present) {
        return matches;
    }

    let mut search = RuleSearch {
        steps: &rule.steps,
        tokens,
        failed: vec![0; tokens.len() + 1],
        captured: Vec::new(),
    };
    for start in 0..tokens.len() {
        if let Some(end) = search.match_from(0, start) {
            let captured = search.captured.drain(..).rev().collect();
            matches.push(Match {
                tokens: start..end,
                captured,
            });
        }
    }
    matches
}

/// In its methods, `index` is that of a step and `at` that of a token. Each returns where the
/// match of the whole rule ends.
struct RuleSearch<'a> {
    steps: &'a [RuleStep],
    tokens: &'a [Token],
    /// Per position, a bit for each step that failed there, so that none is tried twice.
    failed: Vec<u64>,
    /// Filled backwards, as a successful search unwinds.
    captured: Vec<usize>,
}

impl RuleSearch<'_> {
    fn match_from(&mut self, index: usize, at: usize) -> Option<usize> {
        if index == self.steps.len() {
            return Some(at);
        }
        if self.failed[at] & (1 << index) != 0 {
            return None;
        }

        let end = match self.steps[index].repeat {
            Repeat::Behind => self.try_neighbour(index, at, self.tokens[..at].last()),
            Repeat::Ahead => self.try_neighbour(index, at, self.tokens.get(at)),
            Repeat::Once => self.try_repeated(index, at, 1..=1),
            Repeat::Optional => self.try_repeated(index, at, 0..=1),
            Repeat::Many => self.try_repeated(index, at, 0..=MAX_REPEAT),
            Repeat::List => self.try_list(index, at),
        };
        if end.is_none() {
            self.failed[at] |= 1 << index;
        }
        end
    }

    fn try_neighbour(
        &mut self,
        index: usize,
        at: usize,
        neighbour: Option<&Token>,
    ) -> Option<usize> {
        if neighbour.is_some_and(|token| !self.steps[index].fits(token)) {
            return None;
        }
        self.match_from(index + 1, at)
    }

    /// Takes as many tokens as still let the rest of the rule match.
    fn try_repeated(
        &mut self,
        index: usize,
        at: usize,
        times: RangeInclusive<usize>,
    ) -> Option<usize> {
        let step = &self.steps[index];
        let ahead = self.tokens[at..].iter().take(*times.end());
        let longest = ahead.take_while(|token| step.fits(token)).count();

        for taken in (*times.start()..=longest).rev() {
            if let Some(end) = self.match_from(index + 1, at + taken) {
                if step.captured {
                    self.captured.extend((at..at + taken).rev());
                }
                return Some(end);
            }
        }
        None
    }

    /// Takes a list such as "a, b (an aside) and c". It takes the whole list or nothing, because
    /// what follows a list applies to all of its members.
    fn try_list(&mut self, index: usize, at: usize) -> Option<usize> {
        let step = &self.steps[index];
        let reader = ListReader {
            step,
            tokens: self.tokens,
        };
        if reader.continues_list(at) {
            return None;
        }

        let list = reader.read(at)?;
        let end = self.match_from(index + 1, list.end)?;
        if step.captured {
            self.captured.extend(list.fitting.iter().rev());
        }
        Some(end)
    }
}

struct TokenList {
    /// The positions of the members that fit the step.
    fitting: Vec<usize>,
    end: usize,
}

/// Finds the lists of one step.
struct ListReader<'a> {
    step: &'a RuleStep,
    tokens: &'a [Token],
}

impl ListReader<'_> {
    /// The list that starts here, unless it is too long or no member of it fits the step.
    fn read(&self, start: usize) -> Option<TokenList> {
        let mut fitting = Vec::new();
        let mut end = start;
        let mut at = start;
        let mut members = 0;
        while let Some(token) = self.tokens.get(at)
            && self.is_member(token)
        {
            members += 1;
            if members > MAX_LIST_MEMBERS {
                return None;
            }
            if self.step.fits(token) {
                fitting.push(at);
            }

            end = after_aside(self.tokens, at + 1);
            at = end + count_joiners(self.tokens[end..].iter());
            if at == end || self.is_new_subject(at) {
                break;
            }
        }

        if fitting.is_empty() {
            return None;
        }
        Some(TokenList { fitting, end })
    }

    /// Code and paths belong to a list even where they do not fit the step.
    fn is_member(&self, token: &Token) -> bool {
        self.step.fits(token) || token.is(CODE | PATH | SLASHED)
    }

    /// Whether the token here is joined to a member before it.
    fn continues_list(&self, at: usize) -> bool {
        let joiners = count_joiners(self.tokens[..at].iter().rev());
        let before_joiners = self.tokens[..at - joiners].last();
        joiners > 0
            && before_joiners.is_some_and(|token| self.is_member(token))
            && !self.is_new_subject(at)
    }

    /// In "a, and b now …", b is the subject of a new clause. In "a, b, and c are …", c is not.
    fn is_new_subject(&self, at: usize) -> bool {
        let [before @ .., comma, and] = &self.tokens[..at] else {
            return false;
        };
        if !comma.is(COMMA) || !and.is(AND) {
            return false;
        }
        if let [.., earlier, joiner, _previous] = before
            && self.is_member(earlier)
            && joiner.is(COMMA)
        {
            return false;
        }
        self.tokens
            .get(at + 1)
            .is_some_and(|verb| verb.is(NOW | BE | NOT | HEDGE))
    }
}

fn count_joiners<'a>(tokens: impl Iterator<Item = &'a Token>) -> usize {
    tokens
        .take(MAX_JOINERS)
        .take_while(|token| token.is(COMMA | AND))
        .count()
}

/// The position after the parenthesis that opens at `at`, or `at` if none does.
fn after_aside(tokens: &[Token], at: usize) -> usize {
    if !tokens.get(at).is_some_and(|token| token.is(OPEN)) {
        return at;
    }
    let mut rest = tokens[at..].iter().take(MAX_ASIDE_TOKENS);
    match rest.position(|token| token.is(CLOSE | STOP)) {
        Some(length) if tokens[at + length].is(CLOSE) => at + length + 1,
        _ => at,
    }
}
