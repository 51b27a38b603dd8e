//! Reads the ledger from its first line, damaged lines too.

use super::{Entry, Ledger};
use crate::model::error::{During, Result};
use crate::model::receipt::Digest;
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
            None => match serde_json::Deserializer::from_slice(line)
                .into_iter::<IgnoredAny>()
                .next()
            {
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
                let mut length = file
                    .by_ref()
                    .take(MAX_ENTRY_BYTES)
                    .read_until(b'\n', &mut line)? as u64;
                let mut terminated = line.pop_if(|last| *last == b'\n').is_some();
                if !terminated && length == MAX_ENTRY_BYTES {
                    (length, terminated) = (length + file.skip_until(b'\n')? as u64, true);
                }
                if length > 0 {
                    visit(
                        Position {
                            number,
                            offset,
                            terminated,
                        },
                        line,
                    );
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::mutation::{mutate, rounds};
    use crate::model::receipt::Timestamp;
    use crate::storage::ledger::{Event, Start};

    fn sample() -> (Vec<u8>, Digest) {
        let start = Start {
            command: vec!["écho".into(), "\"\n".into()],
            tree: crate::model::ids::ObjectId::parse(&"12".repeat(20))
                .unwrap()
                .into(),
            ..Start::default()
        };
        let at = Timestamp::parse("2026-01-31").unwrap();
        let (mut line, digest) = Entry {
            previous: Some(Digest::of("")),
            at,
            event: Event::Start(start),
        }
        .encode()
        .unwrap();
        line.pop();
        (line, digest)
    }

    fn enveloped(entry: &str) -> Vec<u8> {
        format!(r#"{{"digest":"{}","entry":{entry}}}"#, Digest::of(entry)).into_bytes()
    }

    #[test]
    fn a_line_that_is_cut_anywhere_is_a_fragment() {
        let (line, _) = sample();
        assert!(matches!(Content::of(&line), Content::Sound(..)));
        (0..line.len()).for_each(|end| {
            assert!(
                matches!(Content::of(&line[..end]), Content::Fragment),
                "{end}"
            )
        });
    }

    #[test]
    fn no_changed_byte_goes_unnoticed() {
        let (line, _) = sample();
        for (at, byte) in (0..line.len()).flat_map(|at| b" \"}0a\xff".map(|byte| (at, byte))) {
            let mut changed = line.clone();
            changed[at] = byte;
            assert_eq!(
                matches!(Content::of(&changed), Content::Sound(..)),
                changed == line,
                "{at} {byte}"
            );
        }
    }

    #[test]
    fn events_of_a_later_version_are_links_whatever_their_shape() {
        for event in [
            r#""event":"decision","blocked":[1]"#,
            r#""event":"finish","receipts":7"#,
            r#""event":{}"#,
        ] {
            let line = enveloped(&format!(r#"{{"previous":null,"at":"2026-01-31",{event}}}"#));
            assert!(
                matches!(Content::of(&line), Content::Sound(_, entry) if matches!(entry.event, Event::Unknown))
            );
        }
    }

    #[test]
    fn mutated_lines_are_sound_only_with_the_digest_of_their_own_entry() {
        let ((line, original), mut random, rounds) =
            (sample(), fastrand::Rng::with_seed(8), rounds(10_000));
        let (entry, mut resealed) = (
            &line[memchr::memmem::find(&line, b"{\"previous").unwrap()..line.len() - 1],
            0,
        );
        assert_eq!(Digest::of(entry), original);
        for _ in 0..rounds {
            if let Content::Sound(digest, _) = Content::of(&mutate(&mut random, &line)) {
                assert_eq!(digest, original);
            }
            let changed = String::from_utf8_lossy(&mutate(&mut random, entry)).into_owned();
            if let Content::Sound(digest, _) = Content::of(&enveloped(&changed)) {
                assert_eq!(digest, Digest::of(&changed));
                resealed += 1;
            }
        }
        assert!(
            resealed > rounds / 100 && resealed < rounds,
            "{resealed} of {rounds}"
        );
    }
}
