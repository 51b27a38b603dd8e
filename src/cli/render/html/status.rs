//! What `status` says of the newest commit.

use super::elements::{badge, grounds};
use crate::model::text::markup;
use crate::ops::status::{RungResult, Status};

pub fn rungs(status: &Status) -> String {
    let policy = markup(&status.policy);
    let items: String = status.rungs.iter().map(item).collect();
    format!(
        "<p class=\"dim\">Each rung has its own evidence, and none implies another. \
         Policy: {policy}</p>\n\
         <ol class=\"ladder\">\n{items}</ol>\n"
    )
}

fn item(rung: &RungResult) -> String {
    if let Some(condition) = rung.unused_until {
        let (name, condition) = (rung.name, markup(condition));
        return format!("<li class=\"dim\"><b>{name}</b> not in use, until {condition}</li>\n");
    }

    let mut body = String::new();
    for seen in &rung.evidence {
        body += &format!("<p>{}</p>", markup(seen));
    }
    for (label, text) in grounds(rung.reasons(), &rung.limitations) {
        let text = markup(&text);
        body += &format!("<p><span class=\"dim\">{label}:</span> {text}</p>");
    }

    format!(
        "<li><b>{}</b><span>{}</span><div>{body}</div></li>\n",
        rung.name,
        badge(rung.verdict())
    )
}
