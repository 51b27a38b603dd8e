//! `sha256:` digests, which name receipts, ledger entries and evidence.

use faster_hex::CheckCase;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest as _, Sha256};
use std::borrow::Cow;
use std::{fmt, io};

pub(super) const PREFIX: &str = "sha256:";

const READ_BUFFER_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub const HEX_DIGITS: usize = 64;
    /// How many digits people are shown.
    pub const SHORT_DIGITS: usize = 12;

    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes.as_ref()).into())
    }

    pub fn of_reader(mut reader: impl io::Read) -> io::Result<Self> {
        let mut hasher = Sha256::new();
        let mut buffer = vec![0; READ_BUFFER_BYTES];
        loop {
            match reader.read(&mut buffer)? {
                0 => return Ok(Self(hasher.finalize().into())),
                length => hasher.update(&buffer[..length]),
            }
        }
    }

    /// Only all of the digits, in lower case.
    pub fn from_hex(hex: &str) -> Option<Self> {
        faster_hex::hex_decode_array_with_case(hex.as_bytes(), CheckCase::Lower)
            .ok()
            .map(Self)
    }

    pub fn hex(&self) -> String {
        faster_hex::hex_string(&self.0)
    }

    pub fn short(&self) -> String {
        faster_hex::hex_string(&self.0[..Self::SHORT_DIGITS / 2])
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_digest_in_lower_case_is_read() {
        let digest = Digest::of("");
        let hex = digest.hex();
        assert_eq!(digest.short(), "e3b0c44298fc");
        assert_eq!(Digest::from_hex(&hex), Some(digest));

        let wrong = [
            hex.to_uppercase(),
            hex[1..].to_owned(),
            hex[2..].to_owned(),
            format!("{hex}00"),
            hex.replace('e', "g"),
            String::new(),
        ];
        for text in wrong {
            assert_eq!(Digest::from_hex(&text), None, "{text}");
        }
    }
}
