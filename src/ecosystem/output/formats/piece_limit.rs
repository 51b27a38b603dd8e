//! Bounds the memory of a parser, which holds each tag, string or stretch of text whole.

use super::error::MAX_PIECE_BYTES;
use std::io::{self, BufRead, Read};

/// A reader that fails with `FileTooLarge` once too much is read for one piece.
pub(super) struct PieceLimit<R> {
    source: R,
    piece_bytes: usize,
}

impl<R> PieceLimit<R> {
    pub fn new(source: R) -> Self {
        Self {
            source,
            piece_bytes: 0,
        }
    }

    pub fn start_piece(&mut self) {
        self.piece_bytes = 0;
    }
}

impl<R: BufRead> BufRead for PieceLimit<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.piece_bytes > MAX_PIECE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.source.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.source.consume(amount);
        self.piece_bytes += amount;
    }
}

impl<R: BufRead> Read for PieceLimit<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(into)?;
        self.consume(length);
        Ok(length)
    }
}
