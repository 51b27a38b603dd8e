//! A whole session: each turn with its actions and claims.

use super::{BOLD, DIM, PLAIN, Page, session, verdict_style};
use crate::agent::whole_session::{SignedTurn, WholeSession};
use crate::model::text;

pub fn whole_session(page: &mut Page, whole: &WholeSession) {
    let overall = whole.verdict();
    let mut parts = vec![whole.id.clone()];
    parts.extend(whole.agent.clone());
    parts.push(text::count(whole.turns.len(), "turn"));
    page.verdict(overall.verdict(), "session", &parts.join(" · "));
    page.grounds(overall.reasons(), &[]);

    for turn in &whole.turns {
        page.line("");
        one_turn(page, turn);
    }
    if whole
        .turns
        .iter()
        .any(|turn| !turn.judged.signed.receipt.touched.is_empty())
    {
        page.line("");
        let undo = format!(
            "to undo all of it: git receipt rollback --session {}",
            shell_words::quote(&whole.id)
        );
        page.styled(&[(DIM, &undo)]);
    }
}

fn one_turn(
    page: &mut Page,
    SignedTurn {
        judged,
        bounces,
        history,
    }: &SignedTurn,
) {
    let signed = &judged.signed;
    let Some(recorded) = &signed.receipt.session else {
        return;
    };
    let verdict = judged.judgement.verdict();
    let mut headline = session::headline(&signed.receipt, recorded);
    if let Some(name) = &recorded.worktree {
        headline += &format!(" · in the worktree {name}");
    }
    page.styled(&[
        (BOLD, &format!("receipt {}  ", signed.id().short())),
        (verdict_style(verdict), verdict.name()),
        (PLAIN, &format!("  {headline}")),
    ]);
    if !bounces.is_empty() {
        let ids: Vec<String> = bounces.iter().map(|bounce| bounce.id().short()).collect();
        page.aside(format!(
            "after {}: {}",
            text::count(bounces.len(), "bounce"),
            text::list(&ids)
        ));
    }
    session::actions_and_claims(page, recorded, history.as_ref());
}
