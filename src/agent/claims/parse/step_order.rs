//! Runs the steps that lead from a message to its claims.

use super::claim::Claim;
use super::class::URL;
use super::grammar::Grammar;
use super::line::MessageLine;
use super::recognise_claims::candidates_in;
use super::regression::regression_claim;
use super::repeats::without_repeats;
use super::retraction::Retractions;
use super::section::lines_in_sections;
use super::stated_total::add_stated_total;
use super::url::loopback_url;

pub fn read(grammar: &Grammar, message: &str) -> Vec<Claim> {
    let lines = lines_in_sections(grammar, message);
    let origin = sole_origin(lines.iter().map(|(line, _)| line));

    let mut retractions = Retractions::default();
    let mut candidates = Vec::new();
    for (line, section) in &lines {
        retractions.note(line);
        if !section.not_fact {
            candidates.extend(candidates_in(line, *section, origin.as_deref()));
        }
    }
    let mut candidates = without_repeats(retractions.apply(candidates));
    add_stated_total(&mut candidates, &lines, &retractions);
    let mut claims: Vec<Claim> = candidates.into_iter().map(|it| it.claim).collect();
    claims.extend(regression_claim(&lines));
    claims
}

/// The server that a bare "/health" refers to, if the message names exactly one.
fn sole_origin<'a>(lines: impl Iterator<Item = &'a MessageLine<'a>>) -> Option<String> {
    let mut origins = lines.flat_map(origins_in);
    let first = origins.next()?;
    if origins.any(|other| other != first) {
        return None;
    }
    Some(first)
}

fn origins_in(line: &MessageLine) -> impl Iterator<Item = String> {
    (0..line.tokens.len())
        .filter(|&at| line.tokens[at].is(URL))
        .filter_map(|at| loopback_url(line.word(at)))
        .map(|(origin, _route)| origin)
}
