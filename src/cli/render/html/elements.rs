//! The pieces of HTML that several parts of the page use.

use crate::model::text::markup;
use crate::model::verdict::{Reason, Verdict};

/// A label and its value, as plain text.
pub type Labelled = (&'static str, String);

/// Nothing if `body` is empty.
pub fn section(id: &str, title: &str, body: &str) -> String {
    if body.is_empty() {
        return String::new();
    }
    format!("<section id=\"{id}\">\n<h2>{title}</h2>\n{body}</section>\n")
}

/// The CSS class that gives a verdict's colour.
pub fn class(verdict: Verdict) -> String {
    verdict.name().to_lowercase()
}

pub fn badge(verdict: Verdict) -> String {
    format!(
        r#"<span class="badge {}">{}</span>"#,
        class(verdict),
        verdict.name()
    )
}

/// `headings` is plain text, and `rows` is HTML.
pub fn table(headings: &[&str], rows: &str) -> String {
    let headings: String = headings
        .iter()
        .map(|name| format!("<th scope=\"col\">{}</th>", markup(name)))
        .collect();
    format!(
        "<div class=\"scroll\"><table>\n\
         <thead><tr>{headings}</tr></thead>\n\
         <tbody>\n{rows}</tbody>\n\
         </table></div>\n"
    )
}

/// Nothing if there are no rows.
pub fn definition_list(rows: &[Labelled]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let rows: String = rows
        .iter()
        .map(|(label, value)| format!("<dt>{}</dt><dd>{}</dd>\n", markup(label), markup(value)))
        .collect();
    format!("<dl>\n{rows}</dl>\n")
}

/// The reasons and limitations under a verdict.
pub fn grounds(reasons: &[Reason], limitations: &[String]) -> Vec<Labelled> {
    let mut rows = Vec::new();
    for reason in reasons {
        rows.push((reason.code.name(), reason.detail.clone()));
    }
    for limitation in limitations {
        rows.push(("limitation", limitation.clone()));
    }
    rows
}
