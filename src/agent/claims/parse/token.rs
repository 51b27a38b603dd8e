//! A word, phrase or mark of a line, with the classes that it belongs to.

use super::class::Classes;
use std::ops::Range;

#[derive(Debug, Clone)]
pub struct Token {
    pub classes: Classes,
    /// Bytes of the line; for code and quotations, without the marks around them.
    pub span: Range<usize>,
}

impl Token {
    /// Whether it has at least one of these classes.
    pub fn is(&self, classes: Classes) -> bool {
        self.classes & classes != 0
    }
}
