//! Lessons, and whether each still holds.

use super::{BAD, DOUBTFUL, GOOD, PLAIN, Page};
use crate::model::receipt::Digest;
use crate::model::text;
use crate::ops::lesson::{LessonStatus, State};

pub fn entry(page: &mut Page, lesson: &LessonStatus) {
    let (style, word) = match lesson.state {
        State::Current => (GOOD, "current"),
        State::NeedsRecheck => (DOUBTFUL, "needs a recheck"),
        State::Untrusted => (BAD, "untrusted"),
    };
    page.styled(&[(style, word), (PLAIN, "  "), (PLAIN, &lesson.text)]);

    let short = lesson.id.short();
    let mut facts = vec![format!("lesson {short}")];
    if let Some(at) = lesson.checked_at {
        facts.push(at.brief());
    }
    if let Some(check) = &lesson.check {
        facts.push(format!("check {check}"));
    }
    page.aside(facts.join(" · "));

    if let Some(trigger) = &lesson.trigger {
        page.labelled("when", trigger);
    }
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
    for change in &lesson.changes {
        page.labelled("why", change);
    }
    if lesson.state == State::NeedsRecheck {
        if lesson.check.is_some() {
            page.labelled("next", format!("git receipt lesson recheck {short}"));
        } else {
            page.labelled("next", "it names no check; if it still holds, add it again");
        }
    }
}
