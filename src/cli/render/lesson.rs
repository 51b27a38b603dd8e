//! Lessons, and whether each still holds.

use super::{BAD, DOUBTFUL, GOOD, PLAIN, Page};
use crate::model::receipt::Digest;
use crate::model::text;
use crate::ops::lesson::{Listed, State};

pub fn entry(page: &mut Page, lesson: &Listed) {
    let (style, word) = match lesson.state {
        State::Current => (GOOD, "current"),
        State::NeedsRecheck => (DOUBTFUL, "needs a recheck"),
        State::Untrusted => (BAD, "untrusted"),
    };
    page.styled(&[(style, word), (PLAIN, "  "), (PLAIN, &lesson.text)]);
    let short = lesson.id.short();
    let mut facts = vec![format!("lesson {short}")];
    facts.extend(lesson.checked_at.map(|at| at.brief()));
    facts.extend(lesson.check.as_ref().map(|check| format!("check {check}")));
    page.aside(facts.join(" · "));
    lesson
        .trigger
        .iter()
        .for_each(|trigger| page.labelled("when", trigger));
    let scope: Vec<&String> = lesson
        .scope
        .paths
        .keys()
        .chain(lesson.scope.tools.values())
        .collect();
    let support: Vec<String> = lesson.supported_by.iter().map(Digest::short).collect();
    for (label, list) in [
        ("scope", text::list(&scope)),
        ("receipts", text::list(&support)),
    ] {
        if !list.is_empty() {
            page.labelled(label, list);
        }
    }
    lesson
        .changes
        .iter()
        .for_each(|change| page.labelled("why", change));
    match (lesson.state, &lesson.check) {
        (State::NeedsRecheck, Some(_)) => {
            page.labelled("next", format!("git receipt lesson recheck {short}"))
        }
        (State::NeedsRecheck, None) => {
            page.labelled("next", "it names no check; if it still holds, add it again")
        }
        _ => {}
    }
}
