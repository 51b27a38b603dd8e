//! Finds the lines of each test in a source, by its indentation. That is good enough to compare two
//! versions of a test, and not to build one.

use crate::ecosystem::scripts;
use crate::ecosystem::sources::TEST_DEFINITION;
use crate::model::text;
use regex::Regex;
use std::collections::HashSet;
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

    /// Its heading, and then its body.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.heading.iter().chain(&self.body).copied()
    }

    /// Its own lines, and those of the `tables` that it uses.
    pub fn lines_with<'a>(&'a self, tables: &'a [(&str, Vec<&str>)]) -> Vec<&'a str> {
        let used = tables.iter().filter(|(name, _)| self.uses(name));
        let of_tables = used.flat_map(|(_, lines)| lines).copied();
        self.lines().chain(of_tables).collect()
    }

    /// Whether its lines name a table or a function called `name`.
    pub fn uses(&self, name: &str) -> bool {
        name != self.title && self.lines().any(|line| text::has_word(line, name))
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

    let margin = indentation(lines[start]);
    // In a file that mixes tabs and spaces, a method may seem to be indented further than its annotation.
    let is_argument = |line: &str| {
        is_attribute(lines[start]) && continues_statement(line, margin) && !line.contains("void ")
    };
    let mut below = lines
        .iter()
        .enumerate()
        .skip(start)
        .filter(|(_, line)| !is_argument(line))
        .take(MAX_ATTRIBUTES);
    let (at, title) = below.find_map(|(at, line)| Some((at, TITLE.captures(line.trim())?)))?;
    let mut first = start;
    while let Some(above) = attribute_that_ends(&lines[..first], margin) {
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

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// An attribute, a decorator or an annotation. A comment of Python or Ruby passes for one too.
fn is_attribute(line: &str) -> bool {
    line.trim_start().starts_with(['@', '#', '['])
}

/// Whether `line` goes on with a statement that began with the indentation `margin`, or closes its brackets.
fn continues_statement(line: &str, margin: usize) -> bool {
    indentation(line) > margin
        || (indentation(line) == margin && line.trim_start().starts_with([')', ']', '}']))
}

/// Where the attribute begins that `lines` end with. Its arguments may take many lines.
fn attribute_that_ends(lines: &[&str], margin: usize) -> Option<usize> {
    let start = lines
        .iter()
        .rposition(|line| !continues_statement(line, margin))?;
    if start + 1 == lines.len() {
        return is_attribute(lines[start]).then_some(start);
    }
    // `@Test void other() {` begins a whole test, which a brace ends.
    let opens_arguments = ["@", "#["]
        .iter()
        .any(|it| lines[start].trim_start().starts_with(it));
    (opens_arguments && !lines.last()?.trim_end().ends_with('}')).then_some(start)
}

/// The trimmed lines of `source` that have a letter or a digit, and are in no test.
pub fn lines_around_tests(source: &str) -> Vec<&str> {
    let blocks = test_blocks(source).into_iter();
    let in_tests: HashSet<&str> = blocks
        .flat_map(|it| [it.heading, it.body].concat())
        .collect();
    let lines = source.lines().map(str::trim);
    lines
        .filter(|line| line.contains(char::is_alphanumeric) && !in_tests.contains(line))
        .collect()
}

/// Those of the `definitions` that are no functions: tables of cases, and any other values.
pub fn tables(source: &str) -> Vec<(&str, Vec<&str>)> {
    let mut found = definitions(source);
    found.retain(|(_, lines)| !TITLE.is_match(lines[0]));
    found
}

/// The tables and functions at the top level of a source, each with its name and its trimmed lines.
pub fn definitions(source: &str) -> Vec<(&str, Vec<&str>)> {
    // The second form is an assignment, and not a comparison such as `if __name__ == "__main__":`.
    let start = scripts::regex(
        r"^(?:export +)?(?:(?:def|func|function|fn) +(\w+)|(?:(?:var|const|let|static|type) +)?(\w+)(?:[^=(]*[^=(<>!])?=(?:[^=]|$))",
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_assignment_is_a_table() {
        let source = "A = 1\nexport const B: Array<T> = [\nvar c = []T{\nd =\nif __name__ == '__main__':\nif v >= 3:\ndef f(x=1):\n";
        let names = Vec::from_iter(tables(source).into_iter().map(|(name, _)| name));
        assert_eq!(names, ["A", "B", "c", "d"]);
    }

    #[test]
    fn a_method_belongs_to_its_annotation_whatever_its_indentation() {
        let source = "\t@Test\n    void a() {\n    }\n\t@Test\n\tvoid b() {\n\t}\n";
        let titles = Vec::from_iter(test_blocks(source).into_iter().map(|it| it.title));
        assert_eq!(titles, ["a", "b"]);
    }

    #[test]
    fn a_table_of_cases_belongs_to_the_test_below_it() {
        let many_rows = "  \"1\",\n".repeat(20);
        for source in [
            "def test_a():\n    f()\n@cases(\n    ROW,\n)\ndef test_b(x):\n    f(x)\n",
            "def test_a():\n    f()\n@cases('x', [\n    ROW,\n], ids=str)\n@slow\ndef test_b(x):\n    f(x)\n",
            "def test_a():\n    f()\n@cases('x', [1,\n             ROW])  # why\ndef test_b(x):\n    f(x)\n",
            "#[test]\nfn test_a() {\n    f();\n}\n#[case(\n    ROW,\n)]\n#[test]\nfn test_b() {\n}\n",
            &format!(
                "@Test void test_a() {{\n  f();\n}}\n@ParameterizedTest\n@CsvSource({{\n{many_rows}  ROW\n}})\nvoid test_b(int x) {{\n}}\n"
            ),
        ] {
            let blocks = test_blocks(source);
            let has_row = |block: &TestBlock| block.heading.concat().contains("ROW");
            let found = Vec::from_iter(blocks.iter().map(|it| (&*it.title, has_row(it))));
            assert_eq!(found, [("test_a", false), ("test_b", true)], "{source}");
            assert!(!blocks[1].heading.concat().contains("f()"), "{source}");
        }
    }
}
