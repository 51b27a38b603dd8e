//! Reads the ledger from its first line, damaged lines too.

use super::{Entry, Ledger};
use crate::error::{During, Result};
use crate::receipt::Digest;
use serde::de::IgnoredAny;
use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read};

/// No entry comes near this. Only the start of a longer line is read.
const MAX_ENTRY_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Position {
    /// From 1, as an editor counts.
    pub number: u64,
    pub offset: u64,
    /// Whether a line break follows.
    pub terminated: bool,
}

#[derive(Debug)]
pub enum Content {
    Sound(Digest, Box<Entry>),
    /// Not whole JSON: torn by a crash, or altered. The entries around it tell which.
    Fragment,
    Altered,
}

impl Content {
    pub fn of(line: &[u8]) -> Self {
        match Entry::decode(line).filter(|_| line.trim_ascii().len() == line.len()) {
            Some((digest, entry)) => Self::Sound(digest, Box::new(entry)),
            None => match serde_json::Deserializer::from_slice(line).into_iter::<IgnoredAny>().next() {
                Some(Ok(_)) => Self::Altered,
                _ => Self::Fragment,
            },
        }
    }
}

impl Ledger {
    /// Nothing if there is no ledger.
    pub fn length(&self) -> Option<u64> {
        self.path.metadata().ok().map(|file| file.len())
    }

    /// Visits every line, without its line break.
    pub fn each_line(&self, visit: &mut dyn FnMut(Position, Vec<u8>)) -> Result<()> {
        let mut read = || {
            let mut file = match File::open(&self.path) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(()),
                file => BufReader::with_capacity(1 << 16, file?),
            };
            let mut offset = 0;
            for number in 1.. {
                let mut line = Vec::new();
                let mut length = file.by_ref().take(MAX_ENTRY_BYTES).read_until(b'\n', &mut line)? as u64;
                let mut terminated = line.pop_if(|last| *last == b'\n').is_some();
                if !terminated && length == MAX_ENTRY_BYTES {
                    (length, terminated) = (length + file.skip_until(b'\n')? as u64, true);
                }
                if length > 0 {
                    visit(Position { number, offset, terminated }, line);
                }
                // What follows an unfinished line is its own rest, still being written.
                if !terminated {
                    break;
                }
                offset += length;
            }
            Ok(())
        };
        read().during(format_args!("read {}", self.path.display()))
    }
}
