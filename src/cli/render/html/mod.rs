//! One self-contained page. Other people's text goes through `markup`, and the page may load and
//! run nothing.

mod elements;
mod ledger;
mod receipts;
mod status;
mod verdicts;

use super::receipt::lone_lesson;
use crate::model::text::{self, markup};
use crate::ops::export::{ExportSet, HtmlDetails};
use elements::{badge, section};

pub fn html(export_set: &ExportSet, details: &HtmlDetails) -> String {
    let scope = match export_set.trees.as_slice() {
        [only] => only.name(),
        several => text::count(several.len(), "commit"),
    };
    let verdict = export_set.overall.verdict();
    let (word, badge, sections) = if let Some((_, word)) = lone_lesson(export_set) {
        let receipts = section("receipts", "Receipts", &receipts::all(export_set, details));
        (word, word.to_owned(), receipts)
    } else {
        (
            verdict.name(),
            badge(verdict),
            sections(export_set, details),
        )
    };

    format!(
        include_str!("page.html"),
        style = include_str!("style.css"),
        verdict = word,
        scope = markup(&scope),
        badge = badge,
        policy = markup(&export_set.policy),
        now = details.now.brief(),
        sections = sections,
    )
}

fn sections(export_set: &ExportSet, details: &HtmlDetails) -> String {
    let checks = verdicts::matrix(export_set);
    let findings = verdicts::findings(export_set);
    let status = details
        .status
        .as_ref()
        .map(status::rungs)
        .unwrap_or_default();
    let receipts = receipts::all(export_set, details);
    let ledger = ledger::chart(&details.ledger);

    [
        section("checks", "Checks", &checks),
        section("findings", "Gaps, failures and limitations", &findings),
        section(
            "change",
            "Is the change tested?",
            &verdicts::changes(export_set),
        ),
        section("ladder", "How far the newest commit has come", &status),
        section("receipts", "Receipts", &receipts),
        section("ledger", "Runs in this clone", &ledger),
    ]
    .concat()
}
