//! Reads the lines of a file from the last to the first.

use crate::model::error::OrLog;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::mem;
use std::path::Path;

const MIN_BLOCK_BYTES: usize = 8 << 10;

pub struct ReversedLines {
    file: File,
    /// How many bytes at the start of the file have not been read.
    pub unread: u64,
    /// Bytes that were read and not yet handed out; they start in the middle of a line.
    pending: Vec<u8>,
}

impl ReversedLines {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self {
            unread: file.metadata()?.len(),
            file,
            pending: Vec::new(),
        })
    }

    /// Blocks double in size, so that a long line is copied only a few times.
    fn read_earlier_block(&mut self) -> io::Result<()> {
        let length = self
            .unread
            .min(self.pending.len().max(MIN_BLOCK_BYTES) as u64);
        self.unread -= length;

        let mut block = vec![0; length as usize];
        self.file.seek(SeekFrom::Start(self.unread))?;
        self.file.read_exact(&mut block)?;
        block.append(&mut self.pending);
        self.pending = block;
        Ok(())
    }
}

impl Iterator for ReversedLines {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        loop {
            if let Some(position) = memchr::memrchr(b'\n', &self.pending) {
                let line = self.pending.split_off(position + 1);
                self.pending.pop();
                return Some(line);
            }
            if self.unread == 0 {
                break;
            }
            self.read_earlier_block()
                .or_log("read a file from its end")?;
        }

        let first_line = mem::take(&mut self.pending);
        if first_line.is_empty() {
            None
        } else {
            Some(first_line)
        }
    }
}
