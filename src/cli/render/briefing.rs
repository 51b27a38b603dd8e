//! The few lines that an agent gets at the start of a session.

use super::Page;
use crate::agent::briefing::Briefing;
use crate::model::text;

// They take up the agent's context for the whole session.
const MAX_CHECKS: usize = 10;
const MAX_LESSONS: usize = 10;
const MAX_LINE_CHARS: usize = 300;

pub fn briefing(Briefing { checks, lessons }: &Briefing) -> String {
    let mut page = Page::default();
    page.line(
        "This project uses git-receipt. When you end a turn, it checks what your message claims, \
         such as that the tests pass, and sends a false claim back. Say plainly what fails or was not run.",
    );
    if !checks.is_empty() {
        page.line("The checks in .receipts.toml:");
        for check in checks.iter().take(MAX_CHECKS) {
            let optional = if check.required { "" } else { " (optional)" };
            item(
                &mut page,
                &format!(
                    "{}{optional}: {}",
                    check.name,
                    check.definition.command_line()
                ),
            );
        }
        if checks.len() > MAX_CHECKS {
            item(
                &mut page,
                &format!("and {} more", checks.len() - MAX_CHECKS),
            );
        }
        page.line(
            "After your last edit, `git receipt run [CHECK]` runs them so that they count for a push. \
             If your sandbox cannot write to .git, run their commands as they are.",
        );
    }
    if !lessons.is_empty() {
        page.line("Lessons from earlier work that still hold (`git receipt lesson list` has all):");
    }
    for lesson in lessons.iter().take(MAX_LESSONS) {
        match &lesson.trigger {
            Some(trigger) => item(&mut page, &format!("{} (when: {trigger})", lesson.text)),
            None => item(&mut page, &lesson.text),
        }
    }
    page.plain_text()
}

fn item(page: &mut Page, line: &str) {
    page.line(format!("- {}", text::clip(line, MAX_LINE_CHARS)));
}
