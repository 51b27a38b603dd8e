//! A rollback as a list of files.

use super::{BAD, DIM, DOUBTFUL, PLAIN, Page};
use crate::agent::rollback::{Applied, Plan};
use crate::model::receipt::Edit;
use crate::model::text;
use crate::model::verdict::rollback_cure;

/// How much of a command or a path is shown, in characters.
const MAX_TARGET: usize = 100;

pub fn rollback(page: &mut Page, plan: &Plan, applied: Option<&Applied>) {
    if !plan.refusals.is_empty() {
        refusal(page, plan);
        return;
    }

    let subject = &plan.of;
    let files = text::count(plan.steps.len(), "file");
    if plan.steps.is_empty() {
        page.line(format!("Nothing to roll back in {subject}."));
    } else if applied.is_some() {
        page.line(format!("Rolled back {files} of {subject}."));
    } else {
        page.line(format!("Would roll back {files} of {subject}."));
    }
    for step in &plan.steps {
        page.labelled(step_verb(step), step.path.name());
    }

    not_undone(page, plan);
    if let Some(Applied { receipt, backup }) = applied {
        let id = receipt.id().short();
        if let Some(folder) = backup {
            page.styled(&[(
                DIM,
                &format!("the files as they were: {}", folder.display()),
            )]);
        }
        page.styled(&[(
            DIM,
            &format!("to take this back: git receipt rollback {id}"),
        )]);
    }
}

pub fn step_verb(step: &Edit) -> &'static str {
    match step.after {
        Some(_) => "restore",
        None => "remove",
    }
}

fn refusal(page: &mut Page, plan: &Plan) {
    let argument = plan.of.argument();
    let refused = format!("{} cannot be rolled back; nothing was changed", plan.of);
    page.styled(&[(BAD, "refused: "), (PLAIN, &refused)]);
    page.grounds(&plan.refusals, &[]);

    if plan.of.is_session() {
        page.labelled("next", format!("roll back its turns one at a time, the newest first; `git receipt show {argument}` lists them"));
    } else if let Some(cure) = rollback_cure(&plan.refusals, &argument) {
        page.labelled("next", cure);
    }
    if plan.needs_all {
        let when = "if the changes that no action accounts for are a formatter's and not yours";
        page.labelled(
            "or",
            format!("{when}: git receipt rollback {argument} --all"),
        );
    }
}

fn not_undone(page: &mut Page, plan: &Plan) {
    if plan.not_undone.is_empty() {
        return;
    }

    page.styled(&[(DOUBTFUL, "Not undone:")]);
    for left in &plan.not_undone {
        let target = text::clip(&left.target, MAX_TARGET);
        let label = match left.action {
            Some(sequence) => format!("action {sequence}, {target}"),
            None => target,
        };
        page.labelled(&label, &left.why);
    }
}
