//! Finds the lines of each test in a source, by its indentation. That is good enough to compare two
//! versions of a test, and not to build one.

use crate::ecosystem::scripts;
use crate::ecosystem::sources::TEST_DEFINITION;
use crate::model::text;
use regex::Regex;
use std::ops::Range;
use std::sync::LazyLock;

static TITLE: LazyLock<Regex> = LazyLock::new(|| {
    scripts::regex(
        r#"\b(?:fn|def|func|void|function) +(\w+)|^[\w.@]+[( ]['"`](.+?)['"`] *(?:[,){]|do\b|$)"#,
    )
});

/// Its lines are trimmed, and none is empty.
#[derive(PartialEq)]
pub struct TestBlock<'s> {
    pub title: String,
    /// Its decorators or attributes, and the line with its title.
    pub heading: Vec<&'s str>,
    pub body: Vec<&'s str>,
}

impl TestBlock<'_> {
    /// Whether a runner's `name` for a test, with its suites and parameters, can stand for this one.
    pub fn is_called(&self, name: &str) -> bool {
        text::has_word(name, &self.title)
    }
}

/// Of a runner's name for a test, the word that is likeliest to stand in its source. Parameters do not.
pub fn last_word(name: &str) -> Option<&str> {
    let title = name.strip_suffix(']').and_then(|it| it.split('[').next());
    let mut words = title
        .unwrap_or(name)
        .rsplit(|c: char| !c.is_alphanumeric() && c != '_');
    words.find(|it| !it.is_empty())
}

pub fn test_blocks(source: &str) -> Vec<TestBlock<'_>> {
    test_blocks_with_lines(source)
        .map(|(block, _)| block)
        .collect()
}

/// Each with the indexes of its lines in `source`, up to the one that closes it.
pub fn test_blocks_with_lines(source: &str) -> impl Iterator<Item = (TestBlock<'_>, Range<usize>)> {
    let filled = source.lines().enumerate();
    let (indexes, lines): (Vec<usize>, Vec<&str>) =
        filled.filter(|(_, it)| !it.trim().is_empty()).unzip();
    (0..lines.len()).filter_map(move |start| {
        if !TEST_DEFINITION.is_match(lines[start].as_bytes()) {
            return None;
        }
        let (block, first, last) = block_at(&lines, start)?;
        Some((block, indexes[first]..indexes[last] + 1))
    })
}

/// Gives the indexes of its first and last lines too.
fn block_at<'s>(lines: &[&'s str], start: usize) -> Option<(TestBlock<'s>, usize, usize)> {
    const MAX_ATTRIBUTES: usize = 8;
    let indentation = |line: &str| line.len() - line.trim_start().len();

    let mut below = lines.iter().enumerate().skip(start).take(MAX_ATTRIBUTES);
    let (at, title) = below.find_map(|(at, line)| Some((at, TITLE.captures(line.trim())?)))?;
    let mut first = start;
    while let Some(above) = attribute_that_ends(&lines[..first]) {
        first = above;
    }
    // The parameters may go on over several lines, and end as far left as they began.
    let is_inside = |line: &&&str| {
        indentation(line) > indentation(lines[at]) || line.trim_start().starts_with(')')
    };
    let body = lines[at + 1..].iter().take_while(is_inside);
    let block = TestBlock {
        title: title.get(1).or(title.get(2))?.as_str().replace('\\', ""),
        heading: lines[first..=at].iter().map(|line| line.trim()).collect(),
        body: body.map(|line| line.trim()).collect(),
    };

    let end_of_body = at + block.body.len();
    let closes_it = |line: &&str| {
        indentation(line) == indentation(lines[at])
            && ["}", "})", "});", "end"].contains(&line.trim())
    };
    let is_closed = lines.get(end_of_body + 1).is_some_and(closes_it);
    Some((block, first, end_of_body + usize::from(is_closed)))
}

/// Where the attribute or decorator begins that `lines` end with. A decorator's arguments may take many lines.
fn attribute_that_ends(lines: &[&str]) -> Option<usize> {
    let (last, above) = lines.split_last()?;
    if last.trim_start().starts_with(['@', '#', '[']) {
        return Some(above.len());
    }
    let margin = last.strip_suffix(')').filter(|it| it.trim().is_empty())?;
    let is_argument = |line: &&str| {
        let rest = line.strip_prefix(margin);
        rest.is_some_and(|it| it.starts_with([' ', '\t']))
    };
    let start = above.iter().rposition(|line| !is_argument(line))?;
    above[start].trim_start().starts_with('@').then_some(start)
}

/// The tables and functions at the top level of a source, each with its name and its trimmed lines.
pub fn definitions(source: &str) -> Vec<(&str, Vec<&str>)> {
    let start = scripts::regex(
        r"^(?:def|func|function|fn) +(\w+)|^(?:(?:var|const|let|static) +)?(\w+)[^=(]*=",
    );
    let mut found: Vec<(&str, Vec<&str>)> = Vec::new();
    let mut is_inside = false;
    for line in source.lines().filter(|it| !it.trim().is_empty()) {
        if !line.starts_with(char::is_whitespace) {
            let name = start.captures(line).and_then(|it| it.get(1).or(it.get(2)));
            found.extend(name.map(|name| (name.as_str(), Vec::new())));
            is_inside = name.is_some();
        }
        if is_inside && let Some((_, lines)) = found.last_mut() {
            lines.push(line.trim());
        }
    }
    found
}
