//! Cuts a message into lines of plain text, leaving out quotations, open tasks and most of a
//! code block.

use super::shown_output::results_in;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use std::mem::take;

/// What stands for the box of a task that is done.
pub const CHECKED_TASK: &str = "☑ ";

/// The depth of a paragraph outside any list. A heading's depth is its level, which is less.
const PARAGRAPH_DEPTH: usize = 10;
/// Each list adds two, which leaves a depth in between for the lines that continue an item.
const LIST_DEPTH: usize = 2;
/// A table lies under the line before it as a list does, and its rows lie under its head.
const TABLE_HEAD_DEPTH: usize = LIST_DEPTH;
const TABLE_ROW_DEPTH: usize = TABLE_HEAD_DEPTH + 1;

#[derive(Debug, PartialEq, Eq)]
pub enum BlockContent {
    Heading(String),
    Prose(String),
    TableHead(Vec<String>),
    TableRow(Vec<String>),
}

#[derive(Debug)]
pub struct Block {
    pub content: BlockContent,
    /// A block introduces those after it that have a greater depth.
    pub depth: usize,
}

impl Block {
    pub fn is_listed(&self) -> bool {
        self.depth >= PARAGRAPH_DEPTH + LIST_DEPTH
    }
}

#[derive(Default)]
struct BlockSplitter {
    blocks: Vec<Block>,
    text: String,
    cells: Vec<String>,
    /// Inside this many lists.
    lists: usize,
    /// This line continues a paragraph or item, or follows one that ended in a colon.
    continues: bool,
    /// Inside this many code blocks, quotations or struck-out spans.
    hidden: usize,
    in_code_block: bool,
    /// Where the bold span that opened this line ended.
    bold_end: Option<usize>,
    /// Inside an item with an empty checkbox.
    open_task: bool,
}

pub fn blocks(message: &str) -> Vec<Block> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut splitter = BlockSplitter::default();
    for (event, source) in Parser::new_ext(message, options).into_offset_iter() {
        let from_event = message.get(source.start..).unwrap_or("");
        let after_event = message.get(source.end..).unwrap_or("");
        splitter.read(event, from_event, after_event);
    }
    splitter.end_line();
    splitter.blocks
}

impl BlockSplitter {
    /// `source` is the message from this event on, and `after` what follows the event.
    fn read(&mut self, event: Event, source: &str, after: &str) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_)) => {
                self.end_line();
                self.hidden += 1;
                self.continues = false;
                self.in_code_block = matches!(event, Event::Start(Tag::CodeBlock(_)));
            }
            Event::Start(Tag::Strikethrough) => self.hidden += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::BlockQuote(_) | TagEnd::Strikethrough) => {
                self.hidden = self.hidden.saturating_sub(1);
                self.in_code_block = false;
            }
            Event::Text(code) if self.in_code_block && self.hidden == 1 => self.read_results(&code),
            _ if self.hidden > 0 => {}
            // Emphasis next to an unspaced script is not parsed, and leaves its marks behind.
            Event::Text(text) if &*text == "*" => {}
            Event::Text(text) => self.text.push_str(&text),
            Event::Code(code) => self.text.extend(["`", &code.replace('`', "'"), "`"]),
            Event::TaskListMarker(true) => self.text.push_str(CHECKED_TASK),
            Event::TaskListMarker(false) => self.open_task = true,
            // `__init__.py` is a name, not emphasis.
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong)
                if source.starts_with('_') && after.starts_with(".py") =>
            {
                self.text.push_str("__");
            }
            Event::SoftBreak | Event::HardBreak => self.break_line(after),
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            _ => {}
        }
    }

    /// Each result that a code block shows is read like an item of a list.
    fn read_results(&mut self, code: &str) {
        let above = match self.blocks.last().map(|block| &block.content) {
            Some(BlockContent::Prose(text)) => text.as_str(),
            _ => "",
        };
        for result in results_in(code, above) {
            self.push(BlockContent::Prose(result), self.depth() + LIST_DEPTH);
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            Tag::Strong if self.text.is_empty() => self.bold_end = Some(0),
            Tag::Strong => self.bold_end = None,
            Tag::List(_) => {
                self.end_line();
                self.lists += 1;
            }
            Tag::Item | Tag::Heading { .. } | Tag::Table(_) => self.end_item(),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Strong if self.bold_end.is_some() => self.bold_end = Some(self.text.len()),
            TagEnd::Paragraph => {
                let introduces = self.text.ends_with([':', '：']);
                self.end_line();
                self.continues = introduces || self.lists > 0;
            }
            TagEnd::List(_) => self.lists = self.lists.saturating_sub(1),
            TagEnd::Item => self.end_item(),
            TagEnd::Heading(level) => {
                let text = take(&mut self.text);
                self.push(BlockContent::Heading(text), level as usize);
            }
            TagEnd::TableCell => self.cells.push(take(&mut self.text)),
            TagEnd::TableHead => {
                let cells = take(&mut self.cells);
                self.push(
                    BlockContent::TableHead(cells),
                    self.depth() + TABLE_HEAD_DEPTH,
                );
            }
            TagEnd::TableRow => {
                let cells = take(&mut self.cells);
                self.push(
                    BlockContent::TableRow(cells),
                    self.depth() + TABLE_ROW_DEPTH,
                );
            }
            _ => {}
        }
    }

    /// A break in the middle of a sentence only wraps it, and does not end the line.
    fn break_line(&mut self, after: &str) {
        let next = after.trim_start_matches([' ', '\t']);
        let is_wrapped = self
            .text
            .ends_with(|c: char| c.is_ascii_lowercase() || c == ',')
            && next.starts_with(|c: char| c.is_ascii_lowercase() || c == '`');
        if is_wrapped {
            self.text.push(' ');
        } else {
            self.end_line();
            self.continues = true;
        }
    }

    fn end_item(&mut self) {
        self.end_line();
        self.continues = false;
        self.open_task = false;
    }

    fn depth(&self) -> usize {
        PARAGRAPH_DEPTH + LIST_DEPTH * self.lists + usize::from(self.continues)
    }

    fn end_line(&mut self) {
        let text = take(&mut self.text);
        if text.trim().is_empty() || self.open_task {
            return;
        }

        // A line that is bold from start to end serves as a heading.
        if self.bold_end == Some(text.len()) {
            self.push(BlockContent::Heading(text), self.depth());
        } else {
            self.push(BlockContent::Prose(text), self.depth());
        }
    }

    fn push(&mut self, content: BlockContent, depth: usize) {
        self.bold_end = None;
        self.blocks.push(Block { content, depth });
    }
}
