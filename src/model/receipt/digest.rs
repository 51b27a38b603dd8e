//! `sha256:` digests, which name receipts, ledger entries and evidence.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest as _, Sha256};
use std::borrow::Cow;
use std::{fmt, io};

const PREFIX: &str = "sha256:";
const DIGITS: &[u8; 16] = b"0123456789abcdef";
/// Each digit's value. A table, since no branch can predict random digits.
const NIBBLES: [u8; 256] = {
    let (mut table, mut value) = ([u8::MAX; 256], 0);
    while value < DIGITS.len() {
        table[DIGITS[value] as usize] = value as u8;
        value += 1;
    }
    table
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes.as_ref()).into())
    }

    pub fn of_reader(mut reader: impl io::Read) -> io::Result<Self> {
        let mut hasher = Sha256::new();
        let mut buffer = vec![0; 1 << 16];
        loop {
            match reader.read(&mut buffer)? {
                0 => return Ok(Self(hasher.finalize().into())),
                length => hasher.update(&buffer[..length]),
            }
        }
    }

    pub fn from_hex(hex: &str) -> Option<Self> {
        let pairs: &[[u8; 2]; 32] = hex
            .as_bytes()
            .as_chunks()
            .0
            .try_into()
            .ok()
            .filter(|_| hex.len() == 64)?;
        let nibbles = pairs.map(|pair| pair.map(|digit| NIBBLES[usize::from(digit)]));
        let is_hex = nibbles
            .as_flattened()
            .iter()
            .fold(0, |bits, nibble| bits | nibble)
            < 16;
        is_hex.then(|| Self(nibbles.map(|[high, low]| high << 4 | low)))
    }

    pub fn hex(&self) -> String {
        let digit = |nibble: u8| char::from(DIGITS[usize::from(nibble)]);
        self.0
            .iter()
            .flat_map(|byte| [digit(byte >> 4), digit(byte & 15)])
            .collect()
    }

    pub fn short(&self) -> String {
        self.hex()[..12].to_owned()
    }

    /// The hex digits of a name that a user typed, if it could be the start of a digest.
    pub fn typed_prefix(name: &str) -> Option<String> {
        let hex = name
            .strip_prefix(PREFIX)
            .unwrap_or(name)
            .to_ascii_lowercase();
        ((4..=64).contains(&hex.len()) && hex.bytes().all(|digit| DIGITS.contains(&digit)))
            .then_some(hex)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{}", self.hex())
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Text<'a>(#[serde(borrow)] Cow<'a, str>);
        let Text(text) = Text::deserialize(deserializer)?;
        text.strip_prefix(PREFIX)
            .and_then(Self::from_hex)
            .ok_or_else(|| de::Error::custom("not a sha256: digest"))
    }
}
