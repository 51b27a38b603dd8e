//! Reads the ledger from its first line, damaged lines too.

use super::entry::{Entry, Event};
use super::file::Ledger;
use crate::model::error::{During, Result};
use crate::model::receipt::{Digest, StoreLine};
use serde::de::IgnoredAny;
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};

/// Of a longer line only the start is read, unless it starts as an entry does.
const USUAL_ENTRY_BYTES: u64 = 16 << 20;
/// The first release wrote all the edits of an action on one line.
const MAX_ENTRY_BYTES: u64 = 512 << 20;

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug)]
pub struct LinePosition {
    /// From 1, as an editor counts.
    pub number: u64,
    pub offset: u64,
    /// Whether a line break follows.
    pub terminated: bool,
}

#[derive(Debug)]
pub enum LineContent {
    Sound(Digest, Box<Entry>),
    /// Not whole JSON: torn by a crash, or altered. The entries around it tell which.
    Fragment,
    Altered,
}

impl LineContent {
    pub fn of(line: &[u8]) -> Self {
        let is_padded = line.trim_ascii().len() != line.len();
        if !is_padded && let Some((digest, entry)) = Entry::decode(line) {
            return Self::Sound(digest, Box::new(entry));
        }

        let mut values = serde_json::Deserializer::from_slice(line).into_iter::<IgnoredAny>();
        match values.next() {
            Some(Ok(_)) => Self::Altered,
            _ => Self::Fragment,
        }
    }

    /// The receipt in a sound finish entry.
    pub fn receipt(&self) -> Option<&StoreLine> {
        let Self::Sound(_, entry) = self else {
            return None;
        };
        match &entry.event {
            Event::Finish(finish) => Some(&finish.line),
            _ => None,
        }
    }
}

impl Ledger {
    /// Visits every line, without its line break.
    pub fn each_line(&self, visit: &mut dyn FnMut(LinePosition, Vec<u8>)) -> Result<()> {
        let read = match File::open(&self.path) {
            Ok(file) => visit_lines(BufReader::with_capacity(BUFFER_BYTES, file), visit),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
            Err(cause) => Err(cause),
        };
        read.during(format_args!("read {}", self.path.display()))
    }
}

fn visit_lines(
    mut file: impl BufRead,
    visit: &mut dyn FnMut(LinePosition, Vec<u8>),
) -> io::Result<()> {
    let mut offset = 0;
    for number in 1.. {
        let mut line = Vec::new();
        let mut limit = USUAL_ENTRY_BYTES;
        let mut length = file.by_ref().take(limit).read_until(b'\n', &mut line)? as u64;
        if length == limit && !line.ends_with(b"\n") && line.starts_with(br#"{"digest":"sha256:"#) {
            limit = MAX_ENTRY_BYTES;
            length += file
                .by_ref()
                .take(limit - length)
                .read_until(b'\n', &mut line)? as u64;
        }
        let mut terminated = line.pop_if(|last| *last == b'\n').is_some();
        if !terminated && length == limit {
            length += file.skip_until(b'\n')? as u64;
            terminated = true;
        }

        if length > 0 {
            visit(
                LinePosition {
                    number,
                    offset,
                    terminated,
                },
                line,
            );
        }
        // Another process may still be writing this line, and its rest must not be read as a line
        // of its own.
        if !terminated {
            break;
        }
        offset += length;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::fuzzing::{mutate, rounds};
    use crate::model::ids::ObjectId;
    use crate::model::receipt::Timestamp;
    use crate::storage::ledger::Start;

    fn sample() -> (Vec<u8>, Digest) {
        let start = Start {
            command: vec!["écho".into(), "\"\n".into()],
            tree: ObjectId::parse(&"12".repeat(20)).unwrap().into(),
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
        assert!(matches!(LineContent::of(&line), LineContent::Sound(..)));
        for end in 0..line.len() {
            assert!(
                matches!(LineContent::of(&line[..end]), LineContent::Fragment),
                "{end}"
            );
        }
    }

    #[test]
    fn no_changed_byte_goes_unnoticed() {
        let (line, _) = sample();
        for (at, byte) in (0..line.len()).flat_map(|at| b" \"}0a\xff".map(|byte| (at, byte))) {
            let mut changed = line.clone();
            changed[at] = byte;
            assert_eq!(
                matches!(LineContent::of(&changed), LineContent::Sound(..)),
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
            assert!(matches!(
                LineContent::of(&line),
                LineContent::Sound(_, entry) if matches!(entry.event, Event::Unknown)
            ));
        }
    }

    #[test]
    fn mutated_lines_are_sound_only_with_the_digest_of_their_own_entry() {
        let (line, original) = sample();
        let mut random = fastrand::Rng::with_seed(8);
        let rounds = rounds(10_000);
        let entry = &line[memchr::memmem::find(&line, b"{\"previous").unwrap()..line.len() - 1];
        let mut resealed = 0;
        assert_eq!(Digest::of(entry), original);
        for _ in 0..rounds {
            if let LineContent::Sound(digest, _) = LineContent::of(&mutate(&mut random, &line)) {
                assert_eq!(digest, original);
            }
            let changed =
                crate::model::text::decode_output(&mutate(&mut random, entry)).into_owned();
            if let LineContent::Sound(digest, _) = LineContent::of(&enveloped(&changed)) {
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
