//! Marks the tokens that a negation, hedge, question, condition or earlier time has a hold on.

use super::class::*;
use super::lexer::Token;

#[derive(Debug, Clone, Copy, Default)]
pub struct Mood {
    /// Nothing here is asserted.
    pub unreal: bool,
    /// An action may be asserted here, but no present state is.
    pub qualified: bool,
    /// A state may be asserted here, but an action is one that will or does happen, not one that did.
    pub habitual: bool,
}

pub fn moods(tokens: &[Token]) -> Vec<Mood> {
    let mut moods = reach_forward(tokens);
    reach_back(tokens, &mut moods);
    moods
}

fn reach_forward(tokens: &[Token]) -> Vec<Mood> {
    let (mut active, mut outside_parenthesis): (Classes, Classes) = (0, 0);
    // A word that opens its clause governs the whole sentence; others let go at ", and".
    let (mut at_start, mut leading): (bool, Classes) = (true, 0);
    let mut mood_of = |token: &Token| {
        if token.is(STOP) {
            (active, outside_parenthesis, leading) = (0, 0, 0);
        } else if token.is(OPEN) {
            outside_parenthesis = active;
        } else if token.is(CLOSE) {
            active = outside_parenthesis;
        } else if token.is(BUT) && !token.is(AND) {
            // A word that is both, such as "ので", stops only what reaches back.
            active &= if token.is(SEP) { EARLIER | ORDER } else { 0 };
        } else if token.is(AND) && token.is(START) {
            active &= leading;
        } else if token.is(COMMA) {
            active &= !NOT;
        } else if token.is(NOW) {
            active &= !EARLIER;
        }
        active |= token.classes & (HEDGE | NOT | CONDITION | EARLIER);
        if at_start {
            active |= token.classes & ORDER;
            leading |= token.classes;
        }
        at_start = token.is(START);
        Mood {
            unreal: active & (HEDGE | NOT | ORDER) != 0,
            qualified: active & (CONDITION | EARLIER) != 0,
            habitual: false,
        }
    };
    tokens.iter().map(&mut mood_of).collect()
}

fn reach_back(tokens: &[Token], moods: &mut [Mood]) {
    let (mut asked, mut hedged, mut qualified) = (false, false, false);
    // "They pass, if …" qualifies the clause in front as well.
    let mut opens_clause = false;
    let mut habitual = false;
    for (token, mood) in tokens.iter().zip(moods).rev() {
        if token.is(STOP) {
            (asked, hedged, qualified) = (token.is(QUESTION), false, false);
        } else if token.is(BOUNDARY) {
            qualified &= opens_clause;
            hedged &= !token.is(BUT);
            asked &= !(token.is(BUT) && token.is(SEP));
        }
        hedged |= token.is(HEDGE_AFTER);
        qualified |= token.is(CONDITION | EARLIER);
        opens_clause = token.is(CONDITION) || (opens_clause && token.is(BOUNDARY));
        habitual = token.is(HABIT) || (habitual && !token.is(STOP | PAST));
        mood.habitual = habitual;
        mood.unreal |= asked || hedged;
        mood.qualified |= qualified;
    }
}
