//! Whether a heading or an introduction stands above facts, or above plans and instructions.

use super::class::{CONDITION, Classes, EARLIER, HEDGE, HEDGE_AFTER, NOT, ORDER, PAST, SEP, STOP};
use super::line::MessageLine;
use super::topic::RuleTopic;
use crate::ecosystem::scripts::regex;
use regex::Regex;
use std::sync::LazyLock;

/// The most tokens in a label such as "Not done". A longer heading is a title, in which "if" or
/// "not" says nothing about what follows.
const MAX_LABEL: usize = 6;
pub const NOT_FACT: Classes = HEDGE | HEDGE_AFTER | ORDER | NOT | CONDITION | EARLIER;

pub fn ends_sentence(line: &MessageLine) -> bool {
    line.tokens.last().is_some_and(|last| last.is(STOP))
}

/// Whether the line is as short as a label, and negates, hedges or gives an order.
pub fn is_short_and_not_fact(line: &MessageLine) -> bool {
    if line.tokens.len() > MAX_LABEL {
        return false;
    }
    line.moods.first().is_some_and(|first| first.unreal)
        || line
            .tokens
            .iter()
            .any(|token| token.is(NOT_FACT) && !token.is(PAST))
}

pub fn asks_to_verify(label: &MessageLine) -> bool {
    static VERIFY: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?i)^\W*(?:verify|test plan|checks before)\b|\bconfirm\b"));
    VERIFY.is_match(label.text())
}

/// Only a run gives a number of tests that passed, or a check mark.
pub fn is_result(line: &MessageLine) -> bool {
    static RESULT: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)\d (?:tests )?passed\b|[✅✓✔]"));
    RESULT.is_match(line.text())
}

/// "Plan verification report" and "All acceptance criteria are met:" stand above what happened,
/// although they name what was planned.
pub fn introduces_outcome(line: &MessageLine) -> bool {
    static OUTCOME: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"(?i)^summary\b.*\band next steps|\b(?:done|completed?|implemented|verified|met|satisfied|report|assessment|criteria (?:verification|review|status|check)|verified passing)\W*$|criteria *[✅✓]",
        )
    });
    static INTENTION: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"(?i)\b(?:be|of|when|plan(?:ning)?(?: is)?) \w+\W*$|^\W*(?:run|verify|confirm|ensure|get|make|next)\b",
        )
    });
    OUTCOME.is_match(line.text())
        && !INTENTION.is_match(line.text())
        && !line.has(NOT_FACT & !ORDER)
}

/// Whether the line's last sentence announces a plan, or ends in a colon and asserts nothing.
pub fn introduces_non_facts(line: &MessageLine) -> bool {
    let Some(last) = line.tokens.len().checked_sub(1) else {
        return false;
    };
    let plans = line.find(RuleTopic::PlanHeading);
    let ends_in_plan = plans
        .iter()
        .any(|plan| line.sentence_of(plan) == line.sentences[last]);
    // In "Fixed the crash when saving and added tests:", the condition is not about the list.
    let reports = line.find(RuleTopic::Report);
    let ends_in_report = reports.iter().any(|report| report.tokens.end > last);
    ends_in_plan
        || (line.tokens[last].is(SEP) && !line.moods[last].asserts_state() && !ends_in_report)
}
