//! Marks the tokens that a negation, hedge, question, condition or earlier time applies to.

use super::class::*;
use super::token::Token;

#[derive(Debug, Clone, Copy, Default)]
pub struct Mood {
    /// Nothing here is asserted.
    pub unreal: bool,
    /// An action may be asserted here, but no present state is.
    pub qualified: bool,
    /// A state may be asserted here. An action is one that will or does happen, not one that did.
    pub habitual: bool,
}

impl Mood {
    /// Whether a present state, such as "the tests pass", is asserted here.
    pub fn asserts_state(&self) -> bool {
        !self.unreal && !self.qualified
    }

    /// Whether a finished action, such as "I created the file", is asserted here.
    pub fn asserts_action(&self) -> bool {
        !self.unreal && !self.habitual
    }
}

/// The mood of each token.
pub fn moods(tokens: &[Token]) -> Vec<Mood> {
    let mut earlier = EarlierWords::at_line_start();
    let mut moods: Vec<Mood> = tokens.iter().map(|token| earlier.read(token)).collect();

    let mut later = LaterWords::default();
    for (token, mood) in tokens.iter().zip(&mut moods).rev() {
        later.read(token);
        mood.habitual = later.habitual;
        mood.unreal |= later.asked || later.hedged;
        mood.qualified |= later.qualified;
    }
    moods
}

/// The effect of the words before a token, as a line is read from left to right.
#[derive(Default)]
struct EarlierWords {
    /// The classes of the words that still apply.
    active: Classes,
    /// What `active` was when the last parenthesis opened.
    outside_parenthesis: Classes,
    /// The classes of the words that opened a clause. Only those still apply after ", and".
    leading: Classes,
    at_clause_start: bool,
}

impl EarlierWords {
    fn at_line_start() -> Self {
        Self {
            at_clause_start: true,
            ..Self::default()
        }
    }

    fn read(&mut self, token: &Token) -> Mood {
        self.end_effects_at(token);

        self.active |= token.classes & (HEDGE | NOT | CONDITION | EARLIER);
        if self.at_clause_start {
            self.active |= token.classes & ORDER;
            self.leading |= token.classes;
        }
        self.at_clause_start = token.is(START);

        Mood {
            unreal: self.active & (HEDGE | NOT | ORDER) != 0,
            qualified: self.active & (CONDITION | EARLIER) != 0,
            habitual: false,
        }
    }

    fn end_effects_at(&mut self, token: &Token) {
        if token.is(STOP) {
            self.active = 0;
            self.outside_parenthesis = 0;
            self.leading = 0;
        } else if token.is(OPEN) {
            self.outside_parenthesis = self.active;
        } else if token.is(CLOSE) {
            self.active = self.outside_parenthesis;
        } else if token.is(BUT) && !token.is(AND) {
            // A word in both classes, such as "ので", ends only the effect of later words.
            self.active &= if token.is(SEP) { EARLIER | ORDER } else { 0 };
        } else if token.is(AND) && token.is(START) {
            self.active &= self.leading;
        } else if token.is(COMMA) {
            self.active &= !NOT;
        } else if token.is(NOW) {
            self.active &= !EARLIER;
        }
    }
}

/// The effect of the words after a token, as a line is read from right to left.
#[derive(Default)]
struct LaterWords {
    asked: bool,
    hedged: bool,
    qualified: bool,
    habitual: bool,
    /// A condition comes next. As in "they pass, if …", it qualifies the clause before it too.
    condition_follows: bool,
}

impl LaterWords {
    fn read(&mut self, token: &Token) {
        if token.is(STOP) {
            self.asked = token.is(QUESTION);
            self.hedged = false;
            self.qualified = false;
        } else if token.is(BOUNDARY) {
            self.qualified &= self.condition_follows;
            self.hedged &= !token.is(BUT);
            self.asked &= !(token.is(BUT) && token.is(SEP));
        }

        self.hedged |= token.is(HEDGE_AFTER);
        self.qualified |= token.is(CONDITION | EARLIER);
        self.condition_follows =
            token.is(CONDITION) || (self.condition_follows && token.is(BOUNDARY));
        self.habitual = token.is(HABIT) || (self.habitual && !token.is(STOP | PAST));
    }
}
