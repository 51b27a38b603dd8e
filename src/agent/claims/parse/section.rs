//! Pairs each line of a message with what the headings and introductions above it say about it.

use super::class::{CODE, NOW, NUMBER, SEP, SUITE};
use super::grammar::Grammar;
use super::heading::{
    NOT_FACT, asks_to_verify, ends_sentence, introduces_non_facts, introduces_outcome, is_result,
    is_short_and_not_fact,
};
use super::line::MessageLine;
use super::markdown::{self, Block, BlockContent};
use super::topic::RuleTopic;

/// Each kind of heading over a list of files, and what it claims of those files.
const FILE_HEADINGS: [(RuleTopic, RuleTopic); 3] = [
    (RuleTopic::ChangedHeading, RuleTopic::FileChanged),
    (RuleTopic::CreatedHeading, RuleTopic::FileCreated),
    (RuleTopic::DeletedHeading, RuleTopic::FileDeleted),
];

/// What the headings and introductions above a line say about it.
#[derive(Clone, Copy, Default)]
pub struct MessageSection {
    depth: usize,
    /// It holds plans, conditions or the like, and so claims nothing.
    pub not_fact: bool,
    /// Its heading, such as "Verify", stands above instructions as often as above results.
    may_hold_results: bool,
    /// It is about one part of the project.
    pub local: bool,
    /// The commands that are listed here are said to pass.
    pub passed: bool,
    /// What happened to the files that are listed here.
    pub files: Option<RuleTopic>,
}

/// Every line but the heads of tables, with the section that it is in.
pub fn lines_in_sections<'a>(
    grammar: &'a Grammar,
    message: &str,
) -> Vec<(MessageLine<'a>, MessageSection)> {
    let mut reader = SectionReader {
        grammar,
        open: Vec::new(),
        factual_columns: Vec::new(),
        next_sentence: 0,
        report_depth: None,
        is_in_list: false,
        lines: Vec::new(),
    };
    let mut blocks = markdown::blocks(message).into_iter();
    while let Some(block) = blocks.next() {
        reader.read(block, blocks.len() == 0);
    }
    reader.lines
}

struct SectionReader<'a> {
    grammar: &'a Grammar,
    /// The sections around the next line, innermost last.
    open: Vec<MessageSection>,
    /// For each column of the current table, whether its head leaves its cells as facts.
    factual_columns: Vec<bool>,
    next_sentence: usize,
    /// The depth of the line before, if it told of work done.
    report_depth: Option<usize>,
    /// Whether the line before was in a list.
    is_in_list: bool,
    lines: Vec<(MessageLine<'a>, MessageSection)>,
}

impl<'a> SectionReader<'a> {
    fn read(&mut self, block: Block, is_last: bool) {
        let depth = block.depth;
        let mut outer = self.section_around(depth);
        let is_heading = matches!(block.content, BlockContent::Heading(_));
        let is_table_head = matches!(block.content, BlockContent::TableHead(_));
        // A task that is ticked off has been done, even under "Test plan".
        if matches!(&block.content, BlockContent::Prose(text) if text.starts_with(markdown::CHECKED_TASK))
        {
            outer.not_fact = false;
        }
        let follows_list = self.is_in_list && !block.is_listed() && !is_heading;
        self.is_in_list = block.is_listed();
        let line = self.tokenize(block, outer);
        // A closing paragraph that reports on the checks is seldom meant as part of the last heading.
        let commands = line.tokens.iter().filter(|it| it.is(CODE)).count();
        let reports_commands = commands > 1 && line.has(SUITE);
        let sums_up = || is_last && line.has(NUMBER | NOW) && line.matches(RuleTopic::Tests);
        if follows_list && !line.has(SEP) && (reports_commands || sums_up()) {
            outer.not_fact = false;
        }

        if outer.may_hold_results && is_result(&line) {
            outer.not_fact = false;
        }

        let may_be_label = is_heading || !ends_sentence(&line);
        let is_non_fact_label = may_be_label && is_short_and_not_fact(&line);
        let opens_non_facts = !is_table_head
            && (is_non_fact_label || introduces_non_facts(&line))
            && !introduces_outcome(&line);
        self.open.push(MessageSection {
            depth,
            not_fact: outer.not_fact || opens_non_facts,
            may_hold_results: !outer.not_fact && is_non_fact_label && asks_to_verify(&line),
            local: outer.local || line.matches(RuleTopic::LocalHeading),
            passed: may_be_label && line.matches(RuleTopic::PassedHeading),
            files: claim_about_listed_files(&line),
        });

        if !is_table_head {
            self.lines.push((line, outer));
        }
    }

    /// Ends the sections that a block at this depth is outside of, and returns the one it is in.
    fn section_around(&mut self, depth: usize) -> MessageSection {
        while self
            .open
            .last()
            .is_some_and(|section| section.depth >= depth)
        {
            self.open.pop();
        }
        self.open.last().copied().unwrap_or_default()
    }

    fn tokenize(&mut self, block: Block, outer: MessageSection) -> MessageLine<'a> {
        let continues_report = block.is_listed() && self.report_depth == Some(block.depth);
        let text = self.text_of(block.content);

        let mut line = MessageLine::new(self.grammar, text, self.next_sentence);
        line.read_as_past(RuleTopic::PastTense);
        if outer.files.is_some() || continues_report {
            line.read_as_past(RuleTopic::ListedPastTense);
        }
        line.read_as_comma(RuleTopic::Opening);
        line.read_as_unreal(RuleTopic::Unasserted);

        self.report_depth = line.matches(RuleTopic::Report).then_some(block.depth);
        if let Some(last) = line.sentences.last() {
            self.next_sentence = last + 1;
        }
        line
    }

    /// A table's row becomes one line, without the cells of the columns that hold no facts.
    fn text_of(&mut self, content: BlockContent) -> String {
        match content {
            BlockContent::Heading(text) | BlockContent::Prose(text) => text,
            BlockContent::TableHead(cells) => {
                self.factual_columns = cells.iter().map(|cell| self.is_factual(cell)).collect();
                cells.join(" | ")
            }
            BlockContent::TableRow(mut cells) => {
                let mut is_factual = self.factual_columns.iter().copied();
                cells.retain(|_| is_factual.next().unwrap_or(true));
                cells.join(" | ")
            }
        }
    }

    fn is_factual(&self, column_head: &str) -> bool {
        !MessageLine::new(self.grammar, column_head.to_owned(), 0).has(NOT_FACT)
    }
}

fn claim_about_listed_files(line: &MessageLine) -> Option<RuleTopic> {
    let (_, claim) = FILE_HEADINGS
        .iter()
        .find(|(heading, _)| line.matches(*heading))?;
    Some(*claim)
}
