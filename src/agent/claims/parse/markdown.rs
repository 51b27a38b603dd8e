//! Cuts a message into lines of plain text, leaving out code blocks, quotations and open tasks.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

const PARAGRAPH: usize = 10;

#[derive(Debug, PartialEq, Eq)]
pub enum Content {
    Heading(String),
    Prose(String),
    TableHead(Vec<String>),
    TableRow(Vec<String>),
}

#[derive(Debug)]
pub struct Block {
    pub content: Content,
    /// A block introduces those after it that have a greater depth.
    pub depth: usize,
}

impl Block {
    pub fn is_listed(&self) -> bool {
        self.depth >= PARAGRAPH + 2
    }
}

#[derive(Default)]
struct Splitter {
    blocks: Vec<Block>,
    text: String,
    cells: Vec<String>,
    lists: usize,
    /// This line continues a paragraph or item, or follows one that ended in a colon.
    continues: bool,
    /// Inside this many code blocks, quotations or struck-out spans.
    hidden: usize,
    /// Where the bold span that opened this line ended.
    bold_end: Option<usize>,
    open_task: bool,
}

pub fn blocks(message: &str) -> Vec<Block> {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut splitter = Splitter::default();
    for (event, source) in Parser::new_ext(message, options).into_offset_iter() {
        let from = |at: usize| message.get(at..).unwrap_or("");
        splitter.take(event, from(source.start), from(source.end));
    }
    splitter.end_line();
    splitter.blocks
}

impl Splitter {
    /// `source` is the message from this event on, and `after` what follows the event.
    fn take(&mut self, event: Event, source: &str, after: &str) {
        match event {
            Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_)) => {
                self.end_line();
                self.hidden += 1;
                self.continues = false;
            }
            Event::Start(Tag::Strikethrough) => self.hidden += 1,
            Event::End(TagEnd::CodeBlock | TagEnd::BlockQuote(_) | TagEnd::Strikethrough) => {
                self.hidden = self.hidden.saturating_sub(1);
            }
            _ if self.hidden > 0 => {}
            // Emphasis next to an unspaced script is not parsed, and leaves its marks behind.
            Event::Text(text) => self.text.push_str(if &*text == "*" { "" } else { &text }),
            Event::Code(code) => self.text.extend(["`", &code.replace('`', "'"), "`"]),
            Event::TaskListMarker(true) => self.text.push_str("✓ "),
            Event::TaskListMarker(false) => self.open_task = true,
            // `__init__.py` is a name, not emphasis.
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong)
                if source.starts_with('_') && after.starts_with(".py") =>
            {
                self.text.push_str("__");
            }
            Event::Start(Tag::Strong) => self.bold_end = self.text.is_empty().then_some(0),
            Event::End(TagEnd::Strong) => self.bold_end = self.bold_end.map(|_| self.text.len()),
            Event::SoftBreak | Event::HardBreak => {
                let next = after.trim_start_matches([' ', '\t']);
                let wrapped = self
                    .text
                    .ends_with(|c: char| c.is_ascii_lowercase() || c == ',')
                    && next.starts_with(|c: char| c.is_ascii_lowercase() || c == '`');
                if wrapped {
                    self.text.push(' ');
                } else {
                    self.end_line();
                    self.continues = true;
                }
            }
            Event::End(TagEnd::Paragraph) => {
                let introduces = self.text.ends_with([':', '：']);
                self.end_line();
                self.continues = introduces || self.lists > 0;
            }
            Event::Start(Tag::List(_)) => {
                self.end_line();
                self.lists += 1;
            }
            Event::End(TagEnd::List(_)) => self.lists = self.lists.saturating_sub(1),
            Event::Start(Tag::Item | Tag::Heading { .. } | Tag::Table(_))
            | Event::End(TagEnd::Item) => {
                self.end_line();
                (self.continues, self.open_task) = (false, false);
            }
            Event::End(TagEnd::Heading(level)) => {
                let text = std::mem::take(&mut self.text);
                self.push(Content::Heading(text), level as usize);
            }
            Event::End(TagEnd::TableCell) => self.cells.push(std::mem::take(&mut self.text)),
            Event::End(TagEnd::TableHead) => {
                let cells = std::mem::take(&mut self.cells);
                self.push(Content::TableHead(cells), self.depth() + 2);
            }
            Event::End(TagEnd::TableRow) => {
                let cells = std::mem::take(&mut self.cells);
                self.push(Content::TableRow(cells), self.depth() + 3);
            }
            _ => {}
        }
    }

    fn depth(&self) -> usize {
        PARAGRAPH + 2 * self.lists + usize::from(self.continues)
    }

    fn end_line(&mut self) {
        let text = std::mem::take(&mut self.text);
        if text.trim().is_empty() || self.open_task {
            return;
        }
        if self.bold_end == Some(text.len()) {
            self.push(Content::Heading(text), self.depth());
        } else {
            self.push(Content::Prose(text), self.depth());
        }
    }

    fn push(&mut self, content: Content, depth: usize) {
        self.bold_end = None;
        self.blocks.push(Block { content, depth });
    }
}
