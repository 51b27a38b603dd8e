//! The messages between `verify --host` and `serve`, and how they are framed. See docs/reference/protocol.md.

use crate::model::history::{Histories, History};
use crate::model::ids::{ObjectId, StatedId, stated_or_null};
use crate::model::receipt::{Digest, EarlierFailure, Environment, Job, Kind, StoreLine};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufRead, Read, Write};

pub const VERSION: u32 = 1;
/// In `Hello::features`: the host can give a checkout its history.
pub const HISTORY_FEATURE: &str = "history";
/// In `Hello::features`: the host runs a check's `requires` and `teardown`.
pub const REQUIRES_FEATURE: &str = "requires";
pub const TEARDOWN_FEATURE: &str = "teardown";
/// In `Hello::features`: the host can run a check where only its inputs exist.
pub const INPUTS_FEATURE: &str = "inputs";

/// In `Hello::features`: the host can sign a command as an experiment.
pub const EXPERIMENT_FEATURE: &str = "experiment";

/// The host's first line. A login shell may print anything before it.
pub const BANNER: &[u8] = b"git-receipt serve\n";
const MAX_PREAMBLE_BYTES: u64 = 64 << 10;
pub const MAX_FRAME_BYTES: usize = 4 << 20;

/// The first byte of each kind of frame.
const MESSAGE_FRAME: u8 = b'M';
const DATA_FRAME: u8 = b'D';

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Message {
    Hello(Box<Hello>),
    /// Chooses the host's object cache. Answered by `Have`.
    Open {
        project: String,
        format: String,
    },
    Have {
        trees: Vec<StatedId>,
        #[serde(default)]
        histories: Vec<History>,
    },
    /// Followed by data and `End`, as are `LargeFile` and `Part`.
    Pack {
        objects: usize,
    },
    Replay(Box<ReplayRequest>),
    Want {
        large_files: Vec<Digest>,
    },
    LargeFile {
        digest: Digest,
    },
    End,
    Progress {
        text: String,
    },
    /// Asks how many of these tests passed in the original. Answered by `Regressed`.
    Failing {
        tests: Vec<String>,
    },
    Regressed {
        count: Option<u64>,
    },
    Part {
        name: String,
    },
    Receipt {
        line: StoreLine,
        kept: Option<String>,
    },
    Tools {
        commands: Vec<String>,
    },
    Versions {
        tools: BTreeMap<String, String>,
    },
    Error {
        message: String,
        hint: String,
    },
    /// Keeps a quiet connection known to be alive. So does any message of an unknown type.
    #[serde(other)]
    Ping,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Hello {
    /// The newest protocol version that the sender speaks. Both use the lower one.
    pub protocol: u32,
    pub version: String,
    /// What the sender can do that the first release could not.
    pub features: Vec<String>,
    /// From the host only.
    pub key: String,
    pub environment: Environment,
}

impl Hello {
    pub fn ours() -> Self {
        Self {
            protocol: VERSION,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            features: [
                HISTORY_FEATURE,
                REQUIRES_FEATURE,
                TEARDOWN_FEATURE,
                INPUTS_FEATURE,
                EXPERIMENT_FEATURE,
            ]
            .map(str::to_owned)
            .into(),
            ..Self::default()
        }
    }

    pub fn offers(&self, feature: &str) -> bool {
        self.features.iter().any(|offered| offered == feature)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReplayRequest {
    pub job: Job,
    pub tree: StatedId,
    #[serde(default, deserialize_with = "stated_or_null")]
    pub commit: Option<ObjectId>,
    /// None asks for an experiment, which repeats no run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay_of: Option<Digest>,
    /// The digest of the requester's start entry. It is unique, and the host signs it.
    pub ledger: Digest,
    #[serde(default)]
    pub after: Vec<Digest>,
    /// The earlier runs in which tests failed, for the host to say which of them it answers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<EarlierFailure>,
    /// The requester's workspace, in case the host can see it.
    pub original: Option<String>,
    #[serde(default)]
    pub keep: bool,
    /// Present exactly if the job's definition has `history`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<Histories>,
    /// The names of the filters without which the tree's files are of no use.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub filters: BTreeSet<String>,
    /// For a job that is confined to its inputs, which `tree` then is: where those were taken from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs_of: Option<InputsOf>,
}

impl ReplayRequest {
    /// That of the receipt which answers it.
    pub fn kind(&self) -> Kind {
        if self.replay_of.is_some() {
            Kind::Replay
        } else {
            Kind::Experiment
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct InputsOf {
    pub tree: ObjectId,
    pub revision: Option<ObjectId>,
}

#[derive(Debug)]
pub enum Frame {
    Message(Message),
    Data(Vec<u8>),
}

fn malformed(what: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, what.into())
}

pub fn skip_to_banner(input: &mut impl BufRead) -> io::Result<()> {
    let mut preamble = input.take(MAX_PREAMBLE_BYTES);
    let mut line = Vec::new();
    while preamble.read_until(b'\n', &mut line)? > 0 {
        if line.ends_with(BANNER) {
            return Ok(());
        }
        line.clear();
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}

/// A frame is a kind (`M` or `D`), a length as four bytes, big-endian, and that many bytes.
pub fn read_frame(input: &mut impl Read) -> io::Result<Frame> {
    let mut header = [0; 5];
    input.read_exact(&mut header)?;
    let [kind, length @ ..] = header;
    let length = u32::from_be_bytes(length) as usize;
    if !matches!(kind, MESSAGE_FRAME | DATA_FRAME) || length > MAX_FRAME_BYTES {
        return Err(malformed(
            "it sent something that is not a git-receipt frame",
        ));
    }

    let mut payload = Vec::new();
    if input.take(length as u64).read_to_end(&mut payload)? < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }

    match kind {
        DATA_FRAME => Ok(Frame::Data(payload)),
        _ => serde_json::from_slice(&payload)
            .map(Frame::Message)
            .map_err(|cause| malformed(format!("it sent a malformed message: {cause}"))),
    }
}

pub fn write_message(output: &mut impl Write, message: &Message) -> io::Result<()> {
    write_frame(output, MESSAGE_FRAME, &serde_json::to_vec(message)?)
}

pub fn write_data(output: &mut impl Write, data: &[u8]) -> io::Result<()> {
    for chunk in data.chunks(MAX_FRAME_BYTES) {
        write_frame(output, DATA_FRAME, chunk)?;
    }
    Ok(())
}

fn write_frame(output: &mut impl Write, kind: u8, payload: &[u8]) -> io::Result<()> {
    output.write_all(&[&[kind][..], &(payload.len() as u32).to_be_bytes(), payload].concat())?;
    output.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Vec<u8> {
        let request = ReplayRequest {
            job: Job::default(),
            tree: ObjectId::parse(&"a".repeat(40)).unwrap().into(),
            commit: None,
            replay_of: Some(Digest::of("original")),
            ledger: Digest::of("start"),
            after: vec![Digest::of("earlier")],
            failures: Vec::new(),
            original: None,
            keep: false,
            history: None,
            filters: BTreeSet::new(),
            inputs_of: None,
        };
        let mut bytes = Vec::new();
        write_message(&mut bytes, &Message::Hello(Hello::ours().into())).unwrap();
        write_data(&mut bytes, b"PACK").unwrap();
        write_message(&mut bytes, &Message::Replay(Box::new(request))).unwrap();
        bytes
    }

    fn frames(mut bytes: &[u8]) -> Vec<Frame> {
        std::iter::from_fn(|| read_frame(&mut bytes).ok()).collect()
    }

    #[test]
    fn frames_survive_the_trip() {
        let frames = frames(&sample());
        assert!(matches!(
            &frames[..],
            [
                Frame::Message(Message::Hello(_)),
                Frame::Data(data),
                Frame::Message(Message::Replay(_))
            ] if data == b"PACK"
        ));
    }

    #[test]
    fn a_message_from_a_later_version_is_a_ping() {
        assert!(matches!(
            frames(b"M\0\0\0\x14{\"type\":\"x\",\"y\":[1]}")[..],
            [Frame::Message(Message::Ping)]
        ));
    }

    #[test]
    fn huge_and_deep_frames_are_refused() {
        assert!(frames(b"D\xff\xff\xff\xff").is_empty());
        let mut deep = Vec::new();
        write_frame(
            &mut deep,
            b'M',
            format!("{{\"type\":\"end\",\"x\":{}", "[".repeat(1 << 20)).as_bytes(),
        )
        .unwrap();
        assert_eq!(
            read_frame(&mut deep.as_slice()).unwrap_err().kind(),
            io::ErrorKind::InvalidData
        );
    }

    #[test]
    fn mutated_streams_are_read_or_refused_without_inventing_data() {
        let rounds = std::env::var("FUZZ_ROUNDS").map_or(20_000, |rounds| rounds.parse().unwrap());
        let mut random = fastrand::Rng::with_seed(5);
        let sample = sample();
        let mut refused = 0;
        for _ in 0..rounds {
            let mut bytes = sample.clone();
            for _ in 0..random.usize(1..4) {
                let at = random.usize(..bytes.len());
                match random.u8(..4) {
                    0 => bytes[at] = random.u8(..),
                    1 => bytes.insert(at, random.choice(*b"{}[]\",:0MD\0\xff").unwrap()),
                    2 => bytes.truncate(at + 1),
                    _ => bytes.extend_from_within(at..),
                }
            }
            let frames = frames(&bytes);
            let data = frames.iter().map(|frame| {
                if let Frame::Data(data) = frame {
                    data.len()
                } else {
                    0
                }
            });
            assert!(data.sum::<usize>() + 5 * frames.len() <= bytes.len());
            refused += usize::from(frames.len() < 3);
        }
        assert!(
            refused > rounds / 4 && refused < rounds,
            "{refused} of {rounds}"
        );
    }
}
